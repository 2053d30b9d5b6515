"""Running a plan."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from howsure._core import checks
from howsure._core.data.predictions import Output
from howsure._core.data.slices import Slicing
from howsure._core.data.tables import Extract
from howsure._core.errors import InputError
from howsure._core.inference import choice
from howsure._core.inference.estimates import Inference
from howsure._core.inference.gaps import Split
from howsure._core.methods import METHODS
from howsure._core.metrics import CATALOGUE
from howsure._core.metrics.base import Measure
from howsure._core.progress import Progress
from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.wording import disclose, listed, quoted, withholding
from howsure._evaluation import (
    abstention,
    calibration,
    context,
    current,
    diagnostics,
    failures,
    families,
    leakage,
    logs,
    shift,
    weaknesses,
)
from howsure._evaluation.assisted import with_judge
from howsure._evaluation.inputs import Inputs, read_inputs
from howsure._evaluation.leaderboard import leaderboard_of
from howsure._evaluation.naive import naive_outputs
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import (
    Condition,
    Evaluation,
    MethodInfo,
    MetricInfo,
    SliceInfo,
    SystemInfo,
)
from howsure._evaluation.scoring import Measured, Scores, measured, score_all_rows, score_slice
from howsure._evaluation.systems import columns_named, unused_name
from howsure._evaluation.task import task_of
from howsure._evaluation.workers import workers_for
from howsure.human._study import without_items
from howsure.stress._results import without_content


@dataclass(frozen=True)
class Outcome:
    """The evaluation, the files that were read for it, and its failures as a table."""

    evaluation: Evaluation
    files: tuple[Path, ...]
    failures: Extract | None


def run(plan: Plan, progress: Progress = lambda *_: None) -> Outcome:
    with withholding() if plan.redact else nullcontext():
        disclose([*columns_named(plan), *CATALOGUE])
        return _run(plan, progress)


def _run(plan: Plan, progress: Progress) -> Outcome:
    progress("Reading", 0, 1)
    inputs = read_inputs(plan)
    predictions, inference = inputs.predictions, replace(plan.inference, strict=False)
    systems, model, naive = context.systems_info(inputs), predictions.systems[0], None
    outputs: dict[str, Output] = {}
    if predictions.truth.kind not in ("scores", "text"):
        naive = unused_name("naive", [each.name for each in systems])
        description, outputs = naive_outputs(naive, predictions, inputs.metrics)
        systems.append(SystemInfo(name=naive, role="naive", description=description))
    wholes = [measured(each, predictions, outputs.get(each.name)) for each in inputs.metrics]
    wholes[0] = replace(wholes[0], is_primary=True)
    _refuse_useless_baselines(wholes, naive)
    checks.margin_fits(plan.margin, inputs.metrics[0].title, wholes[0].model.bounds)
    notes = [*_method_notes(wholes, inference), *inputs.notes]
    # A textbook method is for the metrics; no topic has one.
    plain, judged = replace(inference, method="auto"), inputs.judged
    confident = logs.with_confidence(inputs)
    with workers_for(predictions.design.n, inputs.metrics) as pool:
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
    notes += log_notes
    too_small = tuple(weaknesses.too_small(wholes[0], results, inputs, confusion.result()))
    progress("Searching, and checking the test set", 0, 1)
    searches, search_notes = weaknesses.searches(plan, inputs, plain)
    shifted, shift_notes = shift.shift_of(plan, inputs, plain)
    timeline, time_notes = shift.timeline_of(plan, inputs, plain)
    leaked, (failed, extract) = leakage.leakage_of(plan, inputs, inference), failing.result()
    notes += [*search_notes, *shift_notes, *time_notes, *failures.skipped_notes(inputs, failed)]
    if judged is not None:
        process = current.joined(judged, wholes, inputs.slicings, results, inference)
    read = [note for table in inputs.tables for note in table.notes]
    # A sheet of labels is meant to lack most of the pool's ids.
    read = [note for note in read if note.code != "unmatched_ids" or plan.sample is None]
    routine = [*read, *(note for note in notes if note.code in ROUTINE_CODES)]
    evaluation = Evaluation(
        title=plan.title or f"Evaluation of {model.name}",
        about=plan.about,
        task=task_of(predictions),
        rows=context.rows_of(plan, predictions),
        classes=tuple(context.classes_of(predictions)),
        design=context.design_of(plan, predictions),
        sample=inputs.sample,
        judge=judge,
        logs=logged,
        settings=context.settings_of(plan, inputs),
        systems=tuple(systems),
        metrics=tuple(
            MetricInfo(
                name=m.name,
                title=m.title,
                description=m.description,
                direction=m.direction,
                share=m._is_share,
                uses_decisions=m._needs == "decisions",
            )
            for m in inputs.metrics
        ),
        slices=tuple(_slices_info(inputs)),
        estimates=tuple(families.estimates_of(results)),
        comparisons=tuple(families.comparisons_of(results, model.name, naive, plan)),
        leaderboard=board,
        slice_tests=tuple(families.slice_tests_of(results, model.name, plan)),
        curves=tuple(curves.result()),
        confusion=confusion.result(),
        residuals=diagnostics.residuals_of(predictions, inference),
        calibration=calibration.gathered(calibrations, plan),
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
        not_assessed=tuple(context.gaps_of(plan, inputs)),
        notes=tuple(dict.fromkeys(routine)),
        warnings=tuple(dict.fromkeys(note for note in notes if note.code not in ROUTINE_CODES)),
        provenance=context.provenance_of(plan, inputs),
    )
    used = dict.fromkeys(evaluation.methods_named())
    methods = tuple(MethodInfo(name=m, **asdict(METHODS[m])) for m in used if m in METHODS)
    files = tuple(
        path for table in inputs.tables for source in table.sources for path in source.paths
    )
    return Outcome(
        evaluation.model_copy(update={"methods": methods}), (*files, *plan.included_files), extract
    )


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


def _slices_info(inputs: Inputs) -> Iterator[SliceInfo]:
    for slicing in inputs.slicings:
        for value, rows in zip(slicing.values, slicing.sizes, strict=True):
            yield SliceInfo(
                slice=(Condition(column=slicing.column, value=value),),
                rows=int(rows),
                critical=(slicing.column, value) in inputs.critical,
            )


def _refuse_useless_baselines(wholes: list[Measured], naive: str | None) -> None:
    for name, primary in wholes[0].measures.items():
        if name != naive and all(isinstance(whole.measures[name], str) for whole in wholes):
            raise InputError(f"The baseline {name} can give none of the metrics. {primary}")


def _method_notes(wholes: list[Measured], inference: Inference) -> Iterator[Note]:
    """A method that is asked for by name is used where it fits, and the report says where not."""
    estimates, comparisons = [], []
    for whole in wholes:
        pair = [each for each in whole.measures.values() if isinstance(each, Measure)][:2]
        if not choice.applies(inference.method, pair[:1]):
            estimates.append(whole.metric.title)
        if len(pair) < 2 or not choice.applies(inference.method, pair):
            comparisons.append(whole.metric.title)
    if len(estimates) == len(comparisons) == len(wholes):
        raise choice.refuse(inference.method)
    for what, titles in (("estimates", estimates), ("comparisons", comparisons)):
        if titles and inference.method != "auto":
            message = (
                f"The method {quoted(inference.method)} does not fit the {what} of "
                f"{listed(titles, most=9)}, which use the default."
            )
            yield Note("method_partly_used", message)
