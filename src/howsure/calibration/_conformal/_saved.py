"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record, Slice


class SetCoverage(Record):
    """On all the test rows, on a `slice`, or on the rows of the true class `label`.

    `size` is the mean number of classes in a set. `p_adjusted` tests the coverage against the
    level; the classes are one family, and the slices another.
    """

    slice: Slice = ()
    label: str | None = None
    coverage: Estimate
    size: Estimate | None
    p_adjusted: float | None


class PredictionSets(Record):
    """The model's, from `rows` validation rows that count for `effective_rows` independent ones.

    `threshold` is the least probability of a class in a set or, for a regression, half the width of
    every interval. By the luck of the validation rows, the coverage can be as low as `by_chance`.
    `empty` and `single` are the shares of sets with no class and with one.
    """

    level: float
    threshold: float
    rows: int
    effective_rows: float
    by_chance: float
    whole: SetCoverage
    empty: Estimate | None = None
    single: Estimate | None = None
    classes: tuple[SetCoverage, ...] = ()
    slices: tuple[SetCoverage, ...] = ()


class ConformalPart(Record):
    prediction_sets: PredictionSets | None = None
