"""Metrics that are a share of some rows: accuracy, recall, precision and their kin."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.caching import cached_property
from howsure._core.data.design import Design, Support
from howsure._core.data.predictions import Output, Truth, View
from howsure._core.errors import InputError
from howsure._core.metrics.base import Entries, Family, Metric, Summable
from howsure._core.metrics.tables import ConfusionTable, Formula
from howsure._core.results import Direction, Note
from howsure._core.wording import counted


@dataclass(frozen=True, eq=False)
class Proportion(Summable):
    """The share of `hits` among the `eligible` rows, or among all. A hit is always eligible."""

    family: ClassVar[Family] = "proportion"

    hits: Mask | Floats
    eligible: Mask | None = None
    if_empty: str = field(default="", kw_only=True)

    @cached_property
    def share(self) -> float:
        if self._source is not self:
            return self._source.share
        total = self.design.total(self.eligible)
        return min(self.design.total(self.hits) / total, 1.0) if total else np.nan

    @property
    def share_variance(self) -> float:
        return self.variance / self.slope**2

    @property
    def slope(self) -> float:
        """Of `from_share`, at the observed share."""
        return 1.0

    def from_share(self, share: Floats | float) -> Floats:
        return np.asarray(share)

    def _value(self) -> float:
        return float(self.from_share(self.share))

    def why_undefined(self) -> str:
        return self.if_empty

    def _influence(self) -> Floats:
        return self.design.influence(self._source._slopes, among=self.eligible)

    @cached_property
    def _slopes(self) -> Floats:
        scale = self.slope / self.design.total(self.eligible)
        if (cells := self.cells()) is None:
            return np.asarray((self.hits - self.share) * scale)
        by_cell = np.array([0, -self.share, 1 - self.share])[int(self.eligible is None) :]
        return np.asarray((by_cell * scale).take(cells))

    def _support(self) -> Support:
        return self.design.support(self.eligible)

    @property
    def reported(self) -> Support:
        return self.support

    def entries(self) -> Entries:
        everyone = np.ones(self.design.n)
        return Entries.of_columns(self.hits, everyone if self.eligible is None else self.eligible)

    def from_totals(self, totals: Floats) -> Floats:
        return self.from_share(totals[..., 0] / totals[..., 1])

    def cells(self) -> Ints | None:
        if self.hits.dtype != np.bool_:
            return None
        return self.hits.astype(np.intp) + (0 if self.eligible is None else self.eligible)

    def disagreements(self, other: Self) -> int | None:
        return self.design.count(self.hits != other.hits)


@dataclass(frozen=True, eq=False)
class PredictedShare(Proportion):
    """A share of rows that the system chose itself, so two systems do not share a denominator."""

    actual: Mask = field(kw_only=True)
    predicted: Mask = field(kw_only=True)
    formula: Formula = field(kw_only=True)

    def as_table(self) -> ConfusionTable:
        actual, predicted = self.actual.astype(np.intp), self.predicted.astype(np.intp)
        return ConfusionTable(
            self.design,
            actual,
            predicted,
            formula=self.formula,
            names=("", ""),
            expects_both_classes=True,
        )

    def disagreements(self, other: Self) -> int | None:
        return self.design.count(self.predicted != other.predicted)


@dataclass(frozen=True, eq=False)
class F1(PredictedShare):
    """F1 rises with the share of hits among rows that are positive or called so: 2s / (1 + s)."""

    def from_share(self, share: Floats | float) -> Floats:
        return np.asarray(2 * share / (1 + share))

    @property
    def slope(self) -> float:
        return 2 / (1 + self.share) ** 2

    @property
    def reported(self) -> Support:
        return self.design.support()


def called_positive(truth: Truth, output: Output) -> Mask:
    """Of two classes, an answer that is neither counts as the wrong one."""
    decisions, actual = output.need_decisions(), truth.is_positive
    predicted: Mask = decisions == truth.positive
    if truth.is_binary and decisions.max() > 1:
        return np.where(decisions > 1, ~actual, predicted)
    return predicted


def _accuracy(truth: Truth, output: Output, design: Design) -> Proportion:
    return Proportion(design, output.need_decisions() == truth.codes)


def _rate(truth: Truth, output: Output, design: Design, *, of: bool, called: bool) -> Proportion:
    rows = truth.is_positive == of
    reason = f"No row is {'positive' if of else 'negative'}."
    return Proportion(
        design, rows & (called_positive(truth, output) == called), rows, if_empty=reason
    )


def _predictive_value(truth: Truth, output: Output, design: Design, *, of: bool) -> Proportion:
    actual, predicted = truth.is_positive == of, called_positive(truth, output) == of
    return PredictedShare(
        design,
        actual & predicted,
        predicted,
        actual=actual,
        predicted=predicted,
        formula=lambda hits, _, alarms: hits[..., 1] / (hits + alarms)[..., 1],
        if_empty=f"No row is predicted to be {'positive' if of else 'negative'}.",
    )


def _f1(truth: Truth, output: Output, design: Design) -> Proportion:
    actual, predicted = truth.is_positive, called_positive(truth, output)
    return F1(
        design,
        actual & predicted,
        actual | predicted,
        actual=actual,
        predicted=predicted,
        formula=lambda hits, misses, alarms: (
            2 * hits[..., 1] / (2 * hits + misses + alarms)[..., 1]
        ),
        if_empty="No row is positive, or predicted to be.",
    )


def _top_k(truth: Truth, output: Output, design: Design, *, k: int) -> Proportion:
    scores = output.need_scores()
    if scores.ndim == 1 or k >= scores.shape[1]:
        raise InputError(
            f"Top-{k} accuracy needs a score for each of more than {max(k, 2)} classes, and "
            f"{output.name} scores {len(truth.classes)}."
        )
    own = scores[np.arange(len(scores)), truth.codes][:, None]
    ahead, tied = (scores > own).sum(axis=1), (scores == own).sum(axis=1)
    return in_top_k(design, np.clip((k - ahead) / tied, 0, 1), k)


def in_top_k(design: Design, credit: Floats, k: int) -> Proportion:
    """`credit` is each row's chance of being there, once ties are broken."""
    partial_rows = design.count((credit > 0) & (credit < 1))
    if not partial_rows:
        return Proportion(design, credit == 1)
    message = (
        f"On {counted(partial_rows, 'row')} the true class ties for place {k}, and counts by its "
        "chance of winning the tie."
    )
    return Proportion(design, credit, notes=(Note("tied_at_k", message),))


