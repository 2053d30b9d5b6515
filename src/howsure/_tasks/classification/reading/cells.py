"""Cells that hold a score for each class: a list, a dict, or a pipeline's labels and scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from howsure._core.columns.array_column import derived
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.printed_values import scored_labels
from howsure._core.columns.vectors import FORMS, containers_in, vectors_in
from howsure._core.data.roles import SystemColumns


def unpacked(system: SystemColumns, label: Column | None = None) -> SystemColumns:
    """With a column for each class, or a label and its confidence, where its cells hold those.

    Text that is also among the labels, such as the band (0, 10], stays a label.
    """
    if system.is_matrix or system.confidence is not None:
        return system
    (column,) = system.columns
    if (cells := containers_in(column, label)) is None:
        return system
    first = next((each for each in cells if each is not None), None)
    if scored_labels(first) is None:
        columns = [derived(column, each) for each in vectors_in(column, cells).T]
        return replace(system, columns=columns, in_cells=len(columns) > 1)
    rows = [None if each is None else scored_labels(each) for each in cells]
    unread = [row is None and each is not None for row, each in zip(rows, cells, strict=True)]
    refuse_rows(column, np.array(unread), "no classes with scores", FORMS)
    return _of_scored_labels(system, column, [each or {} for each in rows])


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
