"""The options of a report for rows that `howsure sample` drew."""

from dataclasses import dataclass
from typing import Any

from howsure._engine.options import SAMPLING, SAVED, SWITCH, option


@dataclass(frozen=True)
class Options:
    sample: Any = option(SAVED, SAMPLING, "evidence")
    """The record that howsure sample wrote when it chose these rows."""
    finite_population: bool = option(
        SWITCH,
        SAMPLING,
        "evidence",
        default=False,
        for_one_look=True,
        needs="sample",
        why="its record says how much of the pool was drawn",
    )
    """With --sample: give intervals for that pool of rows only, not for new rows like them."""
