"""The options of a report for survival."""

from dataclasses import dataclass, replace

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.wording import option_name
from howsure._engine.options import MARK, NUMBER, OVER_TIME, option


def checked_horizon(name: str, given: object) -> float:
    if (horizon := checks.number(name, given)) <= 0:
        raise InputError(f"{option_name(name)} must be a time above 0, not {horizon:g}.")
    return horizon


_TIME = replace(NUMBER, metavar="TIME", checked=checked_horizon)


@dataclass(frozen=True)
class Options:
    event: str | None = option(MARK, OVER_TIME, "data", in_every_table=True)
    """For survival: marks the rows whose event was seen. The others are censored, and --label is
    the time to either."""
    horizon: float | None = option(_TIME, OVER_TIME, "analysis", in_every_table=True, needs="event")
    """The time at which to judge survival predictions, in the unit of --label."""
