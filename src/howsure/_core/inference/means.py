"""Intervals for means, which are seldom normal: losses are skewed, and ratings hit a ceiling."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from howsure._core.arrays import Floats
from howsure._core.data.design import Design
from howsure._core.inference.effective import group_freedom, kept_share, kish_freedom
from howsure._core.inference.interval import (
    Interval,
    NoInterval,
    allowing_for,
    symmetric,
    t_for,
    two_sided,
    z_for,
)
from howsure._core.metrics.means import Mean


def default(measure: Mean) -> Interval:
    if all(map(math.isfinite, measure.bounds)):
        return _pseudo_row(measure)
    variance = measure.design.variance(measure.base_influence)
    if variance == 0:
        raise NoInterval(
            f"Every {measure.design.unit_name} gives the same value, and without bounds on the "
            "values nothing says how far an unseen one could differ."
        )
    base, freedom = measure.base, kish_freedom(measure)
    hall = _hall(base, variance, _skewness(measure.base_influence, measure.design), freedom)

    def limits(alpha: float) -> tuple[float, float]:
        low, high = hall.limits(alpha)
        if measure.is_loss:
            high = max(high, _gamma_limit(base, variance, allowing_for(freedom, alpha)))
        low, high = sorted(map(measure.from_base, (low, high)))
        return low, high

    return Interval("t-skew-corrected", limits)


def paired(first: Mean, second: Mean) -> Interval:
    design, difference = first.design, first.value - second.value
    influence = first.influence - second.influence
    variance, freedom = design.variance(influence), kish_freedom(first)
    rows = first.support.effective_rows
    if math.sqrt(variance) <= 1e-12 * abs(difference):
        # The same gap on every row is as much evidence as a sign test finds in it.
        variance = (2 * (difference or _row_reach(first, second)) / rows) ** 2
        return symmetric("t-skew-corrected", difference, variance, freedom)
    # Where most rows tie, the few that differ say little about how large a gap can be.
    if tied := np.count_nonzero(first.values == second.values):
        variance += tied / design.n * (_row_reach(first, second) / rows) ** 2
    return _hall(difference, variance, _skewness(influence, design), freedom)


def _row_reach(first: Mean, second: Mean) -> float:
    """How far one row of those seen could move the sum, in the metric's own units."""
    spread = max(float(np.ptp(first.values)), float(np.ptp(second.values)))
    if spread == 0:
        span = first.bounds[1] - first.bounds[0]
        return span if math.isfinite(span) else 0.0
    return spread * max(first.sensitivity, second.sensitivity)


def _skewness(influence: Floats, design: Design) -> float:
    """That of the estimate, with the usual correction for few units."""
    units, size = design.support().units, float(np.abs(influence).max())
    if units < 3 or size == 0:
        return 0.0
    scaled = influence / size
    squares = np.square(scaled)
    skewness = float((squares * scaled).sum() / squares.sum() ** 1.5)
    return skewness * math.sqrt(units * (units - 1)) / (units - 2)


def _hall(value: float, variance: float, skewness: float, freedom: float) -> Interval:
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


def _gamma_limit(mean: float, variance: float, alpha: float) -> float:
    """An upper limit for a mean loss that rests on a few rows, after Satterthwaite (1946)."""
    shape = max(mean**2 / variance - 0.5, 0.5)
    return mean * shape / max(float(gammaincinv(shape, alpha / 2)), 1e-150)


def _pseudo_row(measure: Mean) -> Interval:
    """Gaffke's bound: a Bayesian bootstrap with one more row, at the bound that is being tested.

    Its first three moments are known, so a curve is fitted to them and nothing is drawn.
    """
    design, mean, freedom = measure.design, measure.mean, group_freedom(measure)
    size, variance = measure.support.effective_rows, measure.variance
    if design.groups is not None:
        variance = measure.under(design.weights_only()).variance
        kept = kept_share(measure, measure.variance, variance)
        size, variance = size * kept, variance / kept
    second = variance * max(size - 1, 0)
    third = _skewness(measure.influence, design) * variance**1.5 * max(size - 1, 0) ** 2

    def limit(bound: float, tail: float, upper: bool) -> float:
        centre = (size * mean + bound) / (size + 1)
        rows, extra = mean - centre, bound - centre
        spread = (size * (second + rows**2) + extra**2) / ((size + 1) * (size + 2))
        cubes = size * (third + 3 * second * rows + rows**3) + extra**3
        lean = 2 * cubes / ((size + 1) * (size + 2) * (size + 3))
        if spread**1.5 == 0:
            return centre
        return centre + math.sqrt(spread) * _pearson(lean / spread**1.5, tail, upper)

    def limits(alpha: float) -> tuple[float, float]:
        tail = allowing_for(freedom, alpha) / 2
        return limit(measure.bounds[0], tail, False), limit(measure.bounds[1], tail, True)

    interval = Interval("pseudo-row", limits)
    return interval if design.is_plain else replace(interval, effective_n=size)


def _pearson(skewness: float, tail: float, upper: bool) -> float:
    """A quantile of the standardised gamma curve with this skewness."""
    if skewness < -1e-4:
        return -_pearson(-skewness, tail, not upper)
    if skewness <= 1e-4:
        return z_for(2 * tail) * (1 if upper else -1)
    shape = 4 / skewness**2
    return (float((gammainccinv if upper else gammaincinv)(shape, tail)) - shape) / math.sqrt(shape)
