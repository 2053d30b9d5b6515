"""Calibration in a report: of each system, on slices, after a calibrator, and of intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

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
from howsure.calibration._assess import assessment
from howsure.calibration._conformal._options import Options as ConformalOptions
from howsure.calibration._ece import as_family, error_tests
from howsure.calibration._forecast import (
    Binning,
    Forecasts,
    answered,
    class_forecast,
    classes_apart,
    forecast_of,
)
from howsure.calibration._intervals import covered, crossing_notes
from howsure.calibration._net_benefit import NetBenefit, benefit_curve
from howsure.calibration._options import Options
from howsure.calibration._recalibration import Recalibration, recalibration
from howsure.calibration._saved import (
    CalibrationPart,
    PredictionIntervals,
    SliceCalibration,
    SliceCoverage,
    SystemCalibration,
)
from howsure.calibration._sections import calibration, prediction_intervals

# A report tests this many classes one by one: those furthest off.
MOST_CLASSES = 100


def binning_of(plan: Plan) -> Binning:
    options = plan.of(Options)
    return Binning.checked(options.bins, options.bin_strategy)


def _of_systems(rows: Rows, inference: Inference) -> tuple[SystemCalibration, ...]:
    """The model's test stands alone, as it was planned. The others' are one family."""
    plan = rows.inputs.plan
    found = gather(lambda each: _of_system(plan, each, inference), _forecasts(rows))
    others = as_family([each.result for each in found[1:]], plan.adjust)
    pairs = zip(found[1:], others, strict=True)
    return (*found[:1], *(each.model_copy(update={"result": result}) for each, result in pairs))


def _of_system(plan: Plan, forecasts: Forecasts, inference: Inference) -> SystemCalibration:
    def benefit() -> NetBenefit | None:
        # A row that went unanswered makes no claim, but it is still a decision gone wrong.
        forecast = forecasts.every_row() if forecasts.is_binary else None
        if forecast is None or forecast.label is None:
            return None
        return benefit_curve(forecast, inference.confidence_level)

    binning = binning_of(plan)
    classes = start(error_tests, forecasts.classes, binning, inference, plan.adjust, MOST_CLASSES)
    slices = start(error_tests, forecasts.slices, binning, inference, plan.adjust)
    net_benefit, result = start(benefit), assessment(forecasts.claimed(), binning, inference)
    return SystemCalibration(
        system=forecasts.system,
        result=replace(result, classes=tuple(classes().values())),
        slices=tuple(SliceCalibration(slice=k, result=test) for k, test in slices().items()),
        net_benefit=net_benefit(),
    )


def _forecasts_of(rows: Predictions, output: Output, slicings: Sequence[Slicing]) -> Forecasts:
    own = answered(rows, output)
    forecast, alone = forecast_of(own), replace(rows, systems=(output,))
    if output.absent is not None:
        slicings = [replace(each, codes=each.codes[~output.absent]) for each in slicings]
    return Forecasts(
        system=output.name,
        is_binary=rows.truth.is_binary,
        claimed=lambda: forecast,
        every_row=lambda: forecast_of(alone) if output.unanswered else forecast,
        classes={c: partial(class_forecast, own, c) for c in classes_apart(rows.truth, output)},
        slices={k: partial(forecast.take, part) for k, part in _slices(slicings) if len(part)},
    )


def _forecasts(every: Rows) -> Iterator[Forecasts]:
    """Of each system that gives probabilities."""
    if not every.are_here:
        from howsure.calibration._binned import binned_forecasts

        yield from binned_forecasts(every)
        return
    inputs = every.inputs
    systems = [(inputs.with_confidence, each) for each in inputs.with_confidence.systems]
    if inputs.partial is not None:
        systems.append((inputs.partial.predictions, inputs.partial.predictions.systems[1]))
    for place, (rows, output) in enumerate(systems):
        if output.gives_forecast and output.unanswered < rows.design.n:
            yield _forecasts_of(rows, output, [] if place else inputs.slicings)


def _slices(slicings: Sequence[Slicing]) -> Iterator[tuple[Slice, Ints]]:
    for slicing in slicings:
        parts = rows_by_code(slicing.codes, len(slicing.values))
        for value, rows in zip(slicing.values, parts, strict=True):
            yield (Condition(column=slicing.column, value=value),), rows


def _intervals(inputs: Inputs, inference: Inference) -> PredictionIntervals | None:
    options, test = inputs.plan.of(Options), inputs.predictions
    if options.interval is None:
        return None
    low, high = (inputs.dataset.table.column(name) for name in options.interval)
    lows, highs = (each.numbers()[test.rows] for each in (low, high))
    truth, claimed, notes = test.truth.values, options.interval_level, crossing_notes(lows, highs)
    whole = covered(truth, lows, highs, test.design, claimed, inference)
    parts = {
        key: covered(truth[at], lows[at], highs[at], test.design.take(at), claimed, inference)
        for key, at in _slices(inputs.slicings)
    }
    p_values = adjusted([each.p_value for each in parts.values()], inputs.plan.adjust)
    return PredictionIntervals(
        columns=(low.name, high.name),
        result=replace(whole, warnings=notes),
        slices=tuple(
            SliceCoverage(slice=key, result=replace(result, p_adjusted=p))
            for (key, result), p in zip(parts.items(), p_values, strict=True)
        ),
    )


def _recalibration(inputs: Inputs, inference: Inference) -> Recalibration | None:
    if (method := inputs.plan.of(Options).calibrate) is None:
        return None
    test = answered(inputs.predictions, inputs.predictions.model)
    rows = inputs.validation.predictions if inputs.validation else None
    validation = answered(rows, rows.model) if rows else None
    return recalibration(method, test, validation, binning_of(inputs.plan), inference)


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
            remedy=f"Give {on_a_page('logits')} if they are a network's raw outputs, or convert "
            "them with howsure calibrate.",
        )
    has_ranges = inputs.plan.of(Options).interval or inputs.plan.of(ConformalOptions).conformal
    if truth.task.is_quantity and not has_ranges:
        yield NotChecked(
            topic="Prediction intervals",
            reason="No prediction intervals were given, so the uncertainty of single predictions "
            "was not checked.",
            remedy=f"Name the columns of each row's lower and upper limit with "
            f"{on_a_page('interval')}, or make some with {on_a_page('conformal')}.",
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
    intervals = _intervals(context.inputs, context.inference)
    context.notes += intervals.result.warnings if intervals else ()
    return CalibrationPart(
        calibration=_of_systems(context.rows, context.inference),
        recalibration=_recalibration(context.inputs, context.inference),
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
    sections=[calibration.section, prediction_intervals.section],
)
