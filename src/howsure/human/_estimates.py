"""From intervals to estimates, in the words of a study."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from howsure._core.data.sampling import FEW_RATERS
from howsure._core.inference.cautions import FEW_GROUPS, few_units_note
from howsure._core.inference.interval import Interval
from howsure._core.results import Estimate, Note, undefined
from howsure._core.wording import counted


def estimate_from(
    interval: Interval,
    value: float,
    level: float,
    n: int,
    span: tuple[float, float] = (-math.inf, math.inf),
) -> Estimate:
    low, high = interval.limits(1 - level)
    low, high = min(max(low, span[0]), value), max(min(high, span[1]), value)
    if not math.isfinite(high - low):
        return undefined(
            "These answers are too few for an interval at this confidence level.", level, n, value
        )
    return Estimate(
        value=float(value),
        low=float(low),
        high=float(high),
        confidence_level=level,
        n=n,
        method=interval.method,
    )


def only_one(noun: str) -> str:
    return f"There is only one {noun}, and an interval needs at least two."


def few(count: int, noun: str) -> tuple[Note, ...]:
    return (few_units_note(count, counted(count, noun)),) if count < FEW_GROUPS else ()


def noted(estimate: Estimate, notes: Iterable[Note]) -> Estimate:
    return replace(estimate, warnings=(*estimate.warnings, *notes))


def in_terms_of(estimate: Estimate, row: str, group: str = "group") -> Estimate:
    """The core speaks of rows and groups, which a study knows as items, votes or participants."""

    def reworded(text: str) -> str:
        return re.sub(r"\b(row|group)(?=s?\b)", lambda f: row if f[1] == "row" else group, text)

    return replace(
        estimate,
        reason=estimate.reason and reworded(estimate.reason),
        warnings=tuple(replace(w, message=reworded(w.message)) for w in estimate.warnings),
    )


def rater_notes(raters: int, are_fixed: bool) -> Iterator[Note]:
    if raters == 1:
        yield Note("few_raters", "One person did all the rating, so this may not hold for others.")
    elif are_fixed:
        message = f"The intervals hold for these {raters:,} raters only, not for other people."
        yield Note("fixed_raters", message)
    elif raters < FEW_RATERS:
        message = (
            f"Only {raters} people rated, so intervals for people like them are wide. For just "
            f"these raters, give --fixed-raters."
        )
        yield Note("few_raters", message)
