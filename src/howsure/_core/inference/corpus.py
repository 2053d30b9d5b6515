"""The interval of a corpus metric, or of the difference of two."""

import math
from collections.abc import Sequence

import numpy as np

from howsure._core.inference.effective import kish_freedom, left_by_groups
from howsure._core.inference.interval import Interval, Randomness
from howsure._core.inference.skewed import hall, skewness_of, unseen_variance
from howsure._core.metrics.base import Measure, contrast

# A long text carries much of a corpus: this share of the largest unit's variance counts again.
_TAIL = 0.5


def default(systems: Sequence[Measure], _: Randomness) -> Interval:
    first, influence = systems[0], contrast([each.influence for each in systems])
    span = first.bounds[1] if math.isfinite(first.bounds[1]) else 1.0
    # A text is seldom wholly wrong, so one that was not seen is taken to be half so.
    step = span / (2 * first.support.effective_rows * left_by_groups(systems))
    variance = first.design.variance(influence) + _TAIL * float(np.square(influence).max())
    variance += unseen_variance(step, influence)
    value, skewness = (
        contrast([each.value for each in systems]),
        skewness_of(influence, first.design),
    )
    return hall(value, variance, skewness, kish_freedom(first))
