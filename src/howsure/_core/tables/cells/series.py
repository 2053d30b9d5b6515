"""Brings typed values into series, and spells series as text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from howsure._core.columns.objects import as_json
from howsure._core.columns.printed_values import scored_labels
from howsure._core.columns.tensors import without_tensors

# A panic in polars is no `Exception`, and a damaged file can cause one.
POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


UNREAD = pl.List(pl.Null)
# Classes with their scores, from dicts or from a pipeline's lists.
SCORED_LABELS = pl.List(pl.Struct({"scored label": pl.String, "its score": pl.Float64}))
_CONTAINERS = (list, tuple, set, Mapping, np.ndarray)
_PLAIN_TYPES: dict[type, type[pl.DataType]] = {
    str: pl.String,
    float: pl.Float64,
    int: pl.Int64,
    bool: pl.Boolean,
}


def from_objects(values: Sequence[object]) -> pl.Series:
    """Python values as a series. Mixed types become text, where polars would coerce or drop."""
    values = without_tensors(values)
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, _CONTAINERS) for kind in kinds):
        present = np.array([each is not None for each in values])
        with suppress(TypeError, ValueError, OverflowError):
            vectors = np.array(list(compress(values, present)), np.float64)
            if vectors.ndim == 2 and vectors.size:
                places = pl.Series(present.cumsum() - 1).set(pl.Series(~present), None)
                return pl.Series(vectors).gather(places)
        if (scored := _scored_labels(values)) is not None:
            return scored
        return nested_at(pl.Series([isinstance(each, _CONTAINERS) for each in values]))
    if len(kinds) == 1 and (dtype := _PLAIN_TYPES.get(next(iter(kinds)))):
        try:
            return pl.Series(values, dtype=dtype)
        except (OverflowError, TypeError, UnicodeError, *POLARS_FAILURES):
            pass  # an integer past 64 bits, or half of a surrogate pair
    return pl.Series([_spelled(value) for value in values], dtype=pl.String)


def lists_of_records(
    fields: Mapping[str, Any], rows: Any, count: int, levels: Mapping[str, Sequence[str]]
) -> pl.Series:
    """A list for each of `count` rows, of its records in order. A field with `levels` has codes."""
    records = pl.DataFrame(fields).with_columns(
        pl.Series(name, names, pl.Enum(names)).gather(fields[name])
        for name, names in levels.items()
    )
    frame = pl.DataFrame({"row": rows, "record": records.to_struct()}).group_by("row").agg("record")
    every = pl.DataFrame({"row": np.arange(count)}).join(
        frame, "row", "left", maintain_order="left"
    )
    return every["record"].fill_null([])


def from_whole_objects(values: Sequence[object]) -> pl.Series:
    """With lists and objects as JSON text, which loses nothing and can be joined and stacked."""
    values = without_tensors(values)
    return from_objects(
        [as_json(e) if isinstance(e, (*_CONTAINERS, frozenset)) else e for e in values]
    )


def as_whole(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The same for typed cells. Lists of numbers are kept as they are anyway."""
    is_list = isinstance(dtype, pl.List | pl.Array)
    if not dtype.is_nested() or (is_list and dtype.inner.is_numeric()):  # type: ignore[attr-defined]
        return cells
    spelled = pl.struct(v=cells).struct.json_encode().str.strip_prefix('{"v":').str.head(-1)
    return pl.when(cells.is_not_null()).then(spelled)


def _scored_labels(values: Sequence[object]) -> pl.Series | None:
    rows: list[object] = []
    for each in values:
        if (own := scored_labels(each)) is None and each is not None:
            return None
        rows.append(own and [{"scored label": _spelled(k), "its score": v} for k, v in own.items()])
    return pl.Series(rows, dtype=SCORED_LABELS)


def nested_at(rows: pl.Series) -> pl.Series:
    """Nested values other than vectors are refused on use, so only their rows are kept."""
    return pl.Series([None, []], dtype=UNREAD).gather(rows.cast(pl.UInt32))


def _spelled(value: object) -> str | None:
    if value is None or (isinstance(value, float | np.floating) and value != value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    text = str(value)
    if not isinstance(value, str) and text in ("<NA>", "NaT"):
        return None
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def in_utc(moments: pl.Series) -> pl.Series:
    """Dates or datetimes as datetimes in UTC without a zone."""
    if isinstance(moments.dtype, pl.Datetime) and moments.dtype.time_zone:
        moments = moments.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return moments.cast(pl.Datetime("us"), strict=False)


def as_text(values: pl.Series) -> pl.Series:
    """Values of any flat type as text. Nulls and NaN are null."""
    if values.dtype == pl.Boolean:
        return values.cast(pl.String).replace({"true": "True", "false": "False"})
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String)
    if values.dtype == pl.Datetime:
        moments = in_utc(values)
        whole_days = (moments == moments.dt.truncate("1d")).all()
        return moments.dt.to_string("%Y-%m-%d" if whole_days else "%Y-%m-%d %H:%M:%S%.f")
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars")
    if values.dtype == pl.Binary:
        return _binary_as_text(values)
    return values.cast(pl.String)


def _binary_as_text(values: pl.Series) -> pl.Series:
    try:
        return values.cast(pl.String)
    except POLARS_FAILURES:
        digits = values.bin.encode("hex")
        # Sixteen bytes are how Parquet stores a UUID, which other files spell with hyphens.
        return digits.str.replace("^(.{8})(.{4})(.{4})(.{4})(.{12})$", "${1}-${2}-${3}-${4}-${5}")


def of_one_type(pieces: Sequence[pl.Series]) -> list[pl.Series]:
    """Pieces of one column, with a common type that loses nothing."""
    types = {piece.dtype for piece in pieces}
    if len(types) == 1:
        return list(pieces)
    if any(dtype.is_nested() for dtype in types):
        return [nested_at(piece.is_not_null() & piece.dtype.is_nested()) for piece in pieces]
    if all(dtype.is_float() for dtype in types):
        return [piece.cast(pl.Float64) for piece in pieces]
    return [as_text(piece) for piece in pieces]
