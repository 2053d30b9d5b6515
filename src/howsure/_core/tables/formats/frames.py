"""Reads typed tables: pandas, polars and Arrow frames."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import polars as pl

from howsure._core.columns.indexes import reordered
from howsure._core.columns.tensors import without_tensors
from howsure._core.errors import InputError, refusing
from howsure._core.tables.cells.series import (
    POLARS_FAILURES,
    as_whole,
    from_objects,
    from_whole_objects,
)
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable, check_width
from howsure._core.wording import counted, printable, quoted, shortened


def read_frame(frame: Any, name: str, wanted: Wanted) -> RawTable:
    remedy = "Give a frame of plain columns, each with a name of its own."
    with polars_faults(f"{name} cannot be read", remedy):
        if isinstance(frame, pl.DataFrame | pl.LazyFrame):
            return from_polars(frame.lazy(), name, "polars frame", wanted)
        if _is_pandas(frame) and frame.ndim == 2:
            return _from_columns(_pandas_columns(frame), name, "pandas frame", wanted)
        if isinstance(frame, Mapping):
            moved = reordered({str(key): values for key, values in frame.items()})
            columns = [(str(k), without_tensors(moved.get(str(k), v))) for k, v in frame.items()]
            return _from_columns(columns, name, "dict of columns", wanted)
        if _is_arrow(frame) and not _is_pandas(frame) and not isinstance(frame, pl.Series):
            rows = pl.Series(frame)
            if rows.dtype == pl.Struct:
                return from_polars(rows.struct.unnest().lazy(), name, "Arrow table", wanted)
    raise InputError(
        f"{name} is of type {type(frame).__name__}, which is not a table. Give a path, a pandas, "
        "polars or Arrow frame, or a dict of columns."
    )


def polars_faults(problem: str, remedy: str) -> AbstractContextManager[None]:
    """Refuses what polars fails to read, with its reason."""

    def message(error: BaseException) -> str:
        reason, advice = str(error).strip().partition("\n")[0], remedy
        # polars takes only offsets of whole hours, and tells that fault by nothing but its text.
        if "unable to parse time zone" in reason:
            reason = "a column's time zone is an offset such as +05:30, or is unknown"
            advice = "Convert its times to UTC or to a named zone, such as Asia/Kolkata."
        elif isinstance(error, pl.exceptions.PanicException):
            reason = "polars could not decode it"
        return f"{problem} ({printable(shortened(reason, 120))}). {advice}"

    return refusing((*POLARS_FAILURES, OSError), message)


def _is_pandas(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "isna")


def _is_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def from_polars(frame: pl.LazyFrame, name: str, format: str, wanted: Wanted) -> RawTable:
    schema = frame.collect_schema()
    check_width(name, len(schema))
    leaves = [
        leaf
        for index, (header, dtype) in enumerate(schema.items())
        for leaf in (
            [(header, as_whole(pl.nth(index), dtype))]
            if wanted.is_whole(header)
            else _leaves(header, pl.nth(index), dtype)
        )
    ]
    headers = [header for header, _ in leaves]
    kept = wanted.among(headers)
    cells = frame.select(leaves[index][1].alias(str(index)) for index in kept).collect()
    rows = cells.height if kept else frame.select(pl.len()).collect().item()
    columns = {at: _plain(cells[str(at)], wanted.is_whole(headers[at])) for at in kept}
    return RawTable(name, format, headers, columns, np.arange(1, rows + 1))


def _leaves(header: str, column: pl.Expr, dtype: object) -> Iterator[tuple[str, pl.Expr]]:
    """A column, or the fields of a struct under dotted names, as for JSON."""
    if isinstance(dtype, pl.Struct):
        for index, field in enumerate(dtype.fields):
            yield from _leaves(f"{header}.{field.name}", column.struct[index], field.dtype)
    else:
        yield header, column


def _plain(values: pl.Series, whole: bool = False) -> pl.Series:
    if isinstance(values.dtype, pl.BaseExtension):
        values = values.ext.storage()
    if values.dtype == pl.Object:
        return (from_whole_objects if whole else from_objects)(values.to_list())
    if values.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return values.cast(pl.String)
    return values


def _from_columns(
    named: Sequence[tuple[str, Any]], name: str, format: str, wanted: Wanted
) -> RawTable:
    check_width(name, len(named))
    headers = [header for header, _ in named]
    for header, values in named:
        listlike = hasattr(values, "__len__") and getattr(values, "ndim", 1) > 0
        if not listlike or isinstance(values, str | bytes | set | Mapping):
            raise InputError(
                f"{name} has no list of values under {quoted(header)}. Give one value per row."
            )
        if len(values) != len(named[0][1]):
            raise InputError(
                f"{name} has {counted(len(values), 'value')} under {quoted(header)}, but "
                f"{len(named[0][1]):,} under {quoted(headers[0])}. Give one value per row in each."
            )
    columns = {
        at: (_whole_series if wanted.is_whole(headers[at]) else _series)(named[at][1])
        for at in wanted.among(headers)
    }
    rows = len(named[0][1]) if named else 0
    return RawTable(name, format, headers, columns, np.arange(1, rows + 1))


def _pandas_columns(frame: Any) -> list[tuple[str, Any]]:
    def header(label: object) -> str:
        levels = label if isinstance(label, tuple) else (label,)
        return ".".join(filter(None, map(str, levels)))

    columns = [(header(label), values) for label, values in frame.items()]
    taken = {name for name, _ in columns}
    index = [
        (header(label), frame.index.get_level_values(level).to_series())
        for level, label in enumerate(frame.index.names)
        if label is not None and header(label) not in taken
    ]
    return index + columns


def _whole_series(values: Any) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return _series(values)
    is_typed = _is_arrow(values) and not _is_pandas(values)
    return from_whole_objects(pl.Series(values).to_list() if is_typed else list(values))


def _series(values: Any) -> pl.Series:
    if _is_pandas(values) and values.ndim == 1:
        return _from_pandas(values)
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if isinstance(values, pl.Series) or _is_arrow(values):
        return _plain(pl.Series(values))
    return from_objects(list(values))


def _from_numpy(values: Any) -> pl.Series:
    if type(values) is np.ndarray and values.ndim == 2 and values.dtype in (np.float32, np.float64):
        return pl.Series(np.ascontiguousarray(values))
    if values.ndim > 1 or np.ma.is_masked(values):
        return from_objects(values.tolist())
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    if values.dtype.kind in "biuf" and values.dtype.itemsize <= 8:
        return pl.Series(np.asarray(values, dtype=values.dtype.newbyteorder("=")))
    return from_objects(values.tolist())


def _from_pandas(values: Any) -> pl.Series:
    """Through NumPy, since polars needs pyarrow for any pandas type that NumPy lacks."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(values.to_numpy())
    if getattr(dtype, "tz", None) is not None:
        return _from_numpy(values.dt.tz_convert(None).to_numpy())
    missing = values.isna().to_numpy()
    stored = getattr(dtype, "numpy_dtype", None)
    if stored is not None and stored.kind in "biuf":
        numbers = _from_numpy(values.to_numpy(dtype=stored, na_value=stored.type(0)))
        return numbers.scatter(np.flatnonzero(missing), None)
    objects = values.astype(object).to_numpy(copy=True)
    objects[missing] = None
    return from_objects(objects.tolist())
