"""One minus observed over expected disagreement: the form of every coefficient of agreement."""

import math
from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, Ints, dot, sums_by
from howsure._core.inference.interval import Interval, allowing_for, edge, symmetric
from howsure._core.inference.skewed import pearson

# The weight of the unit that the sample may lack, as a share of a real one's.
_UNSEEN_ITEM, _UNSEEN_GROUP = 0.6, 1.0


@dataclass(frozen=True)
class Ratio:
    """Each item's part of the `observed` disagreement, and of that `expected` by chance.

    The expected parts are linearised, so they say how the total moves with an item's weight.
    `dissent` is the least that one rater's slip would add to the observed total, and `accord` the
    most that a unanimous item could add to the expected one.
    """

    observed: Floats
    expected: Floats
    dissent: float
    accord: float
    least: float = -1.0

    @property
    def value(self) -> float:
        expected = float(self.expected.sum())
        return 1 - float(self.observed.sum()) / expected if expected > 0 else math.nan

    def textbook(self) -> Interval:
        """The large-sample interval, which for kappa is Fleiss, Cohen and Everitt's."""
        moves = (self.observed - (1 - self.value) * self.expected) / self.expected.sum()
        return symmetric("wald", self.value, dot(moves, moves))

    def interval(self, units: Ints) -> Interval:
        """A Bayesian bootstrap of the units, with one more that speaks against each limit."""
        sizes, ratio = sums_by(units, None), 1 - self.value
        count, scale = len(sizes), float(self.expected.sum()) / len(sizes)
        expected = sums_by(units, self.expected) / scale
        leans = sums_by(units, self.observed) / scale - ratio * expected
        # A large unit pulls the ratio towards its own, which is undone as by a jackknife.
        leans *= math.sqrt(1 - 1 / count) / (1 - sizes / len(units))
        leans -= leans.mean()
        observed = leans + ratio * expected
        worst, best = ((observed[at], expected[at]) for at in (leans.argmax(), leans.argmin()))
        if leans.max() < 1e-12:
            worst = ratio + sizes.mean() * self.dissent / scale, 1.0
        best = min(best, (0.0, self.accord / scale), key=lambda unit: unit[0] - ratio * unit[1])
        weight = _UNSEEN_ITEM if count == len(units) else _UNSEEN_GROUP
        rising, falling = (_Moments(observed, expected, unit, weight) for unit in (worst, best))
        freedom = max(float(sizes.sum() ** 2 / dot(sizes, sizes)) - 1, 1)

        def limits(alpha: float) -> tuple[float, float]:
            tail, most = allowing_for(freedom, alpha) / 2, max(1 - self.least, ratio)
            high = edge(lambda r: rising.quantile(r, tail, True) >= 0, ratio, most, 10)
            low = edge(lambda r: falling.quantile(r, tail, False) <= 0, ratio, 0.0, 10)
            return 1 - high, 1 - low

        return Interval("pseudo-item", limits)


class _Moments:
    """Of observed minus r times expected under random weights, as polynomials in r."""

    def __init__(
        self, observed: Floats, expected: Floats, unseen: tuple[float, float], weight: float
    ) -> None:
        first, second = np.append(observed, unseen[0]), np.append(expected, unseen[1])
        weights = np.append(np.ones(len(observed)), weight)
        self._terms = [
            [
                math.comb(k, j) * dot(weights, first ** (k - j) * (-second) ** j)
                for j in range(k + 1)
            ]
            for k in (1, 2, 3)
        ]

    def quantile(self, r: float, tail: float, upper: bool) -> float:
        mean, variance, cubes = (sum(c * r**j for j, c in enumerate(own)) for own in self._terms)
        if variance < 1e-20:
            return mean
        skewness = min(max(2 * cubes / variance**1.5, -3), 3)
        return mean + math.sqrt(variance) * pearson(skewness, tail, upper)
