"""Whether each answer is right, with how sure the system was: what abstention works on."""

from dataclasses import dataclass

import numpy as np

from howsure._array_options import DesignOptions, Given, Values, check_names, roles_from
from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.columns.column import refuse_rows
from howsure._core.concurrency import cached_property
from howsure._core.data.assemble import assemble
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.ranks import dense_ranks
from howsure._core.data.thresholds import short_cut
from howsure._core.inference.methods.bands import Ratios, ratios
from howsure._tasks.regression.task import Regression


def read_marked(
    marks: tuple[str, Values], scores: dict[str, Values], options: Given, subject: str
) -> tuple[Mask, Predictions]:
    """A named column of yes and no, beside columns of any real numbers."""
    check_names(options, Regression(), subject, DesignOptions)
    roles, order = roles_from(Regression(), marks[1], scores, options, marks[0])
    assert roles.label is not None
    values = roles.label.numbers()
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    refuse_rows(roles.label, other, "a value other than 0 and 1", "Give True or False there.")
    predictions = assemble(roles, order)
    return predictions.truth.values == 1, predictions


def gives_confidence(model: Output) -> bool:
    return model.has("decisions") and (model.confidence is not None or not model.gives_labels)


@dataclass(frozen=True, eq=False)
class Answers:
    """A level is one value of the confidence; level 0 is the highest. Ties share a level."""

    design: Design
    correct: Mask
    confidence: Floats
    # Rows without a prediction make up the lowest level, which no threshold reaches.
    has_unanswered: bool = False

    @cached_property
    def levels(self) -> Ints:
        return dense_ranks(-self.confidence)

    @cached_property
    def _by_level(self) -> tuple[Floats, Floats]:
        size = 2 * int(self.levels.max()) + 2
        sides = sums_by(2 * self.levels + self.correct, self.design.mass, size)
        return sides[::2] + sides[1::2], sides[1::2]

    @property
    def mass(self) -> Floats:
        return self._by_level[0]

    @cached_property
    def answered(self) -> Floats:
        """The weight of the rows at each level or above."""
        return self.mass.cumsum()

    @cached_property
    def accuracy(self) -> Floats:
        return np.asarray(np.minimum(self._by_level[1].cumsum() / self.answered, 1))

    @cached_property
    def rows(self) -> Floats:
        if self.design.weights is None:
            return self.answered
        return sums_by(self.levels, self.design.counts).cumsum()

    @cached_property
    def thresholds(self) -> Floats:
        values = np.empty(len(self.mass))
        values[self.levels] = self.confidence
        return values

    def cut_at(self, level: int) -> float:
        """The threshold for a level, in no more digits than it needs."""
        own, next_lower = map(float, np.append(self.thresholds[level : level + 2], -np.inf)[:2])
        return short_cut(own, next_lower)

    def grid(self, points: int) -> Ints:
        """Levels that are evenly spread over the coverage, and closer where few rows are left."""
        count = len(self.mass) - self.has_unanswered
        if count <= points:
            return np.arange(count)
        even = np.searchsorted(self.answered, np.linspace(0, self.answered[-1], points + 1)[1:])
        few = np.searchsorted(self.rows, np.geomspace(10, max(self.rows[-1] / points, 10), 8))
        return np.unique(np.minimum(np.concatenate([few, even, [count - 1]]), count - 1))

    def down_to(self, grid: Ints) -> Ratios:
        """The accuracy of the rows at each of these levels or above."""
        steps = np.zeros(len(self.mass) + 1, np.intp)
        steps[grid + 1] = 2
        cells = steps.cumsum()[self.levels] + self.correct
        stretch, right = np.divmod(np.arange(2 * len(grid) + 2), 2)
        inside = (stretch <= np.arange(len(grid))[:, None]).astype(np.float64)
        return ratios(self.design, cells, inside * right, inside)
