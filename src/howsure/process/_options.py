"""The options of a report for the current process."""

from collections.abc import Mapping
from dataclasses import dataclass

from howsure._engine.options import AMOUNTS, COLUMN, COMPARING, SPEC, option


@dataclass(frozen=True)
class Options:
    current: str | None = option(SPEC, COMPARING, "systems")
    """The answers of the current process, such as people or a rule. Leave cells empty where it gave
    none."""
    rater: str | None = option(COLUMN, COMPARING, "systems", in_every_table=True, needs="current")
    """Who gave each answer of --current. An id may then have several rows."""
    seconds: Mapping[str | None, str | float] = option(
        AMOUNTS, COMPARING, "systems", default={}, needs="current"
    )
    """The time per item of the current process, as a column or a number; with NAME=, of the
    model."""
    cost: Mapping[str | None, str | float] = option(
        AMOUNTS, COMPARING, "systems", default={}, needs="current"
    )
    """The cost per item, written like --seconds."""
