"""Prediction-powered inference: a few human labels, sharpened by a judge's on every row.

A metric that is no mean is first linearised, so that each row has a score of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats, Ints, dot
from howsure._core.data.design import Design
from howsure._core.data.predictions import Predictions
from howsure._core.errors import InputError
from howsure._core.inference.effective_size import kish_freedom, left_by_groups
from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.inference.interval import Interval
from howsure._core.inference.methods.bands import across_layers
from howsure._core.inference.skewed import hall, skewness_of, unseen_variance
from howsure._core.measures.base import Measure, contrast
from howsure._core.measures.means import Mean
from howsure._core.results import Note
from howsure._core.task import Task
from howsure._core.wording import counted, option

FEWEST_UNITS = 10
# The families whose values are close to linear in their rows, even on a few of them.
_LINEAR = ("proportion", "table", "mean", "pooled", "micro", "macro", "ranks")
# From this share of the variance explained on, the judge has its full say in the interval's shape.
_TELLING = 0.2
# The judge is believed this far beyond its range on the labelled rows, as a share of that range.
_FENCE = 0.5
# PPI++'s weight may add at most this share to the variance that the judge leaves on the labels.
_MOST_WASTE = 0.25
# At most this share of random samples is taken for a picked one.
_FALSE_STOPS = 1e-5
TAKEN_AS_RANDOM = Note(
    "labels_taken_as_random",
    "The labelled rows must be a random sample of all the rows. If they were picked in any other "
    "way, this is biased unless you give the weights of that choice.",
)


@dataclass(frozen=True)
class Judge:
    """The judge's score on every row, those rows' groups, and where the labelled ones are."""

    values: Floats
    design: Design
    labelled: Ints


def places_in(pool: Predictions, labelled: Predictions) -> Ints:
    places = np.full(pool.rows_read, -1)
    places[pool.positions] = np.arange(pool.design.n)
    return places[labelled.positions]


def can_be_assisted(measure: Measure) -> bool:
    return measure.family in _LINEAR and measure.is_defined


def row_scores(measure: Measure) -> Floats:
    """Scores whose mean is the value, and moves as the value does if the rows change a little."""
    if (own := measure.row_values()) is not None:
        return own
    bare = measure.under(measure.design.weights_only())
    shares = bare.design.weighted(np.ones(bare.design.n)) / bare.design.total()
    slopes = bare.influence.values / shares
    return measure.value + slopes - bare.design.mean(slopes)


def assisted(
    measures: Sequence[Measure],
    judged: Sequence[Measure],
    labelled: Ints,
    task: Task,
    inference: Inference,
) -> Inferred:
    """One system's value or the difference of two.

    `measures` are by the people's labels. `judged` are by the judge's, on all rows, among which the
    people's are at `labelled`. Where the judge cannot help, the result is the people's alone.
    """
    alone, first = infer(measures, inference), min(measures, key=lambda each: each.support.units)
    design, units = first.design, first.support.effective_units
    if alone.interval is None or alone.estimate.value is None or units < FEWEST_UNITS:
        return alone
    if not all(map(can_be_assisted, [*measures, *judged])):
        return alone
    truth, every = (contrast([*map(row_scores, each)]) for each in (measures, judged))
    said, start, is_mean = every[labelled], alone.estimate.value, first.row_values() is not None
    judge, notes = _fenced(Judge(every, judged[0].design, labelled), said)
    if task.has_truth and not task.is_quantity:  # No label is a failed call's code.
        notes = []
    if not (slope := _slope(design, truth, said, judge, is_mean)):
        return alone
    shortfall, errors = float(judge.values.mean()) - design.mean(said), truth - slope * said
    value = min(max(start + slope * shortfall, alone.span[0]), alone.span[1])
    # The slope was fitted to these very labels, and is carried as far as the shortfall.
    carried = shortfall**2 / max(
        _variance(design, said), _variance(design.unstratified, said) / 100
    )
    own = _variance(design, errors) * (1 + carried / units) * (units - 1) / (units - 2)
    variance = own + _of_pool(judge, slope, design, errors)
    kept = variance / _variance(design, truth)
    if kept < 1:
        span, left = first.bounds[1] - first.bounds[0], left_by_groups(measures)
        span = span if math.isfinite(span) else float(np.ptp(truth))
        step = span / first.support.effective_rows / left
        unseen = unseen_variance(step, errors)
        if task.has_truth:
            # One wrong label counts for both systems, and for more in a rare class. The small
            # errors that linearising leaves say nothing about such labels.
            step = max(step, float(np.ptp(truth)) / design.support().effective_rows / left)
            unseen = (1.5 * step) ** 2 / (1 + own / step**2 / 2)
        variance += (1 - kept) * unseen
    skewness = skewness_of(Mean(design, errors).influence) * (own / variance) ** 1.5
    skewed, plain = hall(value, variance, skewness, max(kish_freedom(first) - 1, 1)), alone.interval

    def limits(alpha: float) -> tuple[float, float]:
        """The labels' own interval shrinks, and gives way to Hall's as far as the judge matters."""
        full = np.abs(np.subtract(plain.limits(alpha), start))
        shrunk, halls = full * math.sqrt(kept), np.abs(np.subtract(skewed.limits(alpha), value))
        if task.has_truth:  # In a rare class, the allowance can exceed all the labels' own doubt.
            halls = np.minimum(halls, full)
        say = min(max(1 - kept, 0) / _TELLING, 1)
        down, up = (shrunk + np.maximum(halls - shrunk, 0) * say).tolist()
        return value - down, value + up

    estimate = replace(alone.estimate, value=value, method="prediction-powered")
    estimate = replace(estimate, warnings=(*estimate.warnings, *notes))
    found = Inferred(estimate, Interval(estimate.method, limits), alone.span)
    low, high = found.limits(inference.alpha)
    if low is None or high is None or estimate.low is None or estimate.high is None:
        return alone
    narrowing = (estimate.high - estimate.low) / (high - low)
    worth = (estimate.effective_n or estimate.n) * narrowing**2
    return replace(found, estimate=replace(estimate, low=low, high=high, effective_n=worth))


def refuse_if_picked(judged: Sequence[Measure], labelled: Ints, design: Design) -> None:
    """Random rows have about the judge's scores of all rows. `design` is that of the labelled.

    The bound is Dvoretzky, Kiefer and Wolfowitz's, which holds for scores of any distribution.
    """
    if not all(map(can_be_assisted, judged)):
        return
    scores = contrast([*map(row_scores, judged)])
    every, said = np.sort(scores), np.sort(scores[labelled])
    below = every.searchsorted(said) / len(every) - said.searchsorted(said) / len(said)
    up_to = every.searchsorted(said, "right") / len(every) - said.searchsorted(said, "right") / len(
        said
    )
    gap = np.abs([below, up_to]).max()
    if 2 * math.exp(-2 * design.support().effective_units * gap**2) < _FALSE_STOPS:
        raise InputError(
            "The labelled rows do not look like a random sample: the judge scores them "
            "differently from the others. Give each row's weight, 1 over its chance of being "
            f"picked, with {option('weight')}. If some rows had no chance, draw the rows to label "
            "with howsure sample."
        )


def _variance(design: Design, values: Floats) -> float:
    """That of their mean."""
    return float(across_layers([Mean(layer, values).variance for layer in design.layers()]))


def _fenced(judge: Judge, said: Floats) -> tuple[Judge, list[Note]]:
    """No label says what a score means that lies far from those of the labelled rows."""
    room = _FENCE * float(np.ptp(said))
    values = judge.values.clip(said.min() - room, said.max() + room)
    if not (far := int(np.count_nonzero(values != judge.values))):
        return judge, []
    message = (
        f"On {counted(far, 'row')} the judge's score lies far from those of every labelled row, "
        "and was clipped. If it stands for a failed call, leave the cell empty."
    )
    return replace(judge, values=values), [Note("judge_out_of_range", message)]


def _slope(design: Design, truth: Floats, said: Floats, judge: Judge, is_mean: bool) -> float:
    """The judge's weight. One that runs against the labels gets none, and is never flipped."""
    if len(said) == len(judge.values) or np.ptp(truth) == 0 or np.ptp(said) == 0:
        return 0.0
    layer = design.layers()[0]
    first, second = Mean(layer, truth).influence.values, Mean(layer, said).influence.values
    spread, whole = layer.variance(second), layer.variance(first)
    if spread <= 1e-9 * layer.unstratified.variance(second) or whole == 0:
        return 0.0
    scale = math.sqrt(whole / spread)
    shared = (layer.variance(first + scale * second) - layer.variance(first - scale * second)) / 4
    slope = shared / (scale * spread)
    if is_mean and design.is_plain and len(np.unique(judge.values)) > 3:
        # PPI++ divides by the variance of all the rows, which one stray score can put far out.
        tuned = dot(truth - truth.mean(), said - said.mean()) / len(said) / judge.values.var(ddof=1)
        doubt = math.sqrt(_MOST_WASTE * max(whole / spread - slope**2, 0))
        slope = min(max(float(tuned), slope - doubt), slope + doubt)
    return max(slope, 0.0)


def _of_pool(judge: Judge, slope: float, design: Design, errors: Floats) -> float:
    """The judged rows are a sample too, and a group can move both parts at once."""
    pool, own = judge.design, slope * judge.values
    if pool.groups is None:
        return _variance(pool, own)
    spread = np.zeros(pool.n)
    spread[judge.labelled] = design.weighted(errors - design.mean(errors)) * pool.n / design.total()
    return max(_variance(pool, own), _variance(pool, own + spread) - _variance(pool, spread))
