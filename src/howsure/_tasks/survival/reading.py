"""Reading times, events and risks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Floats, Mask
from howsure._core.columns.array_column import ArrayColumn, derived
from howsure._core.columns.column import Column, finite_numbers, refuse_rows
from howsure._core.columns.column_names import Names
from howsure._core.data.design import Design
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Truth
from howsure._core.data.roles import Roles
from howsure._core.errors import InputError
from howsure._core.wording import current_audience, listed, option, quoted, suggestion
from howsure._tasks.classification.reading.misreadings import CLEARLY
from howsure._tasks.survival._options import checked_horizon
from howsure._tasks.survival.measures import Concordance

_CENSORED = Names(r"(is_|right_)?censor(ed|ing|ship)?|cnsr|alive")
_LIKE_SURVIVAL = Names(r"(\w+_)?(surv|survival|time|days|months|years|median|expected)\d*(_\w+)?")


@dataclass(frozen=True, eq=False)
class Outcomes(Truth):
    """The `values` have the fields `event` and `time`."""

    horizon: float = math.inf

    @property
    def times(self) -> Floats:
        return np.ascontiguousarray(self.values["time"])

    @property
    def events(self) -> Mask:
        return np.ascontiguousarray(self.values["event"])


@dataclass(frozen=True)
class Events:
    """`seen` is 1 for an event, 0 where the row is censored, and NaN if that is unknown."""

    seen: Floats
    horizon: float


def with_events(roles: Roles, event: Column, value: str | None, horizon: float | None) -> Roles:
    seen = _seen(event, value)
    extras = [*roles.extras, (derived(event, seen), "event")]
    return replace(roles, extras=extras, beside=Events(seen, horizon or math.inf))


def from_keywords(roles: Roles, given: Mapping[str, Any]) -> Roles:
    label, event, horizon = roles.label, given.get("event"), given.get("horizon")
    assert isinstance(label, ArrayColumn)
    if fields := label.values.dtype.names:
        if len(fields) != 2 or label.values.dtype[0] != np.bool_ or event is not None:
            raise InputError(
                "A structured y_true has two fields: whether the event was seen, as a boolean, "
                "and then the time. It needs no event beside it."
            )
        event, label = label.values[fields[0]], derived(label, label.values[fields[1]])
    elif event is None:
        raise InputError(
            "Survival needs to know whose event was seen. Give the times as y_true and 1 or 0 for "
            "each as event, or give scikit-survival's structured array as y_true."
        )
    column = ArrayColumn(event, "event")
    checks.same_length({label.name: len(label), "event": len(column)})
    horizon = None if horizon is None else checked_horizon("horizon", horizon)
    return with_events(replace(roles, label=label), column, None, horizon)


def _seen(column: Column, value: str | None) -> Floats:
    texts = column.texts()
    keys = [loose_key(each) for each in texts.levels]
    found = f"The values in {column.describe()} are {listed(map(quoted, texts.levels), 6)}."
    if value is not None and loose_key(value) not in keys:
        raise InputError(f"No row has {quoted(value)}. {found}{suggestion(value, texts.levels)}")
    if value is None and column.name in _CENSORED:
        raise InputError(
            f"By its name, {column.describe()} marks the rows without an event. Say which value "
            f"is an event, as in {option('event', f'{column.name}=0')}."
        )
    if value is None and not {*keys} <= {"0", "1", "no", "yes"}:
        remedy = f"Say which is the event, with {option('event', f'{column.name}=VALUE')}."
        if current_audience() == "arrays":
            remedy = "Give 1 where the event was seen, and 0 where the row is censored."
        raise InputError(f"{found} {remedy}")
    wanted = ("1", "yes") if value is None else (loose_key(value),)
    return np.array([*(key in wanted for key in keys), np.nan])[texts.codes]


def outcomes_in(label: Column, events: Events) -> tuple[Any, Mask]:
    """With the rows that have no time."""
    times = finite_numbers(label)
    refuse_rows(label, times < 0, "a negative time", "Give the time since follow-up began.")
    values = np.empty(len(times), [("event", np.bool_), ("time", np.float64)])
    values["event"], values["time"] = events.seen == 1, times
    return values, np.isnan(times)


def refuse_reversed(column: Column, risks: Floats, truth: Outcomes, events: Events) -> None:
    """A score is never flipped. A name such as p_survival lowers the evidence that is needed."""
    known = ~np.isnan(risks + truth.times + events.seen)
    if not truth.events[known].any():
        return
    measure = Concordance(
        Design(int(known.sum())), truth.times[known], truth.events[known], risks[known]
    )
    if not measure.value < 0.5:
        return
    error = math.sqrt(max(measure.variance, measure.typical_variance(0.5) / 2))
    if 0.5 - measure.value > error * (1 if column.name in _LIKE_SURVIVAL else CLEARLY - 1):
        is_chance = risks[known].min() >= 0 and risks[known].max() <= 1
        kind, remedy = ("a predicted time", "its negative")
        if is_chance:
            kind, remedy = "the probability of surviving", "1 minus it"
        raise InputError(
            f"Rows with a higher value in {column.describe()} have later events (C-index "
            f"{measure.value:.2f}), but a risk must be higher for earlier ones. If it is {kind}, "
            f"give {remedy}. If not, check that the event is 1 where it was seen."
        )
