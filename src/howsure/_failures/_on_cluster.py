"""Failures on a cluster. Workers count them and pick the examples, whose chunks are read again."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.bins import Along, Axis
from howsure._cluster.cells import Binned, Discrete
from howsure._cluster.chunk_rows import ChunkRows, Selection, Subset
from howsure._cluster.passes import Question
from howsure._cluster.reading import Piece, Reader
from howsure._cluster.rows import ClusterRows
from howsure._core.measures.means import Mean
from howsure._core.metric import Metric
from howsure._core.task import RowLoss
from howsure._engine.analysis import Context
from howsure._engine.inputs import Inputs
from howsure._engine.reading import slice_columns
from howsure._failures._saved import Example, Failures
from howsure._failures.examples import Examples
from howsure._failures.sets import EXAMPLES, WORST, Failing, Key, top
from howsure.abstention._answers import gives_confidence

_NO_DECISIONS = "Without a threshold, a cluster run cannot tell which rows are failures."


@dataclass(frozen=True)
class _Loss(Axis):
    """The model's."""

    is_score = False

    metric: Metric

    def on(self, chunk: ChunkRows) -> RowLoss:
        rows = chunk.predictions
        return cast(RowLoss, chunk.kept("loss", lambda: rows.task.row_loss(rows, self.metric)))

    def along(self, chunk: ChunkRows) -> Along:
        values = next(iter(self.on(chunk).values.values())) + 0.0
        return Along(values, np.zeros(len(values), np.bool_))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Fails(Discrete):
    """Rows are alike if the same systems lose more than the `cut` on them."""

    loss: _Loss
    cut: float

    def failing(self, chunk: ChunkRows) -> Failing:
        return Failing({name: own > self.cut for name, own in self.loss.on(chunk).values.items()})

    def columns(self, chunk: ChunkRows) -> list[NDArray[Any]]:
        return list(self.failing(chunk).rows.values())


@dataclass(frozen=True)
class _Best:
    """The best first: each one's value and lot, its piece, and its place there."""

    rows: list[tuple[float, float, int, int]]

    def __add__(self, other: "_Best") -> "_Best":
        return _Best(sorted(self.rows + other.rows, reverse=True)[:EXAMPLES])


@dataclass(frozen=True, eq=False)
class _Examples(Question[dict[Key, _Best]]):
    fails: _Fails
    has_confidence: bool

    def answer(self, rows: Selection) -> dict[Key, _Best]:
        chunk, loss, severity = rows.chunk, self.fails.loss.on(rows.chunk), None
        model, lots = chunk.predictions.model, (chunk.compact.lots + 0.5) / 2**32
        if not loss.is_error:
            severity = loss.values[model.name]
        elif self.has_confidence:
            severity = model.confidence_in_decisions(chunk.predictions.truth)
            severity = (
                severity if model.absent is None else np.where(model.absent, -np.inf, severity)
            )
        ranked = self.fails.failing(chunk).ranked(loss, severity, lots, rows.design.weights)
        return {
            key: _Best([(own[e], lots[e], chunk.compact.piece, e) for e in top(among, own, lots)])
            for key, (among, own) in ranked.items()
        }


def failures_of(context: Context) -> Failures | None:
    rows, example = context.rows, context.inputs.predictions
    assert isinstance(rows, ClusterRows)
    if example.task.has_classes and not example.model.has("decisions"):
        rows.leave_out("Failures", _NO_DECISIONS)
        return None
    metric = _with_best_score(context)
    if (loss := example.task.row_loss(example, metric)) is None:
        return None
    fails = _Fails(loss=_Loss(metric), cut=0.0 if loss.is_error else _cut(rows, _Loss(metric)))
    has_confidence = gives_confidence(example.model) and rows.systems[0].unanswered < rows.used
    whole = rows.table.whole
    best = whole.passes.ask(_Examples(Subset(), fails, has_confidence))
    design, found = whole.in_cells(Subset(), fails), best()

    @cache
    def shown() -> dict[tuple[Key, int, int], Example]:
        numbers = {number for each in found.values() for _, _, number, _ in each.rows}
        pieces = [rows.files.pieces[each] for each in sorted(numbers)]
        work = partial(_shown, rows.files.reader, metric, found)
        return whole.passes.workers.merged(work, pieces) or {}

    def examples(key: Key) -> tuple[Example, ...]:
        return tuple(shown()[key, *each[2:]] for each in found.get(key, _Best([])).rows)

    failing = Failing(dict(zip(loss.values, design.totals.low == 1, strict=True)))
    return failing.saved(loss, design, examples, context.inference)


def _with_best_score(context: Context) -> Metric:
    """A score that has no upper bound falls short of the best in all the chunks."""
    whole, task = context.wholes[0], context.inputs.predictions.task
    metric, (least, most) = whole.metric, whole.metric.bounds
    if task.has_truth or metric.direction != "higher" or math.isfinite(most):
        return metric
    means = cast(list[Mean], [*context.rows.measure(whole).measures.values()])
    return replace(metric, bounds=(least, max(each.ends[1] for each in means)))


def _cut(rows: ClusterRows, loss: _Loss) -> float:
    """That of one machine, from bins that are split until one holds just that value."""
    table, share = rows.table, 1 - WORST - 1e-12
    design = table.whole.in_cells(Subset(), Binned(loss, np.zeros(1)))
    totals = table.exact_at(design, np.array([share]), weighted=True).totals
    (tops,), mass = totals.high, totals.sums[1]
    reached = int(np.searchsorted(mass.cumsum(), share * mass.sum()))
    return float(tops[max(min(reached, len(tops) - 2), 0)])


def _shown(
    reader: Reader, metric: Metric, best: dict[Key, _Best], piece: Piece
) -> dict[tuple[Key, int, int], Example]:
    read, plan = reader.read(piece, reader.part_of(piece.rows)), reader.plan
    assert read.rows is not None
    columns, names = slice_columns(plan, read.dataset.table), [e.name for e in read.rows.systems]
    inputs = Inputs(plan, read.dataset, read.rows, metrics=[metric], columns=columns)
    examples, found = Examples(inputs), {}
    for key, own in best.items():
        places = np.array([at for _, _, number, at in own.rows if number == piece.number], np.intp)
        baseline = None if key[1] is None else names.index(key[1])
        for at, each in zip(places, examples.examples(places, baseline), strict=True):
            if plan.id is None:
                row = int(each.row) - read.borrowed + piece.offset
                each = each.model_copy(update={"row": str(row)})
            found[key, piece.number, int(at)] = each
    return found
