"""A table as the rows that a model takes, and such rows as a frame or a file again."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables.column import TableColumn
from howsure._core.tables.writing import as_file

Row = Mapping[str, Any]

RECORD_ENDINGS = (".jsonl", ".parquet", ".csv")


def is_polars(frame: object) -> bool:
    return isinstance(frame, pl.DataFrame)


def typed_frame(columns: Sequence[TableColumn]) -> pl.DataFrame:
    """Text becomes numbers where it all spells some, but for codes such as 00501."""

    def typed(column: TableColumn) -> pl.Series:
        if column.cells.dtype != pl.String:
            return column.cells
        if column.numeric_share() < 1 or column.cells.str.contains("^0[0-9]+$").any():
            return column.cells.replace("", None)
        numbers = pl.Series(column.numbers(), nan_to_null=True)
        is_whole = not column.cells.str.contains("[.,eE%]").any() and (numbers.abs() < 2**53).all()
        return numbers.cast(pl.Int64) if is_whole else numbers

    return pl.DataFrame([typed(each).rename(each.name) for each in columns])


def frame_like(model: pl.DataFrame, rows: Sequence[Row]) -> pl.DataFrame:
    """With the types of `model`, in so far as the values still fit them."""

    def series(name: str) -> pl.Series:
        values, dtype = [row[name] for row in rows], model.schema[name]
        is_exact = dtype.is_integer() or dtype.is_decimal()
        has_fractions = is_exact and any(isinstance(each, float) for each in values)
        try:
            return pl.Series(name, values, pl.Float64 if has_fractions else dtype)
        except (TypeError, OverflowError, pl.exceptions.PolarsError):
            return pl.Series(name, values, strict=False)

    return pl.DataFrame([series(name) for name in model.columns])


def records_file(rows: Sequence[Row], ending: str) -> bytes:
    frame = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    content, guarded = as_file(frame.get_columns(), ending)
    if guarded:
        raise InputError(
            f"A spreadsheet would take {guarded:,} of these cells for formulas, and escaping "
            "them would change the inputs. Write .jsonl or .parquet."
        )
    return content
