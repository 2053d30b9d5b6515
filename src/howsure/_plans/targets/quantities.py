"""Finding the figure that a target, a claim or a piece of prose means."""

from typing import Any

from howsure._core.errors import InputError
from howsure._core.results import Estimate, as_base, undefined
from howsure._engine.record.base import Slice
from howsure._engine.record.evaluation import Evaluation, MetricComparison
from howsure._engine.record.writeup import Quantity
from howsure._plans.plan_file import PlanFile, Subject
from howsure._plans.targets.checks import (
    check_recalibrated,
    check_subject,
    is_recalibrated,
    metric_key,
)
from howsure._plans.targets.names import NotAssessed, baseline_named, metric_named, slice_named
from howsure._plans.targets.under_stress import SharedSettings, under_stress
from howsure.calibration._saved import CalibrationPart
from howsure.process._saved import ProcessPart
from howsure.stress._saved import StressPart

_NAIVE = "On slices, the naive baseline has only the primary metric."


def comparison_for(evaluation: Evaluation, found: Quantity) -> MetricComparison:
    for each in evaluation.comparisons:
        if (each.metric, each.baseline, each.slice) == (found.metric, found.versus, found.slice):
            return each
    raise NotAssessed(_NAIVE)


def quantity(evaluation: Evaluation, subject: Subject, system: str | None = None) -> Quantity:
    """Of the model, or of another `system`."""
    check_subject(subject)
    model, *others = evaluation.systems
    roles = {each.name: each.role for each in others}
    system = model.name if system in (None, model.name) else baseline_named(str(system), roles)
    if system != model.name and (subject.stress or subject.versus):
        raise InputError(
            "Results under stress, and comparisons with other systems, exist only for the model."
        )
    if subject.stress is not None:
        return under_stress(
            evaluation.part(StressPart).stress, subject, SharedSettings.of(evaluation)
        )
    rows: Slice = ()
    if subject.slice is not None:
        rows = slice_named(subject.slice, [each.slice for each in evaluation.slices])
    size = next((s.rows for s in evaluation.slices if s.slice == rows), evaluation.rows.used)
    common: dict[str, Any] = {"system": system, "slice": rows, "rows": size}
    if found := _of_topic(evaluation, metric_key(subject.metric), system, rows):
        return Quantity(**found, **common)
    metric = metric_named(evaluation, subject.metric)
    key = metric.name, system, rows
    own = next((e for e in evaluation.estimates if (e.metric, e.system, e.slice) == key), None)
    if own is None:
        raise NotAssessed(_NAIVE)
    result = Quantity(
        metric=metric.name,
        title=metric.title,
        share=metric.share,
        direction=metric.direction,
        estimate=as_base(own, Estimate),
        **common,
    )
    if subject.versus is None:
        return result
    result = result.model_copy(update={"versus": baseline_named(subject.versus, roles)})
    difference = comparison_for(evaluation, result).difference
    if roles[str(result.versus)] == "current" and (process := evaluation.part(ProcessPart).process):
        size = round(size * process.cases / evaluation.rows.used)
    return result.model_copy(update={"estimate": difference, "rows": size})


def planned_quantity(plan: PlanFile, evaluation: Evaluation, subject: Subject) -> Quantity:
    """What a target or a claim is judged on."""
    found, fit = quantity(evaluation, subject), evaluation.part(CalibrationPart).recalibration
    if fit is None or not is_recalibrated(plan, subject):
        return found
    check_recalibrated(subject)
    after = {each.metric: each.after for each in fit.changes}
    after |= {"ece": fit.after.debiased} if fit.after else {}
    estimate = after.get(found.metric) or undefined(
        fit.reason, found.estimate.confidence_level, found.rows
    )
    title = f"{found.title} after {fit.title}"
    return found.model_copy(update={"title": title, "estimate": estimate})


def _of_topic(evaluation: Evaluation, name: str, system: str, rows: Slice) -> dict[str, Any]:
    def described(title: str, estimate: Estimate, direction: str | None = None) -> dict[str, Any]:
        fields = {"metric": name, "title": title, "estimate": estimate, "direction": direction}
        return fields | {"share": name == "interval_coverage"}

    if name == "interval_coverage":
        found = evaluation.part(CalibrationPart).prediction_intervals
        if found is None or system != evaluation.systems[0].name:
            raise NotAssessed(f"{system} has no prediction intervals.")
        result = next((each.result for each in found.slices if each.slice == rows), found.result)
        return described("coverage of the prediction intervals", result.coverage)
    if name not in ("ece", "calibration_slope"):
        return {}
    own = next(
        (each for each in evaluation.part(CalibrationPart).calibration if each.system == system),
        None,
    )
    tests = {} if own is None else {(): own.result} | {e.slice: e.result for e in own.slices}
    if own is None or rows not in tests:
        raise NotAssessed(f"The calibration of {system} was not checked: it needs probabilities.")
    if name == "ece":
        return described("calibration error", tests[rows].debiased, "lower")
    return described("calibration slope", own.result.slope)
