"""Running a plan."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from howsure._core.data.slices import Slicing
from howsure._core.data.tables import Extract
from howsure._core.inference.estimates import Inference
from howsure._core.inference.gaps import Split
from howsure._core.metrics import CATALOGUE
from howsure._core.metrics.base import Measure
from howsure._core.progress import Progress
from howsure._core.wording import disclose, withholding
from howsure._evaluation import (
    abstention,
    calibration,
    current,
    diagnostics,
    failures,
    leakage,
    logs,
    shift,
    weaknesses,
)
from howsure._evaluation.assisted import with_judge
from howsure._evaluation.class_mix import harder_rows
from howsure._evaluation.inputs import Inputs, read_inputs
from howsure._evaluation.leaderboard import leaderboard_of
from howsure._evaluation.outline import measures_of, method_notes, outlined, with_naive
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import Condition, Evaluation
from howsure._evaluation.related_rows import related_rows
from howsure._evaluation.scoring import Measured, Scores, score_all_rows, score_slice
from howsure._evaluation.systems import columns_named
from howsure._evaluation.threads import pool_for
from howsure.human._study import without_items
from howsure.stress._results import without_content


@dataclass(frozen=True)
class Outcome:
    """The evaluation, the files that were read for it, and its failures as a table."""

    evaluation: Evaluation
    files: tuple[Path, ...]
    failures: Extract | None
    # The rows themselves, where they are in this process.
    inputs: Inputs | None = None


def run(plan: Plan, progress: Progress = lambda *_: None) -> Outcome:
    if plan.scheduler is not None:
        from howsure._evaluation.cluster.run import run_on_cluster

        evaluation, files = run_on_cluster(plan, progress)
        return Outcome(evaluation, (*files, *plan.included_files), None)
    with _discreetly(plan):
        return _run(plan, progress)


def rehearsed(plan: Plan) -> Inputs:
    """Refuses what a run would before it scores anything."""
    with _discreetly(plan):
        inputs = read_inputs(plan)
        measures_of(
            plan, inputs.metrics, inputs.predictions, with_naive(inputs, inputs.predictions)[1]
        )
        return inputs


@contextmanager
def _discreetly(plan: Plan) -> Iterator[None]:
    with withholding() if plan.redact else nullcontext():
        disclose([*columns_named(plan), *CATALOGUE])
        yield


def _run(plan: Plan, progress: Progress) -> Outcome:
    progress("Reading", 0, 1)
    inputs = read_inputs(plan)
    predictions, inference = inputs.predictions, replace(plan.inference, strict=False)
    systems, outputs = with_naive(inputs, predictions)
    wholes = measures_of(plan, inputs.metrics, predictions, outputs)
    notes = [*method_notes(wholes, inference), *inputs.notes]
    # A textbook method is for the metrics; no topic has one.
    plain, judged = replace(inference, method="auto"), inputs.judged
    confident = logs.with_confidence(inputs)
    with pool_for(predictions.design.n, inputs.metrics) as pool:
        later = pool.submit
        calibrations = calibration.started(plan, confident, plain, later)
        curves = later(diagnostics.curves_of, predictions, inference)
        confusion = later(diagnostics.confusion_of, predictions, inference)
        abstaining = later(abstention.assessed, plan, confident, plain)
        gaps = later(weaknesses.gaps, inputs, plain)
        failing = later(failures.analysed, plan, inputs, plain)
        results = _score(wholes, inputs, inference, pool, progress)
        progress("Assessing confidence", 0, 1)
        (abstained, out_of_scope, scope_notes), process = abstaining.result(), None
    intervals = calibration.prediction_intervals(plan, inputs, plain)
    notes += [*scope_notes, *(intervals.result.warnings if intervals else ())]
    judge, judging = with_judge(inputs, wholes, outputs, results, plain)
    board = leaderboard_of(
        wholes[0], results[0], plan.margin, inference, judging.test if judging else None
    )
    means = [each for each in wholes[0].measures.values() if isinstance(each, Measure)]
    logged, log_notes = logs.logs_info(inputs, means, plain)
    notes += [*log_notes, *related_rows(inputs, wholes[0], plain)]
    too_small = tuple(weaknesses.too_small(wholes[0], results, inputs, confusion.result()))
    progress("Searching, and checking the test set", 0, 1)
    searches, findings, search_notes = weaknesses.searches(plan, inputs, plain)
    shifted, shift_notes = shift.shift_of(plan, inputs, plain)
    timeline, time_notes = shift.timeline_of(plan, inputs, plain)
    leaked, (failed, extract) = leakage.leakage_of(plan, inputs, inference), failing.result()
    notes += [*search_notes, *shift_notes, *time_notes, *failures.skipped_notes(inputs, failed)]
    if judged is not None:
        process = current.joined(judged, wholes, inputs.slicings, results, inference)
    evaluation = outlined(
        *(plan, inputs, systems, results, notes),
        judge=judge,
        logs=logged,
        leaderboard=board,
        curves=tuple(curves.result()),
        confusion=confusion.result(),
        residuals=diagnostics.residuals_of(predictions, inference),
        calibration=calibration.gathered([each.result() for each in calibrations], plan),
        recalibration=calibration.recalibrated(plan, inputs, plain),
        prediction_intervals=intervals,
        threshold_choice=calibration.threshold_choice(plan, inputs, inference),
        abstention=abstained,
        out_of_scope=out_of_scope,
        process=process,
        searches=tuple(searches),
        gaps=tuple(gaps.result()),
        too_small=too_small,
        failures=failed,
        shift=shifted,
        timeline=timeline,
        edge_cases=tuple(shift.edge_cases_of(inputs, inference)),
        leakage=leaked,
        stress=without_content(tuple(plan.stress)) if plan.redact else tuple(plan.stress),
        studies=tuple(without_items(each) if plan.redact else each for each in plan.studies),
    )
    harder = harder_rows(evaluation.slice_tests, findings, wholes, inputs)
    evaluation = evaluation.model_copy(update={"harder_rows": tuple(harder)})
    files = tuple(
        path for table in inputs.tables for source in table.sources for path in source.paths
    )
    return Outcome(evaluation, (*files, *plan.included_files), extract, inputs)


def _score(
    wholes: list[Measured], inputs: Inputs, inference: Inference, pool: Executor, progress: Progress
) -> list[Scores]:
    design, slices = inputs.predictions.design, sum(len(s.values) for s in inputs.slicings)

    def on_all_rows(whole: Measured) -> list[Scores]:
        # A copy, so that the working arrays go when this metric is done.
        copies = {k: m if isinstance(m, str) else replace(m) for k, m in whole.measures.items()}
        return [score_all_rows(replace(whole, measures=copies), inference)]

    def on_slice(slicing: Slicing, code: int) -> list[Scores]:
        inside = slicing.codes == code
        split = Split.of(design, np.flatnonzero(inside), np.flatnonzero(~inside))
        conditions = (Condition(column=slicing.column, value=slicing.values[code]),)
        return [score_slice(whole, conditions, split, slices, inference) for whole in wholes]

    steps = [partial(on_all_rows, whole) for whole in wholes]
    steps += [partial(on_slice, s, code) for s in inputs.slicings for code in range(len(s.values))]
    results: list[Scores] = []
    progress("Scoring", 0, len(steps))
    for done, scores in enumerate(pool.map(lambda step: step(), steps), start=1):
        results += scores
        progress("Scoring", done, len(steps))
    return results
