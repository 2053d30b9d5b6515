"""A piece's rows on a worker, with the groups, weights and slices that they have in the whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from howsure._cluster.asking import Question, Rows
from howsure._cluster.reading import Read, Reader
from howsure._cluster.slicing import Slicer
from howsure._cluster.views import Along, Axis, Keys, View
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
class Setting:
    """What is known of the whole. Rows have `strata` only where they are not in groups."""

    reader: Reader
    mean_weight: float | None = None
    groups: Coding | None = None
    strata: Coding | None = None
    slicers: Sequence[Slicer] = ()
    metrics: Sequence[Metric] = ()
    # For each metric, the naive baseline's output on one row. It follows the other systems.
    naive: Mapping[str, Output] = field(default_factory=dict)

    def answers(self, questions: Sequence[Question[Any]], piece: Chunk) -> list[Any] | None:
        read = self.reader.read(piece)
        if read is None or read.rows is None:
            return None
        shard, found = Shard(self, read, read.rows), []
        for rows, own in groupby(questions, lambda each: each.rows):
            among = Among(shard, rows)
            with np.errstate(all="ignore"):
                found += [each.answer(among) if among.design.n else None for each in own]
        return found


class Shard:
    """It keeps what several questions need."""

    def __init__(self, setting: Setting, read: Read, rows: Predictions) -> None:
        self.setting, self.read, self._kept = setting, read, rows.rows
        weights, groups = self.raw_weights, setting.groups
        design = Design(rows.design.n)
        if weights is not None and setting.mean_weight is not None:
            design = replace(design, weights=weights / setting.mean_weight)
        if groups is not None:
            design = replace(design, groups=groups.of(self.hashes("group")), n_groups=groups.count)
        self.rows = replace(rows, design=design)
        self._known: dict[object, Any] = {}

    @property
    def raw_weights(self) -> Floats | None:
        column = self.read.dataset.roles.sampling.weight
        return None if column is None else column.numbers()[self._kept]

    def hashes(self, role: str) -> Hashes:
        return self.read.names[role][1][self._kept]

    @cached_property
    def strata(self) -> Ints | None:
        coding = self.setting.strata
        return None if coding is None else coding.of(self.hashes("stratum"))

    @cached_property
    def slice_columns(self) -> list[TableColumn]:
        return slice_columns(self.setting.reader.plan, self.read.dataset.table)

    def slices(self, column: int) -> Ints:
        if column not in self._known:
            slicer = self.setting.slicers[column]
            self._known[column] = slicer.codes(self.slice_columns[column], self._kept)
        return np.asarray(self._known[column])

    def along(self, axis: Axis) -> Along:
        if axis not in self._known:
            self._known[axis] = axis.along(self)
        found: Along = self._known[axis]
        return found

    def cells(self, view: View) -> tuple[Keys, Ints]:
        if view.key not in self._known:
            self._known[view.key] = view.cells(self)
        found: tuple[Keys, Ints] = self._known[view.key]
        return found

    def measure(self, metric: int, system: int) -> Measure:
        if (metric, system) not in self._known:
            chosen, rows = self.setting.metrics[metric], self.rows
            if system < len(rows.systems):
                output = rows.systems[system]
            else:
                output = self.setting.naive[chosen.name].take(np.zeros(rows.design.n, np.intp))
            self._known[metric, system] = chosen._over(rows.truth, output, rows.design)
        found: Measure = self._known[metric, system]
        return found


class Among:
    """Some of a shard's rows."""

    def __init__(self, shard: Shard, rows: Rows) -> None:
        self.shard, self.design = shard, shard.rows.design
        self.rows: Ints | slice = slice(None)
        if rows.column >= 0:
            self.rows = np.flatnonzero((shard.slices(rows.column) == rows.code) != rows.rest)
            self.design = self.design.take(self.rows)
        self._recent: dict[object, Any] = {}
        self._cells: dict[bytes, tuple[Keys, Ints]] = {}

    @cached_property
    def strata(self) -> Ints | None:
        return None if self.shard.strata is None else self.shard.strata[self.rows]

    def cells(self, view: View) -> tuple[Keys, Ints]:
        if view.key not in self._cells:
            keys, places = self.shard.cells(view)
            self._cells[view.key] = keys, places[self.rows]
        return self._cells[view.key]

    def measure(self, metric: int, system: int) -> Measure:
        whole = self.shard.measure(metric, system)
        if isinstance(rows := self.rows, slice):
            return whole
        return self.recent((metric, system), lambda: whole.take(rows, self.design))

    def recent(self, key: object, make: Callable[[], _Value]) -> _Value:
        """Neighbouring questions are about the same few systems, so only the last are kept."""
        found: _Value = self._recent.pop(key) if key in self._recent else make()
        self._recent[key] = found
        if len(self._recent) > _RECENT:
            del self._recent[next(iter(self._recent))]
        return found
