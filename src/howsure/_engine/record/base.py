"""What every part of a saved evaluation is built from."""

from dataclasses import dataclass

from howsure._core.results import Estimate
from howsure._core.saved import Stored


class Record(Stored):
    """A part of a saved evaluation, or of its decision log."""


class Condition(Record):
    """Rows whose `column` has this value, or falls in the band or period that it names."""

    column: str
    value: str


# No conditions: all the rows.
Slice = tuple[Condition, ...]


@dataclass(frozen=True, kw_only=True)
class MetricEstimate(Estimate):
    """One metric of one system, on all rows or on a slice."""

    system: str
    metric: str
    slice: Slice = ()
