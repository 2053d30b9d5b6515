"""The options of a report for weak slices."""

from dataclasses import dataclass

from howsure._engine.options import SWITCH, WEAK_SPOTS, option


@dataclass(frozen=True)
class Options:
    find_slices: bool = option(SWITCH, WEAK_SPOTS, "analysis", default=False, for_one_look=True)
    """Search the input columns for slices on which the model is weak."""
