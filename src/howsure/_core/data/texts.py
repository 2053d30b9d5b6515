"""Generated texts and their references. An empty text is an answer, and not a missing one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Mask
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.data.array_column import ArrayColumn, missing_rows


def read_outputs(column: Column) -> tuple[NDArray[Any], Mask]:
    """The texts, with an empty one where there is none, and the rows where that is so."""
    cells = _cells(column)
    several = np.array([len(each) > 1 for each in cells])
    refuse_rows(
        column, several, "several texts", "Give one text for each row, not a list of words."
    )
    return _objects([each[0] if each else "" for each in cells]), np.array(
        [not each for each in cells]
    )


def read_references(columns: Sequence[Column]) -> tuple[NDArray[Any], Mask]:
    """Each row's references that are not blank, as a tuple, and the rows that have none."""
    rows = zip(*map(_cells, columns), strict=True)
    found = [tuple(text for cell in row for text in cell if text.strip()) for row in rows]
    return _objects(found), np.array([not each for each in found])


def _cells(column: Column) -> list[tuple[str, ...]]:
    if isinstance(column, ArrayColumn):
        values = column.values.tolist()
    else:
        from howsure._core.tables import TableColumn

        assert isinstance(column, TableColumn)
        values = (column.cells if column.cells.dtype.is_nested() else column.text).to_list()
    lists = [each if isinstance(each, list | tuple | np.ndarray) else [each] for each in values]
    is_absent = iter(missing_rows(_objects([text for each in lists for text in each])))
    return [
        tuple(str(text) for text in each if not next(is_absent) or isinstance(text, str))
        for each in lists
    ]


def _objects(values: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(values, object, len(values))
