"""Reads Parquet files."""

from pathlib import Path

import polars as pl

from howsure._core.data.tables.frames import from_polars, unreadable
from howsure._core.data.tables.names import Wanted
from howsure._core.data.tables.part import POLARS_FAILURES, Part


def read_parquet(path: Path, name: str, wanted: Wanted) -> Part:
    try:
        # An open file, since polars would take some names for patterns or addresses.
        with path.open("rb") as file:
            return from_polars(pl.scan_parquet(file), name, "Parquet", wanted)
    except (*POLARS_FAILURES, OSError) as error:
        remedy = "It may be cut short or in another format: write it again."
        raise unreadable(f"{name} cannot be read as Parquet", error, remedy) from error
