"""Prediction sets and intervals for new rows, from arrays."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from howsure._array_options import Given, Values, roles_from, system_from
from howsure._core import checks
from howsure._core.arrays import Floats, Mask
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import finite_numbers
from howsure._core.columns.indexes import by_index
from howsure._core.data.assemble import assemble
from howsure._core.errors import InputError
from howsure._tasks.classification.task import Classification
from howsure._tasks.regression.task import Regression
from howsure.calibration._conformal.threshold import by_class, fitted, sets_of
from howsure.calibration._new_scores import ScoreColumns


class ConformalSets:
    """Sets of classes that hold the true one on a share `level` of new rows.

    After `fit`, a class is in a row's set if its probability is at least `threshold_`, and
    `classes_` names the columns of `predict`.

    >>> scores, y = [0.9, 0.8, 0.4, 0.3, 0.2, 0.1, 0.1, 0.6, 0.7], [1, 1, 1, 0, 0, 0, 0, 0, 1]
    >>> ConformalSets(0.9).fit(scores, y).predict([0.95, 0.5]).tolist()
    [[False, True], [True, True]]
    """

    threshold_: float
    classes_: tuple[str, ...]

    def __init__(self, level: float = 0.9, *, logits: bool = False) -> None:
        self.level, self.logits = checks.share("level", level), checks.flag("logits", logits)

    @by_index
    def fit(
        self,
        scores: Values,
        y_true: Values,
        *,
        groups: Values = None,
        sample_weight: Values = None,
        time: Values = None,
        pos_label: object = None,
        labels: Sequence[object] | None = None,
    ) -> Self:
        """Learn from rows that the model was not trained on."""
        options: Given = {
            "groups": groups,
            "sample_weight": sample_weight,
            "time": time,
            "pos_label": pos_label,
            "labels": labels,
            "logits": self.logits,
        }
        roles, _ = roles_from(Classification(), y_true, {"scores": scores}, options)
        rows = assemble(roles)
        if rows.model.gives_labels or not rows.model.has("probabilities"):
            raise InputError(
                f"Prediction sets need probabilities, and scores gives {rows.model.description}. "
                "For logits, say logits=True."
            )
        self._columns = ScoreColumns.of(rows.truth, roles.systems[0], self.logits)
        self.threshold_, self.classes_ = fitted(rows, self.level).value, self._columns.classes
        return self

    def predict(self, scores: Values) -> Mask:
        """Whether each class (column) is in each row's set. A row without scores gets them all."""
        _need_fit(self)
        system = self._columns.named(system_from("scores", scores, Classification(), None))
        truth, output, absent = self._columns.read(system, "This ConformalSets")
        return np.asarray(sets_of(by_class(truth, output), self.threshold_) | absent[:, None])


class ConformalIntervals:
    """Intervals that hold a regression's true value on a share `level` of new rows.

    After `fit`, they reach `half_width_` either side of each prediction.

    >>> low, high = ConformalIntervals(0.8).fit([0] * 9, range(1, 10)).predict([10, 20])
    >>> low.tolist(), high.tolist()
    ([2.0, 12.0], [18.0, 28.0])
    """

    half_width_: float

    def __init__(self, level: float = 0.9) -> None:
        self.level = checks.share("level", level)

    @by_index
    def fit(
        self,
        y_pred: Values,
        y_true: Values,
        *,
        groups: Values = None,
        sample_weight: Values = None,
        time: Values = None,
    ) -> Self:
        """Learn from rows that the model was not trained on."""
        options = {"groups": groups, "sample_weight": sample_weight, "time": time}
        roles, _ = roles_from(Regression(), y_true, {"y_pred": y_pred}, options)
        self.half_width_ = fitted(assemble(roles), self.level).value
        return self

    def predict(self, y_pred: Values) -> tuple[Floats, Floats]:
        """The lower ends and the upper ones. A missing prediction stays missing."""
        _need_fit(self)
        values = finite_numbers(ArrayColumn(y_pred, "y_pred"))
        return values - self.half_width_, values + self.half_width_


def _need_fit(predictor: object) -> None:
    if not any(name.endswith("_") for name in vars(predictor)):
        raise InputError(f"This {type(predictor).__name__} is not fitted yet. Call fit first.")
