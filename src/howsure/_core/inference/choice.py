"""The one place that chooses a method: by family of metric, or by the name that a user gives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from howsure._core.errors import InputError
from howsure._core.inference.effective_size import group_freedom, too_unequal
from howsure._core.inference.interval import (
    Interval,
    NoInterval,
    Randomness,
    deviate_at,
    symmetric,
    two_sided,
)
from howsure._core.inference.methods import bootstrap, linearised, means, proportions, ranks, tables
from howsure._core.inference.methods.permutation import permutation
from howsure._core.measures.base import Family, Measure, contrast
from howsure._core.measures.proportions import PredictedShare, Proportion
from howsure._core.measures.rankings import Ranking
from howsure._core.measures.ranks import is_auc
from howsure._core.wording import listed, quoted, suggestion

# Measures of the family that a method is for. One gives an estimate, and two their difference.
Systems = Any
_Method = Callable[[Systems, Randomness], Interval]

# For each family: the default for an estimate, and for a difference. Each allows for the design.
_DEFAULTS: dict[Family, tuple[_Method, _Method]] = {
    "proportion": (lambda s, _: proportions.default(*s), lambda s, _: proportions.paired(*s)),
    "table": (lambda s, r: tables.default(s[0], r), lambda s, r: tables.paired(s[0], s[1], r)),
    "ranks": (lambda s, _: ranks.default(*s), lambda s, _: ranks.paired(*s)),
    "mean": (lambda s, _: means.default(*s), lambda s, _: means.paired(*s)),
    "corpus": (linearised.of_totals, linearised.of_totals),
    "function": (bootstrap.expanded, bootstrap.expanded),
    "smooth": (linearised.of_slopes, linearised.of_slopes),
}


@dataclass(frozen=True)
class _Textbook:
    run: _Method
    applies: Callable[[Systems], bool] = lambda _: True
    is_for: str = "any metric"


def _normal(method: str, systems: Systems) -> Interval:
    first, value = systems[0], contrast([each.value for each in systems])
    variance = first.design.variance(contrast([each.influence for each in systems]))
    if isinstance(first, Proportion) and first.design.is_plain:
        variance *= 1 - 1 / first.support.rows  # The textbook divides by n here, not n - 1.
    return symmetric(
        method, value, variance, group_freedom(first) if method == "delong" else math.inf
    )


def _is_one_proportion(systems: Systems) -> bool:
    return len(systems) == 1 and isinstance(systems[0], Proportion)


def _has_discordant_counts(systems: Systems) -> bool:
    counts = all(type(each) is Proportion and each.cells() is not None for each in systems)
    return len(systems) == 2 and counts and systems[0].design.is_plain


_ONE_PROPORTION = "an estimate of a proportion, such as accuracy or recall"
TEXTBOOK = {
    "wald": _Textbook(lambda s, _: _normal("wald", s)),
    "wilson": _Textbook(
        lambda s, _: proportions.textbook_wilson(*s), _is_one_proportion, _ONE_PROPORTION
    ),
    "clopper-pearson": _Textbook(
        lambda s, _: proportions.textbook_clopper_pearson(*s), _is_one_proportion, _ONE_PROPORTION
    ),
    "delong": _Textbook(lambda s, _: _normal("delong", s), lambda s: is_auc(s[0]), "roc_auc"),
    "mcnemar-exact": _Textbook(
        lambda s, _: proportions.mcnemar_exact(*s),
        _has_discordant_counts,
        "a comparison of accuracy, recall or the like, on rows without groups, strata, weights "
        "or time order",
    ),
    "bootstrap": _Textbook(bootstrap.percentile),
    "bca": _Textbook(bootstrap.bca),
    "permutation": _Textbook(
        lambda s, r: permutation(s[0], s[1], r), lambda s: len(s) == 2, "a comparison"
    ),
}


def method_named(name: object) -> str:
    key, known = str(name).strip().lower().replace("_", "-"), ["auto", *TEXTBOOK]
    if key not in known:
        near = suggestion({"percentile": "bootstrap"}.get(key, key), known)
        raise InputError(f"There is no method {quoted(name)}.{near} There are {listed(known, 20)}.")
    return key


def applies(method: str, systems: Sequence[Measure]) -> bool:
    return method == "auto" or TEXTBOOK[method].applies(systems)


def refuse(method: str) -> InputError:
    return InputError(
        f"The method {quoted(method)} is for {TEXTBOOK[method].is_for}, which this is not. "
        "Leave the method out to get one that fits."
    )


def interval_for(systems: Sequence[Measure], method: str, randomness: Randomness) -> Interval:
    """Raises `NoInterval` where the rows cannot support one."""
    layers = systems[0].design.layers()
    intervals = [
        _interval([s.under(layer) for s in systems], method, randomness) for layer in layers
    ]
    value = contrast([each.value for each in systems])
    found = intervals[0] if len(intervals) == 1 else _two_way(value, *intervals)
    share = systems[0].design.drawn_share
    return _within_pool(value, found, share) if share else found


def _within_pool(value: float, interval: Interval, drawn_share: float) -> Interval:
    """The finite-population correction: only the rows that were not drawn are in doubt."""
    left = math.sqrt(1 - drawn_share)

    def limits(alpha: float) -> tuple[float, float]:
        low, high = interval.limits(alpha)
        return value - (value - low) * left, value + (high - value) * left

    return replace(interval, limits=limits, test=None)


def _interval(systems: Systems, method: str, randomness: Randomness) -> Interval:
    first = systems[0]
    unit = first.design.unit_name
    counts_suffice = unit == "row" and first.family in ("proportion", "table")
    if first.support.units < 2 and not counts_suffice:
        opening = "One of the classes has" if isinstance(first, Ranking) else "There is"
        raise NoInterval(f"{opening} only one {unit}, and an interval needs at least two.")
    # The intervals that count rows hold on any effective size. All others estimate a variance.
    only_counts = first.family == "proportion" and method in ("auto", "wilson", "clopper-pearson")
    if not only_counts and (reason := too_unequal(first.design)):
        raise NoInterval(reason)
    if method != "auto":
        return TEXTBOOK[method].run(systems, randomness)
    if len(systems) == 2 and isinstance(first, PredictedShare):
        # Precision and F1 of two systems rest on different rows, so their tables are compared.
        systems = [each.as_table() for each in systems]
    return _DEFAULTS[systems[0].family][len(systems) - 1](systems, randomness)


def _two_way(value: float, by_group: Interval, by_time: Interval, by_both: Interval) -> Interval:
    """Groups, and the time or raters that cut across them, each add their share.

    What they have in common is taken off. This is the rule of Cameron, Gelbach and Miller (2011),
    applied to each side's reach.
    """

    def reach(group: float, time: float, both: float) -> float:
        group, time, both = abs(group - value), abs(time - value), abs(both - value)
        return max(
            math.sqrt(max(math.hypot(group, time) - both, 0) * (math.hypot(group, time) + both)),
            group,
            time,
        )

    def limits(alpha: float) -> tuple[float, float]:
        lows, highs = zip(
            *(each.limits(alpha) for each in (by_group, by_time, by_both)), strict=True
        )
        return value - reach(*lows), value + reach(*highs)

    def test() -> float:
        def towards_zero(z: float) -> float:
            return abs(limits(two_sided(z))[value < 0] - value)

        # A limit that stays at 0 exactly does not leave it out.
        return max(two_sided(deviate_at(towards_zero, abs(value) * (1 - 1e-8))), by_group.least_p)

    sizes = [each.effective_n for each in (by_group, by_time) if each.effective_n is not None]
    return replace(by_group, limits=limits, test=test, effective_n=min(sizes, default=None))
