"""The options of a report for saved stress runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howsure._engine.options import CONDITIONS, SAVED, option


@dataclass(frozen=True)
class Options:
    stress: Sequence[Any] = option(SAVED.repeated(), CONDITIONS, "evidence", default=())
    """Include a run of howsure stress that was saved as .json."""
