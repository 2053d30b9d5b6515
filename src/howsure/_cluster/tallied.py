"""A design whose entries are cells. What the cells cannot tell, it asks the workers."""

import math
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any, Self, cast

import numpy as np

from howsure._cluster.asking import Rows, Survey
from howsure._cluster.moves import ByCell, GroupTotals, Moments, Moves, Source, Term
from howsure._cluster.tallies import Count, Tally
from howsure._cluster.views import Keys
from howsure._core.arrays import Floats, Ints, Mask, dot
from howsure._core.caching import cached_property
from howsure._core.data.design import Design, Support

# Up to this many cells, their weights in each group are fetched once, and serve every question.
_FEW_CELLS = 12


@dataclass(frozen=True)
class Whole:
    """How all the rows were sampled. In `design`, the arrays that go by row are empty.

    `merged` is the number of groups, where they are too many to be units of their own.
    """

    survey: Survey
    design: Design
    merged: int | None = None

    def tallied(self, count: Count) -> "Tallied":
        tally = self.survey.ask(count)
        own: dict[str, Any] = {"whole": self, "asked": count, "every": tally.keys, "tally": tally}
        origin = Tallied(0, self.design.weights, **(_units(self.design) | own))
        return origin.of(tally)


def _units(design: Design) -> dict[str, Any]:
    names = ("groups", "n_groups", "strata", "stratum_sizes")
    return {name: getattr(design, name) for name in names}


@dataclass(frozen=True, eq=False)
class Tallied(Design):
    """`tally` has some of the cells that were `asked` for, whose keys are `every`."""

    whole: Whole = field(kw_only=True)
    asked: Count = field(kw_only=True)
    every: Keys = field(kw_only=True)
    tally: Tally = field(kw_only=True)

    @property
    def rows(self) -> Rows:
        return self.asked.rows

    @property
    def counts(self) -> Floats:
        return np.asarray(self.tally.sums[0])

    @property
    def mass(self) -> Floats:
        return np.asarray(self.tally.sums[1])

    @property
    def squares(self) -> Floats:
        return np.asarray(self.tally.sums[2])

    def take(self, rows: Ints) -> Self:
        return self.of(self.tally.take(rows))

    def of(self, tally: Tally) -> Self:
        weights = None if self.weights is None else tally.sums[1]
        return replace(self, n=int(tally.sums[0].sum()), weights=weights, tally=tally)

    def like(self, other: Design) -> Design:
        """Two systems may have different cells, so only the groups and strata are the other's."""
        if isinstance(other, Tallied) and other.tally is self.tally:
            return other
        if other.groups is self.groups and other.strata is self.strata:
            return self
        return replace(self, **_units(other))

    @cached_property
    def _bare(self) -> Design:
        return self.like(Design(self.n))

    def groups_behind(self, support: Support) -> int | None:
        if self.groups is None or self.whole.merged is None:
            return super().groups_behind(support)
        return self.whole.merged if support.rows == self.whole.design.n else None

    def _worth(self, weights: Floats, among: Mask | None) -> float:
        squares = float(self.squares.sum()) if among is None else dot(self.squares, among)
        return self.total(among) ** 2 / squares if squares else 0.0

    def _weigh(self, among: Mask | None) -> tuple[Support, Floats]:
        support, by_unit = super()._weigh(among)
        if self.groups is None or self.whole.merged is None or not support.rows:
            return support, by_unit
        # Groups fall into the units at random, so the units' weights vary by the sum of the
        # groups' squared weights (Alon, Matias and Szegedy 1999). That gives Kish's count.
        squares = float(by_unit.var(ddof=1)) * len(by_unit)
        most = min(support.effective_rows, self.whole.merged)
        worth = max(min(float(by_unit.sum()) ** 2 / (squares or 1e-300), most), 1.0)
        units = self.groups_behind(support) or max(support.units, math.floor(worth))
        return replace(support, units=units, effective_units=worth), by_unit

    def group_totals(
        self,
        values: Floats | Mask | Source | None,
        columns: Ints | Mask | None = None,
        width: int = 1,
        units: Ints | None = None,
    ) -> Floats:
        if isinstance(values, Source):
            return self._asked(values, units, 1)
        values = np.ones(len(self.counts), np.bool_) if values is None else values
        if len(self.every) > _FEW_CELLS:
            return self._asked(self._source(values, columns), units, width)
        each = np.arange(len(self.every))
        apart = ByCell(self.asked.view, self.every, np.ones(len(each)), each)
        by_cell = self._asked(apart, units, len(each))
        spread = np.zeros((len(each), width))
        places = np.searchsorted(self.every, self.tally.keys)
        spread[places, 0 if columns is None else columns.astype(np.intp)] = values
        return np.asarray(np.einsum("gc,cw->gw", by_cell, spread))

    def _asked(self, source: Source, units: Ints | None, width: int) -> Floats:
        groups = self.count_of(units)

        def stand_in() -> Floats:
            uneven = 1 + np.arange(groups * width).reshape(groups, width) % 7
            return np.asarray(uneven * (self.total() / uneven.sum()))

        return self.whole.survey.ask(GroupTotals(self.rows, source, groups, width, units), stand_in)

    def _source(self, values: Floats | Mask, columns: Ints | Mask | None) -> ByCell:
        own = None if columns is None else columns.astype(np.uint16)
        return ByCell(
            self.asked.view, self.tally.keys, cast(Floats, values), cast(Ints | None, own)
        )

    def row_influence(
        self, slopes: Floats | Source, totals: Floats | None, second: Mask | None
    ) -> Floats:
        source = slopes if isinstance(slopes, Source) else self._source(slopes, second)
        return cast(Floats, Moves((Term(self.rows, source, totals),)))

    def _moments(self, moves: Moves) -> Moments:
        def stand_in() -> Moments:
            sizes = self.whole.design.stratum_sizes if self.whole.design.groups is None else None
            strata = 1 if sizes is None else len(sizes)
            return Moments(np.zeros(strata), np.full(strata, 1 / self.n), 0.0, (-1e-3, 1e-3))

        return reduce(add, [self.whole.survey.ask(each, stand_in) for each in moves.questions()])

    def sum_of_squares(self, influence: Floats | Moves) -> float:
        if isinstance(influence, Moves):
            return float(self._moments(influence).squares.sum())
        return super().sum_of_squares(influence)

    def by_stratum(self, influence: Floats | Moves) -> tuple[Floats, Floats]:
        if isinstance(influence, Moves):
            return (found := self._moments(influence)).sums, found.squares
        return super().by_stratum(influence)

    def lean(self, influence: Floats | Moves) -> float:
        if isinstance(influence, Moves):
            return self._moments(influence).lean
        return super().lean(influence)

    def extremes(self, influence: Floats | Moves) -> tuple[float, float]:
        if isinstance(influence, Moves):
            return self._moments(influence).extremes
        return super().extremes(influence)

    def joined(self, rows: tuple[Ints, Ints], influences: tuple[Floats, Floats]) -> Floats:
        return influences[0] + influences[1]
