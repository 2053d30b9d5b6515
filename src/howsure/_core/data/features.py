"""A column that describes the rows, read as what it holds: categories, numbers, dates or text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.data.labels import loose_key, natural_order
from howsure._core.data.sampling import moments_in
from howsure._core.data.slices import has_few, quantities_in
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import Table, TableColumn
from howsure._core.tables.match_keys import lengths_in
from howsure._core.wording import quoted

Kind = Literal["category", "number", "date", "length"]

MOST_FEATURES = 2000
HOUR, DAY = 3600e6, 86_400e6
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# With more different values than this, and few that repeat, words are prose and no categories.
_MANY_VALUES = 50
_UNREADABLE = "Some of its values cannot be read. Name it as an input to see which."


@dataclass(frozen=True, eq=False)
class Feature:
    """`values` are numbers, microseconds, lengths, or places among `levels`; NaN is missing."""

    column: str
    kind: Kind
    values: Floats
    levels: Sequence[str] = ()
    # What is taken from the column, where that is not its own value.
    aspect: str = ""

    @property
    def name(self) -> str:
        return f"{self.aspect} of {self.column}" if self.aspect else self.column

    def withheld(self) -> Self:
        """Without the names of its categories, which are what some rows hold."""
        return replace(self, levels=[f"(value {at + 1})" for at in range(len(self.levels))])

    def with_aspects(self) -> "Iterator[Feature]":
        """Itself and, for moments, the weekday and the hour."""
        yield self
        if self.kind != "date":
            return
        days, within = np.divmod(self.values, DAY)
        if not has_few(days, len(_WEEKDAYS)):
            yield Feature(self.column, "category", (days + 3) % 7, _WEEKDAYS, "weekday")
        if not has_few(within, 1):
            yield Feature(self.column, "number", within // HOUR, aspect="hour")


# A column, and the rows of it to read.
ColumnRows = tuple[TableColumn, Ints | slice]


def kind_of(column: TableColumn) -> Kind:
    if column.dates() is not None:
        return "date"
    if (numbers := quantities_in(column)) is not None:
        return "category" if has_few(numbers, 2) else "number"
    distinct = len(column.texts().levels)
    is_prose = distinct > max(_MANY_VALUES, np.count_nonzero(column.texts().codes >= 0) / 2)
    return "length" if is_prose else "category"


def feature_of(parts: Sequence[ColumnRows], kind: Kind | None = None) -> Feature:
    """The same column of one or more tables, end to end."""
    first = parts[0][0]
    kind = kind or max((kind_of(column) for column, _ in parts), key=lambda k: k != "category")
    if kind == "category":
        return _categories(parts)
    values = np.concatenate([_values_as(kind, column)[rows] for column, rows in parts])
    return Feature(first.name, kind, values, aspect="length" if kind == "length" else "")


def _values_as(kind: Kind, column: TableColumn) -> Floats:
    if kind == "date" and column.dates() is None and column.texts().levels:
        raise InputError(f"The {column.describe()} holds no dates, as it does in the other table.")
    if kind == "number":
        return np.clip(column.numbers(), -1e300, 1e300)
    return moments_in(column) if kind == "date" else lengths_in(column)


def _categories(parts: Sequence[ColumnRows]) -> Feature:
    """Spellings that differ only in case or spaces are one category."""
    keys = [[loose_key(level) for level in column.texts().levels] for column, _ in parts]
    spellings: dict[str, str] = {}
    for own, (column, _) in zip(keys, parts, strict=True):
        texts = column.texts()
        for code in np.argsort(-np.bincount(texts.codes + 1)[1:], kind="stable"):
            spellings.setdefault(own[code], texts.levels[code].strip())
    ordered = sorted(spellings, key=natural_order)
    place = {key: at for at, key in enumerate(ordered)}
    values = [
        np.array([*(place[key] for key in own), np.nan])[column.texts().codes[rows]]
        for own, (column, rows) in zip(keys, parts, strict=True)
    ]
    levels = [key if key.isdigit() and "." in spellings[key] else spellings[key] for key in ordered]
    return Feature(parts[0][0].name, "category", np.concatenate(values), levels)


def chosen_columns(
    table: Table, named: Sequence[str], taken: Iterable[str], notes: list[Note]
) -> list[TableColumn]:
    """Those that are named; or without names, all that can be read and have no other role.

    A pattern too leaves alone the columns that are `taken`.
    """
    taken_columns = [each for name in taken for each in table.any_named(name)]
    roles = {name.casefold() for each in taken_columns for name in (each.name, each.header)}
    found = {name: table.column(name) for name in named if table.has(name) or "*" not in name}
    patterns = [name for name in named if name not in found]
    if named and "*" not in patterns:
        wanted = [each.name for pattern in patterns for each in table.select(pattern)]
    else:
        wanted = table.every_name()
    wanted = [name for name in dict.fromkeys(wanted) if name.casefold() not in roles]
    if len(found) + len(wanted) > MOST_FEATURES:
        raise InputError(
            f"There are {len(found) + len(wanted):,} input columns, and the limit is "
            f"{MOST_FEATURES:,}. Name those that matter."
        )
    for name in wanted:
        try:
            kind_of(table.column(name))
            found[name] = table.column(name)
        except InputError as fault:
            # The fault quotes a cell, which only a column that the user named may show.
            why = fault if named and "*" not in patterns else _UNREADABLE
            notes.append(Note("column_not_used", f"{quoted(name)} is not used as an input. {why}"))
    return list({each.name: each for each in found.values()}.values())
