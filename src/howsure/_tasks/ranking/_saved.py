"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class WinsAndLosses(Record):
    """The queries on which the model scores more than a baseline and less, and their shares."""

    baseline: str
    wins: int
    losses: int
    won: Estimate
    lost: Estimate


class Unjudged(Record):
    system: str
    share: Estimate


class Queries(Record):
    """All of it is on the primary metric, apart from what is `unjudged` down to rank `depth`.

    `by_query` has the model's lead over the first baseline, or else its own score, in falling
    order; of many queries, evenly spaced quantiles. The model scores 0 on the share `at_zero`.
    """

    by_query: tuple[float, ...]
    at_zero: Estimate
    contests: tuple[WinsAndLosses, ...]
    depth: int
    unjudged: tuple[Unjudged, ...]
    lists_irrelevant: bool


class QueriesPart(Record):
    queries: Queries | None = None
