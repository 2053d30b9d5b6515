"""Rows that are alike for some purpose share a cell. Workers give each cell's totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.bins import Along, Axis
from howsure._cluster.chunk_rows import ChunkRows, Selection, usual
from howsure._cluster.keys import scrambled
from howsure._cluster.passes import Keyed, Question
from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.kernels import cells as kernels
from howsure._core.kernels.cells import Keys, Places
from howsure._core.metric import Metric

MOST_CELLS = 500_000
# A bin has a cell for each side: 1 where the event happened, and 2 more without a prediction.
SIDES = 4


class Partition(Keyed, ABC):
    """A way to put rows in cells, each of which is known by its key."""

    @abstractmethod
    def cells(self, rows: Selection) -> tuple[int, Places]:
        """How many cells may occur, and each row's place among them."""

    @abstractmethod
    def places_of(self, wanted: Keys, chunk: ChunkRows) -> Ints:
        """Among those cells; past their end for one that the chunk lacks."""

    @abstractmethod
    def totals(self, rows: Selection) -> "Totals": ...


@dataclass(frozen=True, eq=False)
class Binned(Partition):
    """Unless its edges are `shared` by all subsets, only one subset's rows are put in the bins."""

    axis: Axis
    edges: Floats
    shared: bool = True

    def _along(self, chunk: ChunkRows) -> Along:
        return chunk.kept(self.axis, lambda: self.axis.along(chunk))

    def cells(self, rows: Selection) -> tuple[int, Places]:
        def of(places: Ints | slice) -> Places:
            along = self._along(rows.chunk)
            cells = kernels.bins_of(along.values[places], self.edges)
            cells *= SIDES
            cells += along.sides[places].astype(np.uint32)
            return cells

        def own() -> Places:
            if not self.shared:
                return of(rows.places)
            return rows.chunk.kept(self.key, lambda: of(slice(None)))[rows.places]

        return SIDES * (len(self.edges) + 1), rows.recent(self.key, own)

    def places_of(self, wanted: Keys, chunk: ChunkRows) -> Ints:
        return wanted.view(np.intp)

    def totals(self, rows: Selection) -> "Totals":
        (size, cells), along = self.cells(rows), self._along(rows.chunk)
        summed = np.array([each[rows.places] for each in along.summed]).reshape(-1, len(cells))
        return Totals(*kernels.tally(cells, size, rows.weights, summed, along.values[rows.places]))


@dataclass(frozen=True, eq=False)
class Discrete(Partition):
    """Rows are alike if they agree in their true class, and in what these systems decided.

    With a `metric`, it is in all that this keeps of a row, such as whether it is a hit.
    """

    systems: tuple[int, ...] = ()
    metric: Metric | None = None

    def columns(self, chunk: ChunkRows) -> list[NDArray[Any]]:
        rows = chunk.predictions
        codes = rows.truth.codes if rows.task.has_classes else np.zeros(rows.design.n, np.intp)
        if self.metric is None:
            return [codes, *(rows.systems[at].need_decisions() for at in self.systems)]
        measures = (chunk.measure(self.metric, at) for at in self.systems)
        return [codes, *(column for each in measures for column in each._arrays().values())]

    def _cells(self, chunk: ChunkRows) -> tuple[Keys, Floats, Places]:
        """Their rising keys, their values in each column, and each row's place among them."""

        def make() -> tuple[Keys, Floats, Places]:
            columns = self.columns(chunk)
            examples, places = _combinations(columns)
            values = np.array([each[examples] for each in columns], np.float64) + 0.0
            keys = np.zeros(len(examples), np.uint64)
            for each in values:
                keys = scrambled(keys + each.view(np.uint64) + np.uint64(1))
            order = np.argsort(keys)
            return keys[order], values[:, order], np.argsort(order).astype(np.uint32).take(places)

        return chunk.kept(self.key, make)

    def cells(self, rows: Selection) -> tuple[int, Places]:
        keys, _, places = self._cells(rows.chunk)
        return len(keys), rows.recent(self.key, lambda: places[rows.places])

    def places_of(self, wanted: Keys, chunk: ChunkRows) -> Ints:
        keys = self._cells(chunk)[0]
        places = np.searchsorted(keys, wanted)
        return np.where(keys[np.minimum(places, len(keys) - 1)] == wanted, places, len(keys))

    def totals(self, rows: Selection) -> "Totals":
        (keys, values, _), (size, cells) = self._cells(rows.chunk), self.cells(rows)
        nothing = np.empty((0, len(cells)))
        places, sums, *_ = kernels.tally(cells, size, rows.weights, nothing, rows.weights)
        return Totals(keys[places], sums, values[:, places], values[:, places])


def _combinations(columns: list[NDArray[Any]]) -> tuple[Ints, Ints]:
    """A row for each combination of values that occurs, and each row's place among those."""
    rows = len(columns[0])
    places, count = np.zeros(rows, np.intp), 1
    for column in columns:
        is_code = column.dtype.kind in "biu" and column.min() >= 0
        codes = column if is_code else np.unique(column, return_inverse=True)[1]
        width = int(codes.max()) + 1
        places *= width
        places += codes
        if (count := count * width) > rows:
            distinct, places = np.unique(places, return_inverse=True)
            count = len(distinct)
    examples = np.full(count, -1)
    examples[places] = np.arange(rows)
    occurs = examples >= 0
    return examples[occurs], places if occurs.all() else (occurs.cumsum() - 1).take(places)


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
        both = Totals(*kernels.merged(self._for_kernels, other._for_kernels))
        if len(both.keys) > MOST_CELLS and len(self.low) > 1:
            raise InputError(
                f"The labels and the systems' answers make over {MOST_CELLS:,} combinations, "
                "which is the limit on a cluster. Give fewer baselines at a time."
            )
        return both

    @property
    def _for_kernels(self) -> kernels.Tables:
        return usual(self.keys), usual(self.sums), usual(self.low), usual(self.high)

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
        return self.partition.totals(rows)

    @property
    def size(self) -> int:
        return 100 * len(self.partition.edges) if isinstance(self.partition, Binned) else 0
