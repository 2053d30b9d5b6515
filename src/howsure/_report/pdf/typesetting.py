"""Running Typst: the templates, the fonts, and the characters that no font has."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from howsure._core.errors import InputError
from howsure._core.extras import needed
from howsure._report.document import Document
from howsure._report.pdf.content import content_of

_TEMPLATES = ("words.typ", "tables.typ", "report.typ")
_ONE_TO_A_PAGE = b"#for each in json(bytes(sys.inputs.characters)) { page(each) }"
_IN_NO_FONT = "\U0010ffff"


def typesetter() -> Any:
    return needed("typst", "PDF reports")


def to_pdf(document: Document) -> tuple[bytes, list[str]]:
    """The file, and the characters that it shows as boxes."""
    typst, content = typesetter(), content_of(document)
    # Typst's own fonts come first and mostly suffice, so most reports are the same on any machine.
    fonts = typst.Fonts(include_system_fonts=False)
    used = dict.fromkeys(json.dumps(content, ensure_ascii=False))
    missing = _missing([each for each in used if not each.isascii()], fonts)
    if missing:
        fonts = typst.Fonts()
        missing = _missing(missing, fonts)
    source = b"\n".join(files(__package__).joinpath(name).read_bytes() for name in _TEMPLATES)
    data = json.dumps(content | {"boxes": bool(missing)})
    try:
        return typst.compile(source, font_paths=fonts, sys_inputs={"document": data}), missing
    except typst.TypstError as error:
        raise InputError(f"Cannot typeset the PDF: {error.message}.") from error


def _missing(characters: Sequence[str], fonts: Any) -> list[str]:
    """Typst does not warn of a missing glyph, so look for the box that it draws instead."""
    if not characters:
        return []
    asked = {"characters": json.dumps([_IN_NO_FONT, *characters])}
    box, *pages = typesetter().compile(
        _ONE_TO_A_PAGE, format="svg", font_paths=fonts, sys_inputs=asked
    )
    [glyph] = re.findall(rb'href="#[^"]+"', box)
    return [each for each, page in zip(characters, pages, strict=True) if glyph in page]
