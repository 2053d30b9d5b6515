"""ROC and precision-recall curves, of bounded size."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.data.predictions import Output, Predictions
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.base import Measure
from howsure._core.measures.rankings import Ranking
from howsure._tasks.catalogue import metric
from howsure.calibration._thresholds._saved import Curve, OperatingPoint

CURVE_POINTS = 200


def curves_of(predictions: Predictions, inference: Inference) -> list[Curve]:
    def measure(output: Output, name: str) -> Measure:
        return metric(name)._over(predictions.truth, output, predictions.design)

    return [
        curve
        for output in with_curves(predictions)
        for curve in curves_for(output, partial(measure, output), inference)
    ]


def with_curves(predictions: Predictions) -> list[Output]:
    scored = [each for each in predictions.systems if each.has("scores")]
    is_idle = predictions.truth.positive is None or all(each.gives_labels for each in scored)
    return [] if is_idle else scored


def curves_for(
    output: Output, measure: Callable[[str], Measure], inference: Inference
) -> list[Curve]:
    """`measure` gives the system's metric of a name."""
    ranking = measure("roc_auc")
    if not isinstance(ranking, Ranking) or not ranking.is_defined:
        return []
    found, alarms = (mass[::-1].cumsum() for mass in ranking.by_rank)
    recall, precision = found / found[-1], found / (found + alarms)

    def curve(kind: Literal["roc", "precision-recall"], x: Floats, y: Floats, *axes: str) -> Curve:
        point = None
        if output.has("decisions"):
            at_x, at_y = (infer([measure(name)], inference).estimate for name in axes)
            point = OperatingPoint(x=at_x, y=at_y)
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
