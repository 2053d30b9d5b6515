"""The few rows that settle how a whole table is read.

Whether a column holds labels or scores, probabilities or not, and which classes there are, is
found from its values. A chunk that is read together with these rows finds what the whole would.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from howsure._core.arrays import Floats, Ints
from howsure._core.tables.cells.numbers import loose_numbers
from howsure._core.tables.column import TableColumn
from howsure._core.tables.raw_table import RawTable

# A column has a representative for each of its values, up to this many.
MOST_VALUES = 2000
# Ways of writing a number or a moment that bear on how the others are read.
_SPELLINGS = (
    *(",", "%", "/", r"\.", r" \d\d:\d\d:\d\d", r" .*[1-9].*:|:.*[1-9]"),
    # A day that can be no month, first or second.
    *(rf"^\s*{before}(1[3-9]|2\d|3[01])[/.\- ]" for before in ("", r"\d\d?[/.\- ]")),
)


def representative_rows(
    columns: Sequence[TableColumn], matrices: Sequence[Sequence[TableColumn]]
) -> Ints:
    """Picking again among the representatives of several chunks gives those of them all."""
    rows = [row for each in columns if not each.cells.dtype.is_nested() for row in _of_column(each)]
    for matrix in matrices:
        if not any(each.cells.dtype.is_nested() for each in matrix):
            with np.errstate(invalid="ignore", over="ignore"):
                rows += _at_ends(sum(map(_numbers, matrix), np.zeros(1)))
    return np.unique(np.array(rows, np.intp))


def rows_of(parts: Sequence[RawTable], rows: Ints) -> list[RawTable]:
    """These rows of the stacked parts, and one for each way in which a part is laid out."""
    kept, layouts, start = [], set(), 0
    for part in parts:
        own = rows[(rows >= start) & (rows < start + len(part.places))] - start
        start += len(part.places)
        types = tuple(str(each.dtype) for each in part.columns.values())
        layout = (tuple(part.headers), types, part.decimal_commas)
        if layout not in layouts and not len(own):
            own = np.zeros(1, np.intp)
        layouts.add(layout)
        if len(own):
            kept.append(some_rows(part, own))
    return kept


def some_rows(part: RawTable, rows: Ints) -> RawTable:
    columns = {index: _copied(values.gather(rows)) for index, values in part.columns.items()}
    return replace(part, columns=columns, places=part.places[rows], notes=())


def _copied(values: pl.Series) -> pl.Series:
    """Gathered texts would keep the buffers of the whole column alive."""
    return pl.Series(values.to_list(), dtype=pl.String) if values.dtype == pl.String else values


def _of_column(column: TableColumn) -> Iterator[int]:
    if column.cells.dtype.is_float():
        firsts = column.cells.head(10 * MOST_VALUES).arg_unique()
        firsts = firsts if len(firsts) >= MOST_VALUES else column.cells.arg_unique()
        yield from firsts.head(MOST_VALUES)
    else:
        firsts = column.cells.arg_unique()
        levels = column.text.gather(firsts)
        ordered = firsts.gather(levels.arg_sort())
        yield from (*ordered.head(MOST_VALUES), ordered[-1])
        for spelling in _SPELLINGS:
            yield from firsts.filter(levels.str.contains(spelling)).head(1)
    numbers = _numbers(column)
    yield from (*_at_ends(numbers), *_at_ends(np.where(np.isinf(numbers), np.nan, numbers)))
    with np.errstate(over="ignore"):
        is_wide = (numbers != numbers.astype(np.float32)) & ~np.isnan(numbers)
    is_word = np.isnan(numbers) & column.cells.is_not_null().to_numpy()
    for marked in (numbers > np.floor(numbers), is_wide, is_word):
        yield from np.flatnonzero(marked)[:1].tolist()


def _numbers(column: TableColumn) -> Floats:
    """Under any reading, and NaN where there is none."""
    if column.is_typed_number:
        return column.numbers()
    plain = column.text.cast(pl.Float64, strict=False)
    if plain.null_count() > column.text.null_count():
        levels = column.text.unique().drop_nulls()
        plain = column.text.replace_strict(levels, loose_numbers(levels), default=None)
    return np.asarray(plain.to_numpy(), np.float64)


def _at_ends(numbers: Floats) -> list[int]:
    if np.isnan(numbers).all():
        return []
    known = np.flatnonzero(~np.isnan(numbers))
    return [int(known[numbers[known].argmin()]), int(known[numbers[known].argmax()])]
