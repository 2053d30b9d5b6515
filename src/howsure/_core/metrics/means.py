"""Metrics that are a mean over rows: losses, errors and ready-made scores."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.caching import cached_property
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.unanswered import is_zero_one
from howsure._core.metrics.base import Entries, Family, Measure, Metric, Summable
from howsure._core.metrics.proportions import Proportion
from howsure._core.metrics.ranks import hard_label_notes
from howsure._core.results import Direction
from howsure._core.wording import counted

UNBOUNDED = (-math.inf, math.inf)
FROM_ZERO = (0.0, math.inf)
# What is left when equal numbers are summed in another order.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Mistakes:
    """The mean and the greatest loss of a second choice, and the share of rows that lose it."""

    cost: float
    dearest: float
    share: float


@dataclass(frozen=True, eq=False)
class Mean(Summable):
    """The mean of `values`. Subclasses report a monotone function of a `base` quantity.

    Intervals see the values only through the figures below, which a cluster merges from its parts.
    """

    family: ClassVar[Family] = "mean"

    values: Floats
    is_loss: bool = field(default=False, kw_only=True)
    # What each row would lose if the system's second choice were the true class.
    if_mistaken: Floats | None = field(default=None, kw_only=True)

    @cached_property
    def mean(self) -> float:
        if self._source is not self:
            return self._source.mean
        if not math.isfinite(mean := self.total / self.design.total()):
            return mean
        lowest, highest = self.ends
        return 0.0 if abs(mean) < _ROUNDING * -lowest else min(max(mean, lowest), highest)

    @cached_property
    def total(self) -> float:
        return self.design.total(self.values)

    @cached_property
    def ends(self) -> tuple[float, float]:
        return float(self.values.min()), float(self.values.max())

    @cached_property
    def rows_at_ends(self) -> tuple[int, int]:
        lowest, highest = self.ends
        return self.design.count(self.values == lowest), self.design.count(self.values == highest)

    @cached_property
    def scatter(self) -> float:
        """The variance of the values, without weights."""
        return float(self.values.var())

    @cached_property
    def heaviest(self) -> float:
        """The most that one row adds to the total."""
        return float(self.design.weighted(self.values).max())

    @cached_property
    def mistakes(self) -> Mistakes | None:
        if (costs := self.if_mistaken) is None:
            return None
        design = self.design
        return Mistakes(design.mean(costs), float(costs.max()), design.mean(self.values >= costs))

    def ties_with(self, other: Self) -> int:
        return self.design.count(self.values == other.values)

    def gaps_to(self, other: Self) -> tuple[float, float]:
        """The widest weighted gap on a row, and the sum of all the squared gaps in units of it."""
        gaps = self.design.weighted(self.values - other.values)
        widest = float(np.abs(gaps).max())
        return widest, float(np.square(gaps / (widest or 1)).sum())

    def negated(self) -> Self:
        return replace(self, values=-self.values)

    @property
    def base(self) -> float:
        """The quantity whose sampling distribution is closest to that of a plain mean."""
        return self.mean

    @cached_property
    def base_influence(self) -> Floats:
        return self.design.influence(self.slopes(self.anchors))

    @property
    def anchors(self) -> tuple[float, ...]:
        """All that a row's slope needs to know of the other rows."""
        return self.design.total(), self.mean

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, mean = anchors
        return (self.values - mean) / weight

    def from_base(self, base: float) -> float:
        return base

    @property
    def sensitivity(self) -> float:
        """How far the value moves with the mean."""
        return 1.0

    def _value(self) -> float:
        return self.from_base(self.base)

    def _influence(self) -> Floats:
        return self.base_influence

    def why_undefined(self) -> str:
        rows = counted(self.rows_at_ends[1], "row")
        return (
            f"It is infinite: {rows} gave the true class probability 0. "
            "Nothing is clipped unless you ask for it, in Python, with the metric's clip."
        )

    def entries(self) -> Entries:
        return Entries.of_columns(self.values, np.ones(self.design.n))

    def from_totals(self, totals: Floats) -> Floats:
        return np.asarray(totals[..., 0] / totals[..., 1])


@dataclass(frozen=True, eq=False)
class RootMean(Mean):
    def from_base(self, base: float) -> float:
        return math.sqrt(max(base, 0))

    @property
    def sensitivity(self) -> float:
        return 1 / (2 * self.value) if self.value else 0.0

    def _influence(self) -> Floats:
        return self.base_influence * self.sensitivity

    def from_totals(self, totals: Floats) -> Floats:
        return np.sqrt(np.maximum(super().from_totals(totals), 0))


@dataclass(frozen=True, eq=False)
class ExplainedShare(Mean):
    """R², from squared errors and the truth. Its base is the log of the unexplained share."""

    truth: Floats

    @cached_property
    def truth_moments(self) -> tuple[float, float]:
        """The mean and the variance of the truth."""
        if self.truth.min() == self.truth.max():
            return float(self.truth[0]), 0.0
        centre = self.design.mean(self.truth)
        return centre, self.design.mean((self.truth - centre) ** 2)

    @property
    def _spread(self) -> float:
        return self.truth_moments[1] or math.nan

    @property
    def base(self) -> float:
        ratio = self.mean / self._spread
        return 0.0 if abs(ratio - 1) < _ROUNDING else math.log(ratio) if ratio else -math.inf

    @property
    def anchors(self) -> tuple[float, ...]:
        return self.design.total(), self.mean, self.truth_moments[0], self._spread

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, mean, centre, spread = anchors
        slopes = self.values / (mean or math.inf) - (self.truth - centre) ** 2 / spread
        slopes[(np.abs(slopes) < 1e3 * _ROUNDING) | (mean == 0)] = 0
        return slopes / weight

    def from_base(self, base: float) -> float:
        return 1 - math.exp(min(base, 700)) if not math.isnan(base) else base

    @property
    def sensitivity(self) -> float:
        return 1 / self._spread

    def _influence(self) -> Floats:
        return self.base_influence * (self.value - 1)

    def why_undefined(self) -> str:
        return "The true values do not vary, so there is nothing to explain."

    def entries(self) -> Entries:
        deviations = self.truth - self.truth_moments[0]
        return Entries.of_columns(self.values, np.ones(self.design.n), deviations, deviations**2)

    def from_totals(self, totals: Floats) -> Floats:
        errors, weight, first, second = np.moveaxis(totals, -1, 0)
        spread = second - first**2 / weight
        return np.where(spread > 1e3 * _ROUNDING * second, 1 - errors / spread, np.nan)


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
