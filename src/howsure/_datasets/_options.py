"""The options of a report on several datasets."""

from dataclasses import dataclass

from howsure._engine.options import COLUMN, COMPARING, SWITCH, option


@dataclass(frozen=True)
class Options:
    dataset: str | None = option(COLUMN, COMPARING, "data", default_words="a log's tasks")
    """The dataset of each row, for a table of systems by datasets and their average. Give one its
    own metric with --metric DATASET=NAME."""
    # Its default is not False, which a plan that was registered without the key would depart from.
    pool_tasks: bool | None = option(SWITCH, COMPARING, "analysis")
    """Count each item of a log once, and not each task."""
