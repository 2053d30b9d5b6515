"""What a screen shows and asks, in the app and in a spreadsheet alike, and the answer to it."""

import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from howsure._core.data.labels import loose_key


@dataclass(frozen=True)
class Option:
    """`value` is exported, and `mark` is what a rater picks or types."""

    value: str
    mark: str
    meaning: str = ""
    example: str = ""


@dataclass(frozen=True)
class Question:
    """`column` heads its answers in a spreadsheet. A `later` one waits for the first's answer."""

    column: str
    text: str
    options: tuple[Option, ...]
    name: str = ""
    later: bool = False

    def find(self, typed: str) -> Option | None:
        """The option that a cell means, whatever its letter case or decimal mark."""
        by_key = {_key(each.value): each for each in self.options}
        by_key |= {_key(each.mark): each for each in self.options}
        return by_key.get(_key(typed))

    def with_value(self, value: str) -> Option | None:
        return next((each for each in self.options if _key(each.value) == _key(value)), None)


def _key(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace(",", ".").replace("\u2212", "-")
    return loose_key(" ".join(plain.split()))


def are_distinct(texts: list[str]) -> bool:
    return len(set(map(_key, texts))) == len(texts)


Kind = Literal["plain", "markdown", "conversation", "image", "audio", "video"]


class Typed(NamedTuple):
    """The `value` is a text, the JSON of a conversation, or the path of a clip."""

    kind: Kind
    value: str


# A bare text is Markdown if the study says so, and a path is that of an image.
Cell = str | Path | Typed
Role = Literal["context", "output", "aid"]
_Content = TypeVar("_Content")


class Panel(NamedTuple, Generic[_Content]):
    """Its `content` is a `Cell` while a study is laid out, and then the id of the stored one."""

    role: Role
    heading: str
    content: _Content


@dataclass(frozen=True, kw_only=True)
class Screen(Generic[_Content]):
    """Only `panels` may reach a rater. `expected` has each question's right answers, if any."""

    item: str | None
    panels: list[Panel[_Content]]
    systems: tuple[str, ...] = ()
    arm: str | None = None
    advice: str | None = None
    expected: tuple[list[str], ...] = ()

    @property
    def is_check(self) -> bool:
        return self.item is None

    def is_passed_by(self, choices: list[str]) -> bool:
        pairs = zip(choices, self.expected, strict=False)
        return all(choice in right for choice, right in pairs if right)


@dataclass(frozen=True)
class Answer:
    """`revision` counts how often it has been saved."""

    choices: list[str]
    seconds: float | None
    revision: int
    saved: str


@dataclass(frozen=True)
class Assignment:
    """`position` counts from 1, and `code` names the screen in a spreadsheet."""

    rater: int
    position: int
    code: str
    screen: Screen[int]
    answer: Answer | None


def new_code() -> str:
    """No vowels or digits: a spreadsheet takes such a code for no word, number or date."""
    return "".join(secrets.SystemRandom().choices("bcdfghjkmnpqrstvwxz", k=12))


def by_rater(assignments: Iterable[Assignment]) -> dict[int, list[Assignment]]:
    found: dict[int, list[Assignment]] = {}
    for each in assignments:
        found.setdefault(each.rater, []).append(each)
    return found
