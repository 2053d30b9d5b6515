"""Three ways to score an input for being out of scope. Higher is further out."""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import numpy as np
from scipy.special import entr, logsumexp, softmax

from howsure._array_options import Values
from howsure._core import checks
from howsure._core.arrays import Floats, Mask, rows_by_code
from howsure._core.columns.array_column import ArrayColumn, as_array
from howsure._core.columns.column import refuse_rows
from howsure._core.columns.indexes import by_index
from howsure._core.columns.tensors import without_tensors
from howsure._core.errors import InputError
from howsure._core.wording import listed


class Detector(ABC):
    """What the detectors share: a `score`, and a threshold that turns it into a `flag`."""

    threshold_: float | None = None

    @abstractmethod
    def score(self, inputs: Values) -> Floats:
        """A number for each row, higher for those that are likelier to be out of scope."""

    def set_threshold(self, in_scope: Values, keep: float = 0.95) -> Self:
        """Keep this share of new in-scope inputs, on average. Give rows not used in the fit."""
        scores, share = np.sort(self.score(in_scope)), checks.share("keep", keep)
        # A new row is as likely to fall in any of the n + 1 gaps between these.
        place = int(np.ceil(share * (len(scores) + 1) - 1e-9))
        if place > len(scores):
            least = int(np.ceil(share / (1 - share) - 1e-9))
            raise InputError(
                f"Keeping {share:.6g} of inputs takes at least {least:,} rows to set the threshold "
                f"on, and there are {len(scores):,}."
            )
        self.threshold_ = float(scores[place - 1])
        return self

    def flag(self, inputs: Values) -> Mask:
        """Whether each input is to be treated as out of scope."""
        if self.threshold_ is None:
            raise InputError("This detector has no threshold yet. Call set_threshold first.")
        return self.score(inputs) > self.threshold_


class ConfidenceDetector(Detector):
    """Scores the classifier's own output, a column for each class. There is nothing to learn.

    `kind` is "max_probability" (1 minus it), "entropy" or "energy", which needs `logits`.

    >>> ConfidenceDetector().score([[0.75, 0.25], [0.5, 0.5]]).tolist()
    [0.25, 0.5]
    """

    def __init__(
        self,
        kind: Literal["max_probability", "entropy", "energy"] = "max_probability",
        logits: bool = False,
    ) -> None:
        self.kind = checks.one_of("kind", kind, ("max_probability", "entropy", "energy"))
        self.logits = checks.flag("logits", logits)
        if self.kind == "energy" and not self.logits:
            raise InputError(
                "The energy score needs logits, and cannot be computed from probabilities. Say "
                "logits=True."
            )

    def fit(self, in_scope: Values, keep: float = 0.95) -> Self:
        """The same as `set_threshold`."""
        return self.set_threshold(in_scope, keep)

    def score(self, inputs: Values) -> Floats:
        scores = _matrix(inputs, "The scores")
        if scores.shape[1] == 1:  # The positive class of two.
            scores = np.column_stack([0 * scores if self.logits else 1 - scores, scores])
        if self.kind == "energy":
            return np.asarray(-logsumexp(scores, axis=1))
        if not self.logits:
            unfit = (scores < 0).any(axis=1) | (np.abs(scores.sum(axis=1) - 1) > 0.05)
            if unfit.any():
                raise InputError(
                    f"The scores are negative or do not add up to 1 at {_positions(unfit)}. If "
                    "they are logits, say logits=True."
                )
            scores = scores / scores.sum(axis=1, keepdims=True)
        chances = softmax(scores, axis=1) if self.logits else scores
        if self.kind == "entropy":
            return np.asarray(entr(chances).sum(axis=1))
        if not self.logits:
            return np.asarray(1 - chances.max(axis=1))
        # Summing the other classes keeps very confident rows apart, where 1 - p would read 0.
        return np.asarray(np.sort(chances, axis=1)[:, :-1].sum(axis=1))


class DistanceDetector(Detector):
    """Scores an embedding by its distance from the training embeddings.

    "neighbours" is the cosine distance to the `k`-th nearest. "mahalanobis" is the distance to
    the nearest class mean, under one shrunken covariance.

    >>> DistanceDetector().fit([[1, 0], [1, 1]]).score([[2, 0], [-1, 1]]).round(3).tolist()
    [0.0, 1.0]
    """

    def __init__(
        self, kind: Literal["neighbours", "mahalanobis"] = "neighbours", k: int = 1
    ) -> None:
        spelled = "neighbours" if kind == "neighbors" else kind  # type: ignore[comparison-overlap]
        self.kind = checks.one_of("kind", spelled, ("neighbours", "mahalanobis"))
        self.k = checks.whole_number("k", k, 1, 10**9)
        self._index: Any = None
        self._whitening: Floats | None = None

    @by_index
    def fit(self, embeddings: Values, y_true: Values = None) -> Self:
        """`y_true` gives Mahalanobis a mean for each class; without it there is one in all."""
        nearest = _sklearn("neighbors").NearestNeighbors
        points, self.threshold_ = _matrix(embeddings, "The embeddings"), None
        if self.kind == "mahalanobis":
            means, self._whitening = _means_and_whitening(points, y_true)
            self._index = nearest(n_neighbors=1).fit(means @ self._whitening)
        elif self.k > len(points):
            raise InputError(f"k is {self.k:,}, but there are only {len(points):,} embeddings.")
        else:
            self._index = nearest(n_neighbors=self.k).fit(_unit_length(points))
        return self

    def score(self, inputs: Values) -> Floats:
        points = _like_those_fitted(inputs, self._index)
        if self._whitening is not None:
            return np.asarray(self._index.kneighbors(points @ self._whitening)[0][:, 0], np.float64)
        # Between unit vectors, half the squared distance is 1 minus the cosine.
        return np.asarray(self._index.kneighbors(_unit_length(points))[0][:, -1] ** 2 / 2)


