"""Tables as the bytes of a file, in which users' text stays text for a spreadsheet."""

import codecs
import io
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.column import Texts
from howsure._core.errors import InputError
from howsure._core.tables.cells.numbers import loose_numbers
from howsure._core.tables.cells.series import UNREAD, as_text
from howsure._core.tables.column import TableColumn
from howsure._core.tables.table import Table
from howsure._core.wording import quoted

_FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"  # with their full-width forms


def written(table: Table, added: Mapping[str, Floats], ending: str) -> tuple[bytes, int]:
    """Also the number of cells that got an apostrophe, so that no spreadsheet runs them."""
    if clash := next((name for name in added if table.has(name)), None):
        raise InputError(f"The table already has a column {quoted(clash)}. Rename it.")
    columns = [table.column(name).cells.rename(name) for name in table.names]
    columns += [pl.Series(name, values, nan_to_null=True) for name, values in added.items()]
    if unread := next((each.name for each in columns if each.dtype == UNREAD), None):
        raise InputError(f"The nested values in {quoted(unread)} cannot be copied. Remove them.")
    return as_file(columns, ending)


class Extract:
    """Some rows of some columns, with columns of our own. It keeps no hold on their table."""

    def __init__(
        self,
        columns: Sequence[TableColumn],
        rows: Ints,
        added: Mapping[str, NDArray[Any] | Texts],
        ranking: Floats | None,
    ) -> None:
        flat = [each for each in columns if not each.cells.dtype.is_nested()]
        self._columns = [each.cells.gather(rows).rename(each.name) for each in flat]
        self._columns += [_series(values).rename(name) for name, values in added.items()]
        self._ranking = np.zeros(len(rows)) if ranking is None else ranking

    def written(self, ending: str) -> tuple[bytes, int]:
        """The highest in rank first; with the number of cells that got an apostrophe."""
        order = np.argsort(-self._ranking, kind="stable")
        content, guarded = as_file([each.gather(order) for each in self._columns], ending)
        # By this mark, spreadsheets know UTF-8.
        return codecs.BOM_UTF8 * (ending == ".csv") + content, guarded


def as_file(columns: Sequence[pl.Series], ending: str) -> tuple[bytes, int]:
    """CSV, JSON Lines or Parquet, with the number of cells that got an apostrophe."""
    if ending == ".csv":
        return as_csv(columns)
    frame, content = pl.DataFrame(columns), io.BytesIO()
    frame.write_ndjson(content) if ending == ".jsonl" else frame.write_parquet(content)
    return content.getvalue(), 0


def _series(values: NDArray[Any] | Texts) -> pl.Series:
    if isinstance(values, Texts):
        return pl.Series([None, *values.levels], dtype=pl.String).gather(values.codes + 1)
    return pl.Series(values, nan_to_null=True)


def as_csv(columns: Sequence[pl.Series]) -> tuple[bytes, int]:
    if nested := next((each.name for each in columns if each.dtype.is_nested()), None):
        raise InputError(f"A CSV file cannot hold the lists in {quoted(nested)}. Write .parquet.")
    header, guarded = _without_formulas(pl.Series([each.name for each in columns]))
    safe, content = [], io.BytesIO()
    for name, column in zip(header, columns, strict=True):
        if not (column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime, pl.Boolean)):
            column, count = _without_formulas(as_text(column).replace("", None))
            guarded += count
        safe.append(column.rename(name))
    # A spreadsheet that splits at semicolons or tabs would start a new cell in unquoted text.
    splits = any(
        each.dtype == pl.String and each.str.contains("[;\t]").any() for each in (header, *safe)
    )
    pl.DataFrame(safe).write_csv(content, quote_style="non_numeric" if splits else "necessary")
    return content.getvalue(), guarded


def _without_formulas(cells: pl.Series) -> tuple[pl.Series, int]:
    risky = cells.str.contains(_FORMULA).fill_null(False)
    if risky.any():
        risky &= loose_numbers(cells).is_null()
    return ("'" + cells).zip_with(risky, cells), int(risky.sum())


MOST_CELL_CHARACTERS = 32_767


def new_workbook(content: BinaryIO) -> Any:
    """Closing it fills `content`. It needs no temporary file."""
    import xlsxwriter  # type: ignore[import-untyped]

    return xlsxwriter.Workbook(content, {"in_memory": True})


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """A cell of an XlsxWriter sheet that is no formula, link, number or markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # Such a string would be copied into the file unescaped; its pieces are escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
