"""How much room a label takes, whatever fonts are installed."""

import unicodedata
from bisect import bisect

from howsure._core.wording import printable
from howsure._report.text import abridged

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


def fitted(text: str, width: float) -> str:
    """Users' text, made fit for XML and cut to a width in pixels."""
    text = printable(text)
    lengths = range(2, min(len(text), 120) + 1)
    fitting = bisect(lengths, width, key=lambda most: text_width(abridged(text, most)))
    return abridged(text, fitting + 1)
