"""How much of a change is another mix of slices, and how much lies within them."""

import math
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.data.design import Design
from howsure._core.inference.estimates import Inference
from howsure._core.inference.interval import t_for
from howsure._core.inference.methods.bands import across_layers, padded
from howsure._core.inference.unpaired import Unpaired
from howsure._core.measures.base import Measure
from howsure._core.results import undefined
from howsure.slices._shift.results import Mix

# A slice needs this many of the other rows to stand for its share of the reference.
_FEWEST_ROWS = 5
# Up to this share of the reference may lie in slices that the other rows all but lack.
_MOST_UNMATCHED = 0.05


def mix_of(
    column: str,
    measures: tuple[Measure, Measure],
    codes: tuple[Ints, Ints],
    one_sample: bool,
    inference: Inference,
) -> Mix:
    """The reference comes first. The other rows are reweighted to its mix (Kitagawa 1955)."""
    reference, other = measures
    size, level = int(max(each.max() for each in codes)) + 1, inference.confidence_level
    rows = reference.design.n + other.design.n
    empty = undefined(None, level, rows)
    counts = np.bincount(codes[1], minlength=size)
    scarce = counts < _FEWEST_ROWS
    if (unmatched := reference.design.mean(scarce[codes[0]])) > _MOST_UNMATCHED:
        reason = (
            f"{unmatched:.0%} of the reference lies in slices that are almost missing from the "
            "other rows."
        )
        empty = replace(empty, reason=reason)
        return Mix(column=column, mix=empty, within=empty)
    pooled = np.where(scarce, counts.argmax(), np.arange(size))
    before, after = (pooled[each] for each in codes)
    wanted = sums_by(before, reference.design.weights, size)
    held = np.maximum(sums_by(after, other.design.weights, size), 1e-300)
    factors = (wanted / wanted.sum()) / (held / held.sum())
    kept = np.flatnonzero(factors[after] > 0)
    as_before = other.take(kept, other.design.take(kept).reweighted(factors[after[kept]]))
    if lacking := [each for each in (reference, other, as_before) if not each.is_defined]:
        empty = replace(empty, reason=lacking[0].why_undefined())
        return Mix(column=column, mix=empty, within=empty)

    # The weights are estimates too: a row moves its slice's, and so the reweighted value.
    moves = np.zeros(other.design.n)
    moves[kept] = _row_moves(as_before)
    by_slice = sums_by(after, moves, size)
    through_reference = (by_slice / np.maximum(wanted, 1e-300))[before]
    through_reference -= reference.design.mean(through_reference)
    own = _slopes(other.design, _row_moves(other) - moves) + (by_slice / held)[after]
    variance = _variance(other.design, own) + _variance(reference.design, through_reference)
    as_it_was = _slopes(reference.design, _row_moves(reference))
    further = _variance(reference.design, as_it_was - through_reference)
    further -= _variance(reference.design, as_it_was)

    both = Unpaired([reference, as_before], inference, one_sample=one_sample)
    within = both.limits_only(1, 0, max(further, 0))
    value = other.value - as_before.value
    mix = replace(empty, value=value if abs(value) > 1e-12 * abs(other.value) else 0.0)
    if within.low is None:
        return Mix(column=column, mix=replace(mix, reason=within.reason), within=within)
    reach = _reach(variance, measures, float(np.abs(1 - factors[after]).mean()), inference.alpha)
    mix = replace(mix, low=value - reach, high=value + reach, method="reweighted")
    return Mix(column=column, mix=mix, within=replace(within, method="reweighted", n=rows))


def _reach(
    variance: float, measures: tuple[Measure, Measure], reweighting: float, alpha: float
) -> float:
    """Student's, with room for one more row of a kind that these rows may lack."""
    other = measures[1]
    units = min(m.under(d).support.effective_units for m in measures for d in m.design.layers())
    span = other.bounds[1] - other.bounds[0]
    step = span * reweighting / other.support.effective_rows if math.isfinite(span) else 0.0
    return float(padded(t_for(alpha, max(units - 1, 1)) * math.sqrt(variance), step, alpha))


def _row_moves(measure: Measure) -> Floats:
    return measure.under(measure.design.weights_only()).influence.values


def _slopes(design: Design, moves: Floats) -> Floats:
    return moves if design.weights is None else moves / design.weights


def _variance(design: Design, slopes: Floats) -> float:
    return float(across_layers([each.influence(slopes).variance for each in design.layers()]))
