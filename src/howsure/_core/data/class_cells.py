"""Cells that hold a score for each class: a list, a dict, or a pipeline's labels and scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.printed import CutShort, container_in, scored_labels
from howsure._core.data.array_column import derived
from howsure._core.data.roles import SystemColumns
from howsure._core.errors import InputError

_SAMPLE = 20
_FORMS = (
    'Give every row a list with a number for each class, a dict of them, or {"label": ..., '
    '"score": ...}.'
)


def unpacked(system: SystemColumns, label: Column | None = None) -> SystemColumns:
    """With a column for each class, or a label and its confidence, where its cells hold those.

    Text that is also among the labels, such as the band (0, 10], stays a label.
    """
    if system.is_matrix or system.confidence is not None:
        return system
    (column,) = system.columns
    if (cells := _containers(column, label)) is None:
        return system
    first = next((each for each in cells if each is not None), None)
    if scored_labels(first) is None:
        columns = [derived(column, each) for each in _vectors(column, cells).T]
        return replace(system, columns=columns, in_cells=len(columns) > 1)
    rows = [None if each is None else scored_labels(each) for each in cells]
    unread = [row is None and each is not None for row, each in zip(rows, cells, strict=True)]
    refuse_rows(column, np.array(unread), "no classes with scores", _FORMS)
    return _of_scored_labels(system, column, [each or {} for each in rows])


def one_hot_decoded(label: Column, names: Sequence[str] = ()) -> Column:
    """A truth with a 1 in the place of its class, as that class. `names` name the places."""
    if (cells := _containers(label, None)) is None:
        return label
    if cells.dtype == object and not all(isinstance(e, list | np.ndarray | None) for e in cells):
        return label
    is_text = cells.dtype == object and isinstance(_first(label.containers()), str)
    if is_text and any(each is not None and sorted(each)[-2:] != [0, 1] for each in cells):
        return label  # Classes that are spelt with brackets.
    marks = _vectors(label, cells)
    if marks.shape[1] == 1:
        return derived(label, marks[:, 0])
    absent = np.isnan(marks).any(axis=1)
    is_one_hot = ((marks == 1).sum(axis=1) == 1) & ((marks != 0).sum(axis=1) == 1)
    remedy = "Give each row's class, or a 1 in its place and 0 in all the others."
    refuse_rows(label, ~is_one_hot & ~absent, "several values that are not one-hot", remedy)
    places = list(names) if len(names) == marks.shape[1] else range(marks.shape[1])
    return derived(label, np.array([*places, None], object)[np.where(absent, -1, marks.argmax(1))])


def _of_scored_labels(
    system: SystemColumns, column: Column, rows: Sequence[dict[str, float]]
) -> SystemColumns:
    names = sorted({name for row in rows for name in row})
    if len(names) > 1 and all(len(row) in (0, len(names)) for row in rows):
        columns = [derived(column, [row.get(name, np.nan) for row in rows]) for name in names]
        return replace(system, columns=columns, class_names=names)
    # Only the top few classes are listed, so the first of them is all that can be scored.
    best = [max(row, key=row.__getitem__, default=None) for row in rows]
    scores = [row.get(str(name), np.nan) for row, name in zip(rows, best, strict=True)]
    return replace(system, columns=[derived(column, best)], confidence=derived(column, scores))


def _first(cells: NDArray[Any] | None) -> object:
    return None if cells is None else next((each for each in cells if each is not None), None)


def _containers(column: Column, label: Column | None) -> NDArray[Any] | None:
    """A matrix, or each row's list or dict. `None` for a column of plain values."""
    cells = column.containers()
    if cells is None or not isinstance(first := _first(cells), str):
        return cells
    if label is not None and first in label.texts().levels:
        return None
    read, cut_short = np.full(len(cells), None), np.zeros(len(cells), np.bool_)
    for row, text in enumerate(cells):
        try:
            read[row] = container_in(text) if isinstance(text, str) else text
        except CutShort:
            read[row], cut_short[row] = [], True
        if row == _SAMPLE and 2 * _count(read[:row]) < _count(cells[:row]):
            return None
    if 2 * _count(read) < _count(cells):
        return None
    remedy = (
        "The values in its middle were not saved. Save the arrays with .tolist(), or in Parquet."
    )
    refuse_rows(column, cut_short, 'an array that was cut short with "..."', remedy)
    unread = [own is None and text is not None for own, text in zip(read, cells, strict=True)]
    refuse_rows(column, np.array(unread), "text that is not a list of numbers", _FORMS)
    return read


def _count(cells: NDArray[Any]) -> int:
    return sum(each is not None for each in cells)


def _vectors(column: Column, cells: NDArray[Any]) -> Floats:
    """With NaN in the rows that have none."""
    try:
        if cells.ndim == 2:
            return cells if cells.dtype.kind == "f" else cells.astype(np.float64)
        rows = [None if each is None else np.asarray(each, np.float64).ravel() for each in cells]
    except (TypeError, ValueError, OverflowError):
        rows = []
    widths = np.array([0 if each is None else len(each) for each in rows], np.intp)
    if not widths.any():
        raise InputError(
            f"The {column.describe()} holds lists of different lengths, or of more than numbers. "
            + _FORMS
        )
    width = int(np.bincount(widths[widths > 0]).argmax())
    odd = (widths > 0) & (widths != width)
    refuse_rows(column, odd, f"a list whose length is not the usual {width}", _FORMS)
    matrix = np.full((len(rows), width), np.nan)
    matrix[widths > 0] = [each for each in rows if each is not None and len(each)]
    return matrix
