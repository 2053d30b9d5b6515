"""Ratings in long form, from a long or a wide table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.column import Column
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, option, quoted
from howsure.human._scale import Scale, ScaleName, read_ratings
from howsure.human._source import Keys, Source


@dataclass(frozen=True)
class Ratings:
    """One entry for each rating. `units` were sampled independently: items, or groups of them."""

    scale: Scale
    values: Floats
    items: Keys
    raters: Keys
    units: Keys
    systems: Keys | None = None

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            values=self.values[rows],
            items=self.items.take(rows),
            raters=self.raters.take(rows),
            units=self.units.take(rows),
            systems=None if self.systems is None else self.systems.take(rows),
        )

    @property
    def rated(self) -> Keys:
        """What each rating is of: an item, or one system's output for it."""
        return self.items if self.systems is None else self.systems.within(self.items)


def is_wide(source: Source) -> bool:
    """Whether each column of ratings is a rater's."""
    return not source.has("rater") and len(source.columns("rating")) > 1


def ratings_from(
    source: Source,
    columns: Sequence[Column],
    scale: ScaleName,
    levels: Sequence[str],
    rows: Ints,
    systems: Keys | None = None,
) -> tuple[Ratings, list[Note]]:
    """One criterion's ratings on some rows. Several `columns` are those of a wide table."""
    read, values, notes = read_ratings(columns, scale, levels)
    if len(columns) == 1 or source.has("item"):
        items = source.keys("item")
    else:
        items = Keys(np.arange(source.rows), [f"row {at + 1}" for at in range(source.rows)])
    units = _units(items, source.optional_keys("group"))
    places, given = np.tile(rows, len(columns)), np.concatenate([each[rows] for each in values])
    if len(columns) == 1:
        raters = source.keys("rater").take(rows)
    else:
        names, codes = np.unique([each.name for each in columns], return_inverse=True)
        raters = Keys(codes.repeat(len(rows)), names.tolist())
    every = Ratings(
        read,
        given,
        items.take(places),
        raters,
        units.take(places),
        None if systems is None else systems.take(places),
    )
    rated = every.rated
    order = np.lexsort((raters.codes, rated.codes))
    order = order[~np.isnan(given[order])]
    if not len(order):
        raise InputError(f"Found no rating in {columns[0].describe()}.")
    cells = (rated.codes * len(raters) + raters.codes)[order]
    if len(twice := np.flatnonzero(cells[1:] == cells[:-1])):
        first = order[twice[0]]
        where = columns[0].locate(np.sort(places[order[cells == cells[twice[0]]]]))
        raise InputError(
            f"The rater {quoted(raters.names[raters.codes[first]])} rated the item "
            f"{quoted(rated.names[rated.codes[first]])} more than once ({where}). If those are "
            f"different things, name every column that tells them apart with {option('item')}; "
            "otherwise keep one of the ratings."
        )
    if empty := len(given) - len(order):
        message = f"{counted(empty, 'rating is', 'ratings are')} missing, of {len(given):,}."
        notes.append(Note("missing_ratings", message))
    return every.take(order), notes


def _units(items: Keys, groups: Keys | None) -> Keys:
    if groups is None:
        return items
    of_item = np.zeros(len(items), np.intp)
    of_item[items.codes] = groups.codes
    if len(strays := np.flatnonzero(of_item[items.codes] != groups.codes)):
        raise InputError(
            f"The item {quoted(items.names[items.codes[strays[0]]])} is in more than one group. "
            f"If items are numbered within each group, name both columns with {option('item')}."
        )
    return groups
