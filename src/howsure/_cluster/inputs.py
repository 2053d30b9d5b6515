"""The passes that come before any metric, which end in the `Inputs` that a local run has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from howsure._cluster import census, grids, reading, sampling, scope, slicing, views
from howsure._cluster.asking import Question, Rows, Survey
from howsure._cluster.census import Census
from howsure._cluster.confidence import with_round_edges
from howsure._cluster.measures import Cells
from howsure._cluster.shard import Setting
from howsure._cluster.tallied import Tallied, Whole
from howsure._cluster.workers import Workers
from howsure._core.arrays import Floats
from howsure._core.data.assemble import no_rows_left
from howsure._core.data.design import Design
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import BANDS
from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.wording import listed, quoted
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.outline import with_naive
from howsure._engine.plan import Plan
from howsure._engine.reading import critical_among, metrics_for, refuse_idle_options, slice_columns
from howsure._engine.record.evaluation import SystemInfo

RANKS = ("roc_auc", "average_precision")
# As the ledger of a local run comes to them.
_REASONS = ("no label", "no group", "no stratum", "no weight", "weight is 0", "no prediction")


@dataclass(frozen=True)
class Opened:
    """The `predictions` of the inputs have a row for each class, and the sheet has the witnesses.

    `skipped` names what the classes are too many for.
    """

    inputs: Inputs
    systems: list[SystemInfo]
    cells: Cells
    pieces: int
    skipped: list[str]


def opened(plan: Plan, given: str, workers: Workers) -> Opened:
    reader, pieces, source = reading.opened(plan, given, workers)
    reading.refuse_repeated_ids(reader, pieces, source.record.rows, workers)
    found: Census = workers.merged(partial(census.taken, reader), pieces)
    if found.form is None or found.names is None or found.unanswered is None:
        raise no_rows_left([(count, why) for why, count in found.left_out.items()])
    example = found.form.example
    refuse_idle_options(plan, example)
    table = reading.table_of(replace(source, notes=[*source.notes, *found.table_notes]))
    dataset = Dataset.of(replace(plan, task=example.task), table)
    notes = [*found.notes, *found.notes_of_the_whole(example.systems), *found.counting_notes()]
    metrics, skipped = _metrics(plan, example, found)

    def count_groups() -> int:
        return workers.distinct(partial(sampling.group_hashes, reader), pieces, found.rows).count

    def ask_all(questions: Sequence[Question[Any]]) -> Sequence[Any]:
        return list(workers.merged(partial(setting.answers, questions), pieces))

    weights = found.weights
    is_even = weights is None or weights.low == weights.high
    setting = Setting(reader, None if is_even or not weights else weights.total / found.rows)
    setting, design, merged = sampling.designed(
        setting, table, found.names, found.rows, count_groups, notes
    )
    edges = {axis: e.edges(isinstance(axis, views.Scores)) for axis, e in found.sketches.items()}
    edges |= {a: with_round_edges(e, plan) for a, e in edges.items() if isinstance(a, views.Claims)}
    cells = Cells(Whole(Survey(ask_all), design, merged), example, edges, metrics)

    columns = slice_columns(plan, table)
    steps = [partial(_sliced, cells, found, at, each) for at, each in enumerate(columns)]
    truths, *cut = cells.whole.survey.run([partial(_truths, cells, found), *steps])
    slicings = [each for each, _ in cut]
    notes += [note for each in slicings for note in each.notes]
    rows = replace(example, rows_read=source.record.rows, left_out=_left_out(found, dataset))
    critical = critical_among(plan, table, slicings)
    inputs = Inputs(
        plan, dataset, rows, notes=notes, metrics=metrics, slicings=slicings, critical=critical
    )
    systems, naive = with_naive(inputs, truths, found.mistakes)
    systems[: len(example.systems)] = [
        each.model_copy(update={"unanswered": count})
        for each, count in zip(systems, found.unanswered, strict=False)
    ]
    cells.naive = {name: each.take(np.zeros(1, np.intp)) for name, each in naive.items()}
    setting = replace(setting, slicers=[e for _, e in cut], metrics=metrics, naive=cells.naive)
    return Opened(inputs, systems, cells, len(pieces), skipped)


def _metrics(plan: Plan, example: Predictions, found: Census) -> tuple[list[Metric], list[str]]:
    # One score that is neither 0 nor 1 shows that they are not all so.
    scores = [replace(example.systems[0], values=np.array([0.5 if found.graded else 0.0]))]
    systems = scores if not example.task.has_truth else example.systems
    metrics = metrics_for(plan, example, systems, found.classes)
    scored = [each for each in example.systems if each.has("scores")]
    if all(census.scored_classes(example, each) for each in scored):
        return metrics, []
    if named := [each.name for each in plan.metrics if each.name in RANKS]:
        raise InputError(
            f"On a cluster, {listed(named)} can rank at most {scope.MOST_APART} columns of "
            "scores, over all the systems. Give fewer baselines, or other metrics."
        )
    skipped = [each.title for each in metrics if each.name in RANKS]
    return [each for each in metrics if each.name not in RANKS], skipped


def _left_out(found: Census, dataset: Dataset) -> tuple[tuple[int, str], ...]:
    columns = [c for each in dataset.roles.systems for c in (*each.columns, each.confidence) if c]

    def place(why: str) -> tuple[int, int]:
        own = (at for at, each in enumerate(columns) if why.endswith(quoted(each.name)))
        return next((at for at, each in enumerate(_REASONS) if each in why), 0), next(own, 0)

    return tuple((found.left_out[why], why) for why in sorted(found.left_out, key=place))


def _exact_at(cells: Cells, design: Tallied, shares: Floats, *, weighted: bool) -> Tallied:
    """With bins split until those in which these shares of the rows are reached hold one value."""
    while True:
        tally = design.tally
        own = tally.mass_on(0, weighted=weighted)
        reached = np.searchsorted(own.cumsum(), shares * own.sum())
        parts = np.ones(len(own), np.intp)
        parts[np.minimum(reached, len(own) - 1)] = grids.VALUES
        if not (parts[tally.bins.low[0] < tally.bins.high[0]] > 1).any():
            return design
        design = cells.refined(design, parts)


def _truths(cells: Cells, found: Census) -> Predictions:
    """Rows that have the truth's shares, or its mean and median: all that a constant needs."""
    truth = cells.example.truth
    if found.classes is not None:
        truth = replace(truth, codes=np.arange(len(found.classes)))
        return replace(cells.example, truth=truth, design=Design(len(found.classes), found.classes))
    if not truth.task.is_quantity:
        return cells.example
    design = cells.binned(views.Quantity(), Rows())
    if any(each._best_constant == "median" for each in cells.metrics):
        # Where half is reached just between two values, rounding must not pick the bin.
        design = _exact_at(cells, design, np.array([0.5 - 1e-11, 0.5]), weighted=True)
    return replace(cells.example, truth=replace(truth, values=design.tally.means()), design=design)


def _sliced(
    cells: Cells, found: Census, at: int, like: Any
) -> tuple[slicing.Counted, slicing.Slicer]:
    assert found.form is not None
    if (kind := found.form.slices[at]) != "numbers":
        levels = found.levels[at].rows
        return slicing.sliced(like, kind, list(levels), np.array(list(levels.values())))
    design = cells.binned(views.Numbers(at), Rows())
    tally = _exact_at(cells, design, np.arange(1, BANDS) / BANDS, weighted=False).tally
    # No band ends within a bin, so a bin's two ends can stand for all its rows.
    low, high = (np.where(tally.sides == 0, each[0], np.nan) for each in (tally.low, tally.high))
    rows = tally.sums[0].astype(np.intp)
    return slicing.sliced(like, kind, [*low, *high], np.append(rows - 1, np.ones_like(rows)))
