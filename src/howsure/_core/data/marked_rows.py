"""Options that mark some rows of the table, as `COL` or `COL=VALUE`."""

import os
from pathlib import Path

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.columns.column import MISSING, refuse_rows
from howsure._core.data.labels import loose_key
from howsure._core.data.slices import cut
from howsure._core.errors import InputError
from howsure._core.tables import Table
from howsure._core.tables.files.finding import PIPED
from howsure._core.wording import is_quotable, listed, option, quoted, suggestion

MOST_EDGE_SETS = 50
_YES, _NO = ("1", "yes"), ("0", "no")


def split_mark(table: Table, mark: str) -> tuple[str, str | None]:
    """The column and value of `COL=VALUE`. A column's whole name wins, and has no value."""
    if table.has(mark):
        return mark, None
    header, _, value = mark.partition("=")
    return header, value


def marks_a_column(table: Table, mark: str) -> bool:
    return table.has(split_mark(table, mark)[0])


def marked(table: Table, mark: str, name: str) -> Mask:
    """The rows of `COL=VALUE`, or those where `COL` says yes."""
    header, value = split_mark(table, mark)
    column = table.column(header)
    texts = column.texts()
    keys = [loose_key(level) for level in texts.levels]
    if value is None:
        unclear = np.array([*(key not in _YES + _NO for key in keys), True])[texts.codes]
        example = option(name, f"{column.name}={next(filter(is_quotable, texts.levels), 'VALUE')}")
        refuse_rows(
            column, unclear, "neither yes nor no", f"Give 1 or 0, or name a value: {example}."
        )
    wanted = _YES if value is None else (loose_key(value),)
    rows = np.array([*(key in wanted for key in keys), False])[texts.codes]
    if rows.all() or not rows.any():
        raise InputError(
            f"{option(name, mark)} marks {'every' if rows.any() else 'no'} row. The values in "
            f"{column.describe()} are {listed(map(quoted, texts.levels), 8)}."
            + suggestion(value or "", texts.levels)
            * (not rows.any())
        )
    return np.asarray(rows)


def is_mark(table: Table, given: object) -> bool:
    """Where a table could be given as well. What looks like neither is a mistyped column."""
    if not isinstance(given, str):
        return False
    if marks_a_column(table, given):
        return True
    path = given if os.path.lexists(given) else given.rpartition("=")[2]
    is_there = path == PIPED or os.path.lexists(path)
    return not (is_there or Path(path).suffix[1:2].isalpha() or {"/", "*"} & set(path))


def edge_sets(table: Table, mark: str) -> list[tuple[str, Mask]]:
    """One set for `COL=VALUE`. For `COL`, one for each value but an empty one, 0 and no."""
    header, value = split_mark(table, mark)
    if value is not None:
        return [(value.strip(), marked(table, mark, "edge_cases"))]
    column = table.column(header)
    if len(column.texts().levels) > MOST_EDGE_SETS:
        raise InputError(
            f"Found {len(column.texts().levels):,} different values in {column.describe()}, and a "
            f"report takes at most {MOST_EDGE_SETS} sets of edge cases."
        )
    slicing = cut(column, slice(None), as_categories=True)
    sets = [
        (column.name if loose_key(name) in _YES else name, slicing.codes == code)
        for code, name in enumerate(slicing.values)
        if name != MISSING and loose_key(name) not in _NO
    ]
    if not sets or len(sets) == len(slicing.values):
        raise InputError(
            f"{option('edge_cases', mark)} marks {'every' if sets else 'no'} row. Leave the "
            "column empty on ordinary rows, or name each set's value, as in "
            f"{option('edge_cases', f'{column.name}=VALUE')}."
        )
    return sets
