"""Running a plan, wherever its rows are: read, fit, estimate, analyse."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from howsure._core.concurrency import gather, start
from howsure._core.inference.estimates import Inference
from howsure._core.progress import Progress
from howsure._core.tables import Extract
from howsure._core.wording import disclose, withholding
from howsure._engine.analysis import Context
from howsure._engine.evaluation import measures_of, method_notes, outlined
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.reading import read_inputs
from howsure._engine.record.base import Condition, Record
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.rows import Rows, rows_here
from howsure._engine.scoring import Measured, Scores, on_slices, score_all_rows, score_slice
from howsure._engine.summary import with_naive

_Result = TypeVar("_Result")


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

    @property
    def prompts(self) -> dict[str, str]:
        """Each system's template, where its log has one."""
        logs = self.inputs.plan.logs if self.inputs else None
        return {e.name: e.run.template for e in (logs.systems if logs else ()) if e.run.template}


def run(
    plan: Plan,
    progress: Progress = lambda *_: None,
    opened: Callable[[Plan, Progress], AbstractContextManager[Rows]] = rows_here,
) -> Outcome:
    with _discreetly(plan), opened(plan, progress) as rows:
        inputs, inference = rows.inputs, replace(rows.inputs.plan.inference, strict=False)
        wholes = measures_of(inputs.plan, inputs.metrics, inputs.predictions, rows.naive)
        notes = [*method_notes(wholes, inference), *inputs.notes]
        counted, scoring = rows.submit(rows.counted), _score(rows, wholes, inference)
        plain = replace(inference, method="auto")
        context = Context(rows, plain, inference, wholes, scoring, notes)
        parts = _analyse(context, progress)
        evaluation = rows.completed(outlined(rows, counted(), context.scores, notes, parts))
    files = (path for table in inputs.tables for each in table.sources for path in each.paths)
    return Outcome(evaluation, (*files, *plan.included_files), inputs if rows.are_here else None)


def rehearsed(plan: Plan) -> Inputs:
    """Refuses what a run would before it scores anything."""
    with _discreetly(plan):
        inputs = read_inputs(plan)
        naive = with_naive(inputs, inputs.predictions)[1]
        measures_of(inputs.plan, inputs.metrics, inputs.predictions, naive)
        return inputs


@contextmanager
def _discreetly(plan: Plan) -> Iterator[None]:
    with withholding() if plan.redact else nullcontext():
        disclose([*plan.columns(), *(m.name for task in plan.tasks for m in task.metrics)])
        yield


def _score(
    rows: Rows, wholes: Sequence[Measured], inference: Inference
) -> list[Callable[[], list[Scores]]]:
    slicings = rows.inputs.slicings
    slices = [(at, code) for at, each in enumerate(slicings) for code in range(len(each.values))]

    def on_all_rows(whole: Measured) -> list[Scores]:
        return [score_all_rows(rows.measure(whole), inference)]

    def on_slice(at: int, code: int) -> list[Scores]:
        inside, slicing = rows.slice(at, code), slicings[at]
        rest = rows.slice(at, code, rest=True) if len(slicing.values) > 1 else None
        conditions = (Condition(column=slicing.column, value=slicing.values[code]),)

        def scored(whole: Measured) -> Scores:
            others = start(lambda: rest.measure(whole.model_alone()).model if rest else None)
            part = inside.measure(on_slices(whole))
            return score_slice(part, others(), conditions, len(slices), inference)

        return gather(scored, wholes)

    steps = [partial(on_all_rows, whole) for whole in wholes]
    return [*map(rows.submit, [*steps, *(partial(on_slice, *each) for each in slices)])]


def _analyse(context: Context, progress: Progress) -> list[Record]:
    rows = context.rows
    analyses = [each for each in context.plan.analyses if rows.are_here or each.on_cluster]
    analyses = [each for each in analyses if each.holds_anytime or not context.inference.is_anytime]
    # On a cluster, the analyses share the passes that the scores take, and those are its progress.
    scoring, progress = (context.scoring, progress) if rows.are_here else ((), lambda *_: None)
    # The analyses together take about half as long as the scores.
    share = max(len(scoring) // (2 * len(analyses)), 1)
    steps = len(scoring) + share * len(analyses)
    _awaited(scoring, lambda done: progress("Scoring", done, steps))
    parts = [each.run(context) for each in analyses if each.phase == "estimate"]
    # Each has notes of its own, so that their order does not depend on the threads.
    running, notes = [], []
    for each in (each for each in analyses if each.phase == "analyse"):
        own = replace(context, notes=[])
        context.started[each.saved] = rows.submit(partial(each.run, own))
        running.append(context.started[each.saved])
        notes.append(own.notes)
    parts += _awaited(
        running, lambda done: progress("Analysing", len(scoring) + share * done, steps)
    )
    context.notes += [note for own in notes for note in own]
    return [each for each in parts if each is not None]


def _awaited(steps: Sequence[Callable[[], _Result]], told: Callable[[int], None]) -> list[_Result]:
    results = []
    for done, step in enumerate(steps):
        told(done)
        results.append(step())
    return results
