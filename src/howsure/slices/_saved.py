"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record, Slice
from howsure.slices import Gaps
from howsure.slices._search.results import Effort, WeakSlice


class SliceSearch(Record):
    """A search for a higher `loss` than on the other rows, or than the `baseline` has there.

    A loss that is a `share` is a fraction of rows, such as the error rate.
    """

    loss: str
    share: bool
    baseline: str | None = None
    effort: Effort
    findings: tuple[WeakSlice, ...]


class HarderRows(Record):
    """A `slice`, or the rows of a found `rule`, that looks weak only for its mix of classes.

    With the whole test set's mix on both sides, it is not weak on the `metrics`; nor is a rule
    on any other that was asked for. The class `label`
    differs most: it has these shares of the rows `inside` and `outside`.
    """

    slice: Slice = ()
    rule: str | None = None
    metrics: tuple[str, ...]
    label: str
    inside: float
    outside: float


class ColumnGaps(Record):
    """The limits of one figure hold for all the columns at once."""

    column: str
    share: bool
    figures: tuple[Gaps, ...]


class TooSmall(Record):
    """A `slice`, or the class `label`, whose interval reaches further than `aim` either way.

    About `rows_needed` rows like its own would bring it within that.
    """

    slice: Slice = ()
    label: str | None = None
    rows: int
    metric: str
    estimate: Estimate
    aim: float
    rows_needed: int | None


class SlicesPart(Record):
    searches: tuple[SliceSearch, ...] = ()
    harder_rows: tuple[HarderRows, ...] = ()
    gaps: tuple[ColumnGaps, ...] = ()
    too_small: tuple[TooSmall, ...] = ()
