"""What a report on several datasets holds beside its estimates, which are their averages."""

from howsure._engine.record.base import MetricEstimate, Record
from howsure._engine.record.evaluation import MetricComparison, MetricInfo


class DatasetResult(Record):
    """A system that was not run on it has no estimate. No system clearly beats the `best`.

    The model's `comparisons` on all the datasets are one family of tests. A log's task that
    some system lacks is not `averaged`, nor ranked.
    """

    name: str
    metric: MetricInfo
    rows: int
    estimates: tuple[MetricEstimate, ...]
    comparisons: tuple[MetricComparison, ...]
    best: tuple[str, ...]
    averaged: bool = True


class AverageRanks(Record):
    """Of the systems that have a figure on every dataset, best first.

    With many datasets there are Friedman's `p_value` and Nemenyi's `critical_difference`.
    """

    ranks: dict[str, float]
    p_value: float | None = None
    critical_difference: float | None = None


class DatasetTable(Record):
    """No system's average clearly beats the `best`. Where there is none, `no_average` says why."""

    column: str
    results: tuple[DatasetResult, ...]
    best: tuple[str, ...]
    no_average: str | None = None
    ranks: AverageRanks
    # Whether the intervals allow for folds or training runs.
    retrained: bool = False
    # Whether the averages are geometric means, as those of perplexities are.
    geometric: bool = False

    @property
    def count(self) -> int:
        return sum(each.averaged for each in self.results)


class DatasetsPart(Record):
    datasets: DatasetTable | None = None

    @property
    def by_dataset(self) -> tuple[DatasetResult, ...]:
        return self.datasets.results if self.datasets else ()
