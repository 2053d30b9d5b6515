"""Pearson's, Spearman's and Kendall's correlation of predictions with the truth."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from howsure._core.arrays import Floats, Ints, dot, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence
from howsure._core.data.ranks import dense_ranks
from howsure._core.measures.base import Family, Measure
from howsure._core.measures.resampled import Resampled
from howsure._core.measures.sums import Entries, Totalled

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Correlation(Measure):
    family: ClassVar[Family] = "correlation"
    # Whether one row can move it by any amount.
    feels_outliers: ClassVar[bool] = False

    truth: Floats
    predicted: Floats

    def normal_variance(self, rows: float) -> float:
        """That of Fisher's z on so many independent rows of normal data."""
        return 1 / max(rows - 3, 0.5)

    def shrinkage(self, rows: float) -> float:
        """How far towards 0 it tends to read on so many rows."""
        return 0.0

    def why_undefined(self) -> str:
        return "The true values or the predictions do not vary, so they have no correlation."


def _quotient(shared: float, first: float, second: float) -> float:
    spread = math.sqrt(first) * math.sqrt(second)
    return min(max(shared / spread, -1), 1) if spread else math.nan


@dataclass(frozen=True)
class _Comoments:
    """Two columns' means and covariances, which merge without the loss that raw sums have."""

    weight: float
    means: Floats
    covariances: Floats

    def __add__(self, other: "_Comoments") -> "_Comoments":
        weight, gaps = self.weight + other.weight, other.means - self.means
        own, theirs = self.weight / weight, other.weight / weight
        within = own * self.covariances + theirs * other.covariances
        return _Comoments(
            weight, self.means + theirs * gaps, within + own * theirs * np.outer(gaps, gaps)
        )


@dataclass(frozen=True, eq=False)
class Pearson(Correlation, Totalled):
    feels_outliers: ClassVar[bool] = True

    @cached_property
    def totals(self) -> _Comoments:
        mean, columns = self.design.mean, (self.truth, self.predicted)
        # From the first value, so that a constant has a variance of just 0.
        means = np.array([each[0] + mean(each - each[0]) for each in columns])
        x, y = self.truth - means[0], self.predicted - means[1]
        shared = mean(x * y)
        covariances = np.array([[mean(x * x), shared], [shared, mean(y * y)]])
        return _Comoments(self.design.total(), means, covariances)

    def _value(self) -> float:
        (first, shared), (_, second) = self.totals.covariances.tolist()
        return _quotient(shared, first, second)

    @property
    def anchors(self) -> tuple[float, ...]:
        spreads = np.sqrt(self.totals.covariances.diagonal())
        return self.totals.weight, self.value, *self.totals.means.tolist(), *spreads.tolist()

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, r, mean_x, mean_y, spread_x, spread_y = anchors
        x, y = (self.truth - mean_x) / spread_x, (self.predicted - mean_y) / spread_y
        return (x * y - r * (x * x + y * y) / 2) / weight

    def entries(self) -> Entries:
        x, y = (each - self.totals.means[0] for each in (self.truth, self.predicted))
        return Entries.of_columns(np.ones(self.design.n), x, y, x * x, y * y, x * y)

    def from_totals(self, totals: Floats) -> Floats:
        _, x, y, xx, yy, xy = np.moveaxis(totals / totals[..., :1], -1, 0)
        varies = (xx - x * x > _ROUNDING * xx) & (yy - y * y > _ROUNDING * yy)
        spread = np.sqrt(np.abs(xx - x * x)) * np.sqrt(np.abs(yy - y * y))
        return np.where(varies, np.clip((xy - x * y) / spread, -1, 1), np.nan)


@dataclass(frozen=True, eq=False)
class _OfRanks(Correlation, Resampled):
    """A sum of what each row shares, over the root of the product of two like sums."""

    @cached_property
    def _ranks(self) -> tuple[Ints, Ints]:
        return dense_ranks(self.truth), dense_ranks(self.predicted)

    @abstractmethod
    def _terms(self, shares: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's, given its share of the weight."""

    @abstractmethod
    def _slopes(self, shares: Floats, terms: tuple[Floats, ...], sums: list[float]) -> Floats:
        """In each row's share."""

    def value_under(self, weights: Floats) -> float:
        if not all(np.ptp(each[weights > 0]) for each in self._ranks):
            return math.nan
        shares = weights / weights.sum()
        return _quotient(*(dot(shares, each) for each in self._terms(shares)))

    @cached_property
    def _centred_slopes(self) -> Floats:
        total = self.design.total()
        terms = self._terms(shares := self.design.weighted(np.ones(self.design.n)) / total)
        slopes = self._slopes(shares, terms, [dot(shares, each) for each in terms])
        return (slopes - dot(shares, slopes)) / total

    def _influence(self) -> Influence:
        return self.design.influence(self._source._centred_slopes)


def _under(ranks: Ints, values: Floats) -> Floats:
    """For each row, the sum over those of a lower rank, and half of that over its own rank."""
    by_rank = sums_by(ranks, values)
    return np.asarray((by_rank.cumsum() - by_rank / 2)[ranks])


@dataclass(frozen=True, eq=False)
class Spearman(_OfRanks):
    def normal_variance(self, rows: float) -> float:
        """Bonett and Wright (2000)."""
        return (1 + self.value**2 / 2) * super().normal_variance(rows)

    def shrinkage(self, rows: float) -> float:
        """It leans towards Kendall's tau (Hoeffding 1948), taken here as under normal data."""
        rho = abs(self.value)
        return 3 * (rho - math.asin(2 * math.sin(math.pi * rho / 6)) * 2 / math.pi) / (rows + 1)

    def _terms(self, shares: Floats) -> tuple[Floats, Floats, Floats]:
        x, y = (_under(each, shares) - 0.5 for each in self._ranks)
        return x * y, x * x, y * y

    def _slopes(self, shares: Floats, terms: tuple[Floats, ...], sums: list[float]) -> Floats:
        """A row counts by itself, and by lifting the ranks of all those above it."""
        r, spread = self.value, math.sqrt(sums[1] * sums[2])
        x, y = (_under(each, shares) - 0.5 for each in self._ranks)
        own = terms[0] / spread - r * (terms[1] / sums[1] + terms[2] / sums[2]) / 2
        own -= _under(self._ranks[0], shares * (y / spread - r * x / sums[1]))
        return own - _under(self._ranks[1], shares * (x / spread - r * y / sums[2]))


@dataclass(frozen=True, eq=False)
class Kendall(_OfRanks):
    """Tau-b, which allows for ties."""

    def normal_variance(self, rows: float) -> float:
        """Fieller, Hartley and Pearson (1957)."""
        return 0.437 * super().normal_variance(rows - 1)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._ranks[0])

    def _terms(self, shares: Floats) -> tuple[Floats, Floats, Floats]:
        from howsure._core.kernels.concordance import concordance

        order, net = self._order, np.empty(len(shares))
        net[order] = concordance(self._ranks[0][order], self._ranks[1][order], shares[order])
        first, second = (np.maximum(1 - sums_by(each, shares), 0)[each] for each in self._ranks)
        return net, first, second

    def _slopes(self, shares: Floats, terms: tuple[Floats, ...], sums: list[float]) -> Floats:
        untied = terms[1] / sums[1] + terms[2] / sums[2]
        return 2 * terms[0] / math.sqrt(sums[1] * sums[2]) - self.value * untied
