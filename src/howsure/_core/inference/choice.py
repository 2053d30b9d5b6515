"""The one place that chooses a method: by family of metric, or by the name that a user gives."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from howsure._core.errors import InputError
from howsure._core.inference.effective_size import group_freedom, too_unequal
from howsure._core.inference.interval import (
    Interval,
    NoInterval,
    Randomness,
    symmetric,
)
from howsure._core.inference.methods import (
    bootstrap,
    class_means,
    correlations,
    linearised,
    mean_cautions,
    means,
    operating_points,
    proportions,
    quantiles,
    ranks,
    tables,
    tallies,
)
from howsure._core.inference.methods.permutation import permutation
from howsure._core.measures.base import Family, Measure, contrast
from howsure._core.method_descriptions import ONLY_FOR
from howsure._core.results import Direction, Note
from howsure._core.wording import listed, quoted, suggestion

# Measures of the family that a method is for. One gives an estimate, and two their difference.
Systems = Any
_Method = Callable[[Systems, Randomness], Interval]


@dataclass(frozen=True)
class Defaults:
    """All that inference knows of a family of metrics. Each method allows for the design."""

    estimate: _Method
    difference: _Method
    cautions: Callable[[Systems], Iterable[Note]] = lambda _: ()
    # A test of two separate sets of independent rows, with its name, if there is an exact one.
    exact_gap: tuple[str, Callable[[Any, Any, Direction | None], float]] | None = None


DEFAULTS: dict[Family, Defaults] = {
    "proportion": Defaults(
        lambda s, _: proportions.default(*s),
        lambda s, _: proportions.paired(*s),
        proportions.cautions,
        ("fisher", proportions.fisher),
    ),
    "table": Defaults(
        lambda s, r: tables.default(s[0], r), lambda s, r: tables.paired(s[0], s[1], r)
    ),
    "ranks": Defaults(
        lambda s, _: ranks.default(*s), lambda s, _: ranks.paired(*s), ranks.cautions
    ),
    "mean": Defaults(
        lambda s, _: means.default(*s), lambda s, _: means.paired(*s), mean_cautions.cautions
    ),
    "pooled": Defaults(linearised.of_totals, linearised.of_totals),
    "resampled": Defaults(bootstrap.expanded, bootstrap.expanded, bootstrap.cautions),
    "class_mean": Defaults(class_means.default, class_means.paired, class_means.cautions),
    "micro": Defaults(lambda s, _: tallies.of_things(*s), linearised.of_totals),
    "macro": Defaults(tallies.of_kinds, tallies.of_kinds),
    "smooth": Defaults(linearised.of_slopes, linearised.of_slopes),
    "quantile": Defaults(lambda s, _: quantiles.default(*s), lambda s, _: quantiles.paired(*s)),
    "correlation": Defaults(
        lambda s, _: correlations.default(*s), lambda s, _: correlations.paired(*s)
    ),
    "operating point": Defaults(
        lambda s, _: operating_points.default(*s), lambda s, _: operating_points.paired(*s)
    ),
}


@dataclass(frozen=True)
class _Textbook:
    run: _Method
    applies: Callable[[Systems], bool] = lambda _: True


def _normal(method: str, systems: Systems) -> Interval:
    first, value = systems[0], contrast([each.value for each in systems])
    variance = contrast([each.influence for each in systems]).variance
    if first.family == "proportion" and first.design.is_plain:
        variance *= 1 - 1 / first.support.rows  # The textbook divides by n here, not n - 1.
    return symmetric(
        method, value, variance, group_freedom(first) if method == "delong" else math.inf
    )


def _is_one_proportion(systems: Systems) -> bool:
    return len(systems) == 1 and systems[0].family == "proportion"


def _has_discordant_counts(systems: Systems) -> bool:
    first = systems[0]
    if len(systems) != 2 or first.family != "proportion" or first.picks_own_rows:
        return False
    return first.design.is_plain and all(each.cells() is not None for each in systems)


def _counts_pairs(systems: Systems) -> bool:
    return systems[0].family == "ranks" and bool(systems[0].counts_pairs)


TEXTBOOK = {
    "wald": _Textbook(lambda s, _: _normal("wald", s)),
    "wilson": _Textbook(lambda s, _: proportions.textbook_wilson(*s), _is_one_proportion),
    "clopper-pearson": _Textbook(
        lambda s, _: proportions.textbook_clopper_pearson(*s), _is_one_proportion
    ),
    "delong": _Textbook(lambda s, _: _normal("delong", s), _counts_pairs),
    "mcnemar-exact": _Textbook(lambda s, _: proportions.mcnemar_exact(*s), _has_discordant_counts),
    "bootstrap": _Textbook(bootstrap.percentile),
    "bca": _Textbook(bootstrap.bca),
    "permutation": _Textbook(lambda s, r: permutation(s[0], s[1], r), lambda s: len(s) == 2),
}


def method_named(name: object) -> str:
    key, known = str(name).strip().lower().replace("_", "-"), ["auto", "anytime", *TEXTBOOK]
    if key not in known:
        near = suggestion({"percentile": "bootstrap"}.get(key, key), known)
        raise InputError(f"There is no method {quoted(name)}.{near} There are {listed(known, 20)}.")
    return key


def applies(method: str, systems: Sequence[Measure]) -> bool:
    return method not in TEXTBOOK or TEXTBOOK[method].applies(systems)


def refuse(method: str) -> InputError:
    return InputError(
        f"The method {quoted(method)} is for {ONLY_FOR[method]}, which this is not. "
        "Leave the method out to get one that fits."
    )


def interval_for(systems: Systems, method: str, randomness: Randomness) -> Interval:
    """Under a design of one layer. Raises `NoInterval` where the rows cannot support one."""
    first = systems[0]
    unit = first.design.unit_name
    counts_suffice = unit == "row" and first.family in ("proportion", "table")
    if first.support.units < 2 and not counts_suffice:
        opening = "One of the classes has" if first.sides else "There is"
        is_part = not first.sides and unit != "row" and first.support.rows < first.design.n
        unit += " with the kind of row that this needs" * is_part
        raise NoInterval(f"{opening} only one {unit}, and an interval needs at least two.")
    # The intervals that count rows hold on any effective size. All others estimate a variance.
    only_counts = first.family == "proportion" and method in ("auto", "wilson", "clopper-pearson")
    if not only_counts and (reason := too_unequal(first.design)):
        raise NoInterval(reason)
    if method != "auto":
        return TEXTBOOK[method].run(systems, randomness)
    if len(systems) == 1:
        return DEFAULTS[first.family].estimate(systems, randomness)
    pair = [each.for_pairing() for each in systems]
    return DEFAULTS[pair[0].family].difference(pair, randomness)
