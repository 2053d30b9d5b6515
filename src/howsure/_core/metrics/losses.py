"""Metrics that are a mean over rows: losses, errors and ready-made scores."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.unanswered import is_zero_one
from howsure._core.metrics.base import Measure, Metric
from howsure._core.metrics.means import FROM_ZERO, UNBOUNDED, ExplainedShare, Mean, RootMean
from howsure._core.metrics.proportions import Proportion
from howsure._core.metrics.ranks import hard_label_notes
from howsure._core.results import Direction


def _log_loss(truth: Truth, output: Output, design: Design, *, clip: float | None) -> Mean:
    probabilities, scores = output.need_probabilities(), output.need_scores()
    with np.errstate(divide="ignore"):
        if probabilities.ndim > 1:
            logs = scores if output.scores_are_logits else np.log(probabilities)
            losses = -logs[np.arange(design.n), truth.codes]
            if_mistaken = -np.partition(logs, -2, axis=1)[:, -2]
        elif output.scores_are_logits:
            losses = np.logaddexp(0, np.where(truth.is_positive, -scores, scores))
            if_mistaken = np.logaddexp(0, np.abs(scores))
        else:
            losses = -np.log(np.where(truth.is_positive, probabilities, 1 - probabilities))
            if_mistaken = -np.log(np.minimum(probabilities, 1 - probabilities))
    if clip is not None:
        losses = np.clip(losses, -math.log1p(-clip), -math.log(clip))
    return Mean(
        design,
        losses + 0.0,
        bounds=FROM_ZERO,
        is_loss=True,
        if_mistaken=np.minimum(if_mistaken, -math.log(clip or np.finfo(np.float64).eps)),
        notes=hard_label_notes(output),
    )


def _brier(truth: Truth, output: Output, design: Design) -> Mean:
    probabilities, notes = output.need_probabilities(), hard_label_notes(output)
    if probabilities.ndim == 1:
        losses = (probabilities - truth.is_positive) ** 2
    else:
        own = probabilities[np.arange(design.n), truth.codes]
        others = np.maximum(np.einsum("ij,ij->i", probabilities, probabilities) - own**2, 0)
        losses = ((1 - own) ** 2 + others) / (2 if truth.is_binary else 1)
    return Mean(design, losses, bounds=(0, 1 if truth.is_binary else 2), is_loss=True, notes=notes)


def _of_errors(
    name: str,
    title: str,
    description: str,
    measure: Callable[[Floats, Floats, Design], Mean],
    direction: Direction = "lower",
    bounds: tuple[float, float] = FROM_ZERO,
    best_constant: Literal["mean", "median"] = "mean",
) -> Metric:
    def over(truth: Truth, output: Output, design: Design) -> Mean:
        return measure(output.need_values() - truth.values, truth.values, design)

    return Metric(
        name,
        title,
        description,
        direction,
        bounds,
        "quantity",
        None,
        over,
        _best_constant=best_constant,
    )


def mean_score(
    direction: Direction | None, bounds: tuple[float, float] | None, systems: Sequence[Output]
) -> Metric:
    """The mean of ready-made scores. Scores that are all 0 or 1 make a proportion."""
    zero_one = bool(systems) and all(is_zero_one(each.need_values()) for each in systems)
    is_share = zero_one and bounds in (None, (0, 1))
    span = (0.0, 1.0) if is_share else bounds or UNBOUNDED

    def measure(truth: Truth, output: Output, design: Design) -> Measure:
        scores = output.need_values()
        return Proportion(design, scores == 1) if is_share else Mean(design, scores, bounds=span)

    description = "The mean of ready-made scores, one for each item."
    return Metric(
        "mean", "mean score", description, direction, span, "scores", None, measure, {}, is_share
    )


def row_values(measure: Measure) -> Floats | None:
    """Each row's own score, if the measure is simply their mean."""
    if type(measure) is Proportion and measure.eligible is None:
        return np.asarray(measure.hits, np.float64)
    return measure.values if type(measure) is Mean else None


METRICS = (
    Metric(
        "log_loss",
        "log loss",
        "The mean of minus the natural log of the probability given to the true class.",
        "lower",
        FROM_ZERO,
        "classes",
        "probabilities",
        _log_loss,
        {"clip": None},
    ),
    Metric(
        "brier",
        "Brier score",
        "The mean squared error of the probabilities: from 0 to 1 for two classes, and from 0 to "
        "2, summed over the classes, for more.",
        "lower",
        (0, 2),
        "classes",
        "probabilities",
        _brier,
    ),
    _of_errors(
        "mae",
        "MAE",
        "The mean absolute error.",
        lambda errors, _, design: Mean(design, np.abs(errors), bounds=FROM_ZERO, is_loss=True),
        best_constant="median",
    ),
    _of_errors(
        "mse",
        "MSE",
        "The mean squared error.",
        lambda errors, _, design: Mean(design, errors**2, bounds=FROM_ZERO, is_loss=True),
    ),
    _of_errors(
        "rmse",
        "RMSE",
        "The square root of the mean squared error.",
        lambda errors, _, design: RootMean(design, errors**2, bounds=FROM_ZERO, is_loss=True),
    ),
    _of_errors(
        "r2",
        "R²",
        "The share of the variance that is explained: 0 for predicting the mean, 1 for perfect.",
        lambda errors, truth, design: ExplainedShare(
            design, errors**2, truth, bounds=(-math.inf, 1)
        ),
        "higher",
        (-math.inf, 1),
    ),
    _of_errors(
        "bias",
        "bias",
        "The mean of prediction minus truth: below 0, the predictions run low.",
        lambda errors, _, design: Mean(design, errors, bounds=UNBOUNDED),
        "zero",
        UNBOUNDED,
    ),
    mean_score(None, None, ()),
)
