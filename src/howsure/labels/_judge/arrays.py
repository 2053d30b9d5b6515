"""A few human labels and a judge's on every row, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from howsure._array_options import (
    Given,
    Options,
    Values,
    adapted,
    check_names,
    direction_from,
    inference_from,
    input_notes,
    refuse_method,
    roles_from,
    with_notes,
)
from howsure._core import checks
from howsure._core.arrays import Mask
from howsure._core.columns.indexes import by_index
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import tested
from howsure._core.inference.estimates import Inference, Inferred
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean
from howsure._core.metric import Metric
from howsure._core.results import Comparison, Direction, Estimate
from howsure._engine.record.base import JUDGED_ONLY
from howsure._tasks.scores.task import ReadyMadeScores, mean_score
from howsure.labels._judge.prediction_powered import (
    TAKEN_AS_RANDOM,
    assisted,
    places_in,
    refuse_if_picked,
)
from howsure.labels._judge.reading import NOT_JUDGED, judged_rows, with_judges_classes
from howsure.labels._sampling._analysis import has_label


@by_index
def assisted_mean(scores: Values, judge: Values, **options: Unpack[Options]) -> Estimate:
    """The mean that people would give to every row. `scores` is NaN where they gave none.

    `sample_weight` and `strata` say how the labelled rows were drawn, and count only on those.
    `effective_n` is the number of labels that would give as narrow an interval without the judge.

    >>> judge = [1, 2, 3, 4, 5] * 200
    >>> found = assisted_mean([2, 3, 3, 5, 5] * 8 + [None] * 960, judge)
    >>> round(found.value, 2), found.n, found.effective_n > 100
    (3.6, 40, True)
    """
    return _inferred({"scores": scores}, {"judge": judge}, options).estimate


@by_index
def assisted_compare(
    scores: Values,
    baseline: Values,
    judge: Values,
    baseline_judge: Values,
    *,
    margin: float | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """The paired difference of two systems, whose outputs people scored on the same few rows."""
    judges = {"judge": judge, "baseline_judge": baseline_judge}
    found = _inferred({"scores": scores, "baseline": baseline}, judges, options)
    return compared(found, direction_from(options), margin)


def compared(found: Inferred, direction: Direction | None, margin: float | None) -> Comparison:
    checks.margin_fits(margin := checks.margin(margin), "the scores", (0, found.span[1]))
    result = tested(found, direction)
    return result.judged(result.p_value, margin)


def with_judge(
    metric: Metric, y_true: Values, judge: Values, systems: Mapping[str, Values], options: Given
) -> Inferred:
    """One system's metric or the difference of two, where `y_true` has only some rows' labels."""
    task, inference = metric._task, inference_from(options)
    if not (task.has_classes or task.is_quantity):
        raise InputError(
            f"judge is for the truth of classes or quantities, and not for {metric.name}. For "
            "ready-made scores, use labels.assisted_mean or labels.assisted_compare."
        )
    check_names(options, task, metric.name)
    refuse_method(options)
    theirs, _ = roles_from(task, judge, systems, options, "judge")
    own, order = roles_from(task, y_true, systems, options)
    own = with_judges_classes(own, theirs)
    own = replace(own, set_aside=[(~has_label(own), JUDGED_ONLY)])
    pool = judged_rows(theirs, own, assemble(own, order).truth, order)
    labelled = assemble(
        replace(own, set_aside=[(_outside(pool), NOT_JUDGED), *own.set_aside]), order
    )
    metric = adapted(metric, labelled, options)
    measures, judged = _over(metric, labelled), _over(metric, pool)
    return _with_judge(measures, judged, labelled, pool, inference)


def _over(metric: Metric, rows: Predictions) -> list[Measure]:
    return [metric._over(rows.truth, each, rows.design) for each in rows.systems]


def _outside(pool: Predictions) -> Mask:
    return np.isin(np.arange(pool.rows_read), pool.positions, invert=True)


def _inferred(
    people: Mapping[str, Values], judges: Mapping[str, Values], options: Given
) -> Inferred:
    check_names(options, ReadyMadeScores(), "an estimate with a judge")
    inference = inference_from(options)
    refuse_method(options)
    roles, order = roles_from(ReadyMadeScores(), None, {**people, **judges}, options)
    if roles.missing == "wrong":
        raise InputError(
            "A score that people or the judge did not give is missing, and cannot count against "
            "a system."
        )
    own, theirs = roles.systems[: len(people)], roles.systems[len(people) :]
    # The judge may use a scale of its own.
    everywhere = replace(roles.sampling, stratum=None, weight=None)
    pool = assemble(replace(roles, systems=theirs, sampling=everywhere, bounds=None), order)
    unlabelled = np.all([np.isnan(each.columns[0].numbers()) for each in own], axis=0)
    aside = [(_outside(pool), "the judge did not score them"), (unlabelled, JUDGED_ONLY)]
    labelled = assemble(replace(roles, systems=own, set_aside=aside), order)
    metric = mean_score(direction_from(options), roles.bounds, labelled.systems)
    measures = _over(metric, labelled)
    judged = [Mean(pool.design, np.asarray(e.need_values(), np.float64)) for e in pool.systems]
    return _with_judge(measures, judged, labelled, pool, inference)


def _with_judge(
    measures: Sequence[Measure],
    judged: Sequence[Measure],
    labelled: Predictions,
    pool: Predictions,
    inference: Inference,
) -> Inferred:
    places, is_random = places_in(pool, labelled), labelled.design.weights is None
    if is_random:
        refuse_if_picked(judged, places, labelled.design)
    found = assisted(measures, judged, places, labelled.task, inference)
    lost = tuple((n, why) for n, why in labelled.left_out if why != JUDGED_ONLY)
    notes = (
        *input_notes(replace(labelled, left_out=lost)),
        *[TAKEN_AS_RANDOM] * is_random,
    )
    return replace(found, estimate=with_notes(found.estimate, notes))
