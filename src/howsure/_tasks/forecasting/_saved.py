"""What a report saves of forecasts."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class Horizon(Record):
    """The primary metric by system, on the forecasts from `first` to `last` steps ahead."""

    first: int
    last: int
    estimates: dict[str, Estimate]


class RangeCoverage(Record):
    """The share of true values within the model's prediction intervals that claim `level`."""

    level: float
    coverage: Estimate
    p_adjusted: float | None = None


class Forecasts(Record):
    series: int
    horizons: tuple[Horizon, ...]
    ranges: tuple[RangeCoverage, ...] = ()


class ForecastsPart(Record):
    forecasts: Forecasts | None = None
