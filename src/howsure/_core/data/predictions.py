"""The truth, what each system said, and how the rows were sampled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design
from howsure._core.data.labels import Classes
from howsure._core.data.ranks import dense_ranks
from howsure._core.errors import InputError
from howsure._core.results import Note

if TYPE_CHECKING:
    from howsure._core.task import Task

View = Literal["decisions", "scores", "probabilities"]


@dataclass(frozen=True, eq=False)
class Truth:
    """Classes have `codes`; anything else has `values`. Ready-made scores have neither."""

    task: "Task"
    classes: Classes = field(default_factory=lambda: Classes(()))
    codes: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    values: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    positive: int | None = None
    # What to tell a user who asks for a metric that needs a positive class when there is none.
    why_no_positive: str = ""
    # The classes as the user listed them, if at all.
    order: tuple[object, ...] = ()

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @cached_property
    def is_positive(self) -> Mask:
        if self.positive is None:
            raise InputError(self.why_no_positive)
        return np.asarray(self.codes == self.positive)

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            codes=self.codes[rows] if len(self.codes) else self.codes,
            values=self.values[rows] if len(self.values) else self.values,
        )


@dataclass(frozen=True, eq=False)
class Output:
    """What one system said, in each form that follows from it without a guess.

    `decisions` are positions among the classes; a higher code is an answer that is no class.
    `scores` and `probabilities` have a column per class, or are flat and of the positive class.
    `values` are what a task without classes has read: a number or an object for each row.
    """

    name: str
    description: str = ""
    decisions: Ints | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    scores_are_logits: bool = False
    confidence: Floats | None = None
    values: NDArray[Any] | None = None
    threshold: float | None = None
    gives_labels: bool = False
    # The rows without a prediction, which hold the worst answer that there could have been.
    absent: Mask | None = None
    why_not: Mapping[View, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    # What the first of the codes beyond the classes stand for.
    other_answers: tuple[str, ...] = ()

    def has(self, view: View) -> bool:
        return getattr(self, view) is not None

    @property
    def gives_forecast(self) -> bool:
        """Labels of 0 and 1 can stand in for probabilities in a metric, but claim no confidence."""
        return self.confidence is not None or (self.has("probabilities") and not self.gives_labels)

    @property
    def unanswered(self) -> int:
        return 0 if self.absent is None else int(np.count_nonzero(self.absent))

    def need_decisions(self) -> Ints:
        if self.decisions is None:
            raise InputError(self.why_not["decisions"])
        return self.decisions

    def need_scores(self) -> Floats:
        if self.scores is None:
            raise InputError(self.why_not["scores"])
        return self.scores

    def need_probabilities(self) -> Floats:
        if self.probabilities is None:
            raise InputError(self.why_not["probabilities"])
        return self.probabilities

    def need_values(self) -> NDArray[Any]:
        if self.values is None:
            raise InputError(f"{self.name} does not give a number for each row.")
        return self.values

    def confidence_in_decisions(self, truth: Truth) -> Floats:
        """The probability of the class that was decided on.

        Without probabilities it only ranks the rows: the top score, or the way to the threshold.
        A row without a prediction has the least of all.
        """
        found = self._confidence(truth)
        if self.absent is None or not self.absent.any():
            return found
        return np.where(self.absent, found[~self.absent].min(initial=1) - 1, found)

    def _confidence(self, truth: Truth) -> Floats:
        if self.probabilities is None and self.confidence is not None:
            return self.confidence
        scores = self.need_scores() if self.probabilities is None else self.probabilities
        if scores.ndim > 1:
            return np.asarray(scores.max(axis=1))
        called = self.need_decisions() == truth.positive
        if self.probabilities is not None:
            # Rounded, so that 0.7 and 1 - 0.3 tie.
            return np.where(called, scores, 1 - scores).round(15)
        return np.abs(scores - (self.threshold or 0))

    @cached_property
    def ranks(self) -> Ints:
        """The scores as `dense_ranks`, column by column. Sorted once, for every rank metric."""
        scores = self.need_scores()
        if len(scores) and scores.strides[0] == 0:  # The naive baseline's, alike on every row.
            return np.broadcast_to(np.intp(0), scores.shape)
        if scores.ndim == 1:
            return dense_ranks(scores)
        ranks = np.empty(scores.shape, np.min_scalar_type(len(scores) + 1), order="F")
        for at, column in enumerate(scores.T):
            ranks[:, at] = dense_ranks(column)
        return ranks

    def take(self, rows: Ints) -> Self:
        names = ("decisions", "scores", "probabilities", "confidence", "values", "absent")
        views: dict[str, Any] = {name: getattr(self, name) for name in names}
        return replace(self, **{k: view[rows] for k, view in views.items() if view is not None})


@dataclass(frozen=True, eq=False)
class Predictions:
    """The rows that are scored. `rows` holds their positions among those that were read."""

    truth: Truth
    systems: tuple[Output, ...]
    design: Design
    rows: Ints | slice
    rows_read: int
    left_out: tuple[tuple[int, str], ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def task(self) -> "Task":
        return self.truth.task

    @property
    def model(self) -> Output:
        return self.systems[0]

    @property
    def positions(self) -> Ints:
        return np.arange(self.design.n) if isinstance(self.rows, slice) else self.rows

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            truth=self.truth.take(rows),
            systems=tuple(each.take(rows) for each in self.systems),
            design=self.design.take(rows),
            rows=rows if isinstance(self.rows, slice) else self.rows[rows],
        )


def class_shares(truth: Truth, design: Design) -> Floats:
    return np.bincount(truth.codes, design.mass, len(truth.classes)) / design.total()
