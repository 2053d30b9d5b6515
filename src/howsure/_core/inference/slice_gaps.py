"""Is a slice weaker than the rest of the rows, on the very metric that is shown for it?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from howsure._core.inference.choice import DEFAULTS
from howsure._core.inference.estimates import Inference, Inferred
from howsure._core.inference.estimators import OneTestSet
from howsure._core.inference.interval import (
    Interval,
    NoInterval,
    Randomness,
    deviate_at,
    two_sided,
)
from howsure._core.inference.methods.bands import across_layers
from howsure._core.measures.base import Measure
from howsure._core.results import Direction


@dataclass(frozen=True)
class GapTest:
    p_value: float | None
    method: str
    reason: str | None = None


def gap_test(
    part: Measure, rest: Measure, direction: Direction | None, inference: Inference
) -> GapTest:
    """One-sided where a direction is known."""
    for measure, whose in ((part, "this slice"), (rest, "the other rows")):
        if not measure.is_defined:
            return GapTest(None, "none", f"It is undefined on {whose}. {measure.why_undefined()}")
    exact = DEFAULTS[part.family].exact_gap
    test = partial(_on_rows, direction=direction, randomness=inference.randomness)
    try:
        p_value = inference.estimator.gap(part, rest, direction, test)
    except NoInterval as refusal:
        return GapTest(None, "none", str(refusal))
    return GapTest(p_value, exact[0] if exact else "mover")


def _on_rows(
    part: Measure, rest: Measure, direction: Direction | None, randomness: Randomness
) -> float:
    """The larger of two p-values.

    The first takes rows as independent and is right in the far tails, where an adjustment for
    many slices needs it. The second allows for groups, and for all else in the design.
    """
    by_design = _by_design(part, rest, direction)
    own, others = (each.under(each.design.weights_only()) for each in (part, rest))
    if exact := DEFAULTS[part.family].exact_gap:
        by_row = exact[1](own, others, direction)
        by_design = 0.0 if part.design.is_plain else by_design
    else:
        by_row = 1.0
        if _worse_by(own.value, others.value, direction) > 0:
            ranges = [OneTestSet().interval([each], "auto", randomness) for each in (own, others)]
            by_row = _mover(own.value, others.value, ranges, direction)
    return min(max(by_row, by_design, 1e-300), 1.0)


def anytime_gap_test(part: Inferred, rest: Inferred, direction: Direction | None) -> GapTest:
    """The level at which two confidence sequences part. That holds at every look, as they do."""
    own, others = part.interval, rest.interval
    if own is None or others is None:
        whose, lacking = ("this slice", part) if own is None else ("the other rows", rest)
        return GapTest(None, "none", f"There is no interval on {whose}. {lacking.estimate.reason}")

    def limits(alpha: float) -> tuple[float, float]:
        ends = [each.limits(alpha) for each in (own, others)]
        if direction == "zero":
            ends = [(max(low, -high, 0), max(-low, high)) for low, high in ends]
        return ends[0][0] - ends[1][1], ends[0][1] - ends[1][0]

    if _worse_by(part.estimate.value or 0, rest.estimate.value or 0, direction) <= 0:
        return GapTest(1.0, "anytime-apart")
    p_value = Interval("", limits).p_value() * (1 if direction else 2)
    return GapTest(min(p_value, 1.0), "anytime-apart")


def _worse_by(part: float, rest: float, direction: Direction | None) -> float:
    if direction == "zero":
        return abs(part) - abs(rest)
    return (
        abs(part - rest)
        if direction is None
        else (part - rest) * (1 if direction == "lower" else -1)
    )


def _by_design(part: Measure, rest: Measure, direction: Direction | None) -> float:
    """A t-test of the gap. A group with rows on both sides moves both."""
    if part.design.is_plain and part.family in ("proportion", "resampled"):
        return 0.0
    # A bias of the other sign is as far from 0, so the rest's influence is turned with it.
    turn = -1 if direction == "zero" and part.value * rest.value < 0 else 1
    variances, units = [], math.inf
    for inside, outside in zip(part.design.layers(), rest.design.layers(), strict=True):
        own, others = part.under(inside), rest.under(outside)
        units = min(units, own.support.effective_units, others.support.effective_units)
        if inside.groups is not None:
            if min(own.support.units, others.support.units) < 2:
                raise NoInterval(
                    f"Only one {inside.unit_name} of the slice, or of the other rows, has the kind "
                    "of row that the metric needs."
                )
            gap = own.influence - others.influence * turn
            variances.append(max(gap.variance, _least_variance(own, others)))
        elif inside.strata is not None:
            moments = own.influence.moments + others.influence.moments * -turn
            variances.append(inside.variance_from(moments))
        else:
            variances.append(own.variance + others.variance)
    variance = float(across_layers(variances))
    worse_by = _worse_by(part.value, rest.value, direction)
    statistic = worse_by / math.sqrt(variance) if variance else math.copysign(1e9, worse_by)
    tails = two_sided(statistic, part.design.degrees_of_freedom(units))
    return tails if direction is None else tails / 2 if worse_by > 0 else 1 - tails / 2


def _least_variance(part: Measure, rest: Measure) -> float:
    """A few groups that happen to agree do not show that groups vary little.

    Were there no gap, the side with fewer groups would vary as the other does, and the gap
    itself would be part of the variation between groups.
    """
    few, many = sorted((part, rest), key=lambda each: each.support.effective_units)
    small, large = few.support.effective_units, many.support.effective_units
    return max(
        many.variance * (large / small - 1), (part.value - rest.value) ** 2 / (small + large)
    )


def from_intervals(part: Inferred, rest: Inferred, direction: Direction | None) -> float:
    """The p-value of a slice against the rest, however their two intervals were found."""
    own, others = (each.estimate.value or 0 for each in (part, rest))
    if part.interval is None or rest.interval is None or _worse_by(own, others, direction) <= 0:
        return 1.0
    return _mover(own, others, [part.interval, rest.interval], direction)


def _mover(
    part: float, rest: float, intervals: Sequence[Interval], direction: Direction | None
) -> float:
    """The two intervals, squared and added (MOVER; Zou and Donner 2008)."""
    (own, others), worse_by = intervals, _worse_by(part, rest, direction)
    # The slice's limit towards the rest and the rest's towards the slice; for bias, by size.
    own_up, others_up = part < rest, part > rest
    if direction == "zero":
        own_up, others_up = part < 0, rest > 0

    def reach(interval: Interval, value: float, up: bool, alpha: float) -> float:
        return max((interval.limits(alpha)[up] - value) * (1 if up else -1), 0)

    def reached(z: float) -> float:
        alpha = two_sided(z)
        reaches = reach(own, part, own_up, alpha), reach(others, rest, others_up, alpha)
        return math.hypot(*reaches)

    return two_sided(deviate_at(reached, worse_by)) / (1 if direction is None else 2)
