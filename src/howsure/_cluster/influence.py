"""Each row's influence is worked out on the workers, and only its sums come back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.cells import Keys, Partition
from howsure._cluster.chunk_rows import Selection, Subset
from howsure._cluster.passes import Keyed, Passes, Question
from howsure._core.arrays import Floats, Ints
from howsure._core.caching import cached_property
from howsure._core.data.design import Influence
from howsure._core.data.moments import Moments

_Term = TypeVar("_Term")


class RowValues(Keyed, ABC):
    """How a worker gets a value for each row, and perhaps a column that it belongs in."""

    @abstractmethod
    def on(self, rows: Selection) -> tuple[Floats, Ints | None]: ...


@dataclass(frozen=True, eq=False)
class ByCell(RowValues):
    """That of the row's cell. In a cell that is not listed, it is 0."""

    partition: Partition
    keys: Keys
    values: NDArray[Any]
    columns: NDArray[Any] | None

    def on(self, rows: Selection) -> tuple[Floats, Ints | None]:
        keys, places = self.partition.cells(rows)
        at = self.partition.places_of(self.keys, keys)

        def by_row(by_cell: NDArray[Any], kind: type) -> NDArray[Any]:
            table: NDArray[Any] = np.zeros(len(keys) + 1, kind)
            table[at] = by_cell
            return table.take(places)

        columns = None if self.columns is None else by_row(self.columns, np.uint16)
        return by_row(self.values, np.float64), columns


@dataclass(frozen=True, eq=False)
class GroupTotals(Question[Floats]):
    """Without `values`, those of the weights."""

    values: RowValues | None
    groups: int
    width: int = 1
    units: Ints | None = None

    def answer(self, rows: Selection) -> Floats:
        values, columns = (None, None) if self.values is None else self.values.on(rows)
        return rows.design.group_totals(values, columns, self.width, self.units)

    @property
    def size(self) -> int:
        return 8 * self.groups * self.width


@dataclass(frozen=True, eq=False)
class Slopes(Keyed):
    """With the `totals` of `Design.row_influence`."""

    values: RowValues
    totals: Floats | None

    def influence(self, rows: Selection) -> Floats:
        def make() -> Floats:
            slopes, sides = self.values.on(rows)
            return rows.design.row_influence(
                slopes, self.totals, None if sides is None else sides > 0
            )

        return rows.recent(self.key, make)


@dataclass(frozen=True, eq=False)
class _RowMoments(Question[Moments]):
    terms: tuple[tuple[float, Slopes], ...]

    def answer(self, rows: Selection) -> Moments:
        values, coding = np.zeros(rows.design.n), rows.chunk.setup.strata
        for factor, slopes in self.terms:
            values += factor * slopes.influence(rows)
        return Moments.of(values, rows.strata, 1 if coding is None else coding.count)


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
