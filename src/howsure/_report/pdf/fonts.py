"""What to install when no font has a character."""

import unicodedata
from collections.abc import Sequence

from howsure._core.wording import listed
from howsure._report.text import by_code_point

_CJK = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HANGUL",
    "BOPOMOFO",
    "IDEOGRAPHIC",
    "FULLWIDTH",
    "HALFWIDTH",
)


def advice(missing: Sequence[str]) -> str:
    """The rest of a sentence that begins with the file's name, or nothing."""
    if not missing:
        return ""
    fonts = dict(map(_font, missing))
    return (
        f"shows a box for each character that no installed font has: {by_code_point(missing)}. "
        f"Install {listed(fonts)} (on Debian or Ubuntu: apt install {' '.join(fonts.values())}), "
        "and save it again."
    )


def _font(character: str) -> tuple[str, str]:
    if unicodedata.name(character, "").startswith(_CJK) or "\u3000" <= character <= "\u30ff":
        return "Noto Sans CJK", "fonts-noto-cjk"
    if "\U0001f000" <= character <= "\U0001faff" or "\u2600" <= character <= "\u27bf":
        return "Noto Color Emoji", "fonts-noto-color-emoji"
    return "the Noto font of the script", "fonts-noto-core"
