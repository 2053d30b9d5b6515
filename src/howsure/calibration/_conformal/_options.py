"""The option of a report for prediction sets."""

from dataclasses import dataclass

from howsure._engine.options import CALIBRATION, SHARE, Purpose, option

_FITS = Purpose(
    "probabilities or logits of classes, and for regression",
    lambda rows: (
        rows.task.is_quantity
        or (
            rows.task.has_classes
            and rows.model.has("probabilities")
            and not rows.model.gives_labels
        )
    ),
)
_WHY = "the sets are sized on other rows than those that they are checked on"


@dataclass(frozen=True)
class Options:
    conformal: float | None = option(
        SHARE.shown_as("LEVEL"), CALIBRATION, "analysis", is_for=_FITS, needs="validation", why=_WHY
    )
    """With --validation: make prediction sets or intervals that hold this share of true answers,
    such as 0.9, and check them."""
