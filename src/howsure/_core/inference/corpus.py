"""The interval of a corpus metric, or of the difference of two."""

import math
from collections.abc import Sequence

import numpy as np

from howsure._core.inference.effective import kish_freedom, left_by_groups
from howsure._core.inference.interval import Interval, Randomness
from howsure._core.inference.skewed import hall, skewness_of
from howsure._core.metrics.base import Measure, contrast

# A long text carries much of a corpus: this share of the largest unit's variance counts again.
_TAIL = 0.5


def default(systems: Sequence[Measure], _: Randomness) -> Interval:
    first, influence = systems[0], contrast([each.influence for each in systems])
    span = first.bounds[1] if math.isfinite(first.bounds[1]) else 1.0
    step = span / (first.support.effective_rows * left_by_groups(systems))
    variance = first.design.variance(influence)
    # Rare outputs can be wholly wrong. Small slips, however many, say nothing about those.
    unseen = (1.5 * step) ** 2 / (1 + variance / step**2 / 2)
    variance += max(unseen, _TAIL * float(np.square(influence).max()))
    value, skewness = (
        contrast([each.value for each in systems]),
        skewness_of(influence, first.design),
    )
    return hall(value, variance, skewness, kish_freedom(first))
