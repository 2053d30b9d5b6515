"""Influence that stays on the workers: each row's is worked out there, and only sums come back."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.asking import Known, Question, Rows
from howsure._cluster.shard import Among
from howsure._cluster.views import Keys, View
from howsure._core.arrays import Floats, Ints, sums_by


class Source(Known, ABC):
    """A value for each row, and perhaps a column that it belongs in."""

    @abstractmethod
    def on(self, among: Among) -> tuple[Floats, Ints | None]: ...


@dataclass(frozen=True, eq=False)
class ByCell(Source):
    """That of the row's cell. In a cell that is not listed, it is 0."""

    view: View
    keys: Keys
    values: Floats
    columns: Ints | None

    def on(self, among: Among) -> tuple[Floats, Ints | None]:
        keys, places = among.cells(self.view)
        at = self.view.places_of(self.keys, keys)

        def by_row(by_cell: NDArray[Any], kind: type) -> NDArray[Any]:
            table: NDArray[Any] = np.zeros(len(keys) + 1, kind)
            table[at] = by_cell
            return table.take(places)

        columns = None if self.columns is None else by_row(self.columns, np.uint16)
        return by_row(self.values, np.float64), columns


@dataclass(frozen=True, eq=False)
class GroupTotals(Question[Floats]):
    source: Source
    groups: int
    width: int
    units: Ints | None = None

    def answer(self, among: Among) -> Floats:
        return among.design.group_totals(*self.source.on(among), self.width, self.units)

    @property
    def size(self) -> int:
        return 8 * self.groups * self.width


@dataclass(frozen=True)
class Term:
    """The influence that follows from these slopes, with the `totals` of `row_influence`."""

    rows: Rows
    slopes: Source
    totals: Floats | None
    factor: float = 1.0

    def on(self, among: Among) -> Floats:
        def unscaled() -> Floats:
            slopes, sides = self.slopes.on(among)
            second = None if sides is None else sides > 0
            return among.design.row_influence(slopes, self.totals, second)

        key = self.slopes.key, None if self.totals is None else self.totals.tobytes()
        return among.recent(key, unscaled) * self.factor


@dataclass(frozen=True)
class Moves:
    """A sum of terms, which stands in for the array of every row's influence."""

    terms: tuple[Term, ...]
    __array_ufunc__ = None  # So that NumPy leaves the arithmetic to this class.

    def __mul__(self, factor: float) -> "Moves":
        return Moves(tuple(replace(e, factor=e.factor * float(factor)) for e in self.terms))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Moves":
        return self * (1 / divisor)

    def __add__(self, other: "Moves") -> "Moves":
        return Moves(self.terms + other.terms)

    def __radd__(self, nothing: Floats) -> "Moves":
        assert not np.any(nothing)
        return self

    def __sub__(self, other: "Moves") -> "Moves":
        return self + other * -1

    def questions(self) -> list["Spread"]:
        """One for each set of rows. The sets that meet in one sum share no row."""
        sets = dict.fromkeys(each.rows for each in self.terms)
        return [Spread(rows, tuple(e for e in self.terms if e.rows == rows)) for rows in sets]


@dataclass(frozen=True)
class Moments:
    """All that a `Design` reads off an influence. The sums are by stratum."""

    sums: Floats
    squares: Floats
    lean: float
    extremes: tuple[float, float]

    def __add__(self, other: "Moments") -> "Moments":
        squares = self.squares + other.squares
        total = float(squares.sum()) or 1
        lean = sum(e.lean * math.sqrt(e.squares.sum() / total) ** 3 for e in (self, other))
        ends = self.extremes + other.extremes
        return Moments(self.sums + other.sums, squares, lean, (min(ends), max(ends)))


@dataclass(frozen=True, eq=False)
class Spread(Question[Moments]):
    terms: tuple[Term, ...]

    def answer(self, among: Among) -> Moments:
        design, influence = among.design, self.terms[0].on(among)
        for term in self.terms[1:]:
            influence += term.on(among)
        strata, coding = among.strata, among.shard.setting.strata
        if strata is None or coding is None:
            sums, squares = np.zeros(1), np.array([design.sum_of_squares(influence)])
        else:
            sums, squares = (sums_by(strata, e, coding.count) for e in (influence, influence**2))
        return Moments(sums, squares, design.lean(influence), design.extremes(influence))
