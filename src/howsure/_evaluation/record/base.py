"""What every part of a saved evaluation is built from."""

from dataclasses import fields

from howsure._core.results import Estimate, Note
from howsure._core.saved import Stored


class Record(Stored):
    """A part of a saved evaluation, or of its decision log."""


class Condition(Record):
    """Rows whose `column` has this value, or falls in the band or period that it names."""

    column: str
    value: str


# No conditions: all the rows.
Slice = tuple[Condition, ...]


class SavedEstimate(Record):
    """The fields of `howsure.Estimate`."""

    value: float | None
    low: float | None
    high: float | None
    confidence_level: float
    n: int
    method: str
    reason: str | None = None
    warnings: tuple[Note, ...] = ()
    n_groups: int | None = None
    effective_n: float | None = None

    def restored(self) -> Estimate:
        return Estimate(**{each.name: getattr(self, each.name) for each in fields(Estimate)})


class MetricEstimate(SavedEstimate):
    """One metric of one system, on all rows or on a slice."""

    system: str
    metric: str
    slice: Slice = ()
