"""What a report saves of this."""

from howsure._engine.record.base import Record
from howsure.slices._fairness.figures import Fairness


class ColumnFairness(Record):
    """The limits that can show a disparity hold for all the columns at once."""

    column: str
    result: Fairness


class FairnessReport(Record):
    """`figure` is the first that was asked for. It `leads` the page if it was the first metric.

    The favourable outcome `is_assumed` unless its user named it. Of two outcomes, the other is
    the `unfavourable` one.
    """

    columns: tuple[ColumnFairness, ...]
    figure: str
    leads: bool
    is_assumed: bool
    unfavourable: str | None = None


class FairnessPart(Record):
    fairness: FairnessReport | None = None
