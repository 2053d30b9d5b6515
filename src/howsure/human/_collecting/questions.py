"""What a screen asks. The app and the spreadsheets ask it alike, for every kind of study."""

import unicodedata
from dataclasses import dataclass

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
