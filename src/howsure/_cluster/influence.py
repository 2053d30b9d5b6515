"""Each row's influence is worked out on the workers, and only its sums come back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.cells import Partition
from howsure._cluster.chunk_rows import Selection, Subset, usual
from howsure._cluster.passes import Keyed, Passes, Question
from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence
from howsure._core.data.moments import Moments
from howsure._core.kernels import cells as kernels
from howsure._core.kernels.cells import ByRow, Keys, Places

_Term = TypeVar("_Term")


class RowValues(Keyed, ABC):
    """How a worker gets a value for some of the rows, and a column that it belongs in."""

    @abstractmethod
    def on(self, rows: Selection) -> ByRow: ...


@dataclass(frozen=True, eq=False)
class _Cells(Keyed):
    partition: Partition
    keys: Keys

    def rows_in(self, rows: Selection) -> tuple[Places, Places]:
        size, cells = self.partition.cells(rows)
        return kernels.rows_in(cells, self.partition.places_of(self.keys, rows.chunk), size)


@dataclass(frozen=True, eq=False)
class ByCell(RowValues):
    """That of the row's cell. A row whose cell is not listed is passed over."""

    partition: Partition
    keys: Keys
    values: NDArray[Any]
    columns: NDArray[Any] | None

    @cached_property
    def _cells(self) -> _Cells:
        return _Cells(self.partition, self.keys)

    def on(self, rows: Selection) -> ByRow:
        own, entries = rows.recent(self._cells.key, lambda: self._cells.rows_in(rows))
        columns = np.zeros(len(self.keys), np.uint16) if self.columns is None else self.columns
        values = usual(self.values.astype(np.float64, copy=False))
        return own, entries, values, columns.astype(np.uint16, copy=False)


@dataclass(frozen=True, eq=False)
class GroupTotals(Question[Floats]):
    """Without `values`, those of the weights."""

    values: RowValues | None
    layer: int
    groups: int
    width: int = 1
    units: Ints | None = None

    def answer(self, rows: Selection) -> Floats:
        units = rows.units(self.layer)
        if self.values is None:
            return sums_by(units.astype(np.intp), rows.design.weights, self.groups)[:, None]
        if (merged := self.units) is not None:
            key = self.layer, merged.tobytes()
            units = rows.recent(key, lambda: merged.astype(np.uint32).take(units))
        totals = np.zeros((self.groups, self.width))
        kernels.add_by_unit(self.values.on(rows), rows.weights, units, totals)
        return totals

    @property
    def size(self) -> int:
        return 8 * self.groups * self.width


@dataclass(frozen=True, eq=False)
class Slopes(Keyed):
    """With the `totals` of `Design.row_influence`."""

    values: RowValues
    totals: Floats | None

    def influence(self, rows: Selection) -> tuple[Places | slice, Floats]:
        """Which rows have any, and how much."""

        def make() -> tuple[Places | slice, Floats]:
            by_row = self.values.on(rows)
            totals = np.full(2, np.inf) if self.totals is None else self.totals
            moves = kernels.row_influence(by_row, rows.weights, totals)
            return slice(None) if len(moves) == rows.design.n else by_row[0], moves

        return rows.recent(self.key, make)


@dataclass(frozen=True, eq=False)
class _RowMoments(Question[Moments]):
    terms: tuple[tuple[float, Slopes], ...]

    def answer(self, rows: Selection) -> Moments | None:
        among: Places | slice = slice(None)
        if len(self.terms) == 1:
            among, values = self.terms[0][1].influence(rows)
        else:
            values = np.zeros(rows.design.n)
            for factor, slopes in self.terms:
                own, moves = slopes.influence(rows)
                values[own] += factor * moves
        if not len(values):
            return None
        if rows.strata is not None and (coding := rows.chunk.setup.strata) is not None:
            return Moments.of(values, rows.strata[among], coding.count)
        ends = float(values.min()), float(values.max())
        largest = max(-ends[0], ends[1], 1e-300)
        squares, cubes = kernels.powers(values, 1 / largest)
        lean = cubes / (squares or 1) ** 1.5
        return Moments(np.zeros(1), np.array([squares]) * largest * largest, lean, ends)


@dataclass(frozen=True, eq=False)
class _Sum(Influence, Generic[_Term]):
    """Of terms that are not known here yet, each with its factor."""

    terms: tuple[tuple[float, _Term], ...]

    def __add__(self, other: Self) -> Self:
        return replace(self, terms=self.terms + other.terms)

    def __mul__(self, factor: float) -> Self:
        return replace(self, terms=tuple((own * factor, term) for own, term in self.terms))


@dataclass(frozen=True, eq=False)
class GroupInfluence(_Sum[Callable[[], Floats]]):
    """Groups are few enough for each one's value to be fetched."""

    @cached_property
    def values(self) -> Floats:
        return np.asarray(sum(factor * fetched() for factor, fetched in self.terms))


@dataclass(frozen=True, eq=False)
class RowInfluence(_Sum[Slopes]):
    """Rows are too many for that, so there are only the moments."""

    passes: Passes
    subset: Subset

    @property
    def values(self) -> Floats:
        raise TypeError("On a cluster, only the moments of the rows' influence can be had.")

    @cached_property
    def variance(self) -> float:
        return self.design.variance_from(self.moments)

    @cached_property
    def moments(self) -> Moments:
        return self.ask()()

    def ask(self) -> Callable[[], Moments]:
        if (known := self._by_cell()) is not None:
            return lambda: Moments.of(known, copies=self.design.counts)
        if len(self.terms) > 1:
            return self.passes.ask(_RowMoments(self.subset, self.terms))
        ((factor, slopes),) = self.terms  # Every multiple of it has the same question.
        unscaled = self.passes.ask(_RowMoments(self.subset, ((1.0, slopes),)))
        return lambda: unscaled() * factor

    def _by_cell(self) -> Floats | None:
        """Plain rows of one cell are alike, so none has to be visited."""
        cells = [each for _, slopes in self.terms if isinstance(each := slopes.values, ByCell)]
        is_shared = len(cells) == len(self.terms) and all(e.keys is cells[0].keys for e in cells)
        if not self.design.is_plain or not is_shared:
            return None
        total = np.zeros(len(cells[0].keys))
        for (factor, slopes), own in zip(self.terms, cells, strict=True):
            total += factor * self.design.row_influence(own.values, slopes.totals, own.columns)
        return total
