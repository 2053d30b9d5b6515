"""The options of a report for failures."""

from dataclasses import dataclass

from howsure._engine.options import COLUMN, WEAK_SPOTS, option


@dataclass(frozen=True)
class Options:
    error_category: str | None = option(COLUMN, WEAK_SPOTS, "data")
    """Your own category for each failure."""
