"""Calibration in a report: of each system, on slices, after a calibrator, and of intervals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.concurrency import gather, start
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import Slicing
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import adjusted
from howsure._core.wording import on_a_page
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition, Slice
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.rows import Rows
from howsure.calibration._assess import as_family, assessment, error_test
from howsure.calibration._bins import Binning
from howsure.calibration._forecast import Forecast, Forecasts, answered, class_forecast, forecast_of
from howsure.calibration._intervals import covered, crossing_notes
from howsure.calibration._net_benefit import NetBenefit, benefit_curve
from howsure.calibration._options import Options
from howsure.calibration._recalibration import Recalibration, recalibration
from howsure.calibration._results import CalibrationTest
from howsure.calibration._saved import (
    CalibrationPart,
    PredictionIntervals,
    SliceCalibration,
    SliceCoverage,
    SystemCalibration,
)
from howsure.calibration._sections.calibration import section as calibration_section
from howsure.calibration._sections.prediction_intervals import section as intervals_section

_Key = TypeVar("_Key")


def binning_of(plan: Plan) -> Binning:
    options = plan.of(Options)
    return Binning.checked(options.bins, options.bin_strategy, "bin_strategy")


def _of_systems(rows: Rows, inference: Inference) -> tuple[SystemCalibration, ...]:
    """The model's test stands alone, as it was planned. The others' are one family."""
    plan = rows.inputs.plan
    found = gather(lambda each: _of_system(plan, each, inference), _forecasts(rows))
    others = as_family([each.result for each in found[1:]], plan.adjust)
    pairs = zip(found[1:], others, strict=True)
    return (*found[:1], *(each.model_copy(update={"result": result}) for each, result in pairs))


def _of_system(plan: Plan, forecasts: Forecasts, inference: Inference) -> SystemCalibration:
    binning = binning_of(plan)

    def family(
        members: Mapping[_Key, Callable[[], Forecast | None]],
    ) -> dict[_Key, CalibrationTest]:
        def test(make: Callable[[], Forecast | None]) -> CalibrationTest | None:
            if (forecast := make()) is None:
                return None
            return error_test(forecast, binning, inference, len(members))

        found = {k: e for k, e in zip(members, gather(test, members.values()), strict=True) if e}
        return dict(zip(found, as_family(list(found.values()), plan.adjust), strict=True))

    def benefit() -> NetBenefit | None:
        # A row that went unanswered makes no claim, but it is still a decision gone wrong.
        forecast = forecasts.every_row() if forecasts.is_binary else None
        if forecast is None or forecast.event != "class":
            return None
        return benefit_curve(forecast, inference.confidence_level)

    classes, slices = start(family, forecasts.classes), start(family, forecasts.slices)
    net_benefit, result = start(benefit), assessment(forecasts.claimed(), binning, inference)
    return SystemCalibration(
        system=forecasts.system,
        result=replace(result, classes=tuple(classes().values())),
        slices=tuple(SliceCalibration(slice=k, result=test) for k, test in slices().items()),
        net_benefit=net_benefit(),
    )


def _forecasts(every: Rows) -> Iterator[Forecasts]:
    """Of each system that gives probabilities."""
    if not every.are_here:
        from howsure.calibration._binned import binned_forecasts

        yield from binned_forecasts(every)
        return
    inputs = every.inputs
    systems = [(inputs.with_confidence, each) for each in inputs.with_confidence.systems]
    if inputs.current is not None:
        systems.append((inputs.current.predictions, inputs.current.predictions.systems[1]))
    for place, (rows, output) in enumerate(systems):
        if output.gives_forecast and output.unanswered < rows.design.n:
            yield _forecasts_of(rows, output, [] if place else inputs.slicings)


def _forecasts_of(rows: Predictions, output: Output, slicings: Sequence[Slicing]) -> Forecasts:
    own, count = answered(rows, output), len(rows.truth.classes)
    forecast, alone = forecast_of(own), replace(rows, systems=(output,))
    if output.absent is not None:
        slicings = [replace(each, codes=each.codes[~output.absent]) for each in slicings]
    classes = range(count if output.has("probabilities") and count > 2 else 0)
    return Forecasts(
        system=output.name,
        is_binary=rows.truth.is_binary,
        claimed=lambda: forecast,
        every_row=lambda: forecast_of(alone) if output.unanswered else forecast,
        classes={code: partial(class_forecast, own, code) for code in classes},
        slices={k: partial(forecast.take, part) for k, part in _slices(slicings) if len(part)},
    )


def _slices(slicings: Sequence[Slicing]) -> Iterator[tuple[Slice, Ints]]:
    for slicing in slicings:
        parts = rows_by_code(slicing.codes, len(slicing.values))
        for value, rows in zip(slicing.values, parts, strict=True):
            yield (Condition(column=slicing.column, value=value),), rows


def recalibrated(plan: Plan, inputs: Inputs, inference: Inference) -> Recalibration | None:
    if (method := plan.of(Options).calibrate) is None:
        return None
    test = answered(inputs.predictions, inputs.predictions.systems[0])
    rows = inputs.validation.predictions if inputs.validation else None
    validation = answered(rows, rows.systems[0]) if rows else None
    return recalibration(method, test, validation, binning_of(plan), inference)


def prediction_intervals(
    plan: Plan, inputs: Inputs, inference: Inference
) -> PredictionIntervals | None:
    options = plan.of(Options)
    if options.interval is None:
        return None
    truth, design, claimed = (
        inputs.predictions.truth.values,
        inputs.predictions.design,
        options.interval_level,
    )
    low, high = (inputs.dataset.table.column(name) for name in options.interval)
    lows, highs = (each.numbers()[inputs.predictions.rows] for each in (low, high))
    notes = crossing_notes(lows, highs)
    parts = {
        conditions: covered(
            truth[rows], (lows[rows], highs[rows]), design.take(rows), claimed, inference
        )
        for conditions, rows in _slices(inputs.slicings)
    }
    p_values = adjusted([each.p_value for each in parts.values()], plan.adjust)
    return PredictionIntervals(
        columns=(low.name, high.name),
        result=replace(covered(truth, (lows, highs), design, claimed, inference), warnings=notes),
        slices=tuple(
            SliceCoverage(slice=conditions, result=replace(result, p_adjusted=p))
            for (conditions, result), p in zip(parts.items(), p_values, strict=True)
        ),
    )


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    truth, model = inputs.predictions.truth, inputs.predictions.model
    if truth.task.has_classes and not model.has("decisions"):
        yield NotChecked(
            topic="Decisions",
            reason="The scores are not probabilities and have no threshold: they were only ranked.",
            remedy=f"Give {on_a_page('threshold')}, or {on_a_page('logits')} if they are logits.",
        )
    if truth.task.has_classes and not model.gives_forecast and not model.gives_labels:
        yield NotChecked(
            topic="Calibration",
            reason="The scores are not probabilities, so their calibration could not be checked.",
            remedy=f"Give {on_a_page('logits')} if they are logits, or convert them with "
            "howsure calibrate.",
        )
    if truth.task.is_quantity and inputs.plan.of(Options).interval is None:
        yield NotChecked(
            topic="Prediction intervals",
            reason="No prediction intervals were given, so the uncertainty of single predictions "
            "was not checked.",
            remedy=f"Name the columns of each row's lower and upper limit with "
            f"{on_a_page('interval')}.",
        )


def _check(plan: Plan) -> Plan:
    binning_of(plan)
    return plan


def _read(plan: Plan, dataset: Dataset) -> Dataset:
    """A row needs both ends of its interval."""
    ends = [
        (dataset.table.column(e), "end of an interval") for e in plan.of(Options).interval or ()
    ]
    return replace(dataset, roles=replace(dataset.roles, extras=[*dataset.roles.extras, *ends]))


def _run(context: Context) -> CalibrationPart:
    plan, inputs, inference = context.plan, context.inputs, context.inference
    intervals = prediction_intervals(plan, inputs, inference)
    context.notes += intervals.result.warnings if intervals else ()
    return CalibrationPart(
        calibration=_of_systems(context.rows, inference),
        recalibration=recalibrated(plan, inputs, inference),
        prediction_intervals=intervals,
    )


ANALYSIS = Analysis(
    check=_check,
    read=_read,
    run=_run,
    on_cluster=OnCluster(Options, axes="howsure.calibration._binned:axes"),
    saved=CalibrationPart,
    not_checked=_not_checked,
    part="calibration",
    sections=[calibration_section, intervals_section],
)
