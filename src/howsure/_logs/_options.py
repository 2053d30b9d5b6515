"""The options of a report for a long table of scores."""

from dataclasses import dataclass

from howsure._engine.options import NAME, READING, option


@dataclass(frozen=True)
class Options:
    system: str | None = option(NAME.shown_as("COL"), READING, "data")
    """For a long table, with a row for each item and system: the column of the systems' names."""
    score: str | None = option(NAME.shown_as("COL"), READING, "data")
    """For a long table: the column of scores."""