class ScopeClassifier(Detector):
    """Logistic regression on embeddings, which needs examples of what is out of scope.

    It finds only inputs that are like those examples. Its score is the log odds.

    >>> fitted = ScopeClassifier().fit([[0], [1], [4], [5]], [False, False, True, True])
    >>> (fitted.score([[0], [6]]) > 0).tolist()
    [False, True]
    """

    def __init__(self) -> None:
        self._model: Any = None

    @by_index
    def fit(self, embeddings: Values, is_ood: Values) -> Self:
        """Learn from embeddings, and whether each is out of scope."""
        points = _matrix(embeddings, "The embeddings")
        column = _for_each(points, is_ood, "is_ood")
        marks = column.numbers()
        refuse_rows(column, ~np.isin(marks, (0, 1)), "neither 0 nor 1", "Give True or False there.")
        if marks.min() == marks.max():
            raise InputError(
                "A scope classifier needs rows that are in scope, and rows that are not."
            )
        # A penalty that grows with the width keeps a few examples from being learned by heart.
        learner = _sklearn("linear_model").LogisticRegression(
            C=1 / points.shape[1], class_weight="balanced", max_iter=1000
        )
        scaler = _sklearn("preprocessing").StandardScaler()
        self._model = _sklearn("pipeline").make_pipeline(scaler, learner).fit(points, marks)
        self.threshold_ = None
        return self

    def score(self, inputs: Values) -> Floats:
        points = _like_those_fitted(inputs, self._model)
        return np.asarray(self._model.decision_function(points), np.float64)


def _matrix(values: Values, name: str) -> Floats:
    try:
        array = as_array(values, name)  # A data frame's column of lists becomes one of objects.
        matrix = np.asarray(
            array.tolist() if array.dtype == object else without_tensors(values), float
        )
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, with equally many in every row.") from None
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise InputError(
            f"{name} must have a row of numbers for each input, not shape {matrix.shape}."
        )
    matrix = matrix.reshape(len(matrix), -1)
    if (unfit := ~(np.abs(matrix) < 1e100).all(axis=1)).any():
        raise InputError(f"{name} are missing or infinite at {_positions(unfit)}. Correct them.")
    return matrix


def _positions(rows: Mask) -> str:
    return f"position{'s' * int(rows.sum() > 1)} {listed(np.flatnonzero(rows).tolist())}"


def _for_each(points: Floats, values: Values, name: str) -> ArrayColumn:
    column = ArrayColumn(values, name)
    if len(column) != len(points):
        raise InputError(f"There are {len(points):,} embeddings, but {name} has {len(column):,}.")
    return column


def _like_those_fitted(inputs: Values, fitted: Any) -> Floats:
    if fitted is None:
        raise InputError("This detector is not fitted yet. Call fit first.")
    points = _matrix(inputs, "The embeddings")
    if points.shape[1] != fitted.n_features_in_:
        raise InputError(
            f"The embeddings have {points.shape[1]:,} numbers a row, and those that it was fitted "
            f"on had {fitted.n_features_in_:,}. Give a row for each input, even for one."
        )
    return points


def _unit_length(points: Floats) -> Floats:
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    if not lengths.all():
        where = _positions(lengths[:, 0] == 0)
        raise InputError(f"The embedding is all zeros at {where}, and so has no direction.")
    return np.asarray(points / lengths)


def _sklearn(module: str) -> Any:
    return checks.needed(f"sklearn.{module}", "Detectors on embeddings")


def _means_and_whitening(points: Floats, y_true: Values) -> tuple[Floats, Floats]:
    codes = np.zeros(len(points), np.intp)
    if y_true is not None:
        column = _for_each(points, y_true, "y_true")
        codes = column.texts().codes
        refuse_rows(column, codes < 0, "no label", "Give every row a value.")
    means = np.array([points[rows].mean(axis=0) for rows in rows_by_code(codes, 0)])
    deviations = points - means[codes]
    if not deviations.any():
        raise InputError("The embeddings do not vary within any class, so they give no distance.")
    variances, directions = np.linalg.eigh(
        _sklearn("covariance").ledoit_wolf(deviations, assume_centered=True)[0]
    )
    return means, directions / np.sqrt(np.maximum(variances, 1e-12 * variances.max()))
