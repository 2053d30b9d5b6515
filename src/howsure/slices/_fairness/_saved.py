"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record
from howsure.slices._fairness.figures import Fairness, figures_in


class ColumnFairness(Record):
    """The limits that can show a disparity hold for all the columns at once."""

    column: str
    result: Fairness

    @property
    def figures(self) -> dict[str, Estimate]:
        return figures_in(self.result)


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

    @property
    def by_column(self) -> tuple[ColumnFairness, ...]:
        return self.fairness.columns if self.fairness else ()
