"""The data behind the charts: curves, the confusion matrix and residuals, all of bounded size."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, quantiles, rows_by_code
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import banded
from howsure._core.inference.estimates import Inference, infer
from howsure._core.metrics import metric
from howsure._core.metrics.base import Measure
from howsure._core.metrics.means import UNBOUNDED, Mean
from howsure._core.metrics.proportions import Proportion, called_positive
from howsure._core.metrics.rankings import Ranking
from howsure._evaluation.families import saved
from howsure._evaluation.record import (
    ClassScores,
    Confusion,
    ConfusionCell,
    Curve,
    OperatingPoint,
    ResidualBand,
    Residuals,
    SavedEstimate,
)

CURVE_POINTS = 200
MOST_CELLS = 2000
RESIDUAL_BANDS = 10
HISTOGRAM_BINS = 40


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
            at_x, at_y = (_estimate(measure(name), inference) for name in axes)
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


def confusion_of(predictions: Predictions, inference: Inference) -> Confusion | None:
    truth, design, model = predictions.truth, predictions.design, predictions.systems[0]
    if model.decisions is None:
        return None
    names, count = truth.classes.names, len(truth.classes)
    decisions = np.minimum(model.decisions, count)
    cells, position = np.unique(truth.codes * (count + 1) + decisions, return_inverse=True)
    rows, mass = np.bincount(position, design.counts), np.bincount(position, design.mass)
    actual, predicted = np.divmod(cells, count + 1)
    shares = mass / np.bincount(actual, mass)[actual]
    fullest = [
        ConfusionCell(
            truth=names[actual[i]],
            predicted=names[predicted[i]] if predicted[i] < count else None,
            rows=int(rows[i]),
            share=float(shares[i]),
        )
        for i in np.argsort(-rows, kind="stable")[:MOST_CELLS]
    ]
    right = decisions == truth.codes
    if truth.is_binary and truth.positive is not None:
        # As in the precision that is shown above: an answer that is no class is the wrong one.
        decisions = np.where(called_positive(truth, model), truth.positive, 1 - truth.positive)
    recalls = _shares_by_class(truth.codes, right, count, design, "No row is of", inference)
    precisions = _shares_by_class(decisions, right, count, design, "No row is given", inference)
    classes = [
        ClassScores(name=name, recall=recall, precision=precision)
        for name, recall, precision in zip(names, recalls, precisions, strict=True)
    ]
    return Confusion(
        system=model.name,
        cells=tuple(fullest),
        cells_omitted=len(cells) - len(fullest),
        classes=tuple(classes),
    )


def _shares_by_class(
    codes: Ints, right: Mask, count: int, design: Design, if_empty: str, inference: Inference
) -> list[SavedEstimate]:
    reason = f"{if_empty} this class."
    return [
        _estimate(Proportion(design.take(rows), right[rows], if_empty=reason), inference)
        for rows in rows_by_code(codes, count)[:count]
    ]


def residuals_of(predictions: Predictions, inference: Inference) -> Residuals | None:
    truth, design, model = predictions.truth, predictions.design, predictions.systems[0]
    if truth.kind != "quantity":
        return None
    predicted = model.need_values()
    errors, bands = predicted - truth.values, []
    for rows in rows_by_code(banded(predicted, max(min(RESIDUAL_BANDS, design.n // 20), 1)), 0):
        part = design.take(rows)
        q10, median, q90 = quantiles(errors[rows], [0.1, 0.5, 0.9], part.weights)
        band = ResidualBand(
            low=predicted[rows].min(),
            high=predicted[rows].max(),
            mean_prediction=part.total(predicted[rows]) / part.total(),
            bias=_estimate(Mean(part, errors[rows], bounds=UNBOUNDED), inference),
            q10=q10,
            median=median,
            q90=q90,
        )
        bands.append(band)
    # One wild error would squeeze all the others into a single bar.
    low, high = quantiles(errors, [0.005, 0.995], design.weights)
    if high - low <= 1e-9 * max(abs(low), 1e-290):
        low, high = low - (abs(low) or 1), high + (abs(low) or 1)
    bins = int(np.clip(np.sqrt(design.n), 5, HISTOGRAM_BINS))
    mass, edges = np.histogram(errors, bins, (low, high), weights=design.weights)
    return Residuals(
        system=model.name,
        bands=tuple(bands),
        edges=tuple(edges.tolist()),
        shares=tuple((mass / design.total()).tolist()),
        below=design.total(errors < low) / design.total(),
        above=design.total(errors > high) / design.total(),
    )


def _estimate(measure: Measure, inference: Inference) -> SavedEstimate:
    return saved(infer([measure], inference).estimate)
