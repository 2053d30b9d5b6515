"""Whether the test rows are a fair test, as it is saved: shift, edge cases and leakage."""

from howsure._core.results import Estimate
from howsure._evaluation.record.base import MetricEstimate, Record
from howsure.leakage import Predictor
from howsure.leakage._results import Name, Status
from howsure.slices import Shift
from howsure.slices._shift_results import Change


class SavedShift(Record):
    """The settings are the values of `column`, or without one the test rows and another table."""

    column: str | None = None
    result: Shift


class Period(Record):
    """The primary metric, and the share of the positive class or the mean of the true values."""

    name: str
    rows: int
    estimate: Estimate
    labels: Estimate | None = None


class Timeline(Record):
    """`change` is that of the primary metric from the `earlier` periods to the `later` ones."""

    column: str
    periods: tuple[Period, ...]
    earlier: str
    later: str
    change: Change


class EdgeCases(Record):
    """A named set of rows, which is in no other figure of the report."""

    name: str
    rows: int
    estimates: tuple[MetricEstimate, ...]


class Match(Record):
    """A test row, and the row that it is like, in the table `source`."""

    row: str
    text: str | None = None
    source: str
    other_row: str
    other_text: str | None = None


class Flagged(Record):
    """Some test rows, with the primary metric on them and without them."""

    rows: int
    on_them: Estimate
    without: Estimate | None


class LeakCheck(Record):
    name: Name
    title: str
    status: Status
    detail: str
    flagged: Flagged | None = None
    examples: tuple[Match, ...] = ()


class SavedLeakage(Record):
    """`leaked` are the rows that any check found among the `seen` ones of training and tuning."""

    seen: int
    checks: tuple[LeakCheck, ...]
    leaked: Flagged | None = None
    predictors: tuple[Predictor, ...] = ()
