"""Labels as lists, separated text, a column for each, or a probability for each."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from howsure._core.arrays import Floats, Mask
from howsure._core.columns.column import Column, found_in, refuse_rows
from howsure._core.columns.objects import LISTS, unpacked
from howsure._core.columns.printed_values import scored_labels
from howsure._core.data.labels import strict_key
from howsure._core.data.roles import Roles
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import option, quoted

_FORMS = "Give a list of labels, text such as cat|dog, or a number for each label."
_SEPARATORS = "|;,"
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


@dataclass(frozen=True)
class Sets:
    """Each row's labels as they are written, or `None`."""

    rows: Sequence[Sequence[str] | None]
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Matrix:
    """A number for each row and label, or NaN. Without `names`, labels go by their places."""

    values: Floats
    names: Sequence[str] | None = None

    @property
    def absent(self) -> Mask:
        return np.asarray(np.isnan(self.values).any(axis=1))


def of_columns(columns: Sequence[Column], names: Sequence[str] | None) -> Matrix:
    values = np.empty((len(columns[0]), len(columns)), order="F")
    for at, column in enumerate(columns):
        levels = () if column.is_typed_number else column.texts().levels
        words = [_WORDS.get(each.strip().lower()) for each in levels]
        is_words = words and None not in words
        values[:, at] = (
            np.array([*words, np.nan])[column.texts().codes] if is_words else column.numbers()
        )
    return Matrix(values, names)


def of_cells(column: Column, roles: Roles, known: Set[str] = frozenset()) -> Sets | Matrix:
    """Text that is one of the `known` labels is never split."""
    if (matrix := _typed_matrix(column)) is not None:
        return matrix
    cells = list(map(unpacked, column.objects()))
    if not any(isinstance(each, (*LISTS, Mapping)) for each in cells):
        return _separated(column, cells, roles, known)
    cells = [None if isinstance(each, str) and not each.strip() else each for each in cells]
    if any(isinstance(each, Mapping) or _has_nested(each) for each in cells):
        return _scored(column, cells)
    is_text = np.array([not isinstance(each, (*LISTS, type(None))) for each in cells])
    refuse_rows(column, is_text, "something other than a list", _FORMS)
    is_holed = np.array([any(e is None or e != e for e in each or ()) for each in cells])
    refuse_rows(column, is_holed, "a list with a missing value", _FORMS)
    if (vectors := _vectors(cells)) is not None:
        return Matrix(vectors)
    has_fraction = np.array(
        [any(isinstance(e, float) and e % 1 for e in each or ()) for each in cells]
    )
    refuse_rows(column, has_fraction, "scores in lists of unequal length", _FORMS)
    return Sets([None if each is None else [*map(_label, each)] for each in cells])


def _typed_matrix(column: Column) -> Matrix | None:
    """Without a value of Python for each number, as a thousand labels make very many."""
    first = next(iter(column.objects(1)), None)
    cells = column.containers() if isinstance(first, list) and len(first) > 1 else None
    if cells is None or cells.ndim != 2 or cells.dtype.kind not in "biuf":
        return None
    values = cells.astype(np.float64, copy=False)
    return Matrix(values) if _are_marks(values) else None


def _are_marks(values: Floats) -> bool:
    """Other whole numbers are the labels themselves."""
    return bool(np.nanmax(values, initial=0) <= 1 or (values % 1 > 0).any())


def _has_nested(cell: Any) -> bool:
    return isinstance(cell, LISTS) and any(isinstance(each, (*LISTS, Mapping)) for each in cell)


def _vectors(cells: Sequence[Any]) -> Floats | None:
    width, *others = {len(each) for each in cells if each is not None}
    if others or width < 2:
        return None
    try:
        values = np.array([[np.nan] * width if each is None else each for each in cells], float)
    except (TypeError, ValueError, OverflowError):
        return None
    return values if _are_marks(values) else None


def _scored(column: Column, cells: Sequence[Any]) -> Matrix:
    """From a dict of label to number, or a pipeline's list. A label that a row leaves out has 0."""
    rows = [each and scored_labels(each) for each in cells]
    odd = np.array([bool(cell) and not row for cell, row in zip(cells, rows, strict=True)])
    refuse_rows(column, odd, "nested values that are no labels with scores", _FORMS)
    names = {name: None for row in rows for name in row or ()}
    places, values = {name: at for at, name in enumerate(names)}, np.zeros((len(rows), len(names)))
    for at, row in enumerate(rows):
        if row is None:
            values[at] = np.nan
        elif row:
            values[at, [places[name] for name in row]] = list(row.values())
    return Matrix(values, list(names))


def _separated(column: Column, cells: Sequence[Any], roles: Roles, known: Set[str]) -> Sets:
    if roles.missing == "refuse" and None in cells and "" not in cells:
        where = found_in(column, np.array([each is None for each in cells]), "no value")
        raise InputError(
            f"{where} If those rows have no labels, give each an empty text or list. If they are "
            f"missing, say what to do with {option('missing')}."
        )
    texts = {str(each).strip() for each in cells if each is not None}
    others = [roles.label, *(each.columns[0] for each in roles.systems if not each.is_matrix)]
    mark = _separator([column, *filter(None, others)])
    parts = {
        text: [text] if text in known else [_label(e) for e in text.split(mark) if e.strip()]
        for text in texts
    }
    notes: tuple[Note, ...] = ()
    if any(len(each) > 1 for each in parts.values()):
        message = (
            f"The labels in {column.describe()} are split at {quoted(mark) if mark else 'spaces'}."
        )
        notes = (Note("cells_read", message),)
    return Sets([None if each is None else parts[str(each).strip()] for each in cells], notes)


def _separator(columns: Sequence[Column]) -> str | None:
    """That of the first column that has any. Else it is a space, unless some have lists."""
    has_lists = False
    for cells in (each.objects() for each in columns):
        if any(isinstance(unpacked(each), LISTS) for each in cells[:100]):
            has_lists = True
            continue
        text = "".join({each for each in cells if isinstance(each, str)})
        if mark := next((each for each in _SEPARATORS if each in text), None):
            return mark
    return _SEPARATORS[0] if has_lists else None


def _label(value: object) -> str:
    return _key(str(value))


@lru_cache(2**16)
def _key(text: str) -> str:
    return strict_key(text.strip())
