"""Ratings on one or more criteria: scores, differences between systems, and agreement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any, Literal

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.data.sampling import FEW_RATERS
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.measures.means import UNBOUNDED
from howsure._core.results import Direction, Note
from howsure._core.wording import counted, listed, on_tables, option, option_name, quoted
from howsure.human._agreement import agreement_in
from howsure.human._crossed import judged
from howsure.human._estimates import rater_notes
from howsure.human._ratings import Ratings, is_wide, ratings_from
from howsure.human._results import Criterion, Difference, Rubric
from howsure.human._scale import SCALES, ScaleName, checked_levels
from howsure.human._scores import Scores
from howsure.human._source import Source, one_of_these

ROLES = ("item", "system", "rater", "criterion", "rating", "group")
MOST_CRITERIA = 100
# Past this many systems, their pairs are too many to read or to tell apart.
MOST_SYSTEMS_IN_PAIRS = 25
MOST_SYSTEMS = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`levels` are for every criterion, or for each by its name."""

    scale: object = None
    levels: Any = None
    bounds: object = None
    baseline: object = None
    better: object = "higher"
    margin: object = None
    fixed_raters: object = False
    confidence_level: object = 0.95


@on_tables()
def rubric(
    table: Any,
    *,
    item: str | Sequence[str] | None = None,
    system: str | None = None,
    rater: str | None = None,
    rating: str | Sequence[str] | None = None,
    criterion: str | None = None,
    group: str | None = None,
    scale: ScaleName | None = None,
    levels: Sequence[object] | Mapping[str, Sequence[object]] | None = None,
    bounds: tuple[float, float] | None = None,
    baseline: str | None = None,
    better: Literal["higher", "lower"] = "higher",
    margin: float | None = None,
    fixed_raters: bool = False,
    confidence_level: float = 0.95,
) -> Rubric:
    """Each system's mean rating and the paired differences, allowing for items and raters.

    Criteria are several `rating` columns, or the values of the column `criterion`. Every pair of
    systems is compared, or each with the `baseline`. With `fixed_raters`, the intervals hold for
    these raters only, not for other people like them.

    >>> wide = {"item": [1, 1, 2, 2], "system": ["new", "old"] * 2}
    >>> wide |= {"Ann": [5, 3, 4, 4], "Bo": [4, 3, 5, 2]}
    >>> found = rubric(wide, rating=["Ann", "Bo"], levels=[1, 2, 3, 4, 5]).criteria["rating"]
    >>> found.scores["new"].value, found.differences[0].comparison.difference.value
    (4.5, 1.5)
    """
    roles = dict(zip(ROLES, (item, system, rater, criterion, rating, group), strict=True))
    settings = Settings(
        scale=scale,
        levels=levels,
        bounds=bounds,
        baseline=baseline,
        better=better,
        margin=margin,
        fixed_raters=fixed_raters,
        confidence_level=confidence_level,
    )
    return rubric_of(Source(table, roles), settings)


def rubric_of(source: Source, settings: Settings) -> Rubric:
    systems, parts = (
        source.optional_keys("system"),
        list(islice(_criteria(source), MOST_CRITERIA + 1)),
    )
    if systems is None and (settings.baseline is not None or settings.margin is not None):
        raise InputError(
            f"There are no systems to compare. Name their column with {option('system')}."
        )
    if len(parts) > MOST_CRITERIA or len(systems or ()) > MOST_SYSTEMS:
        raise InputError(f"The limit is {MOST_CRITERIA} criteria and {MOST_SYSTEMS:,} systems.")
    criteria, items, raters, count = {}, set[str](), set[str](), 0
    for name, columns, rows in parts:
        levels = _levels(settings.levels, name)
        scale = _scale(settings.scale, columns, levels, systems is not None)
        ratings, notes = ratings_from(source, columns, scale, levels, rows, systems)
        about = f"On {quoted(name)}: " * (len(parts) > 1)
        source.note(*(replace(each, message=about + each.message) for each in notes))
        criteria[name] = _criterion(ratings, _bounds(ratings, columns, settings), settings)
        items |= {*ratings.items.names}
        raters |= {*ratings.raters.names}
        count += len(ratings.values)
    if systems is not None and not all(each.scores for each in criteria.values()):
        message = "Categories without an order have no mean, so the systems are not compared."
        source.note(Note("systems_not_compared", message))
    if any(each.scores for each in criteria.values()):
        source.note(*rater_notes(len(raters), checks.flag("fixed_raters", settings.fixed_raters)))
    return Rubric(
        criteria=criteria,
        n_items=len(items),
        n_raters=len(raters),
        n_ratings=count,
        warnings=source.notes,
    )


