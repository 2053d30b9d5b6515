"""A table with more columns, as the bytes of a file."""

import io
from collections.abc import Mapping

import polars as pl

from howsure._core.arrays import Floats
from howsure._core.data.tables.numbers import loose_numbers
from howsure._core.data.tables.table import Table
from howsure._core.errors import InputError
from howsure._core.wording import quoted

TABLE_ENDINGS = (".csv", ".parquet")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def written(table: Table, added: Mapping[str, Floats], ending: str) -> tuple[bytes, int]:
    """Also the number of cells that got an apostrophe, so that no spreadsheet runs them."""
    if clash := next((name for name in added if table.has(name)), None):
        raise InputError(f"The table already has a column {quoted(clash)}. Rename it.")
    columns = [table.column(name).cells.rename(name) for name in table.names]
    columns += [pl.Series(name, values, nan_to_null=True) for name, values in added.items()]
    content, guarded = io.BytesIO(), 0
    if ending == ".parquet":
        pl.DataFrame(columns).write_parquet(content)
        return content.getvalue(), 0
    if nested := next((each.name for each in columns if each.dtype.is_nested()), None):
        raise InputError(f"A CSV file cannot hold the lists in {quoted(nested)}. Write .parquet.")
    header, guarded = _as_text(pl.Series([each.name for each in columns]))
    for place, column in enumerate(columns):
        if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            column, count = _as_text(column.cast(pl.String).replace("", None))
            guarded += count
        columns[place] = column.rename(header[place])
    pl.DataFrame(columns).write_csv(content)
    return content.getvalue(), guarded


def _as_text(cells: pl.Series) -> tuple[pl.Series, int]:
    risky = cells.str.contains(_FORMULA).fill_null(False)
    if risky.any():
        risky &= loose_numbers(cells).is_null()
    return ("'" + cells).zip_with(risky, cells), int(risky.sum())
