"""Heavy tails, where much of a mean comes from values too rare for the sample to hold."""

import math
from dataclasses import dataclass

from howsure._core.metrics.means import TAIL_ROWS, Mean

# Fewer values than this do not tell a heavy tail from a light one. They are the tail of 100 rows.
_FEWEST_IN_TAIL = 15
# At an index of 1 there is no mean, and so no upper limit to give.
_MOST_INDEX = 0.9


@dataclass(frozen=True)
class Tail:
    """Hill's (1975) index of the largest `rows` values. From 1/2 on, the variance is infinite."""

    rows: int
    index: float

    @property
    def unseen(self) -> float:
        """What a Pareto tail adds to the total beyond the largest value, in units of that value.

        The samples that lack large values also understate the index, so its upper limit is taken.
        """
        index = min(self.index * (1 + 2 / math.sqrt(self.rows)), _MOST_INDEX)
        return index / (1 - index)


def heavy_tail(measure: Mean) -> Tail | None:
    """Of values from 0 upwards. Log loss has none, as a model says what its mistakes would cost."""
    is_bounded = all(map(math.isfinite, measure.bounds))
    if is_bounded or measure.mistakes is not None or measure.ends[0] < 0:
        return None
    wanted = min(int(1.5 * math.sqrt(measure.design.n)), TAIL_ROWS)
    logs = [math.log(each) for each in measure.largest[: wanted + 1] if each > 0]
    if (rows := len(logs) - 1) < _FEWEST_IN_TAIL:
        return None
    index = math.fsum(logs[:-1]) / rows - logs[-1]
    # A light tail also has a high index on few rows. Squared normal errors seldom pass this one.
    return Tail(rows, index) if index > 0.35 + 1.4 / math.sqrt(rows) else None
