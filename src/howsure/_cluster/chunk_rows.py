"""A chunk's rows on a worker, with the groups, weights and slices that they have in the whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from howsure._cluster.reading import Read, Reader
from howsure._cluster.slices import Slicer
from howsure._core.arrays import Floats, Ints
from howsure._core.caching import cached_property
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric
from howsure._core.tables import TableColumn
from howsure._core.tables.chunks import Chunk, Hashes
from howsure._engine.reading import slice_columns

_Value = TypeVar("_Value")
_RECENT = 8


@dataclass(frozen=True, order=True)
class Subset:
    """All the rows; or those of a slice, by the places of its column and value; or the rest."""

    column: int = -1
    code: int = 0
    rest: bool = False


@dataclass(frozen=True)
class Coding:
    """From a name's hash to a code under `count`: by look-up or, with no `hashes`, by remainder."""

    count: int
    hashes: Hashes | None = None
    codes: Ints | None = None

    def of(self, hashes: Hashes) -> Ints:
        if self.hashes is None or self.codes is None:
            return (hashes % np.uint64(self.count)).astype(np.intp)
        return self.codes[np.searchsorted(self.hashes, hashes)]


@dataclass(frozen=True)
class Setup:
    """What is known of the whole. Rows have `strata` only where they are not in groups."""

    reader: Reader
    mean_weight: float | None = None
    groups: Coding | None = None
    strata: Coding | None = None
    slicers: Sequence[Slicer] = ()
    # For each metric, the naive baseline's output on one row. It follows the other systems.
    naive: Mapping[str, Output] = field(default_factory=dict)

    def rows_of(self, chunk: Chunk) -> "ChunkRows | None":
        read = self.reader.read(chunk)
        return None if read is None or read.rows is None else ChunkRows(self, read, read.rows)


class ChunkRows:
    def __init__(self, setup: Setup, read: Read, rows: Predictions) -> None:
        self.setup, self.read, self._used = setup, read, rows.rows
        weights, groups = self.raw_weights, setup.groups
        design = Design(rows.design.n)
        if weights is not None and setup.mean_weight is not None:
            design = replace(design, weights=weights / setup.mean_weight)
        if groups is not None:
            design = replace(design, groups=groups.of(self.hashes("group")), n_groups=groups.count)
        self.predictions = replace(rows, design=design)
        self._kept: dict[object, Any] = {}

    def kept(self, key: object, make: Callable[[], _Value]) -> _Value:
        """What several questions need is made once."""
        if key not in self._kept:
            self._kept[key] = make()
        found: _Value = self._kept[key]
        return found

    @property
    def raw_weights(self) -> Floats | None:
        column = self.read.dataset.roles.sampling.weight
        return None if column is None else column.numbers()[self._used]

    def hashes(self, role: str) -> Hashes:
        return self.read.names[role][1][self._used]

    @cached_property
    def strata(self) -> Ints | None:
        coding = self.setup.strata
        return None if coding is None else coding.of(self.hashes("stratum"))

    @cached_property
    def slice_columns(self) -> list[TableColumn]:
        return slice_columns(self.setup.reader.plan, self.read.dataset.table)

    def slice_codes(self, column: int) -> Ints:
        slicer = self.setup.slicers[column]
        return self.kept(column, lambda: slicer.codes(self.slice_columns[column], self._used))

    def measure(self, metric: Metric, system: int) -> Measure:
        rows, naive = self.predictions, self.setup.naive.get(metric.name)
        return self.kept((metric.name, system), lambda: measure_on(rows, metric, system, naive))


def measure_on(rows: Predictions, metric: Metric, system: int, naive: Output | None) -> Measure:
    """After the last system comes the `naive` one, which is given on one row."""
    if naive is None or system < len(rows.systems):
        return metric._over(rows.truth, rows.systems[system], rows.design)
    entries = np.zeros(max(len(rows.truth.codes), len(rows.truth.values)), np.intp)
    return replace(metric._over(rows.truth, naive.take(entries), rows.design), notes=())


class Selection:
    """The rows of a chunk that are in a subset. `places` are theirs in the chunk."""

    def __init__(self, chunk: ChunkRows, subset: Subset) -> None:
        self.chunk, self.design = chunk, chunk.predictions.design
        self.places: Ints | slice = slice(None)
        if subset.column >= 0:
            is_inside = chunk.slice_codes(subset.column) == subset.code
            self.places = np.flatnonzero(is_inside != subset.rest)
            self.design = self.design.take(self.places)
        self._recent: dict[object, Any] = {}

    @cached_property
    def strata(self) -> Ints | None:
        return None if self.chunk.strata is None else self.chunk.strata[self.places]

    def measure(self, metric: Metric, system: int) -> Measure:
        whole = self.chunk.measure(metric, system)
        if isinstance(places := self.places, slice):
            return whole
        return self.recent((metric.name, system), lambda: whole.take(places, self.design))

    def recent(self, key: object, make: Callable[[], _Value]) -> _Value:
        """Neighbouring questions are about the same few systems, so only the last are kept."""
        found: _Value = self._recent.pop(key) if key in self._recent else make()
        self._recent[key] = found
        if len(self._recent) > _RECENT:
            del self._recent[next(iter(self._recent))]
        return found
