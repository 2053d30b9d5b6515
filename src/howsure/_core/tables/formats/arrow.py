"""Reads Parquet, and Arrow files and streams. Feather is an Arrow file."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables.files.compression import check_unpacked, damaged
from howsure._core.tables.formats import arrow_ipc
from howsure._core.tables.formats.frames import from_polars, unreadable
from howsure._core.tables.formats.huggingface import with_class_labels
from howsure._core.tables.formats.pandas_periods import with_periods
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import POLARS_FAILURES, RawTable


def read_parquet(content: Path | bytes, name: str, wanted: Wanted) -> RawTable:
    with _opened(content, name, "Parquet") as file:
        metadata = pl.read_parquet_metadata(file)
        file.seek(0)
        return from_scan(pl.scan_parquet(file), metadata, name, "Parquet", wanted)


def read_arrow(content: Path | bytes, name: str, wanted: Wanted) -> RawTable:
    with _opened(content, name, "Arrow") as file:
        if file.read(4) == b"FEA1":
            raise InputError(f"{name} is in version 1 of Feather. Write it again with version=2.")
        try:
            layout = arrow_ipc.layout_of(file)
        except arrow_ipc.FAILURES as error:
            raise damaged(name, "Arrow") from error
        check_unpacked(layout.unpacked, name)
        file.seek(0)
        scan = pl.read_ipc_stream(file).lazy() if layout.is_stream else pl.scan_ipc(file)
        return from_scan(scan, layout.metadata, name, "Arrow", wanted)


def from_scan(
    scan: pl.LazyFrame, metadata: Mapping[str, str], name: str, format: str, wanted: Wanted
) -> RawTable:
    """With what pandas and Hugging Face mean by the numbers that they store."""
    return with_class_labels(from_polars(with_periods(scan), name, format, wanted), metadata)


@contextmanager
def _opened(content: Path | bytes, name: str, format: str) -> Iterator[BinaryIO]:
    """An open file, since polars would take some names for patterns or addresses."""
    try:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            yield file
    except (*POLARS_FAILURES, OSError) as error:
        remedy = "It may be cut short or in another format: write it again."
        raise unreadable(f"{name} cannot be read as {format}", error, remedy) from error
