"""One screen of one rater, and the answer to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

Cell = str | Path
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


def by_rater(assignments: Iterable[Assignment]) -> dict[int, list[Assignment]]:
    found: dict[int, list[Assignment]] = {}
    for each in assignments:
        found.setdefault(each.rater, []).append(each)
    return found
