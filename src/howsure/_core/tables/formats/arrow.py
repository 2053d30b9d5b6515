"""Reads Parquet, and Arrow files and streams. Feather is an Arrow file."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from howsure._core.arrays import Ints
from howsure._core.errors import InputError, refusing
from howsure._core.tables.files.unpacking import check_unpacked, damaged
from howsure._core.tables.formats import arrow_ipc
from howsure._core.tables.formats.frames import from_polars, polars_faults
from howsure._core.tables.formats.huggingface import with_class_labels
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable


def read_parquet(content: Path | bytes, name: str, wanted: Wanted) -> RawTable:
    with _opened(content, name, "Parquet") as file:
        metadata = pl.read_parquet_metadata(file)
        file.seek(0)
        return from_scan(pl.scan_parquet(file), metadata, name, "Parquet", wanted)


def read_arrow(content: Path | bytes, name: str, wanted: Wanted) -> RawTable:
    with _opened(content, name, "Arrow") as file:
        if file.read(4) == b"FEA1":
            raise InputError(f"{name} is in version 1 of Feather. Write it again with version=2.")
        with refusing(arrow_ipc.FAILURES, damaged(name, "Arrow")):
            layout = arrow_ipc.layout_of(file)
        check_unpacked(layout.unpacked, name)
        file.seek(0)
        scan = pl.read_ipc_stream(file).lazy() if layout.is_stream else pl.scan_ipc(file)
        return from_scan(scan, layout.metadata, name, "Arrow", wanted)


def from_scan(
    scan: pl.LazyFrame, metadata: Mapping[str, str], name: str, format: str, wanted: Wanted
) -> RawTable:
    """With what pandas and Hugging Face mean by the numbers that they store."""
    return with_class_labels(from_polars(_with_periods(scan), name, format, wanted), metadata)


@contextmanager
def _opened(content: Path | bytes, name: str, format: str) -> Iterator[BinaryIO]:
    """An open file, since polars would take some names for patterns or addresses."""
    remedy = "It may be cut short or in another format: write it again."
    with (
        polars_faults(f"{name} cannot be read as {format}", remedy),
        io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file,
    ):
        yield file


_FREQUENCY = re.compile(r'"freq":\s*"\d*([A-Za-z]+)(?:-([A-Z]+))?"')
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# NumPy's name for each unit. Before pandas 2.2, most had a single capital.
_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_UNITS |= {unit: unit for unit in ("Y", "M", "D", "h", "s", "ms", "us", "ns")}


def _with_periods(frame: pl.LazyFrame) -> pl.LazyFrame:
    """With text such as 2024-01 or 2024Q1 for pandas' Periods, which are stored as counts."""
    for index, dtype in enumerate(frame.collect_schema().dtypes()):
        if isinstance(dtype, pl.BaseExtension) and dtype.ext_name() == "pandas.period":
            found = _FREQUENCY.search(dtype.ext_metadata() or "")
            if found and found[1] in (*_UNITS, "Q", "W", "B"):
                spell = partial(_periods_as_text, unit=found[1], anchor=found[2])
                frame = frame.with_columns(
                    pl.nth(index).ext.storage().map_batches(spell, pl.String)
                )
    return frame


def _periods_as_text(counts: pl.Series, unit: str, anchor: str | None) -> pl.Series:
    distinct = counts.drop_nulls().unique()
    spelled = pl.Series(_spelled(distinct.to_numpy(), unit, anchor), dtype=pl.String)
    return counts.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)


def _spelled(counts: Ints, unit: str, anchor: str | None) -> list[str]:
    if unit == "Q":
        return [f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts]
    if unit == "W":
        last = _WEEKDAYS.index(anchor) if anchor in _WEEKDAYS else 0
        return [f"{end - 6}/{end}" for end in (7 * counts - 4 + last).astype("datetime64[D]")]
    if unit == "B":
        return list(map(str, np.busday_offset(np.datetime64(0, "D"), counts)))
    moments = counts.astype(f"datetime64[{_UNITS[unit]}]")
    return [str(each).replace("T", " ") + ":00" * (_UNITS[unit] == "h") for each in moments]
