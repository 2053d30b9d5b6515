"""The options of a report for search and recommendation."""

from dataclasses import dataclass

from howsure._engine.options import NAME, READING, option


@dataclass(frozen=True)
class Options:
    item: str | None = option(NAME.shown_as("COL"), READING, "data")
    """For search results with a row for each query and item: the column of the items. --id names
    the query, --label the relevance and --model the score."""
