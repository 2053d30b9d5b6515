"""Calibration in a report: of each system, on slices, after a calibrator, and of intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import Slicing
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import adjusted
from howsure._core.wording import on_a_page
from howsure._engine.analysis import Analysis, Context
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition, Slice
from howsure._engine.record.evaluation import NotChecked
from howsure.calibration._assess import as_family, assessment, by_class, error_test
from howsure.calibration._bins import Binning
from howsure.calibration._forecast import answered, forecast_of
from howsure.calibration._intervals import covered, crossing_notes
from howsure.calibration._net_benefit import benefit_curve
from howsure.calibration._options import Options
from howsure.calibration._recalibration import Recalibration, recalibration
from howsure.calibration._saved import (
    CalibrationPart,
    PredictionIntervals,
    SliceCalibration,
    SliceCoverage,
    SystemCalibration,
)
from howsure.calibration._sections.calibration import section as calibration_section
from howsure.calibration._sections.prediction_intervals import section as intervals_section


def binning_of(plan: Plan) -> Binning:
    options = plan.of(Options)
    return Binning.checked(options.bins, options.bin_strategy, "bin_strategy")


def _of_systems(inputs: Inputs, inference: Inference) -> list[SystemCalibration]:
    """Of each that gives probabilities."""
    systems = [(inputs.with_confidence, each) for each in inputs.with_confidence.systems]
    if inputs.current is not None:
        systems.append((inputs.current.predictions, inputs.current.predictions.systems[1]))
    return [
        _of_system(inputs.plan, rows, output, [] if place else inputs.slicings, inference)
        for place, (rows, output) in enumerate(systems)
        if output.gives_forecast and output.unanswered < rows.design.n
    ]


def gathered(found: Sequence[SystemCalibration], plan: Plan) -> tuple[SystemCalibration, ...]:
    """The model's test stands alone, as it was planned. The others' are one family."""
    others = as_family([each.result for each in found[1:]], plan.adjust)
    pairs = zip(found[1:], others, strict=True)
    return (*found[:1], *(each.model_copy(update={"result": result}) for each, result in pairs))


def _of_system(
    plan: Plan, rows: Predictions, output: Output, slicings: Sequence[Slicing], inference: Inference
) -> SystemCalibration:
    own = answered(rows, output)
    forecast = forecast_of(own)
    if output.absent is not None:
        slicings = [replace(each, codes=each.codes[~output.absent]) for each in slicings]
    parts = [(conditions, part) for conditions, part in _slices(slicings) if len(part)]
    tests = [
        error_test(forecast.take(part), binning_of(plan), inference, len(parts))
        for _, part in parts
    ]
    result = assessment(forecast, binning_of(plan), inference)
    benefit = None
    if rows.truth.is_binary and forecast.event == "class":
        # A row that went unanswered makes no claim, but it is still a decision gone wrong.
        every = forecast_of(replace(rows, systems=(output,))) if output.unanswered else forecast
        benefit = benefit_curve(every, inference.confidence_level)
    return SystemCalibration(
        system=output.name,
        result=replace(result, classes=by_class(own, binning_of(plan), inference, plan.adjust)),
        slices=tuple(
            SliceCalibration(slice=conditions, result=test)
            for (conditions, _), test in zip(parts, as_family(tests, plan.adjust), strict=True)
        ),
        net_benefit=benefit,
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
        calibration=gathered(_of_systems(inputs, inference), plan),
        recalibration=recalibrated(plan, inputs, inference),
        prediction_intervals=intervals,
    )


ANALYSIS = Analysis(
    check=_check,
    read=_read,
    run=_run,
    saved=CalibrationPart,
    not_checked=_not_checked,
    part="calibration",
    sections=[calibration_section, intervals_section],
)
