"""What a user expects of a test set that does not exist yet, checked before it is used."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from howsure._core.errors import InputError
from howsure._core.inference.effective_size import shrunk_size
from howsure._core.metric import KNOWN_AS
from howsure._core.wording import listed, option, quoted, suggestion

Family = Literal["proportion", "mean", "auc"]

_OF_POSITIVES = ("recall", "false_negative_rate")
_OF_NEGATIVES = ("specificity", "false_positive_rate")
_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(("accuracy", *_OF_POSITIVES, *_OF_NEGATIVES), "proportion"),
    "roc_auc": "auc",
    **dict.fromkeys(("mean", "mae", "mse", "bias", "brier", "log_loss"), "mean"),
}


def number(
    name: str,
    value: object,
    meaning: str,
    low: float,
    high: float = math.inf,
    ends: Literal["()", "[]", "(]", "[)"] = "()",
) -> float:
    """A required number in a range, whose `ends` are written as for an interval."""
    if value is None:
        raise InputError(f"Give {option(name)}, {meaning}.")
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{option(name)} takes a number, not {quoted(value)}. It is {meaning}.")
    given = float(value)
    allowed_ends = [end for end, mark in zip((low, high), ends, strict=True) if mark in "[]"]
    if low < given < high or given in allowed_ends:
        return given
    rule = f"{'at least' if low in allowed_ends else 'above'} {low:g}" if low > -math.inf else ""
    if high < math.inf:
        rule += f" and {'at most' if high in allowed_ends else 'below'} {high:g}"
    message = f"{option(name)} must be {rule or 'finite'}, not {given:g}. It is {meaning}."
    if high <= 1 < given < 100:
        message += f" For {given:g}%, write {given / 100:g}."
    raise InputError(message)


def refuse_unused(metric: str, **arguments: object) -> None:
    """An assumption that would be ignored is likely to have been meant for another metric."""
    for name, value in arguments.items():
        if value is not None:
            raise InputError(
                f"{option(name)} plays no part in this calculation for {metric}. "
                f"Leave it out, or name another metric with {option('metric')}."
            )


def resolve_metric(metric: str, sd: float | None) -> tuple[str, Family]:
    """The metric that is meant and its family. `sd` turns the default, accuracy, into a mean."""
    if isinstance(metric, str):
        metric = KNOWN_AS.get(metric.lower(), metric)
    if metric == "accuracy" and sd is not None:
        metric = "mean"
    if metric == "precision":
        raise InputError(
            f"Precision is based on the rows that are predicted positive. {option('half_width')} "
            f"with {option('metric', 'accuracy')} and the precision as {option('expected')} gives "
            "the number of those rows: divide it by their share of all rows."
        )
    if not isinstance(metric, str) or metric not in _FAMILIES:
        raise InputError(
            f"There is no size formula for {quoted(metric)}.{suggestion(str(metric), [*_FAMILIES])}"
            f" {option('metric')} takes {listed(_FAMILIES, most=len(_FAMILIES), last='or')}."
        )
    return metric, _FAMILIES[metric]


def checked_alpha(confidence_level: float) -> float:
    return 1 - number("confidence_level", confidence_level, "the interval's coverage", 0, 1)


def checked_prevalence(prevalence: float | None) -> float:
    return number("prevalence", prevalence, "the share of rows that are positive", 0, 1)


def counted_share(metric: str, prevalence: float | None) -> float:
    """The share of the rows that a proportion rests on: for recall, the positive ones."""
    if metric in _OF_POSITIVES:
        return checked_prevalence(prevalence)
    if metric in _OF_NEGATIVES:
        return 1 - checked_prevalence(prevalence)
    refuse_unused(metric, prevalence=prevalence)
    return 1.0


@dataclass(frozen=True)
class Grouping:
    """Rows come in groups of `size`. A unit is what is sampled: a group, or else a single row."""

    size: float
    icc: float

    @property
    def is_grouped(self) -> bool:
        return self.size > 1

    @property
    def design_effect(self) -> float:
        """How many times the variance exceeds that of as many independent rows."""
        return 1 + (self.size - 1) * self.icc

    def worth(self, units: float) -> float:
        """The independent rows that howsure's methods take this many units for."""
        rows = units * self.size
        return shrunk_size(rows / self.design_effect, units) if self.is_grouped else rows

    def rows(self, units: int) -> int:
        return _whole(units * self.size)

    def fewest_units(self, share: float) -> int:
        """A variance between groups needs two groups among the share of rows that count."""
        return _whole((2 if self.is_grouped else 1) / max(share, 1e-15))


def checked_grouping(group_size: float, icc: float | None) -> Grouping:
    size = number("group_size", group_size, "the number of rows in a group", 1, ends="[)")
    if size == 1 and icc is None:
        return Grouping(size=1, icc=0)
    meaning = "the correlation between the results of two rows of one group"
    if icc is None:
        raise InputError(
            f"With {option('group_size')}, give {option('icc')}, {meaning}. If you have no "
            f"estimate, {option('icc', 1)} is the safe extreme: a group counts as one row."
        )
    correlation = number("icc", icc, meaning, 0, 1, ends="[]")
    if size == 1 and correlation > 0:
        raise InputError(f"With {option('icc')}, give {option('group_size')} above 1.")
    return Grouping(size=size, icc=correlation)


def _whole(count: float) -> int:
    """Round up, but not for the last bit of a product such as 50 * 1.1."""
    return math.ceil(round(count, 6))


_MOST_UNITS = 10**12


def smallest_count(is_enough: Callable[[int], bool], fewest: int, remedy: str) -> int:
    low = high = fewest
    while high <= _MOST_UNITS and not is_enough(high):
        low, high = high + 1, 2 * high
    if high > _MOST_UNITS:
        raise InputError(f"That would take hundreds of billions of rows, or more. {remedy}")
    return low + bisect_left(range(low, high), True, key=is_enough)