def _criteria(source: Source) -> Iterator[tuple[str, Sequence[Column], Ints]]:
    columns, named = source.columns("rating"), source.optional_keys("criterion")
    if named is not None:
        own = columns if is_wide(source) else [source.column("rating")]
        for at, name in enumerate(named.names):
            # Each criterion has a scale of its own, so it must not see the others' ratings.
            others = named.codes != at
            yield name, [each.without(others) for each in own], np.flatnonzero(~others)
    elif is_wide(source):
        yield "rating", columns, np.arange(source.rows)
    else:
        yield from ((each.name, [each], np.arange(source.rows)) for each in columns)


def _levels(given: Any, criterion: str) -> list[str]:
    if isinstance(given, Mapping) and criterion not in given:
        raise InputError(f"levels has no entry for the criterion {quoted(criterion)}.")
    return checked_levels(given[criterion] if isinstance(given, Mapping) else given)


def _scale(
    given: object, columns: Sequence[Column], levels: Sequence[str], scored: bool
) -> ScaleName:
    if given is not None:
        return checks.one_of("scale", given, SCALES)
    if levels or scored:
        return "ordinal"
    written = {word.strip() for each in columns for word in each.texts().levels}
    if len(written) > 2 and any(each.numeric_share() > 0.5 for each in columns):
        raise InputError(
            f"The ratings in {columns[0].describe()} could be categories or amounts. Say which "
            f"with {option('scale')}: {listed(SCALES, last='or')}."
        )
    return "nominal"


def _bounds(ratings: Ratings, columns: Sequence[Column], settings: Settings) -> tuple[float, float]:
    points, given = ratings.scale.points, checks.bounds(settings.bounds)
    if given is None:
        return (points[0], points[-1]) if points else UNBOUNDED
    if points or ratings.scale.words:
        raise InputError(f"{option_name('bounds')} is for numbers without levels.")
    for column in columns:
        outside = (column.numbers() < given[0]) | (column.numbers() > given[1])
        refuse_rows(column, outside, "a rating outside the bounds", "Correct one or the other.")
    return given


def _criterion(ratings: Ratings, bounds: tuple[float, float], settings: Settings) -> Criterion:
    level = checks.confidence_level(settings.confidence_level)
    agreement = agreement_in(ratings, level)
    if ratings.systems is None or not ratings.scale.is_ordered:
        return Criterion(scores={}, differences=(), agreement=agreement)
    raters_vary = not checks.flag("fixed_raters", settings.fixed_raters)
    scores = Scores(ratings, bounds, raters_vary, Inference(confidence_level=level))
    direction: Direction = checks.one_of("better", settings.better, ("higher", "lower"))
    means, margin = scores.means(), checks.margin(settings.margin)
    checks.margin_fits(margin, "the scale", bounds)
    pairs = _pairs(list(means), settings.baseline)
    views = [scores]
    if raters_vary and 1 < len(ratings.raters) < FEW_RATERS:
        views.append(Scores(ratings, bounds, False, Inference(confidence_level=level)))
    compared = [judged([v.difference(*pair) for pair in pairs], direction, margin) for v in views]
    return Criterion(
        scores=means,
        differences=tuple(
            Difference(*pair, *own) for pair, *own in zip(pairs, *compared, strict=True)
        ),
        agreement=agreement,
        bounds=bounds if np.isfinite(bounds).all() else None,
    )


def _pairs(systems: Sequence[str], baseline: object) -> list[tuple[str, str]]:
    if baseline is not None:
        base = one_of_these(baseline, systems, "system")
        return [(each, base) for each in systems if each != base]
    if len(systems) > MOST_SYSTEMS_IN_PAIRS:
        raise InputError(
            f"{counted(len(systems), 'system')} make too many pairs; the limit is "
            f"{MOST_SYSTEMS_IN_PAIRS}. Name one as the baseline, with {option('baseline')}."
        )
    return list(combinations(systems, 2))
