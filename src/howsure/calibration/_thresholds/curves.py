"""ROC and precision-recall curves, of bounded size."""

from dataclasses import replace
from typing import Literal

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.concurrency import gather, start
from howsure._core.data.predictions import Output
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.base import Measure
from howsure._core.measures.rankings import Ranking
from howsure._core.results import Estimate
from howsure._engine.rows import Rows
from howsure._engine.scoring import measured
from howsure._tasks.catalogue import metric
from howsure.calibration._thresholds._saved import Curve, OperatingPoint

CURVE_POINTS = 200


def curves_of(rows: Rows, inference: Inference) -> list[Curve]:
    test = rows.inputs.predictions
    scored = [each for each in test.systems if each.has("scores")]
    if test.truth.positive is None or all(each.gives_labels for each in scored):
        return []
    found = gather(lambda output: _of_system(rows, output, inference), scored)
    return [curve for own in found for curve in own]


def _of_system(rows: Rows, output: Output, inference: Inference) -> list[Curve]:
    def measure(name: str) -> Measure:
        alone = replace(rows.inputs.predictions, systems=(output,))
        return rows.measure(measured(metric(name), alone, None)).model

    def estimate(name: str) -> Estimate:
        return infer([measure(name)], inference).estimate

    rates = ("false_positive_rate", "recall", "precision") if output.has("decisions") else ()
    at_threshold = {name: start(estimate, name) for name in rates}
    ranking = measure("roc_auc")
    if not isinstance(ranking, Ranking) or not ranking.is_defined:
        return []
    found, alarms = (mass[::-1].cumsum() for mass in ranking.by_rank)
    recall, precision = found / found[-1], found / (found + alarms)

    def curve(kind: Literal["roc", "precision-recall"], x: Floats, y: Floats, *axes: str) -> Curve:
        point = None
        if at_threshold:
            point = OperatingPoint(x=at_threshold[axes[0]](), y=at_threshold[axes[1]]())
        kept = _thinned(x, y)
        xs, ys = (tuple(axis[kept].round(5).tolist()) for axis in (x, y))
        return Curve(system=output.name, kind=kind, x=xs, y=ys, operating_point=point)

    roc = np.append(0, alarms / alarms[-1]), np.append(0, recall)
    return [
        curve("roc", *roc, "false_positive_rate", "recall"),
        curve("precision-recall", recall, precision, "recall", "precision"),
    ]


def _thinned(x: Floats, y: Floats) -> Ints:
    """Points of the curve itself, evenly spread along it."""
    if len(x) <= CURVE_POINTS:
        return np.arange(len(x))
    # Precision zigzags, so its steps count for less than those along the x axis.
    travelled = x + 0.5 * np.append(0, np.abs(np.diff(y)).cumsum()) / (
        np.abs(np.diff(y)).sum() or 1
    )
    marks = np.linspace(travelled[0], travelled[-1], CURVE_POINTS - 1)
    return np.unique(np.append(np.searchsorted(travelled, marks), len(x) - 1).clip(0, len(x) - 1))
