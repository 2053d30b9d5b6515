"""Running a plan: read, fit, estimate, analyse."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from howsure._core.data.slices import Slicing
from howsure._core.inference.estimates import Inference
from howsure._core.inference.slice_gaps import Split
from howsure._core.progress import Progress
from howsure._core.tables import Extract
from howsure._core.wording import disclose, withholding
from howsure._engine.analysis import Context
from howsure._engine.inputs import Inputs
from howsure._engine.outline import measures_of, method_notes, outlined, with_naive
from howsure._engine.plan import Plan
from howsure._engine.reading import read_inputs
from howsure._engine.record.base import Condition, Record
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.scoring import Measured, Scores, score_all_rows, score_slice
from howsure._engine.threads import pool_for


@dataclass(frozen=True)
class Outcome:
    """With the files that were read and, if they are in this process, the rows."""

    evaluation: Evaluation
    files: tuple[Path, ...]
    inputs: Inputs | None = None

    @property
    def failures(self) -> Extract | None:
        """As a table to export."""
        return self.inputs.kept(Extract) if self.inputs else None


def run(plan: Plan, progress: Progress = lambda *_: None) -> Outcome:
    with _discreetly(plan):
        progress("Reading", 0, 1)
        inputs = read_inputs(plan)
        inference = replace(plan.inference, strict=False)
        systems, naive = with_naive(inputs, inputs.predictions)
        wholes = measures_of(plan, inputs.metrics, inputs.predictions, naive)
        notes = [*method_notes(wholes, inference), *inputs.notes]
        with pool_for(inputs.predictions.design.n, inputs.metrics) as pool:
            scores = _score(wholes, inputs, inference, pool, progress)
            plain = replace(inference, method="auto")
            context = Context(inputs, plain, inference, wholes, naive, scores, notes)
            parts = _analyse(context, pool, progress)
        evaluation = outlined(inputs, systems, scores, notes, parts)
    files = (path for table in inputs.tables for each in table.sources for path in each.paths)
    return Outcome(evaluation, (*files, *plan.included_files), inputs)


def rehearsed(plan: Plan) -> Inputs:
    """Refuses what a run would before it scores anything."""
    with _discreetly(plan):
        inputs = read_inputs(plan)
        naive = with_naive(inputs, inputs.predictions)[1]
        measures_of(plan, inputs.metrics, inputs.predictions, naive)
        return inputs


@contextmanager
def _discreetly(plan: Plan) -> Iterator[None]:
    with withholding() if plan.redact else nullcontext():
        disclose([*plan.columns(), *(m.name for task in plan.tasks for m in task.metrics)])
        yield


def _analyse(context: Context, pool: Executor, progress: Progress) -> list[Record]:
    analyses = context.plan.analyses
    parts = [each.run(context) for each in analyses if each.phase == "estimate"]
    # Each has notes of its own, so that their order does not depend on the threads.
    running: list[tuple[Future[Record | None], Context]] = []
    for each in (each for each in analyses if each.phase == "analyse"):
        own = replace(context, notes=[])
        context.started[each.saved] = pool.submit(each.run, own)
        running.append((context.started[each.saved], own))
    for done, (future, own) in enumerate(running):
        progress("Analysing", done, len(running))
        parts.append(future.result())
        context.notes += own.notes
    return [each for each in parts if each is not None]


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
