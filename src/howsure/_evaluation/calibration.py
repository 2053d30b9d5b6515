"""Calibration in a report: of each system, on slices, after a calibrator, and of intervals."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import Slicing
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.multiplicity import adjusted
from howsure._core.metrics import CATALOGUE
from howsure._evaluation.inputs import Inputs
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import (
    Condition,
    PredictionIntervals,
    Slice,
    SliceCalibration,
    SliceCoverage,
    SystemCalibration,
    ThresholdChoice,
)
from howsure.calibration._assess import as_family, assessment, by_class, error_test
from howsure.calibration._forecast import answered, forecast_of, gives_forecast
from howsure.calibration._intervals import covered, crossing_notes
from howsure.calibration._net_benefit import benefit_curve
from howsure.calibration._recalibration import Recalibration, recalibration


def started(
    plan: Plan, inputs: Inputs, inference: Inference, later: Callable[..., Future[Any]]
) -> list[Future[SystemCalibration]]:
    """One piece of work for each system that gives probabilities."""
    systems = [(inputs.predictions, each) for each in inputs.predictions.systems]
    if inputs.judged is not None:
        systems.append((inputs.judged.predictions, inputs.judged.predictions.systems[1]))
    return [
        later(_of_system, plan, rows, output, [] if place else inputs.slicings, inference)
        for place, (rows, output) in enumerate(systems)
        if gives_forecast(output) and output.unanswered < rows.design.n
    ]


def gathered(found: Sequence[SystemCalibration], plan: Plan) -> tuple[SystemCalibration, ...]:
    """The model's test stands alone, as it was planned. The others' are one family."""
    others = as_family([each.result for each in found[1:]], plan.adjust)
    pairs = zip(found[1:], others, strict=True)
    return (*found[:1], *(each.model_copy(update={"result": result}) for each, result in pairs))


def _of_system(
    plan: Plan, rows: Predictions, output: Output, slicings: list[Slicing], inference: Inference
) -> SystemCalibration:
    own = answered(rows, output)
    forecast = forecast_of(own)
    if output.absent is not None:
        slicings = [replace(each, codes=each.codes[~output.absent]) for each in slicings]
    parts = [(conditions, part) for conditions, part in _slices(slicings) if len(part)]
    tests = [
        error_test(forecast.take(part), plan.binning, inference, len(parts)) for _, part in parts
    ]
    result = assessment(forecast, plan.binning, inference)
    benefit = None
    if rows.truth.is_binary and forecast.event == "class":
        # A row that went unanswered makes no claim, but it is still a decision gone wrong.
        every = forecast_of(replace(rows, systems=(output,))) if output.unanswered else forecast
        benefit = benefit_curve(every, inference.confidence_level)
    return SystemCalibration(
        system=output.name,
        result=replace(result, classes=by_class(own, plan.binning, inference, plan.adjust)),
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
    if plan.calibrate is None:
        return None
    test = answered(inputs.predictions, inputs.predictions.systems[0])
    rows = inputs.validation.predictions if inputs.validation else None
    validation = answered(rows, rows.systems[0]) if rows else None
    return recalibration(plan.calibrate, test, validation, plan.binning, inference)


def prediction_intervals(
    plan: Plan, inputs: Inputs, inference: Inference
) -> PredictionIntervals | None:
    if plan.interval is None:
        return None
    truth, design, claimed = (
        inputs.predictions.truth.values,
        inputs.predictions.design,
        plan.interval_level,
    )
    low, high = (inputs.sheet.table.column(name) for name in plan.interval)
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


def threshold_choice(plan: Plan, inputs: Inputs, inference: Inference) -> ThresholdChoice | None:
    if plan.aim is None or inputs.validation is None:
        return None
    rows, test = inputs.validation.predictions.design.n, inputs.predictions
    choice = ThresholdChoice(aim=str(plan.aim), rows=rows, systems=tuple(inputs.cuts))
    if plan.aim.error_costs is not None:
        return choice
    metric = "recall" if plan.aim.min_precision is None else "precision"
    measure = CATALOGUE[metric]._over(test.truth, test.systems[0], test.design)
    required, reached = plan.aim.min_recall or plan.aim.min_precision, infer([measure], inference)
    return choice.model_copy(
        update={"metric": metric, "required": required, "reached": reached.estimate}
    )
