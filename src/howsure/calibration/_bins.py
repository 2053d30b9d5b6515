"""Putting scores in bins, so that equal scores share one and round ones land where they read."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Floats, Ints, sums_by
from howsure.calibration._forecast import Forecast

Strategy = Literal["uniform", "quantile"]
MOST_BINS = 1000
# How far under an edge a score still reads as that edge. A float32 0.7 is 0.69999999.
SLACKS = (1e-12, 6e-8)


@dataclass(frozen=True)
class Binning:
    count: int = 10
    strategy: Strategy = "uniform"

    @classmethod
    def checked(cls, bins: object, strategy: object, name: str = "strategy") -> "Binning":
        strategies: tuple[Strategy, ...] = ("uniform", "quantile")
        return cls(
            checks.whole_number("bins", bins, 1, MOST_BINS),
            checks.one_of(name, strategy, strategies),
        )

    def codes(self, forecast: Forecast) -> Ints:
        """Each row's bin. Some bins may be empty."""
        if self.strategy == "uniform":
            return equal_width(forecast.scores, self.count)
        return equal_mass(forecast, self.count)


def equal_width(scores: Floats, count: int) -> Ints:
    """[low, high), the last closed. A score that is an edge but for float error is that edge."""
    is_narrow = all(np.array_equal(each, each.astype(np.float32)) for each in (scores[:9], scores))
    shifted = scores + SLACKS[is_narrow]
    shifted *= count
    return np.minimum(shifted.astype(np.intp), count - 1)


def equal_mass(forecast: Forecast, count: int) -> Ints:
    mass = sums_by(forecast.ranks, forecast.design.mass)
    middles = (mass.cumsum() - mass / 2) / mass.sum()
    bins: Ints = np.minimum((middles * count).astype(np.intp), count - 1)
    return bins[forecast.ranks]
