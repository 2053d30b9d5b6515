"""The answers on a cluster, where the rows are in fine bins of the model's confidence."""

from dataclasses import dataclass, field

import numpy as np

from howsure._cluster.bins import Along, Axis, precision_errors
from howsure._cluster.chunk_rows import ChunkRows
from howsure._cluster.rows import ClusterRows
from howsure._core.arrays import Floats
from howsure._core.data.predictions import Predictions
from howsure._core.data.thresholds import short_cut
from howsure._engine.rows import Rows
from howsure.abstention._answers import Answers, gives_confidence


@dataclass(frozen=True)
class _Confidence(Axis):
    def along(self, chunk: ChunkRows) -> Along:
        truth, model = chunk.predictions.truth, chunk.predictions.model
        values = model.confidence_in_decisions(truth)
        values = values if model.absent is None else np.where(model.absent, -np.inf, values)
        return Along(values, model.need_decisions() == truth.codes)


@dataclass(frozen=True, eq=False)
class _BinnedAnswers(Answers):
    """A level is a bin, known by its least confidence. `tops` has each level's greatest."""

    tops: Floats = field(kw_only=True)

    def cut_at(self, level: int) -> float:
        below = self.tops[level + 1] if level + 1 < len(self.tops) else -np.inf
        return short_cut(float(self.thresholds[level]), float(below))


def axes(example: Predictions) -> list[Axis]:
    return [_Confidence()] if gives_confidence(example.model) else []


def binned_answers(rows: Rows) -> Answers | None:
    assert isinstance(rows, ClusterRows)
    unanswered = rows.systems[0].unanswered
    if not gives_confidence(rows.inputs.predictions.model) or unanswered == rows.used:
        return None
    design = rows.binned(
        _Confidence(), lambda right, wrong: precision_errors(right, wrong, right + wrong)
    )
    totals, bins = design.totals, design.totals.bins
    least, tops = bins.low[0][totals.places], bins.high[0][::-1]
    return _BinnedAnswers(design, totals.sides == 1, least, bool(unanswered), tops=tops)
