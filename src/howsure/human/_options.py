"""The options of a report for studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howsure._engine.options import CONDITIONS, SAVED, option


@dataclass(frozen=True)
class Options:
    study: Sequence[Any] = option(SAVED.repeated(), CONDITIONS, "evidence", default=())
    """Include a human study, or its saved analysis."""
