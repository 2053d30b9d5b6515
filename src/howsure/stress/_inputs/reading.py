"""From what a user gave to texts, images or table rows, with their labels and design."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from howsure._array_options import DesignOptions, Given, Values, input_notes, roles_from
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.tensors import without_tensors
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.data.assemble import assemble
from howsure._core.data.design import Design
from howsure._core.data.labels import class_names_from
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.reading import read_table
from howsure._core.tables.records import is_polars, typed_frame
from howsure._tasks.scores.task import ReadyMadeScores
from howsure.stress._inputs.base import Inputs, Kind
from howsure.stress._inputs.images import ImageInputs
from howsure.stress._inputs.tables import TableInputs

_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")


def inputs_from(given: Any, expected: Collection[Kind]) -> Inputs:
    """Strings are paths if the tests are for images, or if they name image files."""
    if given is None:
        return Inputs([])
    # A sparse matrix may not fit in memory as an array.
    given = given if hasattr(given, "toarray") else without_tensors(given)
    is_frame = is_polars(given) or (hasattr(given, "iloc") and given.ndim == 2)
    if is_frame or (isinstance(given, np.ndarray) and given.ndim == 2):
        if not all(given.shape):
            raise InputError("The inputs are empty: there is nothing to test.")
        return TableInputs(given)
    if isinstance(given, str | PathLike | Mapping) or hasattr(given, "column_names"):
        table = read_table([given], names=["*"])
        return TableInputs(typed_frame([table.column(name) for name in table.every_name()]))
    try:
        items = given.to_pylist() if hasattr(given, "to_pylist") else list(given)
    except TypeError:
        raise InputError("inputs must be a list of texts or images, or a table.") from None
    if not items:
        raise InputError("The inputs are empty: there is nothing to test.")
    first = items[0]
    if isinstance(first, Mapping):
        return inputs_from({name: [row.get(name) for row in items] for name in first}, expected)
    if any(isinstance(each, str) for each in items) and not _are_paths(first, expected):
        if odd := [place for place, each in enumerate(items) if not isinstance(each, str)]:
            raise InputError(f"The input at position {odd[0]} is not text. Fix it or leave it out.")
        return Inputs(list(map(str, items)))
    if np.ndim(first) == 1 and len({len(each) for each in items}) == 1:
        rows = np.array(items)
        return TableInputs(np.array(items, object) if rows.dtype.kind in "US" else rows)
    return ImageInputs(items)


def _are_paths(first: object, expected: Collection[Kind]) -> bool:
    if "text" in expected or not isinstance(first, str):
        return False
    return "image" in expected or (first.lower().endswith(_IMAGE_ENDINGS) and Path(first).is_file())


@dataclass(frozen=True)
class LabelledInputs:
    inputs: Inputs
    design: Design
    y_true: ArrayColumn | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, inputs: Inputs, y_true: Values, options: Given) -> Self:
        count = len(inputs.items)
        if not count:
            if y_true is not None:
                raise InputError("There are labels, but no inputs for them.")
            return cls(inputs, Design(0))
        sampling = {k: v for k, v in options.items() if k in DesignOptions.__annotations__}
        roles, order = roles_from(ReadyMadeScores(), None, {"inputs": np.zeros(count)}, sampling)
        labels = None if y_true is None else _labels(y_true, options)
        if labels is not None:
            if len(labels) != count:
                raise InputError(f"There are {count:,} inputs, and {len(labels):,} labels.")
            gaps = labels.with_values(np.where(labels.texts().codes < 0, np.nan, 0))
            roles = replace(roles, extras=[(gaps, "label")])
        rows = assemble(roles, order)
        labels = labels and labels.take(rows.positions)
        return cls(inputs.take(rows.positions), rows.design, labels, input_notes(rows))


def _labels(y_true: Values, options: Given) -> ArrayColumn:
    names = class_names_from(options.get("labels"))
    order = [*map(str, getattr(y_true, "columns", () if isinstance(names, Mapping) else names))]
    return cast(ArrayColumn, one_hot_decoded(ArrayColumn(y_true, "y_true"), order))
