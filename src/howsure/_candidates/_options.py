"""The option of a report that names the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

from howsure._engine.options import COMPARING, SPEC, option


@dataclass(frozen=True)
class Options:
    candidates: Sequence[str] = option(SPEC.repeated(), COMPARING, "systems", default=())
    """In place of --model: pick the best of these on the primary metric, and correct its scores for
    having been picked. 'p_*' is a candidate for each column; NAME=SPEC is one candidate."""
