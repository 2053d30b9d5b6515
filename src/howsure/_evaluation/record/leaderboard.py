"""Three systems or more, each held against every other on the primary metric."""

from howsure._core.results import Comparison
from howsure._evaluation.record.base import Record


class Standing(Record):
    """The best and the worst rank that the system may truly have. The ranges hold all at once."""

    system: str
    best: int
    worst: int


class Pair(Record):
    """The `first` system, which is listed higher, minus the `second`."""

    first: str
    second: str
    comparison: Comparison


class Leaderboard(Record):
    """The best estimate comes first. All the pairs are one family under Holm's method."""

    standings: tuple[Standing, ...]
    pairs: tuple[Pair, ...]