def _share(
    name: str,
    title: str,
    description: str,
    measure: Callable[..., Proportion],
    direction: Direction | None = "higher",
    needs: View = "decisions",
    **settings: int,
) -> Metric:
    return Metric(
        name, title, description, direction, (0, 1), "classes", needs, measure, settings, True
    )


METRICS = (
    _share("accuracy", "accuracy", "The share of rows that are predicted correctly.", _accuracy),
    _share(
        "precision",
        "precision",
        "Of the rows predicted to be positive, the share that are.",
        partial(_predictive_value, of=True),
    ),
    _share(
        "recall",
        "recall",
        "Of the positive rows, the share that are found. Also called sensitivity.",
        partial(_rate, of=True, called=True),
    ),
    _share(
        "specificity",
        "specificity",
        "Of the negative rows, the share that are predicted to be negative.",
        partial(_rate, of=False, called=False),
    ),
    _share(
        "false_positive_rate",
        "false positive rate",
        "Of the negative rows, the share that are predicted to be positive.",
        partial(_rate, of=False, called=True),
        "lower",
    ),
    _share(
        "false_negative_rate",
        "false negative rate",
        "Of the positive rows, the share that are missed.",
        partial(_rate, of=True, called=False),
        "lower",
    ),
    _share(
        "negative_predictive_value",
        "negative predictive value",
        "Of the rows predicted to be negative, the share that are.",
        partial(_predictive_value, of=False),
    ),
    Metric(
        "f1",
        "F1",
        "The harmonic mean of precision and recall.",
        "higher",
        (0, 1),
        "classes",
        "decisions",
        _f1,
    ),
    _share(
        "top_k_accuracy",
        "top-{k} accuracy",
        "The share of rows whose true class is among the {k} that score highest.",
        _top_k,
        needs="scores",
        k=2,
    ),
)


def _error_rate(truth: Truth, output: Output, design: Design) -> Proportion:
    return Proportion(design, output.need_decisions() != truth.codes)


def _selection_rate(truth: Truth, output: Output, design: Design) -> Proportion:
    return Proportion(design, called_positive(truth, output))


# Rates that are compared between slices, but that say too little to judge a system by.
RATES = {
    "error_rate": _share("error_rate", "error rate", "", _error_rate, "lower"),
    "selection_rate": _share("selection_rate", "selection rate", "", _selection_rate, None),
}
