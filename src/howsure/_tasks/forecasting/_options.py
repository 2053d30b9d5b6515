"""The options of a report for forecasts."""

from dataclasses import dataclass, replace

from howsure._core import checks
from howsure._engine.options import COLUMN, OVER_TIME, TABLE, WHOLE, option


def checked_season(name: str, given: object) -> int:
    return checks.whole_number(name, given, 1, 10**9)


_STEPS = replace(WHOLE, checked=checked_season)


@dataclass(frozen=True)
class Options:
    series: str | None = option(COLUMN, OVER_TIME, "data", in_every_table=True)
    """For forecasts: names each row's time series. --time is the time that is forecast."""
    history: object = option(TABLE, OVER_TIME, "data", in_every_table=True)
    """The earlier values of each series, under the same column names. For MASE, RMSSE and the naive
    forecast."""
    season: int | None = option(
        _STEPS, OVER_TIME, "analysis", default_words="1", in_every_table=True, needs="history"
    )
    """The steps in a season, such as 12 for months. The naive forecast repeats the last season."""
    cutoff: str | None = option(
        COLUMN, OVER_TIME, "data", default_words="cutoff, if there is one", in_every_table=True
    )
    """The last time that each forecast could see, where a series was forecast several times."""
