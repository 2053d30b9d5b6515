"""The options of a report for a long table of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from howsure._engine.options import NAME, READING, option

# A plan keeps it as it was written, since a registration has a single score as a string.
_SCORES = replace(
    NAME.shown_as("COL[:higher|lower][:p95]").repeated(),
    key_type=str | list[str],
    key_words="a score, or a list of them",
)


@dataclass(frozen=True)
class Options:
    system: str | None = option(NAME.shown_as("COL"), READING, "data")
    """For a long table, with a row for each item and system: the column of the systems' names."""
    score: Sequence[str] = option(_SCORES, READING, "data", default=())
    """A column of a long table, or a log's metric, cost or latency. After colons may come which way
    is better, and mean, median or a percentile. The verdict is on the first, and the rest are
    weighed against it."""
