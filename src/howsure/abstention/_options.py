"""The options of a report for abstention and inputs that are out of scope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from howsure._engine.options import ABSTAINING, COLUMN, MARK, SHARE, Purpose, option


def with_direction(detector: str) -> tuple[str, bool | None]:
    """Its column and, if its user has said so, whether higher scores mean out of scope."""
    name, _, end = detector.rpartition(":")
    return (name, end == "higher") if name and end in ("higher", "lower") else (detector, None)


_DETECTORS = replace(
    COLUMN, metavar="COL[:lower]", columns=lambda each: [with_direction(each)[0]]
).repeated()
_SURE = Purpose(
    "a classifier's scores or confidence",
    lambda rows: (
        rows.model.confidence is not None
        or (rows.model.has("scores") and not rows.model.gives_labels)
    ),
)


@dataclass(frozen=True)
class Options:
    out_of_scope: str | None = option(MARK, ABSTAINING, "data", of_case=True, in_every_table=True)
    """Marks inputs that the system is not meant for."""
    min_accuracy: float | None = option(
        SHARE.shown_as("A"), ABSTAINING, "analysis", is_for=_SURE, uses="validation"
    )
    """Find the confidence above which the model's answers are at least this accurate."""
    detectors: Sequence[str] = option(
        _DETECTORS, ABSTAINING, "systems", of_case=True, default=(), needs="out_of_scope"
    )
    """A score that is higher for out-of-scope inputs; with :lower, one that is lower."""
