"""One number, or one comparison, from arrays."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Unpack

from howsure._array_options import (
    Options,
    Values,
    adapted,
    check_names,
    check_truth,
    for_objects,
    inference_from,
    input_notes,
    metric_from,
    roles_from,
    with_notes,
)
from howsure._core import checks
from howsure._core.columns.indexes import by_index
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import infer
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric, MetricLike
from howsure._core.results import Comparison, Estimate
from howsure._tasks.catalogue import CATALOGUE


@by_index
def estimate(
    metric: MetricLike,
    y_true: Values,
    y_pred: Values,
    *,
    judge: Values = None,
    **options: Unpack[Options],
) -> Estimate:
    """A metric with its confidence interval, as an `Estimate`.

    `metric` is a name, a `Metric`, or any function `f(y_true, y_pred)`. `y_pred` holds labels,
    scores or values, or has a column for each class. With a cheap `judge`'s label for every row,
    `y_true` needs true labels for only a random few, and is `None` on the others.

    >>> print(estimate("accuracy", [1] * 400, [1] * 340 + [0] * 60))
    0.850 (95% CI 0.812 to 0.882), n = 400
    """
    metric, systems = _of_predictions(metric, y_true, options), {"y_pred": y_pred}
    if judge is not None:
        from howsure.labels._judge.arrays import with_judge

        return with_judge(metric, y_true, judge, systems, options).estimate
    return _estimate(metric, y_true, systems, options)


@by_index
def compare(
    metric: MetricLike,
    y_true: Values,
    y_pred: Values,
    baseline: Values,
    *,
    margin: float | None = None,
    judge: Values = None,
    **options: Unpack[Options],
) -> Comparison:
    """The model's metric minus the baseline's on the same rows, as a `Comparison`.

    `y_pred` and `baseline` are the two systems' predictions. `margin` is the largest difference
    that does not matter in practice. `judge` is as in `estimate`.

    >>> model, baseline = [1] * 78 + [0] * 22, [1] * 70 + [0] * 30
    >>> compare("accuracy", [1] * 100, model, baseline).verdict
    'better'
    """
    metric = _of_predictions(metric, y_true, options)
    systems = {"y_pred": y_pred, "baseline": baseline}
    if judge is not None:
        from howsure.labels._judge.arrays import compared, with_judge

        return compared(
            with_judge(metric, y_true, judge, systems, options), metric.direction, margin
        )
    return _compare(metric, y_true, systems, margin, options)


@by_index
def estimate_mean(scores: Values, **options: Unpack[Options]) -> Estimate:
    """The mean of one ready-made score per item. Give `bounds` if the scale has them.

    >>> print(estimate_mean([5] * 36 + [4] * 3 + [2], bounds=(1, 5)))
    4.85 (95% CI 4.46 to 4.96), n = 40
    """
    return _estimate(CATALOGUE["mean"], None, {"scores": scores}, options)


@by_index
def compare_means(
    scores: Values, baseline: Values, *, margin: float | None = None, **options: Unpack[Options]
) -> Comparison:
    """The difference between two systems' ready-made scores on the same items, as a `Comparison`.

    The verdict is "higher" or "lower" unless `greater_is_better` says which is good.

    >>> compare_means([3, 4, 5, 4, 5, 3], [3, 4, 4, 5, 5, 3]).verdict
    'inconclusive'
    """
    systems = {"scores": scores, "baseline": baseline}
    return _compare(CATALOGUE["mean"], None, systems, margin, options)


def vetted_estimate(
    wanted: MetricLike, y_true: Values, y_pred: Values, options: Options
) -> Estimate:
    """The predictions are scored however poor they are, and never taken for a slip."""
    metric = _of_predictions(wanted, y_true, options)
    return _estimate(metric, y_true, {"y_pred": y_pred}, options, is_vetted=True)


def _of_predictions(wanted: MetricLike, y_true: Values, options: Options) -> Metric:
    if isinstance(wanted, Sized) and not isinstance(wanted, str) and not callable(wanted):
        raise InputError(
            'One metric comes first, and then the values, as in ("accuracy", y_true, y_pred).'
        )
    metric = metric_from(wanted, options)
    check_truth(metric, y_true)
    return metric


def _estimate(
    metric: Metric,
    y_true: Values,
    systems: Mapping[str, Values],
    options: Options,
    is_vetted: bool = False,
) -> Estimate:
    inference = inference_from(options, holds_anytime=True)
    _, measures, predictions = _measured(metric, y_true, systems, options, is_vetted)
    return with_notes(infer(measures, inference).estimate, input_notes(predictions))


def _compare(
    metric: Metric,
    y_true: Values,
    systems: Mapping[str, Values],
    margin: float | None,
    options: Options,
) -> Comparison:
    inference, margin = inference_from(options, holds_anytime=True), checks.margin(margin)
    metric, (model, baseline), predictions = _measured(metric, y_true, systems, options)
    checks.margin_fits(margin, metric.title, model.bounds)
    tested = paired_test(model, baseline, metric.direction, inference)
    tested = replace(tested, difference=with_notes(tested.difference, input_notes(predictions)))
    return tested.judged(tested.p_value, margin)


def _measured(
    metric: Metric,
    y_true: Values,
    systems: Mapping[str, Values],
    options: Options,
    is_vetted: bool = False,
) -> tuple[Metric, list[Measure], Predictions]:
    metric = for_objects(metric, y_true, options)
    check_names(options, metric._task, metric.name)
    roles, order = roles_from(metric._task, y_true, systems, options)
    if is_vetted:
        roles = replace(roles, systems=[replace(e, is_vetted=True) for e in roles.systems])
    predictions = assemble(roles, order)
    truth, outputs, design = predictions.truth, predictions.systems, predictions.design
    metric = adapted(metric, predictions, options)
    return metric, [metric._over(truth, output, design) for output in outputs], predictions
