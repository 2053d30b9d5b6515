"""The mean of a figure over fixed datasets, with an interval for new rows of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.data.design import Influence
from howsure._core.inference.estimates import Inferred
from howsure._core.inference.interval import Interval, z_for
from howsure._core.results import Note, undefined
from howsure._core.wording import printable

METHOD = "dataset-mean"
# Among high scores these warnings would be on every other figure, and the intervals allow for them.
ALLOWED_FOR = ("few_events", "few_disagreements")


@dataclass(frozen=True)
class Term:
    """A figure on one dataset. `groups` numbers its groups among those of all the datasets."""

    dataset: str
    found: Inferred
    influence: Influence | None
    groups: Ints | None = None
    # Whether it is a mean over training runs, which may be lucky on every dataset at once.
    has_runs: bool = False


def average(terms: Sequence[Term]) -> Inferred:
    estimates, count = [each.found.estimate for each in terms], len(terms)
    level, rows = estimates[0].confidence_level, sum(each.n for each in estimates)
    values = [each.value for each in estimates if each.value is not None]
    value = fmean(values) if len(values) == count else None
    least, most = (sum(ends) / count for ends in zip(*(e.found.span for e in terms), strict=True))
    for term, own in zip(terms, estimates, strict=True):
        if own.value is None or (value is not None and own.low is None):
            reason = f"On {printable(term.dataset)}: {own.reason}"
            return Inferred(undefined(reason, level, rows, value), None, (least, most))
    influences = [each.influence for each in terms if each.influence is not None]
    errors = np.sqrt([each.variance for each in influences])
    correlations = _correlations(influences, [each.groups for each in terms])
    if any(each.has_runs for each in terms):
        correlations = np.ones_like(correlations)

    def combined(reaches: Floats) -> float:
        # Noise in the correlations may not narrow the interval.
        return math.sqrt(max(reaches @ correlations @ reaches, reaches @ reaches))

    def limits(alpha: float) -> tuple[float, float]:
        lows, highs = np.array([each.found.limits(alpha) for each in terms], np.float64).T
        if not np.isfinite(halves := (highs - lows) / 2).all():
            return -math.inf, math.inf
        # An interval leans to one side by its skewness over its variance, and both of those add up.
        shifts = (lows + highs) / 2 - values
        shift = float(np.average(shifts, weights=halves**2)) if halves.any() else 0.0
        # Near a bound an interval is short, which is right for one dataset but not for many.
        reach, total = max(combined(halves), z_for(alpha) * combined(errors)), sum(values)
        # One dataset's lean may not take away the doubt that the others leave on that side.
        down = max(reach - shift, min(combined(values - lows), reach))
        up = max(reach + shift, min(combined(highs - values), reach))
        return (total - down) / count, (total + up) / count

    found = Inferred(undefined(None, level, rows, value), Interval(METHOD, limits), (least, most))
    low, high = found.limits(1 - level)
    estimate = replace(found.estimate, low=low, high=high, method=METHOD, warnings=_warnings(terms))
    return replace(found, estimate=estimate)


def _warnings(terms: Sequence[Term]) -> tuple[Note, ...]:
    """The first of each kind."""
    found: dict[str, Note] = {}
    for term in terms:
        for note in (e for e in term.found.estimate.warnings if e.code not in ALLOWED_FOR):
            found.setdefault(note.code, Note(note.code, f"On {printable(term.dataset)}: {note}"))
    return tuple(found.values())


def _correlations(influences: Sequence[Influence], groups: Sequence[Ints | None]) -> Floats:
    """Datasets are independent, unless they share groups or may share stretches of time."""
    found = np.eye(len(groups))
    if grouped := [(at, own) for at, own in enumerate(groups) if own is not None]:
        moves = np.zeros((len(groups), max(own.max() for _, own in grouped) + 1))
        for at, own in grouped:
            values = influences[at].values
            moves[at, own] = values / (np.linalg.norm(values) or 1)
        found = moves @ moves.T
        np.fill_diagonal(found, 1)
    timed = [bool(e.design.groups_are_blocks or e.design.crossing) for e in influences]
    found[np.ix_(timed, timed)] = 1
    return found
