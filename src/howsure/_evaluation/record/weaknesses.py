"""Where the model fails, as it is saved: found slices, gaps, and examples."""

from typing import Annotated, Literal

from pydantic import Field

from howsure._core.results import Estimate
from howsure._evaluation.record.base import Record, Slice
from howsure.slices import Gaps
from howsure.slices._results import Effort, WeakSlice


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


class Example(Record):
    """One test row. `row` is its id, or without ids its number. `thumbnail` is a JPEG in base64."""

    row: str
    text: str | None = None
    image: str | None = None
    thumbnail: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$")] | None = None
    truth: str | None = None
    prediction: str
    confidence: float | None = None
    baseline: str | None = None
    category: str | None = None


class Rowset(Record):
    """Some of the test rows: how many, their share of them all, and a few examples."""

    rows: int
    share: Estimate
    examples: tuple[Example, ...] = ()


class Turnover(Record):
    """The rows on which only the baseline fails, and those on which only the model does."""

    baseline: str
    fixed: Rowset
    broken: Rowset


class Category(Record):
    """`share` is of the failures that have a category."""

    name: str
    rows: int
    share: Estimate


class Failures(Record):
    """A failure is a `wrong` answer or, where none is plainly wrong, among the `worst` tenth.

    The examples of `all` are drawn at random. Those in `extreme` are the most confident, or
    the worst. `everyone` are the rows on which the model and all its baselines fail.
    """

    kind: Literal["wrong", "worst"]
    loss: str
    all: Rowset
    extreme: tuple[Example, ...] = ()
    turnover: tuple[Turnover, ...] = ()
    everyone: Rowset | None = None
    categories: tuple[Category, ...] = ()
