"""From scores to decisions, at a threshold."""

from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np
from scipy.special import logit

from howsure._core.arrays import Floats, Ints
from howsure._core.data.predictions import Output, Truth

DEFAULT_THRESHOLD = 0.5


def decided(scores: Floats, cut: float, positive: int) -> Ints:
    """Positive from the cut upwards."""
    with np.errstate(over="ignore"):
        # A float32 0.7 is a little under 0.7, and must not fall below a threshold of 0.7.
        narrow = float(np.float32(cut))
        if narrow < cut and np.array_equal(scores, scores.astype(np.float32), equal_nan=True):
            cut = narrow
    return np.asarray((scores >= cut) == bool(positive), np.intp)


def decided_at(truth: Truth, output: Output, cut: float) -> Output:
    assert truth.positive is not None
    own = float(logit(cut)) if output.scores_are_logits else cut
    decisions = decided(output.need_scores(), own, truth.positive)
    if output.absent is not None:
        decisions = np.where(output.absent, 1 - truth.codes, decisions)
    return replace(output, decisions=decisions, threshold=cut)


def short_cut(score: float, next_lower: float) -> float:
    """A threshold of few digits that takes in `score` and leaves out the next one down."""
    exact = Decimal(repr(score))
    for digits in range(4, 17):
        rounded = float(Context(digits, ROUND_FLOOR).plus(exact))
        if rounded > next_lower:
            return rounded + 0.0
    return score
