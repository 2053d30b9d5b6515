"""Metrics that are a share of some rows: accuracy, recall, precision and their kin."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence, Support
from howsure._core.measures.base import Family
from howsure._core.measures.sums import Entries, Summable
from howsure._core.measures.tables import ConfusionTable, Formula


@dataclass(frozen=True, eq=False)
class Proportion(Summable):
    """The share of `hits` among the `eligible` rows, or among all. A hit is always eligible."""

    family: ClassVar[Family] = "proportion"

    hits: Mask | Floats
    eligible: Mask | None = None
    if_empty: str = field(default="", kw_only=True)

    @cached_property
    def share(self) -> float:
        if self._source is not self:
            return self._source.share
        total = self.design.total(self.eligible)
        return min(self.design.total(self.hits) / total, 1.0) if total else np.nan

    @property
    def share_variance(self) -> float:
        return self.variance / self.slope**2

    @property
    def slope(self) -> float:
        """Of `from_share`, at the observed share."""
        return 1.0

    def from_share(self, share: Floats | float) -> Floats:
        return np.asarray(share)

    def _value(self) -> float:
        return float(self.from_share(self.share))

    def why_undefined(self) -> str:
        return self.if_empty

    def _influence(self) -> Influence:
        return self.design.influence(self._source._slopes, among=self.eligible)

    @cached_property
    def variance(self) -> float:
        if not self.design.is_plain or self.hits.dtype != np.bool_:
            return self.influence.variance
        return self.slope**2 * self.share * (1 - self.share) / max(self.support.rows - 1, 1)

    @cached_property
    def _slopes(self) -> Floats:
        scale = self.slope / self.design.total(self.eligible)
        if (cells := self.cells()) is None:
            return np.asarray((self.hits - self.share) * scale)
        by_cell = np.array([0, -self.share, 1 - self.share])[int(self.eligible is None) :]
        return np.asarray((by_cell * scale).take(cells))

    def _support(self) -> Support:
        return self.design.support(self.eligible)

    @property
    def reported(self) -> Support:
        return self.support

    def row_values(self) -> Floats | None:
        return np.asarray(self.hits, np.float64) if self.eligible is None else None

    @cached_property
    def rarer(self) -> Mask:
        """The rows with the rarer of the two outcomes."""
        hits = self.hits > 0
        if 2 * self.design.count(hits) <= self.design.weights_only().support(self.eligible).rows:
            return hits
        return self.hits < 1 if self.eligible is None else self.eligible & ~hits

    @property
    def subsets(self) -> tuple[Mask | None, ...]:
        return self.eligible, self.rarer

    def entries(self) -> Entries:
        everyone = np.ones(self.design.n)
        return Entries.of_columns(self.hits, everyone if self.eligible is None else self.eligible)

    def from_totals(self, totals: Floats) -> Floats:
        return self.from_share(totals[..., 0] / totals[..., 1])

    def cells(self) -> Ints | None:
        if self.hits.dtype != np.bool_:
            return None
        hits = self.hits.view(np.uint8)
        return (hits if self.eligible is None else hits + self.eligible).astype(np.intp)

    def disagreements(self, other: Self) -> int | None:
        return self.design.count(self.hits != other.hits)


@dataclass(frozen=True, eq=False)
class PredictedShare(Proportion):
    """A share of rows that the system chose itself, so two systems do not share a denominator."""

    picks_own_rows: ClassVar[bool] = True

    actual: Mask = field(kw_only=True)
    predicted: Mask = field(kw_only=True)
    formula: Formula = field(kw_only=True)

    def for_pairing(self) -> ConfusionTable:
        actual, predicted = self.actual.astype(np.intp), self.predicted.astype(np.intp)
        return ConfusionTable(
            self.design,
            actual,
            predicted,
            formula=self.formula,
            names=("", ""),
            expects_both_classes=True,
        )

    def disagreements(self, other: Self) -> int | None:
        return self.design.count(self.predicted != other.predicted)


@dataclass(frozen=True, eq=False)
class F1(PredictedShare):
    """F1 rises with the share of hits among rows that are positive or called so: 2s / (1 + s)."""

    def from_share(self, share: Floats | float) -> Floats:
        return np.asarray(2 * share / (1 + share))

    @property
    def slope(self) -> float:
        return 2 / (1 + self.share) ** 2

    @property
    def reported(self) -> Support:
        return self.design.support()
