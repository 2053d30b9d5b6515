"""The sheet that a labeller fills in."""

import codecs
import io
from collections.abc import Sequence

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables.writing import MOST_CELL_CHARACTERS, as_csv, new_workbook, write_text
from howsure._core.wording import quoted

SHEET_ENDINGS = (".csv", ".xlsx")
_MOST_ROWS = 1_048_575


def sheet_of(columns: Sequence[pl.Series], asked: Sequence[str], ending: str) -> bytes:
    """The first of the columns, which are text, has the ids."""
    blanks = [pl.Series(name, [None] * len(columns[0]), pl.String) for name in asked]
    if ending == ".xlsx":
        return _workbook(columns, blanks)
    if as_csv([columns[0], *blanks])[1]:
        raise InputError(
            "Some ids or headers look like spreadsheet formulas, and would be changed in a CSV "
            "file. Write the sheet as .xlsx."
        )
    return codecs.BOM_UTF8 + as_csv([*columns, *blanks])[0]


def _workbook(columns: Sequence[pl.Series], blanks: Sequence[pl.Series]) -> bytes:
    for each in columns:
        if len(each) > _MOST_ROWS or (each.str.len_chars() > MOST_CELL_CHARACTERS).any():
            raise InputError(
                f"A workbook holds {_MOST_ROWS:,} rows, and {MOST_CELL_CHARACTERS:,} characters "
                f"in a cell, which is too little for {quoted(each.name)}. Write the sheet as "
                ".csv."
            )
    content = io.BytesIO()
    with new_workbook(content) as book:
        sheet, plain = (
            book.add_worksheet("Labels"),
            {"num_format": "@", "text_wrap": True, "valign": "top"},
        )
        text, bold = book.add_format(plain), book.add_format(plain | {"bold": True})
        sheet.freeze_panes(1, 0)
        for at, each in enumerate([*columns, *blanks]):
            longest = max(len(each.name), each.str.len_chars().fill_null(0).to_numpy().max())
            sheet.set_column(at, at, min(max(int(longest) + 2, 14), 70), text)
            write_text(sheet, 0, at, each.name, bold)
            for row, cell in enumerate(each, 1):
                if cell:
                    write_text(sheet, row, at, cell, text)
    return content.getvalue()
