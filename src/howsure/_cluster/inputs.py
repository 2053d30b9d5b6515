"""The passes that come before any metric, which end in the rows that the engine is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np

from howsure._cluster import bins, groups, limits, slices
from howsure._cluster.chunk_rows import Setup, Subset
from howsure._cluster.contents import Contents, contents_of
from howsure._cluster.measures import RemoteTable
from howsure._cluster.opening import Opened, opened
from howsure._cluster.passes import Passes
from howsure._cluster.rows import ClusterRows
from howsure._cluster.workers import Workers, connected
from howsure._core.concurrency import gather, start
from howsure._core.data.assemble import NoRowsLeft, Reason
from howsure._core.data.design import Design
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import BANDS, MOST_LEVELS, cut, periods_of
from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.progress import Progress
from howsure._core.wording import listed
from howsure._engine.analysis import ON_ONE_MACHINE
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.reading import critical_among, metrics_for, refuse_idle_options, slice_columns
from howsure._engine.summary import with_naive

# Totals, the influence, and the influence again where bins had to be split.
_PASSES_OF_A_BATCH = 3


@contextmanager
def rows_on_cluster(plan: Plan, progress: Progress) -> Iterator[ClusterRows]:
    given = limits.tables_of(plan)
    plan = plan.refusing(limits.needing_rows(plan), ON_ONE_MACHINE)
    with connected(plan.scheduler, progress) as workers:
        files = opened(plan, given, workers)
        inputs, found, table = _read(plan, files, workers)
        with table.whole.passes.shared():
            yield _rows(inputs, found, table, files)


def _read(plan: Plan, files: Opened, workers: Workers) -> tuple[Inputs, Contents, RemoteTable]:
    """The inputs have one row of predictions, as an example, and as yet no slices."""
    able = (each.on_cluster for each in plan.analyses if each.on_cluster)
    axes = [resolve_name(each.axes) for each in able if each.axes]
    found: Contents
    kept, found = workers.kept(partial(contents_of, files.reader, axes), files.pieces)
    reasons = sorted(found.left_out, key=lambda why: cast(Reason, why).step)
    left_out = tuple((found.left_out[why], why) for why in reasons)
    if found.layout is None or found.names is None:
        raise NoRowsLeft(left_out)
    example = found.layout.example
    refuse_idle_options(plan, example)
    *others, last = files.sources
    table = files.reader.table([*others, replace(last, notes=[*last.notes, *found.table_notes])])
    dataset = Dataset.of(replace(plan, task=example.task), table)
    notes = [*found.notes, *found.notes_of_the_whole(example.systems), *found.counting_notes()]
    weights = found.weights
    is_even = weights is None or weights.low == weights.high
    setup = Setup(None if is_even or not weights else weights.total / found.rows)
    passes, times = Passes(workers, kept, setup), found.sketches.pop(bins.Times(), None)
    whole = groups.designed(plan, passes, table, found.rows, found.names, times, notes)
    # Some methods are for plain rows alone, so the example shows whether these are.
    one = Design(1, None if whole.design.is_plain else np.ones(1))
    rows = replace(example, design=one, rows_read=files.rows, left_out=left_out)
    edges = {axis: axis.edges(sketch, plan) for axis, sketch in found.sketches.items()}
    return Inputs(plan, dataset, rows, notes=notes), found, RemoteTable(whole, example, edges)


def _rows(inputs: Inputs, found: Contents, table: RemoteTable, files: Opened) -> ClusterRows:
    plan, passes = inputs.plan, table.whole.passes
    metrics, skipped = _metrics(plan, table.example, found)
    truths = start(_truths, table, found, metrics)
    columns = slice_columns(plan, inputs.dataset.table)
    timed = [inputs.dataset.table.column(plan.time)] if plan.time else []
    divided = gather(
        lambda each: _sliced(table, found, *each, is_time=each[0] == len(columns)),
        enumerate(columns + timed),
    )
    slicings = [each for each, _ in divided[: len(columns)]]
    inputs = replace(
        inputs.adding(note for each in slicings for note in each.notes),
        metrics=metrics,
        slicings=slicings,
        critical=critical_among(plan, inputs.dataset.table, slicings),
    )
    systems, naive = with_naive(inputs, truths(), found.mistakes)
    for at, count in enumerate(found.unanswered or ()):
        systems[at] = systems[at].model_copy(update={"unanswered": count})
    naive = {name: each.take(np.zeros(1, np.intp)) for name, each in naive.items()}
    passes.setup = replace(passes.setup, slicers=[each for _, each in divided], naive=naive)
    rows = ClusterRows(
        inputs=inputs,
        systems=systems,
        naive=naive,
        used=found.rows,
        submit=passes.start,
        table=table,
        files=files,
        timeline=divided[-1][0] if timed else None,
        skipped=set(skipped),
    )
    batches = sum(len(each.values) for each in slicings) // rows.most_slices + 1
    passes.workers.expect(_PASSES_OF_A_BATCH * batches * len(passes.chunks))
    return rows


def _metrics(plan: Plan, example: Predictions, found: Contents) -> tuple[list[Metric], list[str]]:
    # One score that is neither 0 nor 1 shows that they are not all so.
    scores = [replace(example.systems[0], values=np.array([0.5 if found.graded else 0.0]))]
    systems = scores if not example.task.has_truth else example.systems
    metrics = metrics_for(plan, example, systems, found.classes)
    scored = [each for each in example.systems if each.has("scores")]
    if all(limits.scored_classes(example, each) for each in scored):
        return metrics, []
    laid = (each._over(example.truth, example.model, example.design) for each in metrics)
    ranked = [each for each, own in zip(metrics, laid, strict=True) if own.family == "ranks"]
    if named := [each.name for each in ranked if plan.requests(each)]:
        raise InputError(
            f"On a cluster, {listed(named)} can rank at most {limits.MOST_APART} columns of "
            "scores, over all the systems. Give fewer baselines, or other metrics."
        )
    return [each for each in metrics if each not in ranked], [each.title for each in ranked]


def _truths(table: RemoteTable, found: Contents, metrics: Sequence[Metric]) -> Predictions:
    """Rows that have the truth's shares, or its mean and quantiles: all that a constant needs."""
    truth = table.example.truth
    if found.classes is not None:
        truth = replace(truth, codes=np.arange(len(found.classes)))
        return replace(table.example, truth=truth, design=Design(len(found.classes), found.classes))
    if not truth.task.is_quantity:
        return table.example
    design = table.binned(Subset(), bins.Quantity())
    if levels := [each._naive_quantile for each in metrics if each._naive_quantile]:
        # Where a level is reached just between two values, rounding must not pick the bin.
        design = table.exact_at(design, np.add.outer(levels, [-1e-11, 0]).ravel(), weighted=True)
    return replace(table.example, truth=replace(truth, values=design.totals.means()), design=design)


def _sliced(
    table: RemoteTable, found: Contents, at: int, like: Any, *, is_time: bool
) -> tuple[slices.Counted, slices.Slicer]:
    assert found.layout is not None
    rule, bands = (periods_of, MOST_LEVELS) if is_time else (cut, BANDS)
    if (kind := found.layout.kinds[at]) != "numbers":
        levels = found.levels[at].rows
        return slices.sliced(like, kind, list(levels), np.array(list(levels.values())), rule)
    design = table.binned(Subset(), bins.Numbers(at))
    totals = table.exact_at(design, np.arange(1, bands) / bands, weighted=False).totals
    # No band ends within a bin, so a bin's two ends can stand for all its rows.
    low, high = (np.where(totals.sides == 0, each[0], np.nan) for each in (totals.low, totals.high))
    rows = totals.sums[0].astype(np.intp)
    return slices.sliced(like, kind, [*low, *high], np.append(rows - 1, np.ones_like(rows)), rule)
