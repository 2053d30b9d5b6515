"""An interval at every level of confidence, and the test that goes with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from howsure._core.arrays import Floats
from howsure._core.checks import RESAMPLES
from howsure._core.results import Note

# From alpha, the chance of missing, to the lower and upper limit.
Limits: TypeAlias = Callable[[float], tuple[float, float]]

# Beyond this normal deviate, a tail probability underflows.
FARTHEST = 37.0
_NEAREST = 1e-6
# A quantile is read from the draws only where this many lie beyond it.
_TAIL_DRAWS = 10


class NoInterval(Exception):
    """These rows cannot support an interval; the message says why."""


@dataclass(frozen=True)
class Interval:
    """`test` gives the p-value for a true value of 0, where the method has a formula for it."""

    method: str
    limits: Limits
    test: Callable[[], float] | None = None
    notes: tuple[Note, ...] = ()
    effective_n: float | None = None
    least_p: float = 0.0

    def less(self, constant: float) -> "Interval":
        def limits(alpha: float) -> tuple[float, float]:
            low, high = self.limits(alpha)
            return low - constant, high - constant

        return replace(self, limits=limits, test=None)

    def p_value(self) -> float:
        """The smallest alpha at which the interval leaves out 0, so the two never disagree."""
        if self.test is not None:
            return min(self.test(), 1.0)

        def beyond_zero(z: float) -> float:
            low, high = self.limits(two_sided(z))
            return max(low, -high)

        if not beyond_zero(_NEAREST) > 0:
            return 1.0
        return max(two_sided(crossing(beyond_zero, _NEAREST, FARTHEST, 9)), self.least_p)


@dataclass(frozen=True)
class Randomness:
    """Each use starts afresh from the seed, so no result depends on what was computed before."""

    n_resamples: int = RESAMPLES
    seed: int = 0

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def z_for(alpha: float) -> float:
    return -float(ndtri(alpha / 2))


@lru_cache(256)
def t_for(alpha: float, freedom: float) -> float:
    if math.isinf(freedom):
        return z_for(alpha)
    # Far out in the tail SciPy gives up, and returns an infinity of the wrong sign.
    return min(abs(float(stdtrit(freedom, alpha / 2))), 1e75)


def two_sided(statistic: float, freedom: float = math.inf) -> float:
    tail = ndtr(-abs(statistic)) if math.isinf(freedom) else stdtr(freedom, -abs(statistic))
    return max(2 * float(tail), 1e-300)


def allowing_for(freedom: float, alpha: float) -> float:
    """The alpha at which a normal-theory method reaches as far as Student's t does."""
    return alpha if math.isinf(freedom) else two_sided(t_for(alpha, freedom))


def edge(holds: Callable[[float], bool], inside: float, outside: float, digits: int = 13) -> float:
    """The last point on the way from `inside` to `outside` at which `holds` is still true."""
    if holds(outside):
        return outside
    for _ in range(math.ceil(digits * math.log2(10))):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def crossing(
    room: Callable[[float], float], inside: float, outside: float, digits: int = 13
) -> float:
    """The `edge` of where `room` is above 0, in a few steps if it is smooth (Chandrupatla 1997).

    SciPy has this too, but takes longer to import than a small report takes to make.
    """
    a, b, step = outside, inside, 0.5
    if (at_a := room(a)) > 0 or a == b:
        return outside
    at_b, tolerance = max(room(b), 5e-324), abs(a - b) / 10**digits
    while abs(a - b) > tolerance and (x := a + step * (b - a)) not in (a, b):
        at_x = room(x)
        if (at_x > 0) == (at_a > 0):
            c, at_c = a, at_a
        else:
            c, at_c, b, at_b = b, at_b, a, at_a
        a, at_a, step = x, at_x, 0.5
        along, up = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
        if 0 < up < 1 and up**2 < along and (1 - up) ** 2 < 1 - along and abs(at_b) > 5e-324:
            step = at_a / (at_b - at_a) * at_c / (at_b - at_c)
            step += (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
            least = min(tolerance / abs(a - b) / 2, 0.5)
            step = min(max(step, least), 1 - least)
    return a if at_a > 0 else b


def smallest_alpha(rejects: Callable[[float], bool]) -> float:
    if not rejects(two_sided(_NEAREST)):
        return 1.0
    return two_sided(edge(lambda z: rejects(two_sided(z)), _NEAREST, FARTHEST, 9))


def deviate_at(reached: Callable[[float], float], gap: float) -> float:
    """Where a rising reach meets the gap."""
    if reached(_NEAREST) >= gap:
        return 0.0
    return crossing(lambda z: gap - reached(z), _NEAREST, FARTHEST, 10)


def symmetric(method: str, value: float, variance: float, freedom: float = math.inf) -> Interval:
    error = math.sqrt(variance)

    def limits(alpha: float) -> tuple[float, float]:
        reach = t_for(alpha, freedom) * error
        return value - reach, value + reach

    def test() -> float:
        return two_sided(value / error, freedom) if error else 1.0 if value == 0 else 1e-300

    return Interval(method, limits, test)


def union(method: str, first: Interval, second: Interval) -> Interval:
    def limits(alpha: float) -> tuple[float, float]:
        (low, high), (other_low, other_high) = first.limits(alpha), second.limits(alpha)
        return min(low, other_low), max(high, other_high)

    return Interval(method, limits, lambda: max(first.p_value(), second.p_value()))


class _Quantiles:
    """The finite draws, each at the normal deviate of its rank.

    The far tails are continued as a normal curve's. Counting draws alone could never give the
    small p-values that an adjustment for many tests asks for.
    """

    def __init__(self, draws: Floats) -> None:
        ordered = np.sort(draws[np.isfinite(draws)])
        if len(ordered) < 4 * _TAIL_DRAWS:
            raise NoInterval("The metric is undefined in nearly every resample of these rows.")
        values = ordered[_TAIL_DRAWS - 2 : len(ordered) - _TAIL_DRAWS + 2]
        self._deviates, middle = (
            _deviates_of_ranks(len(ordered)),
            (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2,
        )
        stretch = self._deviates[-1] / self._deviates[-2]
        values[[0, -1]] = middle + (values[[1, -2]] - middle) * stretch
        self._values = values

    def at(self, deviate: float) -> float:
        return float(np.interp(deviate, self._deviates, self._values))

    def crossing(self, side: Literal["left", "right"]) -> float:
        """The deviate at which the draws reach 0, or on the right side leave it."""
        after = int(np.searchsorted(self._values, 0, side))
        if not 0 < after < len(self._values):
            return math.inf if after else -math.inf
        near = slice(after - 1, after + 1)
        return float(np.interp(0, self._values[near], self._deviates[near]))


@lru_cache(8)
def _deviates_of_ranks(count: int) -> Floats:
    kept = np.arange(_TAIL_DRAWS - 1, count - _TAIL_DRAWS + 1)
    return np.concatenate([[-2 * FARTHEST], ndtri((kept + 0.5) / count), [2 * FARTHEST]])


def from_draws(method: str, value: float, lower: Floats, upper: Floats, freedom: float) -> Interval:
    """Each limit from its own draws, and stretched if need be to hold the estimate."""
    lows = _Quantiles(lower)
    highs = lows if upper is lower else _Quantiles(upper)

    def limits(alpha: float) -> tuple[float, float]:
        reach = t_for(alpha, freedom)
        return min(lows.at(-reach), value), max(highs.at(reach), value)

    def test() -> float:
        reach = -lows.crossing("right") if value > 0 else highs.crossing("left")
        return two_sided(max(reach, 0), freedom) if value else 1.0

    return Interval(method, limits, test)
