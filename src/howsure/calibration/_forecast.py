"""Probabilities of one event, with whether it happened, and the bins that they are put in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import numpy as np

from howsure._array_options import Given, ScoreOptions, Values, check_names, predictions_from
from howsure._core import checks
from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.ranks import dense_ranks
from howsure._core.errors import InputError
from howsure._tasks.classification.task import Classification


@dataclass(frozen=True, eq=False)
class Forecast:
    """The event is that a row is of the class `label`, or that the system's answer is right."""

    design: Design
    scores: Floats
    outcomes: Mask
    label: str | None = None
    # The output, where its scores are these on another scale: it may have sorted them already.
    source: Output | None = None

    def take(self, rows: Ints) -> "Forecast":
        return Forecast(self.design.take(rows), self.scores[rows], self.outcomes[rows], self.label)

    @cached_property
    def ranks(self) -> Ints:
        if self.source is not None and self.source.scores is self.scores:
            return self.source.ranks
        return dense_ranks(self.scores)

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.outcomes - self.scores)

    @cached_property
    def logits(self) -> Floats:
        if self.source is not None and self.source.scores_are_logits:
            return self.source.need_scores()
        with np.errstate(divide="ignore"):
            odds = self.scores / (1 - self.scores)
            return np.log(odds, out=odds)

    @cached_property
    def typical_weights(self) -> tuple[float, float]:
        """The weight that a new row would have, if the event did not happen and if it did."""
        weights, squares = self.design.weights, self.design.squares
        if weights is None or squares is None:
            return 1.0, 1.0
        sides = (side if side.any() else ~side for side in (~self.outcomes, self.outcomes))
        without, within = (dot(squares, side) / dot(weights, side) for side in sides)
        return without, within

    @cached_property
    def own_noise(self) -> float:
        """The variance of a weighted count, were the scores true."""
        return float(self.noise(self.scores).sum())

    def noise(self, chances: Floats) -> Floats:
        """Each row's share of the variance of a weighted count, were these the true chances.

        Weights may depend on the outcome, as when rare positives were oversampled.
        """
        spread = self.design.weighted(chances * (1 - chances))
        if self.design.weights is None:
            return spread
        without, within = self.typical_weights
        return np.asarray(spread * (within + chances * (without - within)))


@dataclass(frozen=True, kw_only=True)
class Forecasts:
    """One system's, for a report. Each is made when it is called for.

    Only `every_row` has the rows that went unanswered. A slice with no others may give `None`.
    """

    system: str
    is_binary: bool
    claimed: Callable[[], Forecast]
    every_row: Callable[[], Forecast]
    classes: Mapping[int, Callable[[], Forecast]]
    slices: Mapping[Any, Callable[[], Forecast | None]]


def answered(predictions: Predictions, output: Output) -> Predictions:
    """One system, on the rows where it made a claim: the others say nothing of its calibration."""
    alone = replace(predictions, systems=(output,))
    if output.absent is None or not output.unanswered:
        return alone
    if output.absent.all():
        raise InputError(f"{output.name} has no prediction for any row.")
    return alone.take(np.flatnonzero(~output.absent))


def forecast_of(predictions: Predictions, *, top_label: bool = False) -> Forecast:
    """Of the positive class where there is one, and otherwise of the system's own answer."""
    truth, design, (output,) = predictions.truth, predictions.design, predictions.systems
    if output.confidence is None:
        output.need_probabilities()
    if top_label or truth.positive is None or output.probabilities is None:
        right = output.need_decisions() == truth.codes
        return Forecast(design, output.confidence_in_decisions(truth), right)
    if output.probabilities.ndim > 1:
        return class_forecast(predictions, truth.positive)
    name = truth.classes.names[truth.positive]
    return Forecast(design, output.probabilities, truth.is_positive, name, output)


def class_forecast(predictions: Predictions, code: int) -> Forecast:
    truth, (output,) = predictions.truth, predictions.systems
    scores = np.ascontiguousarray(output.need_probabilities()[:, code])
    return Forecast(predictions.design, scores, truth.codes == code, truth.classes.names[code])


def classes_apart(truth: Truth, output: Output) -> range:
    """The classes whose probabilities are also tested one by one."""
    count = len(truth.classes)
    return range(count if output.has("probabilities") and count > 2 else 0)


def read_scores(y_true: Values, scores: dict[str, Values], options: Given, use: str) -> Predictions:
    """The arguments of a call on arrays."""
    check_names(options, Classification(), use, ScoreOptions)
    return predictions_from(Classification(), y_true, scores, options)


Strategy = Literal["uniform", "quantile"]
MOST_BINS = 1000
# How far under an edge a score still reads as that edge. A float32 0.7 is 0.69999999.
SLACKS = (1e-12, 6e-8)


@dataclass(frozen=True)
class Binning:
    count: int = 10
    strategy: Strategy = "uniform"

    @classmethod
    def checked(cls, bins: object, strategy: object) -> Self:
        count = checks.whole_number("bins", bins, 1, MOST_BINS)
        return cls(count, checks.one_of("strategy", strategy, get_args(Strategy)))

    def codes(self, forecast: Forecast) -> Ints:
        """Each row's bin. Equal scores share one, and some may be empty."""
        if self.strategy == "uniform":
            return equal_width(forecast.scores, self.count)
        mass = sums_by(forecast.ranks, forecast.design.mass)
        middles = (mass.cumsum() - mass / 2) / mass.sum()
        bins: Ints = np.minimum((middles * self.count).astype(np.intp), self.count - 1)
        return bins[forecast.ranks]


def equal_width(scores: Floats, count: int) -> Ints:
    """[low, high), the last closed. A score that is an edge but for float error is that edge."""
    is_narrow = all(np.array_equal(each, each.astype(np.float32)) for each in (scores[:9], scores))
    shifted = scores + SLACKS[is_narrow]
    shifted *= count
    return np.minimum(shifted, count - 1, out=shifted).astype(np.intp)
