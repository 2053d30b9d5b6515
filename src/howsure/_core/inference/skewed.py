"""Student's interval, corrected for the skewness of an estimate."""

import math

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from howsure._core.arrays import Floats, dot
from howsure._core.data.design import Influence
from howsure._core.inference.interval import Interval, t_for, two_sided, z_for


def skewness_of(influence: Influence) -> float:
    """That of the estimate, with the usual correction for few units."""
    units = influence.design.support().units
    if units < 3:
        return 0.0
    return influence.moments.lean * math.sqrt(units * (units - 1)) / (units - 2)


def unseen_variance(step: float, deviations: Floats) -> float:
    """For rare rows that each move the estimate by `step`. It fades as such rows are seen.

    With none seen, it reaches as far as the rule of three.
    """
    squares = np.square(deviations - np.median(deviations))
    seen = float(squares.sum()) ** 2 / dot(squares, squares) if squares.max() > 1e-24 else 0.0
    return (1.5 * step) ** 2 / (1 + seen / 5)


def hall(value: float, variance: float, skewness: float, freedom: float) -> Interval:
    """The outer limits of Student's interval and Hall's (1992), which takes out the skewness."""
    error, a, b = math.sqrt(variance), skewness / 3, skewness / 6

    def untransformed(x: float) -> float:
        return (math.cbrt(1 + 3 * a * (x - b)) - 1) / a if abs(a) > 1e-7 else x

    def limits(alpha: float) -> tuple[float, float]:
        t = t_for(alpha, freedom)
        return value - max(untransformed(t), t) * error, value + max(-untransformed(-t), t) * error

    def test() -> float:
        t = value / error
        transformed = math.copysign(1, t) * (t + a * t**2 + a**2 * t**3 / 3 + b)
        return two_sided(max(min(abs(t), transformed), 0), freedom)

    return Interval("t-skew-corrected", limits, test)


def pearson(skewness: float, tail: float, upper: bool) -> float:
    """A quantile of the standardised gamma curve with this skewness."""
    if skewness < -1e-4:
        return -pearson(-skewness, tail, not upper)
    if skewness <= 1e-4:
        return z_for(2 * tail) * (1 if upper else -1)
    shape = 4 / skewness**2
    return (float((gammainccinv if upper else gammaincinv)(shape, tail)) - shape) / math.sqrt(shape)
