"""Intervals for a correlation, on the scale of Fisher's z, and for the difference of two."""

import math

from howsure._core.inference.effective_size import kish_freedom, left_by_groups
from howsure._core.inference.interval import Interval, t_for, z_for
from howsure._core.inference.methods import mover
from howsure._core.measures.correlations import Correlation

# The variance under normal data counts for this many rows, where the rows show a smaller one.
_PRIOR_ROWS = 30
# At 95%, the limit nearer 0 moves by this share of the worst-fitting unit's influence.
_TAIL = 1.5


def default(measure: Correlation) -> Interval:
    """The variance is the design's, so the data need not be normal."""
    r, rows = measure.value, measure.support.effective_rows * left_by_groups([measure])
    if 1 - abs(r) < 1e-12:
        return _perfect(round(r), rows)
    slope, sign, moments = 1 / (1 - r * r), math.copysign(1, r), measure.influence.moments
    # An outlying row pulls the fit towards itself, and so hides part of its own influence.
    seen, normal = (measure.variance + moments.largest**2) * slope**2, measure.normal_variance(rows)
    error = math.sqrt(max(seen, (rows * seen + _PRIOR_ROWS * normal) / (rows + _PRIOR_ROWS)))
    # Outliers that were not seen would weaken it, the more so the stronger it is.
    weaker = abs(r * moments.extremes[r < 0]) * slope * _TAIL * measure.feels_outliers
    stronger, freedom = measure.shrinkage(rows) * slope, kish_freedom(measure)

    def limits(alpha: float) -> tuple[float, float]:
        z, reach = math.atanh(abs(r)), t_for(alpha, freedom) * error
        ends = z - reach - weaker * z_for(alpha) / 2, z + reach + stronger
        low, high = sorted(sign * math.tanh(each) for each in ends)
        return low, high

    return Interval("fisher-z", limits)


def _perfect(sign: int, rows: float) -> Interval:
    """Rows that run the other way may be as common as none seen allows."""

    def limits(alpha: float) -> tuple[float, float]:
        far = sign * (2 * (alpha / 2) ** (1 / rows) - 1)
        return min(far, sign), max(far, sign)

    return Interval("fisher-z", limits)


def paired(first: Correlation, second: Correlation) -> Interval:
    shared = mover.correlation(first.influence, second.influence)
    return mover.difference((first.value, second.value), (default(first), default(second)), shared)
