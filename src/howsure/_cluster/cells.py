"""Rows that are alike for some purpose share a cell. Workers give each cell's totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.bins import Along, Axis, scrambled
from howsure._cluster.chunk_rows import ChunkRows, Selection
from howsure._cluster.passes import Keyed, Question
from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.caching import cached_property
from howsure._core.errors import InputError
from howsure._core.metric import Metric

Keys = NDArray[np.uint64]

MOST_CELLS = 500_000
# A bin has a cell for each side: 1 where the event happened, and 2 more without a prediction.
SIDES = 4


class Partition(Keyed, ABC):
    """A way to put rows in cells, each of which is known by its key."""

    def cells(self, rows: Selection) -> tuple[Keys, Ints]:
        """The rising keys of the cells that may occur, and each row's place among them."""
        keys, places = rows.chunk.kept(self.key, lambda: self._cells(rows.chunk))
        return keys, rows.recent(self.key, lambda: places[rows.places])

    @abstractmethod
    def _cells(self, chunk: ChunkRows) -> tuple[Keys, Ints]: ...

    @abstractmethod
    def places_of(self, wanted: Keys, keys: Keys) -> Ints:
        """Among a chunk's keys; past their end for a cell that it lacks."""


@dataclass(frozen=True, eq=False)
class Binned(Partition):
    axis: Axis
    edges: Floats

    def along(self, chunk: ChunkRows) -> Along:
        return chunk.kept(self.axis, lambda: self.axis.along(chunk))

    def _cells(self, chunk: ChunkRows) -> tuple[Keys, Ints]:
        along = self.along(chunk)
        distinct, ranks = along.in_order
        bins = np.bincount(np.searchsorted(distinct, self.edges), minlength=len(distinct)).cumsum()
        places = (SIDES * bins).take(ranks) + along.sides
        return np.arange(SIDES * (len(self.edges) + 1), dtype=np.uint64), places

    def places_of(self, wanted: Keys, keys: Keys) -> Ints:
        return wanted.astype(np.intp)


@dataclass(frozen=True, eq=False)
class Discrete(Partition):
    """Rows are alike if they agree in their true class, and in what these systems decided.

    With a `metric`, it is in all that this keeps of a row, such as whether it is a hit.
    """

    systems: tuple[int, ...] = ()
    metric: Metric | None = None

    def columns(self, chunk: ChunkRows) -> list[NDArray[Any]]:
        rows = chunk.predictions
        codes = rows.truth.codes if rows.task.has_classes else np.zeros(rows.design.n)
        if self.metric is None:
            return [codes, *(rows.systems[at].need_decisions() for at in self.systems)]
        measures = (chunk.measure(self.metric, at) for at in self.systems)
        return [codes, *(column for each in measures for column in each._arrays().values())]

    def _cells(self, chunk: ChunkRows) -> tuple[Keys, Ints]:
        keys = np.zeros(chunk.predictions.design.n, np.uint64)
        for column in self.columns(chunk):
            keys = scrambled(keys + (column + 0.0).view(np.uint64) + np.uint64(1))
        distinct = np.unique(keys)
        return distinct, np.searchsorted(distinct, keys)

    def places_of(self, wanted: Keys, keys: Keys) -> Ints:
        places = np.searchsorted(keys, wanted)
        return np.where(keys[np.minimum(places, len(keys) - 1)] == wanted, places, len(keys))


@dataclass(frozen=True)
class Totals:
    """A column for each occupied cell.

    `sums` has a row for its rows, their weights, their squared weights, and each weighted value
    that the axis adds up. `low` and `high` bound its values: those of an axis, or of the columns.
    """

    keys: Keys
    sums: Floats
    low: Floats
    high: Floats

    def __add__(self, other: "Totals") -> "Totals":
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        if len(keys) > MOST_CELLS and len(self.low) > 1:
            raise InputError(
                f"The labels and the systems' answers make over {MOST_CELLS:,} combinations, "
                "which is the limit on a cluster. Give fewer baselines at a time."
            )
        parts = (np.hstack(pair) for pair in zip(self._tables, other._tables, strict=True))
        return _gathered(keys, places, *parts)

    @property
    def _tables(self) -> tuple[Floats, Floats, Floats]:
        return self.sums, self.low, self.high

    def take(self, cells: Ints | Mask) -> "Totals":
        return Totals(self.keys[cells], *(each[:, cells] for each in self._tables))

    @property
    def sides(self) -> Ints:
        return (self.keys % np.uint64(SIDES)).astype(np.intp)

    @cached_property
    def places(self) -> Ints:
        """Of each cell, among the bins that are occupied."""
        return np.unique(self.keys // np.uint64(SIDES), return_inverse=True)[1]

    @cached_property
    def bins(self) -> "Totals":
        """With the sides of each bin together."""
        count = int(self.places.max(initial=-1)) + 1
        return _gathered(np.arange(count, dtype=np.uint64), self.places, *self._tables)

    @property
    def is_mixed(self) -> Mask:
        """Whether each bin holds different values. Rows with the same one tie in the whole, too."""
        return np.asarray(self.bins.low[0] < self.bins.high[0])

    def mass_on(self, side: int, *, weighted: bool = True) -> Floats:
        """For each bin."""
        return sums_by(self.places, self.sums[int(weighted)] * (self.sides == side))

    def means(self) -> Floats:
        """Of the axis itself, where that is the first value added up."""
        return np.asarray(np.clip(self.sums[3] / self.sums[1], self.low[0], self.high[0]))


def _gathered(keys: Keys, places: Ints, sums: Floats, low: Floats, high: Floats) -> Totals:
    return Totals(
        keys,
        np.array([sums_by(places, each, len(keys)) for each in sums]),
        np.array([_ends(np.minimum, places, each, len(keys)) for each in low]),
        np.array([_ends(np.maximum, places, each, len(keys)) for each in high]),
    )


def _ends(which: np.ufunc, places: Ints, values: Floats, size: int) -> Floats:
    ends = np.full(size, np.inf if which is np.minimum else -np.inf)
    which.at(ends, places, values)
    return ends


@dataclass(frozen=True, eq=False)
class CellTotals(Question[Totals]):
    partition: Partition

    def answer(self, rows: Selection) -> Totals:
        partition, design = self.partition, rows.design
        keys, places = partition.cells(rows)
        size = len(keys)
        sums = [sums_by(places, None, size)] * 3
        if design.weights is not None:
            sums[1:] = (sums_by(places, each, size) for each in (design.weights, design.squares))
        if isinstance(partition, Binned):
            along = partition.along(rows.chunk)
            sums += [sums_by(places, design.weighted(e[rows.places]), size) for e in along.summed]
            values = along.values[rows.places]
            low, high = (_ends(e, places, values, size)[None] for e in (np.minimum, np.maximum))
        else:
            assert isinstance(partition, Discrete)
            example = np.zeros(size, np.intp)
            example[places] = np.arange(rows.chunk.predictions.design.n)[rows.places]
            low = high = np.array([e[example] for e in partition.columns(rows.chunk)], np.float64)
        return Totals(keys, np.array(sums), low, high).take(sums[0] > 0)

    @property
    def size(self) -> int:
        return 100 * len(self.partition.edges) if isinstance(self.partition, Binned) else 0
