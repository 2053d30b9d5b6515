"""The slices of the whole table. The usual rules cut the distinct values, each with its count."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.column import Column, Texts
from howsure._core.data.slices import MOST_SLICES, Slicing, numbers_to_band
from howsure._core.errors import InputError
from howsure._core.wording import option

Kind = Literal["dates", "numbers", "categories"]
# Spellings, and values whose every row is left out, come on top of the slices.
_MOST_LEVELS = 10 * MOST_SLICES


def kind_of(column: Column, *, is_time: bool = False) -> Kind:
    if column.dates() is not None:
        return "dates"
    are_numbers = column.numeric_share() > 0.5 if is_time else numbers_to_band(column) is not None
    return "numbers" if are_numbers else "categories"


@dataclass(frozen=True)
class Entries:
    """The days or the texts of a column, with `None` for no text, and each row's place there.

    Of numbers, there are only the `values` of the rows.
    """

    levels: list[Any]
    values: NDArray[Any]

    @classmethod
    def of(cls, column: Column, kind: Kind, rows: Ints | slice) -> "Entries":
        if kind == "numbers":
            return cls([], column.numbers()[rows])
        if (dates := column.dates()) is not None:
            days = dates.astype("datetime64[D]").view(np.int64)
            levels = np.unique(days)
            return cls(levels.tolist(), np.searchsorted(levels, days[rows]))
        texts = column.texts()
        return cls([None, *texts.levels], texts.codes[rows] + 1)


@dataclass(frozen=True)
class Levels:
    """The days or texts of a column, each with its rows that are used, which may be none."""

    rows: Counter[Any]
    described: str

    @classmethod
    def of(cls, entries: Entries, described: str) -> "Levels":
        counts = np.bincount(entries.values, minlength=len(entries.levels)).tolist()
        own = Counter(dict(zip(entries.levels, counts, strict=True)))
        return cls(Counter(), described) + cls(own, "")

    def __add__(self, other: "Levels") -> "Levels":
        rows = self.rows.copy()
        rows.update(other.rows)
        if None in rows and len(rows) > _MOST_LEVELS:
            raise InputError(
                f"Found over {_MOST_LEVELS:,} different values in {self.described}, and a report "
                f"takes at most {MOST_SLICES} slices. Merge rare values or, if it names related "
                f"rows, give it as {option('group')}."
            )
        return Levels(rows, self.described)


@dataclass(frozen=True)
class Listed:
    """Implements `Column`, for the distinct values of one: of the kind that the whole showed."""

    like: Column
    kind: Kind
    values: Sequence[Any]

    @property
    def name(self) -> str:
        return self.like.name

    @property
    def is_typed_number(self) -> bool:
        return self.kind == "numbers"

    def __len__(self) -> int:
        return len(self.values)

    def describe(self) -> str:
        return self.like.describe()

    def locate(self, rows: Ints) -> str:
        return "in its parts"

    def objects(self, first: int | None = None) -> list[Any]:
        return list(self.values[:first])

    def texts(self) -> Texts:
        values = self.values
        if self.kind == "numbers":  # As near as can be to how the column spells them.
            has_points = any("." in each for each in self.like.texts().levels)
            values = [f"{e:.0f}" if e % 1 == 0 and not has_points else str(e) for e in values]
        levels = sorted({each for each in values if each is not None})
        places = {level: at for at, level in enumerate(levels)}
        return Texts(np.array([places.get(each, -1) for each in values], np.intp), levels)

    def numbers(self) -> Floats:
        return np.array(self.values, np.float64)

    def numeric_share(self) -> float:
        return float(self.is_typed_number)

    def containers(self) -> None:
        return None

    def dates(self) -> NDArray[np.datetime64] | None:
        return np.array(self.values, "datetime64[D]") if self.kind == "dates" else None


@dataclass(frozen=True)
class Counted(Slicing):
    """Its codes are those of distinct values, and `rows` counts each slice's."""

    rows: Ints = field(kw_only=True)

    @property
    def sizes(self) -> Ints:
        return self.rows


@dataclass(frozen=True)
class Slicer:
    """A worker's way to each row's slice: by its day or text, or by the bands' least numbers."""

    kind: Kind
    codes_of: dict[Any, int]
    count: int

    def codes(self, entries: Entries) -> NDArray[Any]:
        if self.kind != "numbers":
            codes = np.array([self.codes_of.get(each, -1) for each in entries.levels], np.int16)
            return codes.take(entries.values)
        numbers, starts = entries.values, sorted(self.codes_of)
        return np.where(
            np.isnan(numbers), len(starts), np.searchsorted(starts, numbers, "right") - 1
        )


def sliced(
    like: Column, kind: Kind, values: Sequence[Any], copies: Ints, cut: Callable[..., Slicing]
) -> tuple[Counted, Slicer]:
    """Each of the `values` is in so many of the rows that are used."""
    used = np.flatnonzero(copies)
    found = cut(Listed(like, kind, values), used, copies=copies[used])
    rows = np.bincount(found.codes, copies[used]).astype(np.intp)
    pairs = [
        (values[at], code) for at, code in zip(used.tolist(), found.codes.tolist(), strict=True)
    ]
    if kind == "numbers":
        known = sorted((pair for pair in pairs if not np.isnan(pair[0])), reverse=True)
        pairs = [(least, code) for code, least in {c: value for value, c in known}.items()]
    return Counted(**vars(found), rows=rows), Slicer(kind, dict(pairs), len(rows))
