"""Calibration and the coverage curve, on fine bins of the scores."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from howsure._cluster import grids, views
from howsure._cluster.asking import Rows, together
from howsure._cluster.census import claimed_classes
from howsure._cluster.measures import Cells
from howsure._cluster.tallied import Tallied
from howsure._core.arrays import Floats
from howsure._core.data.thresholds import short_cut
from howsure._core.inference.estimates import Inference
from howsure._engine.plan import Plan
from howsure.abstention._analysis import curve_of
from howsure.abstention._answers import Answers
from howsure.abstention._saved import Abstention
from howsure.calibration import CalibrationTest, _assess, _bins, _ece, _net_benefit
from howsure.calibration._analysis import binning_of
from howsure.calibration._forecast import Forecast
from howsure.calibration._saved import SystemCalibration


def with_round_edges(edges: Floats, plan: Plan) -> Floats:
    """So that no fine bin lies across an edge of those that are shown."""
    counts = (binning_of(plan).count, _ece._PARTS, _assess.HISTOGRAM_BINS, _net_benefit._STEPS)
    ends = np.concatenate([np.arange(1, count) / count for count in counts])
    return np.union1d(edges, np.concatenate([ends - slack for slack in _bins.SLACKS]))


def _forecast(cells: Cells, axis: views.Claims, design: Tallied) -> Forecast:
    """The rows of a bin all have its mean score, and its mean logit."""
    tally, like = design.tally, axis.forecast(cells.example)
    bins, ends = tally.bins, axis.probabilities(np.append(tally.low, tally.high))
    scores = replace(
        bins, low=axis.probabilities(bins.low), high=axis.probabilities(bins.high)
    ).means()
    if np.array_equal(ends, ends.astype(np.float32)):
        scores = scores.astype(np.float32).astype(np.float64)  # Their edges are judged as such.
    scores, source = scores[tally.places], None
    if (
        like.source is not None
        and like.source.scores is not None
        and not like.source.scores_are_logits
    ):
        source = replace(like.source, scores=scores)
    forecast = Forecast(design, scores, tally.sides % 2 == 1, like.label, source)
    vars(forecast)["logits"] = (bins.sums[4] / bins.sums[1])[tally.places]
    return forecast


def _answered(cells: Cells, axis: views.Claims, rows: Rows) -> Forecast | None:
    design = cells.binned(axis, rows)
    design = design.take(np.flatnonzero(design.tally.sides < 2))
    return _forecast(cells, axis, design) if design.n else None


def calibration_of(
    cells: Cells, system: int, plan: Plan, inference: Inference
) -> SystemCalibration | None:
    """Without its slices."""
    rows, output = cells.example, cells.example.systems[system]
    axes = [views.Claims(system, code) for code in (None, *claimed_classes(rows, output))]
    forecast, *classes = together(partial(_answered, cells, axis, Rows()) for axis in axes)
    if forecast is None:
        return None
    tests = [_assess.error_test(e, binning_of(plan), inference, len(classes)) for e in classes if e]
    result, benefit = _assess.assessment(forecast, binning_of(plan), inference), None
    if rows.truth.is_binary and forecast.event == "class":
        every = _forecast(cells, axes[0], cells.binned(axes[0], Rows()))
        benefit = _net_benefit.benefit_curve(every, inference.confidence_level)
    result = replace(result, classes=_assess.as_family(tests, plan.adjust))
    return SystemCalibration(system=output.name, result=result, net_benefit=benefit)


def slice_test(
    cells: Cells, rows: Rows, slices: int, plan: Plan, inference: Inference
) -> CalibrationTest | None:
    forecast = _answered(cells, views.Claims(0), rows)
    if forecast is None:
        return None
    return _assess.error_test(forecast, binning_of(plan), inference, slices)


@dataclass(frozen=True, eq=False)
class _Answers(Answers):
    """A level is a bin, known by its least confidence. `tops` has each level's greatest."""

    tops: Floats = field(kw_only=True)

    def cut_at(self, level: int) -> float:
        below = self.tops[level + 1] if level + 1 < len(self.tops) else -np.inf
        return short_cut(float(self.thresholds[level]), float(below))


def coverage_of(cells: Cells, has_unanswered: bool, inference: Inference) -> Abstention:
    def errors(right: Floats, wrong: Floats) -> Floats:
        return grids.precision_errors(right, wrong, right + wrong)

    design = cells.finely(views.Confidence(), Rows(), errors)
    tally, bins = design.tally, design.tally.bins
    least = bins.low[0][tally.places]
    answers = _Answers(design, tally.sides == 1, least, has_unanswered, tops=bins.high[0][::-1])
    return curve_of(cells.example.systems[0], answers, inference)
