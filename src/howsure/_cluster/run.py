"""Running a plan on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from howsure._cluster import confidence, scope, views
from howsure._cluster.asking import Rows, at_once, together
from howsure._cluster.census import goes_by_class, scored_classes
from howsure._cluster.inputs import RANKS, Opened, opened
from howsure._cluster.workers import connected
from howsure._core.data.slices import Slicing
from howsure._core.inference.slice_gaps import Split
from howsure._core.measures.base import Measure
from howsure._core.progress import Progress
from howsure._core.results import Note
from howsure._core.wording import listed
from howsure._engine import outline, scoring, summary
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition
from howsure._engine.record.evaluation import ClusterInfo, Evaluation
from howsure._engine.run import Outcome
from howsure._engine.scoring import Measured, Scores
from howsure._leaderboard import leaderboard_of
from howsure._tasks.catalogue import metric as metric_named
from howsure._tasks.classification.confusion import confusion_of
from howsure.abstention._analysis import gives_confidence
from howsure.calibration import _analysis
from howsure.calibration._assess import as_family
from howsure.calibration._saved import SliceCalibration
from howsure.calibration._thresholds._saved import Curve
from howsure.calibration._thresholds.curves import curves_for, with_curves
from howsure.human._options import Options as StudyOptions
from howsure.slices import _analysis as weaknesses
from howsure.slices._gaps import gaps_of
from howsure.slices._saved import ColumnGaps
from howsure.stress._options import Options as StressOptions

# Slices are worked on in batches, whose answers take about this much of the client's memory.
BYTES_OF_A_BATCH = 400_000_000

_Steps = dict[Any, Callable[[], Any]]


def run_on_cluster(plan: Plan, progress: Progress) -> Outcome:
    given = scope.table_of(plan)
    with connected(plan.scheduler, progress) as workers:
        run = _Run(plan, opened(plan, given, workers))
        found: dict[Any, Any] = {}
        for steps in run.batches():
            found |= zip(steps, run.cells.whole.survey.run(list(steps.values())), strict=True)
    files = *run.inputs.dataset.table.sources[0].paths, *plan.included_files
    return Outcome(run.evaluation(found), files)


class _Run:
    def __init__(self, plan: Plan, table: Opened) -> None:
        self.plan, self.table, self.inputs, self.cells = plan, table, table.inputs, table.cells
        self.inference = replace(plan.inference, strict=False)
        # A textbook method is for the metrics; no topic has one.
        self.plain = replace(self.inference, method="auto")
        one = self.cells.example
        if not self.cells.whole.design.is_plain:
            one = replace(one, design=replace(one.design, weights=np.ones(1)))
        self.examples = outline.measures_of(plan, self.inputs.metrics, one, self.cells.naive)
        self.notes = [*outline.method_notes(self.examples, self.inference), *self.inputs.notes]
        self.slices = {
            Rows(column, code): (Condition(column=slicing.column, value=value),)
            for column, slicing in enumerate(self.inputs.slicings)
            for code, value in enumerate(slicing.values)
        }

    def batches(self) -> Iterator[_Steps]:
        slices = list(self.slices)
        size, steps = self.batch_size, self._on_all_rows()
        for start in range(0, len(slices), size):
            for rows in slices[start : start + size]:
                steps |= self._on_slice(rows)
            if len(slices) > size:
                yield steps
                steps = {}
        columns = [at for at, slicing in enumerate(self.inputs.slicings) if len(slicing.values) > 1]
        fitting = (at for at in columns if not self._is_too_wide(self.inputs.slicings[at]))
        yield steps | {("gaps", at): partial(self._gaps, at, len(columns)) for at in fitting}

    @property
    def batch_size(self) -> int:
        axes = self.cells.edges.values()
        each = sum(100 * len(edges) for edges in axes)
        each += 8 * self.cells.whole.design.n_groups * (40 + 10 * len(axes))
        return max(BYTES_OF_A_BATCH // max(each, 1), 1)

    def _is_too_wide(self, slicing: Slicing) -> bool:
        """Gaps need all of a column's slices at once; in a rank metric, each with its bins."""
        is_ranked = weaknesses.gap_metrics(self.inputs)[0]._needs == "scores"
        return is_ranked and len(slicing.values) > self.batch_size

    def _on_all_rows(self) -> _Steps:
        cells, systems, inference = self.cells, self.cells.example.systems, self.inference
        steps: _Steps = {
            ("scores", Rows(), at): partial(self._scored, each)
            for at, each in enumerate(self.examples)
        }
        steps["outline"] = self._outline
        for at, output in enumerate(systems):
            if any(output is each for each in with_curves(cells.example)):
                steps["curves", at] = partial(self._curves, at)
            if output.gives_forecast:
                work = confidence.calibration_of
                steps["calibration", at] = partial(work, cells, at, self.plan, self.plain)
        if systems[0].has("decisions") and len(cells.example.truth.classes) <= scope.MOST_APART:
            steps["confusion"] = lambda: confusion_of(cells.decided(Rows()), inference)
        unanswered = self.table.systems[0].unanswered
        if gives_confidence(systems[0]) and unanswered < cells.whole.design.n:
            steps["coverage"] = partial(confidence.coverage_of, cells, bool(unanswered), self.plain)
        return steps

    def _outline(self) -> dict[str, Any]:
        rows = self.cells.counted(Rows())
        design = summary.design_of(self.plan, rows)
        return {"classes": tuple(summary.classes_of(rows)), "design": design}

    def _scored(self, example: Measured) -> tuple[Scores, Any]:
        whole = self.cells.measured(example, Rows())
        scores = scoring.score_all_rows(whole, self.inference)
        if not example.is_primary:
            return scores, None
        return scores, leaderboard_of(whole, scores, self.plan.margin, self.inference)

    def _on_slice(self, rows: Rows) -> _Steps:
        steps: _Steps = {
            ("scores", rows, at): partial(self._scored_on, scoring.on_slices(each), rows)
            for at, each in enumerate(self.examples)
        }
        if self.cells.example.systems[0].gives_forecast:
            settings = len(self.slices), self.plan, self.plain
            steps["test", rows] = partial(confidence.slice_test, self.cells, rows, *settings)
        return steps

    def _scored_on(self, example: Measured, rows: Rows) -> tuple[Scores, None]:
        cells, has_rest = self.cells, len(self.inputs.slicings[rows.column].values) > 1
        steps: list[Callable[[], Any]] = [
            partial(cells.counted, Rows()),
            partial(cells.measured, example, rows),
            lambda: self._of_model(example, replace(rows, rest=True)) if has_rest else None,
        ]
        every, part, rest = together(steps)
        nowhere = np.empty(0, np.intp)
        split = Split(every.design, (nowhere, nowhere), (part.model.design, (rest or every).design))
        count, conditions = len(self.slices), self.slices[rows]
        return scoring.score_part(part, rest, conditions, split, count, self.inference), None

    def _of_model(self, example: Measured, rows: Rows) -> Measure:
        return self.cells.measures(example, list(example.measures)[:1], rows)[0]

    def _curves(self, system: int) -> list[Curve]:
        cells, output = self.cells, self.cells.example.systems[system]
        (code,) = scored_classes(cells.example, output) or [None]
        axis = views.Scores(system, code)
        at_once(partial(cells.ranking, axis, True, Rows()), partial(cells.decided, Rows()))
        rows = cells.decided(Rows())

        def measure(name: str) -> Measure:
            if name == "roc_auc":
                return cells.ranking(axis, True, Rows())
            return metric_named(name)._over(rows.truth, rows.systems[system], rows.design)

        return curves_for(output, measure, self.inference)

    def _gaps(self, column: int, columns: int) -> ColumnGaps:
        slicing, metrics = self.inputs.slicings[column], weaknesses.gap_metrics(self.inputs)
        alone = replace(self.cells.example, systems=self.cells.example.systems[:1])
        figures = []
        for metric in metrics:
            example = scoring.measured(metric, alone, None)
            measures = together(
                partial(self._of_model, example, Rows(column, code))
                for code in range(len(slicing.values))
            )
            apart = [each.under(each.design.unstratified) for each in measures]
            figures.append(gaps_of(metric.title, apart, slicing.values, self.plain, columns))
        return ColumnGaps(column=slicing.column, share=metrics[0]._is_share, figures=tuple(figures))

    def evaluation(self, found: dict[Any, Any]) -> Evaluation:
        def every(kind: str) -> Sequence[Any]:
            return [e for key, e in found.items() if key[0] == kind and e is not None]

        plan, cells, example = self.plan, self.cells, self.cells.example
        design = replace(cells.whole.design, weights=None, groups=None, strata=None)
        inputs = replace(self.inputs, predictions=replace(self.inputs.predictions, design=design))
        results, calibrations = [e for e, _ in every("scores")], list(every("calibration"))
        if tests := {rows: e for rows in self.slices if (e := found.get(("test", rows)))}:
            pairs = zip(tests, as_family(list(tests.values()), plan.adjust), strict=True)
            parts = tuple(SliceCalibration(slice=self.slices[r], result=e) for r, e in pairs)
            calibrations[0] = calibrations[0].model_copy(update={"slices": parts})
        skipped, confusion = list(self.table.skipped), found.get("confusion")
        if not goes_by_class(example) and any(e.has("probabilities") for e in example.systems):
            skipped.append("the calibration of each class")
        if example.systems[0].has("decisions") and confusion is None:
            skipped.append("the confusion matrix")
        wide = [each.column for each in self.inputs.slicings if self._is_too_wide(each)]
        lacking = scope.gaps(
            example.task.is_quantity,
            bool(self.slices and example.truth.classes.names),
            skipped,
            wide,
        )
        provenance = summary.provenance_of(plan, inputs)
        versions = provenance.versions | {name: version(name) for name in ("polars", "distributed")}
        evaluation = outline.outlined(
            *(inputs, self.table.systems, results, self.notes, ()),
            **found["outline"],
            cluster=ClusterInfo(
                pieces=self.table.pieces,
                binned=cells.has_bins,
                rank_error=cells.error,
                group_units=cells.whole.merged and cells.whole.design.n_groups,
            ),
            leaderboard=found["scores", Rows(), 0][1],
            curves=tuple(curve for each in every("curves") for curve in each),
            confusion=confusion,
            calibration=_analysis.gathered(calibrations, plan),
            abstention=found.get("coverage"),
            gaps=tuple(every("gaps")),
            too_small=tuple(weaknesses.too_small(self.examples[0], results, inputs, confusion)),
            stress=tuple(plan.of(StressOptions).stress),
            studies=tuple(plan.of(StudyOptions).study),
            not_assessed=(*summary.gaps_of(plan, inputs), *lacking),
            provenance=provenance.model_copy(update={"versions": versions}),
        )
        warnings = (*evaluation.warnings, *_close_calls(evaluation, cells.error))
        return evaluation.model_copy(update={"warnings": warnings})


def _close_calls(evaluation: Evaluation, error: float) -> Iterator[Note]:
    """Intervals leave out what bins add, which matters only where a limit is that near a line."""
    titles = {each.name: each.title for each in evaluation.metrics if each.name in RANKS}
    close = {
        titles[each.metric]: None
        for each in evaluation.comparisons
        if each.metric in titles and each.difference.low != each.difference.high
        for limit in (each.difference.low, each.difference.high)
        for line in (0, each.margin or 0)
        if limit is not None and abs(abs(limit) - line) < 2 * error
    }
    if close:
        message = (
            f"A comparison of {listed(close)} is very close. A cluster rounds the scores into "
            f"bins, which can move a difference by {2 * error:.6f}, and that may have changed the "
            "verdict."
        )
        yield Note("close_call_on_bins", message)
