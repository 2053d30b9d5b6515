"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import MetricEstimate, Record
from howsure.process._results import Teamwork


class Process(Record):
    """The current process's own estimates and comparisons are among those of the other systems.

    `model_there` has the model's on the same rows. Those are of `cases` of the model's rows; on
    the rest, its primary metric is `model_elsewhere`.
    """

    system: str
    cases: int
    model_there: tuple[MetricEstimate, ...]
    model_elsewhere: Estimate | None = None
    result: Teamwork


class ProcessPart(Record):
    process: Process | None = None
