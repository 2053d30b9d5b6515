"""A quantile of the rows' values, such as the median."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence
from howsure._core.measures.base import Family
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.resampled import Resampled

# Sums of weights that differ by less than this share are equal.
_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Quantile(Resampled):
    """As NumPy interpolates it. Under unequal weights, as scikit-learn's weighted median."""

    family: ClassVar[Family] = "quantile"

    values: Floats
    level: float = field(kw_only=True)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.values)

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.values)

    def _shares(self, weights: Floats) -> Floats:
        reached = weights[self._order].cumsum()
        return np.asarray(reached / reached[-1])

    @cached_property
    def _own_shares(self) -> Floats:
        """The share of the weight up to each of the values, in rising order."""
        n, weights = self.design.n, self.design.weights
        return np.arange(1, n + 1) / n if weights is None else self._shares(weights)

    def at_most(self, share: float) -> float:
        """The last value that no more than this share of the weight reaches, or the bound."""
        count = int(np.searchsorted(self._own_shares, share + _ROUNDING))
        return float(self._ordered[count - 1]) if count else self.bounds[0]

    def at_least(self, share: float) -> float:
        """The first value that has this share of the weight before it, or the bound."""
        before = int(np.searchsorted(self._own_shares, share - _ROUNDING)) + 1
        return float(self._ordered[before]) if before < self.design.n else self.bounds[1]

    def _value(self) -> float:
        if (weights := self.design.weights) is None or weights.min() == weights.max():
            return float(np.quantile(self._ordered, self.level))
        return self._where(self._own_shares)

    def value_under(self, weights: Floats) -> float:
        return self._where(self._shares(weights))

    def _where(self, shares: Floats) -> float:
        either_side = np.searchsorted(shares, [self.level - _ROUNDING, self.level + _ROUNDING])
        return float(self._ordered.take(either_side, mode="clip").mean())

    @cached_property
    def below(self) -> Proportion:
        """The share of rows up to the quantile, whose doubt is the quantile's (Woodruff 1952)."""
        return Proportion(self.design, self.values <= self.value)

    @cached_property
    def _error(self) -> float:
        """The standard error of that share on independent rows."""
        return math.sqrt(self.level * (1 - self.level) / self.design.support().effective_rows)

    @property
    def is_tied(self) -> bool:
        """Whether so many rows hold the value that it moves in jumps."""
        tied = self.values == self.value
        return self.design.count(tied) > 1 and self.design.mean(tied) > self._error

    def _influence(self) -> Influence:
        """That of the share, times how fast the values rise with it over two standard errors."""
        shares = np.clip(self.level + 2 * self._error * np.array([-1, 1]), 0, 1)
        low, high = self._ordered.take(np.searchsorted(self._own_shares, shares), mode="clip")
        return self.below.influence * float((low - high) / np.ptp(shares))
