"""How much room a label takes, whatever fonts are installed."""

import unicodedata
from bisect import bisect

from howsure._core.document.text import abridged
from howsure._core.wording import printable

FONT_SIZE = 12
# Latin, Cyrillic, Arabic and Devanagari characters that are about as broad as they are high.
_BROAD = frozenset("MWmw@%…—ÆŒæœЖМФШЩЫЮЉЊжфшщюسشصضअआओऔख")


def text_width(text: str) -> float:
    """Roughly, in pixels."""
    return FONT_SIZE * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "fijlrtI.,:;'|!()[] -":
        return 0.32
    if character in _BROAD:
        return 1
    if character.isascii():
        return 0.72 if character.isupper() else 0.57
    kind = unicodedata.category(character)
    if kind in ("Mn", "Me", "Cf"):  # Accents and joiners take no room of their own.
        return 0
    if kind == "So" and character >= "\u2600":  # Emoji.
        return 1.25
    return 1 if unicodedata.east_asian_width(character) in "WF" else 0.72


def wrapped(text: str, width: float) -> list[str]:
    """On two lines where it is too wide for one, and has a space to break at."""
    spaces = [at for at, each in enumerate(text[:200]) if each == " "]
    if not spaces or text_width(text[:200]) <= width:
        return [fitted(text, width)]
    middle = min(spaces, key=lambda at: abs(at - len(text) / 2))
    return [fitted(each, width) for each in (text[:middle], text[middle + 1 :])]


def fitted(text: str, width: float) -> str:
    """Users' text, made fit for XML and cut to a width in pixels."""
    text = printable(text)
    lengths = range(2, min(len(text), 120) + 1)
    fitting = bisect(lengths, width, key=lambda most: text_width(abridged(text, most)))
    return abridged(text, fitting + 1)
