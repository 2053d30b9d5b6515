"""Functions of sums: each row adds to some totals, and the value comes from those."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence
from howsure._core.measures.base import Family, Measure

if TYPE_CHECKING:
    from howsure._core.kernels import Weights

_NUDGE = 1e-6


@dataclass(frozen=True)
class Entries:
    """A sparse table with `width` columns: entry `i` puts `values[i]` in that row and column."""

    rows: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def of_columns(cls, *columns: Floats | Mask) -> "Entries":
        n, width = len(columns[0]), len(columns)
        values = np.column_stack(columns).astype(np.float64, copy=False).ravel()
        return cls(np.arange(n).repeat(width), np.tile(np.arange(width), n), values, width)

    def weighted(self, weights: Floats) -> Floats:
        """The column totals under many weightings: `weights` has a row for each of our rows."""
        totals = np.zeros((self.width, weights.shape[1]))
        for row, column, value in zip(self.rows, self.columns, self.values.tolist(), strict=True):
            totals[column] += weights[row] if value == 1 else value * weights[row]
        return totals.T

    def resampled(self, weights: "Weights") -> Floats:
        """The column totals in every resample. Our rows must be the units."""
        return weights.totals(self.rows, self.columns, self.values, self.width)

    def by_unit(self, design: Design) -> "Entries":
        """Weighted, and added up within each group. Entries of 0 are left out."""
        rows, columns, values = self.rows, self.columns, self.values
        if design.weights is not None:
            values = values * design.weights[rows]
        if design.groups is not None:
            places = design.groups[rows] * self.width + columns
            if design.n_groups * self.width > 4 * len(places):
                distinct, places = np.unique(places, return_inverse=True)
            else:
                distinct = np.arange(places.max() + 1)
            values = np.bincount(places, values).astype(np.float64)
            rows, columns = np.divmod(distinct, self.width)
        kept = values != 0
        return Entries(rows[kept], columns[kept], values[kept], self.width)


@dataclass(frozen=True, eq=False)
class Summable(Measure):
    """A function of totals over rows, so that cells or groups can stand in for the rows."""

    @abstractmethod
    def entries(self) -> Entries:
        """What each row adds to the totals, before weighting."""

    @abstractmethod
    def from_totals(self, totals: Floats) -> Floats:
        """The value for each set of totals; the last axis runs over the columns."""

    def resampled(self, weights: "Weights") -> Floats:
        return self.from_totals(self.entries().by_unit(self.design).resampled(weights))

    def aligned_entries(self, other: Self) -> tuple[Entries, Entries]:
        """The entries of two systems, in columns that mean the same."""
        return self.entries(), other.entries()

    def cells(self) -> Ints | None:
        """A code that rows share if they add the same, where such codes are few."""
        return None

    def without(self, rows: Ints) -> Self | None:
        if self._by_cell is None:
            return None
        places, examples, counts = self._by_cell
        left = counts - sums_by(places[rows], None, len(counts))
        return self.take(examples[left > 0], Design(int(left.sum()), copies=left[left > 0]))

    @cached_property
    def _by_cell(self) -> tuple[Ints, Ints, Floats] | None:
        """Each row's place among the occupied cells, a row of each, and their sizes."""
        if (cells := self.cells()) is None:
            return None
        if cells.max() > len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
        examples, counts = tallied(cells)
        return cells.astype(np.min_scalar_type(len(counts))), examples, counts


def tallied(cells: Ints) -> tuple[Ints, Floats]:
    """A row of each cell, and the cells' sizes."""
    counts = sums_by(cells, None)
    examples = np.zeros(len(counts), np.intp)
    examples[cells] = np.arange(len(cells))
    return examples, counts


@dataclass(frozen=True, eq=False)
class Totalled(Summable):
    """Known by `totals` that add up across the parts of a table, which is all a cluster needs."""

    @cached_property
    @abstractmethod
    def totals(self) -> Any: ...

    @property
    @abstractmethod
    def anchors(self) -> tuple[float, ...]:
        """All that a row's slope needs to know of the other rows."""

    @abstractmethod
    def slopes(self, anchors: tuple[float, ...]) -> Floats: ...

    def _influence(self) -> Influence:
        return self.design.influence(self.slopes(self.anchors))


@dataclass(frozen=True, eq=False)
class Pooled(Totalled):
    """A formula over the column totals of `counts`. It has no value while `needed` totals 0."""

    family: ClassVar[Family] = "pooled"

    counts: Floats
    formula: Callable[[Floats], Floats] = field(kw_only=True)
    needed: int | None = field(default=None, kw_only=True)
    if_undefined: str = field(default="", kw_only=True)

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(
            np.einsum("r,rc", self.design.weighted(np.ones(self.design.n)), self.counts)
        )

    def _value(self) -> float:
        is_empty = self.needed is not None and not self.totals[self.needed]
        return np.nan if is_empty else float(self.formula(self.totals))

    def why_undefined(self) -> str:
        return self.if_undefined

    @property
    def anchors(self) -> tuple[float, ...]:
        return self.design.total(), *self.totals.tolist()

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, totals = anchors[0], np.array(anchors[1:])
        steps = np.diag(np.abs(totals) * _NUDGE)
        rises = self.formula(totals + steps) - self.formula(totals - steps)
        gradient = rises / np.maximum(2 * steps.diagonal(), 1e-300)
        on_average = gradient * totals / weight
        slopes: Floats = np.einsum("rc,c", self.counts, gradient) - on_average.sum()
        # Where all rows agree, what is left is the error of the differences, whose skew is chance.
        slopes[np.abs(slopes) < _NUDGE * np.abs(on_average).sum()] = 0
        return slopes

    def entries(self) -> Entries:
        return Entries.of_columns(*self.counts.T)

    def from_totals(self, totals: Floats) -> Floats:
        return self.formula(totals)
