"""The fonts that a text needs, the characters that none has, and what to install for those."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howsure._core.checks import needed
from howsure._core.document.text import by_code_point
from howsure._core.wording import listed

_FAMILY = "Libertinus Serif"
_ONE_TO_A_PAGE = b"""#let (family, fallback, characters) = json(bytes(sys.inputs.asked))
#set text(font: family, fallback: fallback)
#for each in characters { page(each) }"""
_IN_NO_FONT = "\U0010ffff"
# Typst would fall back on its maths font, which has these letters but joins them wrongly.
_DEVANAGARI = re.compile("[\u0900-\u097f]")
_FOR_DEVANAGARI = re.compile("Devanagari|Nirmala|Mangal|FreeSerif")
_CJK = re.compile("CJK|HIRAGANA|KATAKANA|HANGUL|BOPOMOFO|IDEOGRAPHIC|FULLWIDTH|HALFWIDTH")


@dataclass(frozen=True)
class Fonts:
    """The `families` are tried first, and then the rest of the `book`."""

    book: Any
    families: list[str]
    missing: list[str]


def typesetter() -> Any:
    return needed("typst", "PDF and PNG files")


def fonts_for(text: str) -> Fonts:
    """Where Typst's own font will do, no other is looked at: the PDF is the same on any machine."""
    book = typesetter().Fonts(include_system_fonts=False)
    beyond = _missing([each for each in dict.fromkeys(text) if not each.isascii()], book, False)
    if not beyond:
        return Fonts(book, [_FAMILY], [])
    book = typesetter().Fonts()
    joining = sorted(filter(_FOR_DEVANAGARI.search, book.families()))
    joining = joining if _DEVANAGARI.search(text) else []
    boxes = set(_missing(beyond, book, True))
    missing = [c for c in beyond if c in boxes or (_DEVANAGARI.match(c) and not joining)]
    return Fonts(book, [_FAMILY, *joining], missing)


def _missing(characters: Sequence[str], book: Any, fallback: bool) -> list[str]:
    """Typst does not warn of a missing glyph, so look for the box that it draws instead."""
    if not characters:
        return []
    asked = {"asked": json.dumps([_FAMILY, fallback, [_IN_NO_FONT, *characters]])}
    box, *pages = typesetter().compile(
        _ONE_TO_A_PAGE, format="svg", font_paths=book, sys_inputs=asked
    )
    [glyph] = re.findall(rb'href="#[^"]+"', box)
    return [each for each, page in zip(characters, pages, strict=True) if glyph in page]


def advice(missing: Sequence[str]) -> str:
    """The rest of a sentence that begins with the file's name, or nothing."""
    if not missing:
        return ""
    fonts = dict(map(_remedy, missing))
    return (
        f"has characters that no installed font can show: {by_code_point(missing)}. "
        f"Install {listed(fonts)} (on Debian or Ubuntu: apt install {' '.join(fonts.values())}), "
        "and save it again."
    )


def _remedy(character: str) -> tuple[str, str]:
    if _CJK.match(unicodedata.name(character, "")) or "\u3000" <= character <= "\u30ff":
        return "Noto Sans CJK", "fonts-noto-cjk"
    if "\U0001f000" <= character <= "\U0001faff" or "\u2600" <= character <= "\u27bf":
        return "Noto Color Emoji", "fonts-noto-color-emoji"
    return "the Noto font of the script", "fonts-noto-core"
