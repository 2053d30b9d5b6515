"""Intervals from how each row moves a figure: the delta method, corrected for skewness."""

import math
from collections.abc import Sequence

from howsure._core.inference.effective_size import kish_freedom, left_by_groups
from howsure._core.inference.interval import Interval, NoInterval, Randomness
from howsure._core.inference.methods.bands import padded
from howsure._core.inference.skewed import hall, skewness_of
from howsure._core.measures.base import Measure, contrast
from howsure._core.measures.linearised import Smooth


def of_slopes(systems: Sequence[Smooth], _: Randomness) -> Interval:
    """For a statistic that is known only by its slopes."""
    (measure,) = systems
    value, kept = measure.value, min(left_by_groups(systems), 1)
    variance = max(measure.variance, measure.least_variance / kept)
    if variance == 0 and not any(measure.unseen):
        raise NoInterval(f"Every {measure.design.unit_name} gives the same value.")
    skewness = skewness_of(measure.influence)
    skewed = hall(value, variance, skewness, kish_freedom(measure))
    down, up = (each / (measure.support.effective_rows * kept) for each in measure.unseen)

    def limits(alpha: float) -> tuple[float, float]:
        low, high = skewed.limits(alpha)
        return (
            value - float(padded(value - low, down, alpha)),
            value + float(padded(high - value, up, alpha)),
        )

    return Interval("linearised", limits)


# A large item carries much of a total: this share of the largest unit's variance counts again.
_TAIL = 0.5


def of_totals(systems: Sequence[Measure], _: Randomness) -> Interval:
    """For a formula over totals, or the difference of two."""
    first = min(systems, key=lambda each: each.support.effective_rows)
    influence = contrast([each.influence for each in systems])
    span = first.bounds[1] if math.isfinite(first.bounds[1]) else first.whole
    step = span * first.leverage / (first.support.effective_rows * left_by_groups(systems))
    variance = influence.variance
    # Rare outputs can be wholly wrong. Small slips, however many, say nothing about those.
    unseen = (1.5 * step) ** 2 / (1 + variance / step**2 / 2)
    variance += max(unseen, _TAIL * influence.moments.largest**2)
    value, skewness = (
        contrast([each.value for each in systems]),
        skewness_of(influence),
    )
    return hall(value, variance, skewness, kish_freedom(first))
