"""Running text: spans that say what they are, and leave how they look to each format."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Literal

from howsure._core.wording import listed, printable, shortened

Style = Literal["plain", "strong", "name", "quote", "number", "code", "mark"]

_LONGEST_NAME = 64
_LONGEST_SPAN = 1500


@dataclass(frozen=True)
class Span:
    """Characters to be shown as they are: no format may read them as markup."""

    text: str
    style: Style = "plain"

    def __post_init__(self) -> None:
        # Every word of a document passes through here, so no format meets a control character.
        object.__setattr__(self, "text", shortened(printable(self.text), _LONGEST_SPAN))

    @property
    def is_right_to_left(self) -> bool:
        """Unless it is set apart, such text draws the numbers after it into its own order."""
        kinds = () if self.text.isascii() else map(unicodedata.bidirectional, self.text)
        return any(kind in ("R", "AL") for kind in kinds)


Text = tuple[Span, ...]
Words = str | Text


def say(*parts: Words) -> Text:
    """The parts, one after another. Line ends in a plain string are only spaces."""
    spans: list[Span] = []
    for part in filter(None, parts):
        spans += [Span(re.sub(r"[\r\n\t]+", " ", part))] if isinstance(part, str) else part
    return tuple(spans)


def joined(parts: Iterable[Words], separator: str = " ") -> Text:
    """The parts that are not empty, with a separator between them."""
    return say(*[each for part in parts if part for each in (separator, part)][1:])


def series(items: Sequence[Words], most: int = 4, last: str = "and") -> Text:
    """`a, b and c`, or `a, b, c, d and 7 more`."""
    # "1 more" would take the room of the item that it stands for.
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return joined([joined(items[:-1], ", "), *items[-1:]], f" {last} ")


def strong(text: str) -> Text:
    return (Span(text, "strong"),)


def number(text: str) -> Text:
    return (Span(text, "number"),)


def code(text: str) -> Text:
    return (Span(text, "code"),)


def name(text: str) -> Text:
    """What a user called a system, column, class, slice or file."""
    return (Span(abridged(text) if text.strip() else "(blank)", "name"),)


def quote(text: str) -> Text:
    """A longer piece of users' text, such as a row's own or a rule."""
    return (Span(text, "quote"),)


def abridged(text: str, most: int = _LONGEST_NAME) -> str:
    """Cut from the middle, since long names often differ only at their ends."""
    text = printable(text)
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    # An accent or a vowel sign goes with the letter that it belongs to.
    end = dropwhile(lambda each: unicodedata.category(each)[0] == "M", text[len(text) - tail :])
    return f"{text[: most - 1 - tail]}…{''.join(end)}"


def capitalised(text: str) -> str:
    """A function's name, known by its underscores, stays as it is typed; so do chrF and nDCG."""
    is_typed = "_" in text.partition(" ")[0] or re.match("[a-z]+[A-Z]", text)
    return text if is_typed else text[:1].upper() + text[1:]


def capital(text: Text) -> Text:
    """To open a sentence. What a user named stays as it is typed."""
    if not text or text[0].style not in ("plain", "strong"):
        return text
    return (Span(capitalised(text[0].text), text[0].style), *text[1:])


def sentence(text: str) -> str:
    """A message from the evaluation, with the full stop that it may lack."""
    text = text.strip()
    return text if not text or text[-1] in ".?!" else text + "."


def plain(text: Text) -> str:
    return "".join(f" ({span.text})" if span.style == "mark" else span.text for span in text)


def by_code_point(characters: Sequence[str]) -> str:
    """For a message about characters that may not show where it is read either."""
    return listed((f"{each} (U+{ord(each):04X})" for each in characters), most=8)
