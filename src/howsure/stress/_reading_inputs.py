"""From what a user gave as inputs to texts, images or table rows."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.columns.tensors import without_tensors
from howsure._core.errors import InputError
from howsure._core.tables import read_table
from howsure._core.tables.records import is_polars, typed_frame
from howsure.stress._image_inputs import ImageInputs
from howsure.stress._inputs import Inputs, Kind
from howsure.stress._table_inputs import TableInputs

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
