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

    def is_told_apart(self, alpha: float) -> bool:
        """Also where the lead is within the margin, and the verdict is "equivalent"."""
        difference, p_value = self.comparison.difference, self.comparison.p_adjusted
        if difference.low is None or difference.high is None or p_value is None:
            return False
        return p_value <= alpha and not difference.low <= 0 <= difference.high


class Leaderboard(Record):
    """The best estimate comes first. All the pairs are one family under Holm's method."""

    standings: tuple[Standing, ...]
    pairs: tuple[Pair, ...]
