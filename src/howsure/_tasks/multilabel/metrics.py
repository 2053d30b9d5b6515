"""The metrics of labels, by scikit-learn's names."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, cast

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean
from howsure._core.measures.one_versus_rest import OneVersusRest
from howsure._core.measures.rankings import Auc, AveragePrecision, Ranking
from howsure._core.metric import Metric
from howsure._tasks.kinds.task import Answers, Things, all_right, answers, shared_metrics


@dataclass(frozen=True, eq=False)
class Scored(Answers):
    """With a score for each of the truth's labels, and whether the row `has_label`.

    They are no `scores` of an `Output`, which other code takes to be of classes.
    """

    by_label: Floats = field(kw_only=True)
    has_label: Mask = field(kw_only=True)
    are_probabilities: bool = field(kw_only=True)

    def take(self, rows: Ints) -> Self:
        return replace(
            super().take(rows), by_label=self.by_label[rows], has_label=self.has_label[rows]
        )

    @cached_property
    def ranks(self) -> Ints:
        return Output(self.name, scores=self.by_label).ranks


@dataclass(frozen=True, eq=False)
class EachLabel(OneVersusRest):
    """Over the labels that some rows have and some lack. `actual` has a column for each."""

    @property
    def kind(self) -> str:
        return "label"

    @cached_property
    def _rows(self) -> Ints:
        return np.asarray(self.actual.sum(axis=0))

    @property
    def rows_by_class(self) -> dict[str, float]:
        return dict(zip(self.names, self._rows.tolist(), strict=True))

    @property
    def tested(self) -> Ints:
        return np.flatnonzero((self._rows > 0) & (self._rows < self.design.n))

    def positive(self, code: int) -> Mask:
        return cast(Mask, self.actual[:, code])

    def _value(self) -> float:
        return float(self._one_by_one("value")) if len(self.tested) else np.nan

    def why_undefined(self) -> str:
        return "Every row has the same labels."


def _ranked(each: type[Ranking], truth: Truth, output: Output, design: Design) -> Measure:
    if not isinstance(output, Scored):
        raise InputError(f"{output.name} gives labels, and this needs a score for each label.")
    actual = cast(Ints, output.has_label)
    return EachLabel(design, actual, output.ranks, each=each, names=cast(Things, truth).kinds)


def _hamming(truth: Truth, output: Output, design: Design) -> Measure:
    errors = answers(output).tally().by_row[:, 1:].sum(axis=1)
    losses = np.minimum(errors / len(cast(Things, truth).kinds), 1)
    return Mean(design, losses if output.absent is None else np.maximum(losses, output.absent))


_F1, _PRECISION, _RECALL, _MACRO = shared_metrics("labels", "label", micro=True, _needs="decisions")
_declared = partial(Metric, direction="higher", bounds=(0, 1), _needs="decisions")
METRICS = (
    _F1,
    _MACRO,
    _declared(
        "f1_samples",
        "F1 per row",
        "The mean of each row's own F1. A row that rightly gets no label scores 1.",
        _measure=lambda truth, output, design: Mean(design, answers(output).row_f1()),
    ),
    _declared(
        "subset_accuracy",
        "subset accuracy",
        "The share of rows that get exactly their own labels.",
        _measure=all_right,
        _is_share=True,
        _rests_on="row",
    ),
    _declared(
        "hamming_loss",
        "Hamming loss",
        "The share of wrong answers, where each row is asked about each label.",
        direction="lower",
        _measure=_hamming,
        _is_share=True,
    ),
    _declared(
        "roc_auc",
        "macro AUC",
        "The chance that a row with a label scores above one without it, averaged over the labels.",
        _measure=partial(_ranked, Auc),
        _needs=None,
    ),
    _declared(
        "average_precision",
        "macro average precision",
        "The area under each label's precision-recall curve, averaged over the labels.",
        _measure=partial(_ranked, AveragePrecision),
        _needs=None,
    ),
    _PRECISION,
    _RECALL,
)
