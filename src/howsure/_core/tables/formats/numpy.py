"""Reads NumPy's .npy and .npz files, with each array as a column. Nothing is unpickled."""

import io
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure._core.errors import InputError, refusing
from howsure._core.tables import limits
from howsure._core.tables.files.unpacking import (
    check_unpacked,
    damaged,
    members_of,
    opened_member,
    unzipped,
    zip_archive,
)
from howsure._core.tables.formats.frames import read_frame
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable, check_width, of_one_length
from howsure._core.wording import quoted

_HEADER_BYTES = 10_012  # NumPy reads none that is longer.


@dataclass(frozen=True)
class _Array:
    """As its header declares it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Any
    start: int

    @property
    def fault(self) -> str:
        """Why it can be no column."""
        if self.dtype.hasobject:
            return (
                "holds Python objects, and is never opened, since that can run any code. Save "
                "it as array.astype(str) or array.astype(float), or vectors as numpy.stack(array)"
            )
        if self.dtype.kind not in "biufMmSU" and not self.dtype.names:
            return f"holds values of the type {self.dtype}. Save it as array.astype(float)"
        further = sum(length != 1 for length in self.shape[1:])
        if not self.shape or further > (self.dtype.kind in "biuf"):
            return f"has the shape {self.shape}. Give a value, or a vector of numbers, for each row"
        return ""

    def values(self, content: bytes) -> NDArray[Any]:
        flat = np.frombuffer(content, self.dtype, math.prod(self.shape), self.start)
        rows = (self.shape[0], *(length for length in self.shape[1:] if length != 1))
        return flat.reshape(rows, order=self.order)


def read_npy(contents: Mapping[str, bytes], name: str, wanted: Wanted) -> RawTable:
    """One file, or those of a folder, by the names of their columns."""
    arrays = {
        header: _declared(content, len(content), _called(header, name, len(contents)))
        for header, content in contents.items()
    }
    return _table(arrays, contents.__getitem__, name, "NumPy array", wanted)


def read_npz(content: bytes, name: str, wanted: Wanted) -> RawTable:
    with zip_archive(content, name) as archive:
        members = members_of(archive)
        check_width(name, len(members))
        by_header = {
            str(PurePosixPath(each.filename)).removesuffix(".npy"): each for each in members
        }
        arrays = {}
        for header, member in by_header.items():
            with opened_member(archive, member, name) as file:
                called = _called(header, name, len(members))
                arrays[header] = _declared(file.read(_HEADER_BYTES), member.file_size, called)
        unpacked = 0

        def load(header: str) -> bytes:
            nonlocal unpacked
            unpacked += by_header[header].file_size
            check_unpacked(unpacked, name)
            return unzipped(archive, by_header[header], name)

        return _table(arrays, load, name, "NumPy arrays", wanted)


def _called(header: str, name: str, arrays: int) -> str:
    return name if arrays == 1 else f"The array {quoted(header)} of {name}"


def _declared(opening: bytes, size: int, called: str) -> _Array:
    """Its header must account for all of the `size` of the file."""
    file, npy = io.BytesIO(opening), np.lib.format
    fault = damaged(called, "a NumPy array")
    with refusing((ValueError, TypeError, SyntaxError, TokenError, RecursionError), fault):
        is_first = npy.read_magic(file) == (1, 0)
        with warnings.catch_warnings(action="ignore"):
            read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, is_fortran, dtype = read(file)
    array = _Array(shape, dtype, "F" if is_fortran else "C", file.tell())
    spare = size - array.start - math.prod(shape) * dtype.itemsize
    if min(shape, default=0) < 0 or (spare < 0 and not dtype.hasobject):
        raise InputError(fault)
    if spare > 0 and not dtype.hasobject:
        raise InputError(
            f"{called} goes on after its array, as when several are saved to one open file. Join "
            "them with numpy.concatenate, and save the result."
        )
    return array


def _table(
    arrays: Mapping[str, _Array],
    load: Callable[[str], bytes],
    name: str,
    format: str,
    wanted: Wanted,
) -> RawTable:
    for header, array in arrays.items():
        is_needed = wanted.by_name(header) and (array.shape or array.dtype.hasobject)
        if array.fault and (is_needed or len(arrays) == 1):
            raise InputError(f"{_called(header, name, len(arrays))} {array.fault}.")
    lengths = {header: None if each.fault else each.shape[0] for header, each in arrays.items()}
    headers, notes = of_one_length(lengths, name, wanted)
    columns: dict[str, Any] = {}
    for header in headers:
        array = arrays[header]
        if array.shape[0] > limits.CELLS:
            raise InputError(f"{name} has more than {limits.CELLS:,} rows, which is the limit.")
        if not math.prod(array.shape) * array.dtype.itemsize:
            raise InputError(f"{_called(header, name, len(arrays))} is empty.")
        if array.dtype.names:  # A record array is a table of its own.
            values, prefix = array.values(load(header)), f"{header}." * (len(arrays) > 1)
            columns |= {prefix + field: _column(values[field]) for field in array.dtype.names}
        elif wanted.among([header]):
            columns[header] = _column(array.values(load(header)))
        else:
            columns[header] = range(array.shape[0])  # Only its length is looked at.
    return replace(read_frame(columns, name, wanted), format=format, notes=notes)


def _column(values: NDArray[Any]) -> NDArray[Any] | pl.Series:
    if values.dtype.kind == "f" and values.dtype.itemsize not in (4, 8):
        values = values.astype(np.float32 if values.dtype.itemsize < 4 else np.float64)
    if values.ndim == 2 and values.dtype.kind in "biuf":
        return pl.Series(np.array(values, values.dtype.newbyteorder("="), order="C"))
    return values
