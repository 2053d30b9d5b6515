"""A design whose entries are cells. What the cells cannot tell, it asks the workers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from howsure._cluster.cells import CellTotals, Partition, Totals
from howsure._cluster.chunk_rows import Subset
from howsure._cluster.influence import (
    ByCell,
    GroupInfluence,
    GroupTotals,
    RowInfluence,
    RowValues,
    Slopes,
)
from howsure._cluster.passes import Passes
from howsure._core.arrays import Floats, Ints, Mask, dot
from howsure._core.concurrency import cached_property, start
from howsure._core.data.design import Design, Influence, Support
from howsure._core.kernels.cells import Keys
from howsure._core.measures.base import Measure, contrast

# Up to this many cells, their weights in each group are fetched once, and serve every question.
_FEW_CELLS = 12
_UNITS = ("groups", "n_groups", "groups_are_blocks", "strata", "stratum_sizes")


@dataclass(frozen=True)
class Whole:
    """How all the rows were sampled. In `design`, the arrays that go by row are empty.

    For each layer, `merged` is the number of groups, if they are too many to be units of their own.
    """

    passes: Passes
    design: Design
    merged: Sequence[int | None]

    def in_cells(self, subset: Subset, partition: Partition) -> "CellDesign":
        asked = self.passes.ask(CellTotals(subset, partition))
        by_group = [
            self.passes.ask(GroupTotals(subset, None, at, each.n_groups))
            for at, each in enumerate(self.design.layers())
            if each.groups is not None
        ]
        totals = asked()
        return CellDesign(
            int(totals.sums[0].sum()),
            None if self.design.weights is None else totals.sums[1],
            whole=self,
            subset=subset,
            partition=partition,
            every=totals.keys,
            totals=totals,
            by_group=[each() for each in by_group],
        ).like(self.design)


@dataclass(frozen=True, eq=False, kw_only=True)
class CellDesign(Design):
    """`totals` are those of some of the subset's cells, whose keys are `every`.

    For each layer, `by_group` has each group's weight in all of those.
    """

    whole: Whole
    subset: Subset
    partition: Partition
    every: Keys
    totals: Totals
    by_group: Sequence[Floats]

    @property
    def counts(self) -> Floats:
        return np.asarray(self.totals.sums[0])

    @property
    def mass(self) -> Floats:
        return np.asarray(self.totals.sums[1])

    @property
    def squares(self) -> Floats:
        return np.asarray(self.totals.sums[2])

    @property
    def _layer(self) -> int:
        return [each.groups is self.groups for each in self.whole.design.layers()].index(True)

    @property
    def _merged(self) -> int | None:
        return None if self.groups is None else self.whole.merged[self._layer]

    def take(self, rows: Ints) -> Self:
        totals = self.totals.take(rows)
        weights = None if self.weights is None else totals.sums[1]
        n = int(totals.sums[0].sum())
        return replace(self, n=n, weights=weights, totals=totals, crossing=None).like(self)

    def like(self, other: Design) -> Self:
        """Two systems may have different cells, so only the groups and strata are the other's."""
        if isinstance(other, type(self)) and other.totals is self.totals:
            return other
        is_crossed_alike = bool(other.crossing) == bool(self.crossing)
        if other.groups is self.groups and other.strata is self.strata and is_crossed_alike:
            return self
        units: dict[str, Any] = {name: getattr(other, name) for name in _UNITS}
        crossing = other.crossing and (self.like(other.crossing[0]), self.like(other.crossing[1]))
        return replace(self, **units, crossing=crossing)

    @cached_property
    def _bare(self) -> Design:
        return self.like(Design(self.n))

    def groups_behind(self, support: Support) -> int | None:
        if self._merged is None:
            return super().groups_behind(support)
        return self._merged if support.rows == self.whole.design.n else None

    def _worth(self, weights: Floats, among: Mask | None) -> float:
        squares = float(self.squares.sum()) if among is None else dot(self.squares, among)
        return self.total(among) ** 2 / squares if squares else 0.0

    def _weigh(self, among: Mask | None) -> tuple[Support, Floats]:
        support, by_unit = super()._weigh(among)
        if self._merged is None or not support.rows:
            return support, by_unit
        # Groups fall into the units at random, so the units' weights vary by the sum of the
        # groups' squared weights (Alon, Matias and Szegedy 1999). That gives Kish's count.
        squares = float(by_unit.var(ddof=1)) * len(by_unit)
        most = min(support.effective_rows, self._merged)
        worth = max(min(float(by_unit.sum()) ** 2 / (squares or 1e-300), most), 1.0)
        units = self.groups_behind(support) or max(support.units, math.floor(worth))
        return replace(support, units=units, effective_units=worth), by_unit

    def prefetch(self, systems: Sequence[Measure], method: str) -> None:
        is_paired = len(systems) == 2 and method == "auto"
        compared = [each.for_pairing() for each in systems] if is_paired else systems
        for design in (*self.layers(), self.weights_only()):
            influence = contrast([each.under(design).influence for each in compared])
            if isinstance(influence, RowInfluence):
                influence.ask()
        for layer in self.layers() if self.groups is not None else ():
            for among in (None, *systems[0].subsets, *compared[0].subsets):
                cast(CellDesign, layer)._ask_by_group(among)
        if len(systems) == 2 and systems[0].disagreements(systems[1]) is None:
            start(systems[0].is_like, systems[1])

    def group_totals(
        self,
        values: Floats | Mask | None,
        columns: Ints | Mask | None = None,
        width: int = 1,
        units: Ints | None = None,
    ) -> Floats:
        return self._ask_by_group(values, columns, width, units)()

    def _ask_by_group(
        self,
        values: Floats | Mask | RowValues | None,
        columns: Ints | Mask | None = None,
        width: int = 1,
        units: Ints | None = None,
    ) -> Callable[[], Floats]:
        def ask(values: RowValues, width: int) -> Callable[[], Floats]:
            count = self.count_of(units)
            question = GroupTotals(self.subset, values, self._layer, count, width, units)
            return self.whole.passes.ask(question)

        if isinstance(values, RowValues):
            return ask(values, width)
        is_total = values is None and columns is None and units is None
        if is_total and len(self.counts) == len(self.every):
            return lambda: self.by_group[self._layer]
        values = np.ones(len(self.counts), np.bool_) if values is None else values
        if len(self.every) > _FEW_CELLS:
            return ask(ByCell(self.partition, self.totals.keys, values, columns), width)
        each = np.arange(len(self.every))
        by_cell = ask(ByCell(self.partition, self.every, np.ones(len(each)), each), len(each))
        spread = np.zeros((len(each), width))
        places = np.searchsorted(self.every, self.totals.keys)
        spread[places, 0 if columns is None else columns.astype(np.intp)] = values
        return lambda: np.asarray(np.einsum("gc,cw->gw", by_cell(), spread))

    def influence(
        self,
        slopes: Floats | RowValues,
        *,
        among: Mask | None = None,
        classes: tuple[Mask, Mask] | None = None,
    ) -> Influence:
        """The slopes go by cell, or are for the workers to work out."""
        sides, second = classes or (among,), None if classes is None else classes[1]
        if self.groups is None:
            return self.by_row(slopes, self.side_totals(sides), second)
        totals = self._ask_by_group(slopes, second, len(sides))
        for side in sides:
            self._ask_by_group(side)
        return GroupInfluence(self, ((1.0, lambda: self.group_influence(totals(), sides)),))

    def by_row(
        self, slopes: Floats | RowValues, totals: Floats | None = None, second: Mask | None = None
    ) -> RowInfluence:
        if not isinstance(slopes, RowValues):
            slopes = ByCell(self.partition, self.totals.keys, slopes, second)
        return RowInfluence(self, ((1.0, Slopes(slopes, totals)),), self.whole.passes, self.subset)
