"""The options of a report for calibration and prediction intervals."""

from dataclasses import dataclass
from typing import Any

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._engine.options import CALIBRATION, SHARE, WHOLE, Form, Purpose, choice, option


def _two_columns(name: str, given: Any) -> tuple[str, str]:
    if not checks.is_pair(given):
        raise InputError(f"{name} must name two columns: the lower ends, and the upper ones.")
    return str(given[0]), str(given[1])


_ENDS = Form("LOW HIGH", tuple[str, str], "tuple[str, str]", _two_columns, list)
_METHOD = choice("temperature", "platt", "isotonic", metavar="METHOD")
_SCORES = Purpose(
    "probabilities or logits of classes",
    lambda rows: rows.model.has("probabilities") and not rows.model.gives_labels,
)
_FORECASTS = Purpose(
    "probabilities",
    lambda rows: rows.model.gives_forecast or bool(rows.task.events(rows.truth, rows.model)),
)
_QUANTITIES = Purpose("regression", lambda rows: rows.task.is_quantity)


@dataclass(frozen=True)
class Options:
    calibrate: str | None = option(
        _METHOD, CALIBRATION, "analysis", is_for=_SCORES, needs_rows=True, uses="validation"
    )
    """Show how much calibrating would help: temperature, platt or isotonic."""
    bins: int = option(WHOLE, CALIBRATION, "analysis", is_for=_FORECASTS, default=10)
    """The number of bins for the calibration error."""
    bin_strategy: str = option(
        choice("uniform", "quantile"), CALIBRATION, "analysis", is_for=_FORECASTS, default="uniform"
    )
    """Bins of equal width, or with equally many rows."""
    interval: tuple[str, str] | None = option(
        _ENDS, CALIBRATION, "systems", of_case=True, is_for=_QUANTITIES, needs_rows=True
    )
    """For regression: the two columns of each row's prediction interval."""
    interval_level: float | None = option(
        SHARE.shown_as("LEVEL"), CALIBRATION, "systems", needs_rows=True, needs="interval"
    )
    """The share of true values that those intervals claim to cover, such as 0.9."""
