"""Assertions for a test suite. They pass only if the whole interval meets the target."""

from typing import Unpack

import numpy as np

from howsure._api.arrays import compare, compare_means, estimate, estimate_mean
from howsure._array_options import Options, Values, check_truth, direction_from, metric_from
from howsure._core import checks
from howsure._core.columns.array_column import as_array
from howsure._core.columns.indexes import by_index
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import GOOD_SIGNS
from howsure._core.inference.requirements import Requirement
from howsure._core.metric import Metric, MetricLike
from howsure._core.results import Comparison, Estimate
from howsure._core.wording import quoted
from howsure._tasks.classification.parity import FIGURES, figure_named
from howsure.slices._fairness.figures import fairness

__all__ = ["assert_fair", "assert_good_enough", "assert_no_worse"]


def assert_good_enough(
    metric: MetricLike, y_true: Values, y_pred: Values, *, target: float, **options: Unpack[Options]
) -> Estimate:
    """Assert that the metric is at least `target`, or at most that where lower is better.

    For ready-made scores, give `"mean"`, `y_true=None` and `greater_is_better`.

    >>> assert_good_enough("accuracy", [1] * 400, [1] * 340 + [0] * 60, target=0.8).value
    0.85
    """
    __tracebackhide__ = True
    chosen, sign = _with_sign(metric, y_true, options)
    target = checks.number("target", target)
    if not chosen.bounds[0] <= target <= chosen.bounds[1]:
        raise InputError(f"A target of {target:g} is outside the range of {chosen.title}.")
    found = (
        estimate_mean(y_pred, **options)
        if y_true is None
        else estimate(metric, y_true, y_pred, **options)
    )
    claim = f"{chosen.title} is at {'least' if sign > 0 else 'most'} {target:g}"
    is_flawless = found.value in chosen.bounds
    if failure := _failure(claim, found, Requirement(target, sign), "Found", is_flat=is_flawless):
        raise AssertionError(failure)
    return found


@by_index
def assert_no_worse(
    metric: MetricLike,
    y_true: Values,
    y_pred: Values,
    baseline: Values,
    *,
    margin: float,
    **options: Unpack[Options],
) -> Comparison:
    """Assert that the model falls short of the baseline by at most `margin`, on the same rows."""
    __tracebackhide__ = True
    chosen, sign = _with_sign(metric, y_true, options)
    margin = checks.number("margin", margin)
    if y_true is None:
        found = compare_means(y_pred, baseline, margin=margin, **options)
    else:
        found = compare(metric, y_true, y_pred, baseline, margin=margin, **options)
    claim = f"{chosen.title} is no worse than the baseline's by more than {margin:g}"
    is_same = np.array_equal(as_array(y_pred, "y_pred"), as_array(baseline, "baseline"))
    what, bar = "Model minus baseline", Requirement(-sign * margin, sign)
    if failure := _failure(claim, found.difference, bar, what, is_flat=is_same):
        raise AssertionError(failure)
    return found


def assert_fair(
    metric: str,
    y_true: Values,
    y_pred: Values,
    by: Values,
    *,
    target: float,
    reference: object = None,
    favourable: object = None,
    **options: Unpack[Options],
) -> Estimate:
    """Assert that `"impact_ratio"` is at least `target`, or a difference between groups at most.

    The arguments are those of `howsure.slices.fairness`.
    """
    __tracebackhide__ = True
    name = checks.one_of("metric", figure_named(metric) or metric, tuple(FIGURES))
    chosen, target = FIGURES[name], checks.number("target", target)
    if not chosen.bounds[0] <= target <= chosen.bounds[1]:
        raise InputError(f"A target of {target:g} is outside the range of {chosen.title}.")
    if chosen.needs_truth and y_true is None:
        raise InputError(f"{name} compares errors, so it needs y_true.")
    every = fairness(y_true, y_pred, by, reference=reference, favourable=favourable, **options)
    found: Estimate = getattr(every, name)
    bar = Requirement(target, GOOD_SIGNS[chosen.direction])
    claim = f"the {chosen.title} is at {'least' if bar.sign > 0 else 'most'} {target:g}"
    what = f"With {quoted(every.favourable)} as the favourable outcome"
    if failure := _failure(claim, found, bar, what, is_flat=False):
        raise AssertionError(failure)
    return found


def _with_sign(metric: MetricLike, y_true: Values, options: Options) -> tuple[Metric, int]:
    direction = direction_from(options)
    chosen = metric_from(metric, options)
    check_truth(chosen, y_true)
    if chosen.direction == "zero":
        raise InputError(
            f"{chosen.name} is best at 0, so a one-sided target does not fit it. Use mae."
        )
    if not (sign := GOOD_SIGNS.get(chosen.direction or direction)):
        raise InputError("Say which values are good, with greater_is_better.")
    return chosen, sign


def _failure(claim: str, found: Estimate, bar: Requirement, what: str, *, is_flat: bool) -> str:
    evidence, outcome = f"{what}: {found}", bar.outcome(found)
    if found.value is None or found.low is None:
        return f"Cannot check that {claim}: there is no interval.\n{evidence}"
    if outcome == "met":
        return ""
    if outcome == "missed":
        return f"Expected that {claim}, but the whole interval falls short.\n{evidence}"
    if bar.lead(found.value) <= 1e-12:
        outlook = "The estimate itself does not meet the target, so more rows are unlikely to help."
    elif (rows := bar.rows_to_decide(found, found.n, is_flat=is_flat)) is None:
        outlook = "The estimate meets the target too narrowly for any practical number of rows."
    elif is_flat:
        outlook = f"If all further rows are like these, about {rows:,} in all would settle it."
    else:
        outlook = (
            f"If the estimate is right, about {rows:,} rows like these {found.n:,} would settle "
            "it 80% of the time."
        )
    return (
        f"Too close to call whether {claim}: the interval includes values that fall "
        f"short.\n{evidence}\n{outlook}"
    )
