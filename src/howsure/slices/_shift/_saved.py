"""Other conditions, as they are saved: shift, the course of time, and edge cases."""

from howsure._core.results import Estimate
from howsure._engine.record.base import MetricEstimate, Record
from howsure.slices import Shift
from howsure.slices._shift.results import Change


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


class ShiftPart(Record):
    shift: SavedShift | None = None
    timeline: Timeline | None = None
    edge_cases: tuple[EdgeCases, ...] = ()
