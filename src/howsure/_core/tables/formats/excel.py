"""Reads one sheet of an Excel workbook as text."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import limits
from howsure._core.tables.cells.numbers import NO_VALUE, decimal_commas_in
from howsure._core.tables.files.compression import ZIP_FAILURES
from howsure._core.tables.formats.excel_xml import SheetMarks, column_number, marks_of
from howsure._core.tables.formats.header import Header, find_header
from howsure._core.tables.formats.stray_rows import Grid, refuse_misplaced_rows, skipped_notes
from howsure._core.tables.names import NameIndex, Wanted
from howsure._core.tables.raw_table import RawTable, at_places, empty_file
from howsure._core.wording import listed, printable, quoted, suggestion

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_ERROR_CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]*?\s)?t=["'])e(["'])""")
_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^<>]*\s)?r=["'][A-Za-z]+[0-9]+["'](?:[^<>]*[^<>/])?>"""
_EXCEL_COLUMNS = 16_384  # A cell further out is a sign of damage, and takes minutes to load.
# Excel counts a duration from its day 0, which is in 1899, or on old Macs in 1904.
_DURATION = r"^(?:1899|190[0-4])-\d\d-\d\d \d\d:"
_EARLY_DATE = r"^19.{8} 00:00:00$"


@dataclass(frozen=True)
class _Sheet:
    name: str
    visible: bool
    cells: pl.DataFrame  # without its empty rows
    places: Ints
    header: Header
    first_column: int  # those before it are empty, and are not among the cells


def read_workbook(content: bytes, name: str, wanted: Wanted, sheet_name: str | None) -> RawTable:
    import fastexcel

    with _refusing_damage(name):
        book = fastexcel.read_excel(_prepared(content, name))
        sheet = _choose_sheet(book, name, wanted, sheet_name)
        floats = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float")
        numbers, marks = floats.to_polars(), marks_of(content, sheet.name)
    start = sheet.header.index
    headers = _rows(sheet.cells.slice(start, 1))[0]
    body, places = sheet.cells.slice(start + 1), sheet.places[start + 1 :]
    _refuse_uncalculated(marks, sheet, headers, wanted, name)
    same = [pl.nth(index).fill_null("") == header for index, header in enumerate(headers)]
    repeats = body.select(pl.all_horizontal(same) & (len(headers) > 1)).to_series().to_numpy()
    notes = skipped_notes(
        name,
        "row",
        width=len(headers),
        above=sheet.places[:start],
        empty=np.setdiff1d(np.arange(sheet.places[start] + 1, sheet.places[-1]), places),
        repeats=places[repeats],
    )
    body, places = body.filter(~repeats), places[~repeats]
    columns = {
        index: _filled_down(
            _as_stored(body.to_series(index), numbers.to_series(index).gather(places - 1)),
            places,
            marks.merged.get(sheet.first_column + index, ()),
        )
        for index in wanted.among(headers)
    }
    first_rows = _rows(body.head(limits.HEADER_ROWS))
    refuse_misplaced_rows(
        Grid(
            name=name,
            unit="row",
            places=places,
            columns=columns,
            above=_rows(sheet.cells.head(start)),
            first_rows=first_rows,
            last_row=_rows(body.tail(1))[0] if len(body) else [],
        )
    )
    if timed := [index for index in columns if _holds_durations(body.to_series(index))]:
        with _refusing_damage(name):
            spans = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="duration")
            durations = spans.to_polars()
        for index in timed:
            merged = marks.merged.get(sheet.first_column + index, ())
            columns[index] = _filled_down(
                durations.to_series(index).gather(places - 1), places, merged
            )
    if sheet_name is None and len(book.sheet_names) > 1:
        notes.insert(0, Note("sheet", f"Read the sheet {quoted(sheet.name)} of {name}."))
    return RawTable(
        name=name,
        format=f"Excel workbook, sheet {quoted(sheet.name)}",
        headers=headers,
        columns=columns,
        unit="row",
        places=places,
        notes=notes,
        decimal_commas=decimal_commas_in(chain.from_iterable(first_rows), typed=True),
    )


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    from fastexcel import FastExcelError

    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # The class of a panic in fastexcel cannot be imported.
        panic = type(error).__name__ == "PanicException"
        if not (
            panic or isinstance(error, (FastExcelError, LookupError, ParseError, *ZIP_FAILURES))
        ):
            raise
        raise InputError(
            f"{name} cannot be read as an Excel workbook: it is damaged, has a password or is in "
            "another format. Open it and save it again as .xlsx or CSV."
        ) from error


def _prepared(content: bytes, name: str) -> bytes:
    """The workbook, known to be within the limits, with its error cells retyped as text.

    fastexcel would read `#DIV/0!` as an empty cell, and reports it only through pyarrow.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{name} unpacks to more than {limits.WORKBOOK_BYTES // 10**9} GB, which is the "
                "limit for a workbook. Save the sheet as CSV."
            )
        retyped = {}
        for member in archive.namelist():
            xml = archive.read(member)
            if b"sheetData" in xml:
                _check_extent(xml, name)
                if b't="e"' in xml or b"t='e'" in xml:
                    retyped[member] = _ERROR_CELL.sub(rb"\1str\2", xml)
        if not retyped:
            return content
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as rewritten:
            for member in dict.fromkeys(archive.namelist()):
                rewritten.writestr(member, retyped.get(member) or archive.read(member))
        return copy.getvalue()


def _check_extent(xml: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    tags = pl.Series([xml.decode(errors="replace")]).str.extract_all(_FILLED_CELL)[0]
    if tags.is_empty():
        return
    cells = tags.str.replace_all("'", '"', literal=True).str.splitn(' r="', 2).struct[1]
    cells = cells.str.splitn('"', 2).struct[0].str.to_uppercase().drop_nulls()
    letters = cells.str.strip_chars_end("0123456789").unique()
    rows = cells.str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pl.Float64).max()
    last_column = max(letters, key=lambda each: (len(each), each), default="A")[:8]
    width = column_number(last_column)
    if width > _EXCEL_COLUMNS:
        raise ValueError(last_column)
    if width * (rows or 0) > limits.CELLS:
        raise InputError(
            f"{name} has a sheet that reaches column {last_column} and row {rows:.0f}, past the "
            f"limit of {limits.CELLS:,} cells. Delete the stray cells, or save the data as CSV."
        )


def _choose_sheet(book: "ExcelReader", name: str, wanted: Wanted, chosen: str | None) -> _Sheet:
    titles = book.sheet_names
    if chosen is not None:
        if not (found := NameIndex(titles).matching(chosen)):
            raise InputError(
                f"{name} names no sheet of that workbook.{suggestion(chosen, titles)} "
                f"Its sheets are {listed(map(quoted, titles), most=20)}."
            )
        titles = [titles[found[0]]]
    sheets = [sheet for title in titles if (sheet := _load(book, title, wanted))]
    if not sheets:
        raise empty_file(name)
    best = max(sheets, key=lambda sheet: (sheet.header.matches, sheet.visible, len(sheet.places)))
    rivals = [
        sheet.name
        for sheet in sheets
        if (sheet.header.matches, sheet.visible) == (best.header.matches, best.visible)
    ]
    if best.header.matches and len(rivals) > 1:
        raise InputError(
            f"{name} has the named columns in the sheets {listed(map(quoted, rivals))}. "
            f'Choose one by giving the file as "{name}#{printable(rivals[0])}".'
        )
    return best


def _load(book: "ExcelReader", title: str, wanted: Wanted) -> _Sheet | None:
    # skip_rows=0 keeps the empty rows at the top, so that rows keep their numbers.
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return None
    cells = sheet.to_polars()
    written = pl.all().str.strip_chars().fill_null("") != ""
    filled = cells.select(pl.any_horizontal(written)).to_series().to_numpy()
    if not filled.any():
        return None
    cells = cells.filter(filled)
    header = find_header(_rows(cells.head(limits.HEADER_ROWS)), wanted)
    places, first_column = np.flatnonzero(filled) + 1, sheet.selected_columns[0].absolute_index
    return _Sheet(title, sheet.visible == "visible", cells, places, header, first_column)


def _refuse_uncalculated(
    marks: SheetMarks, sheet: _Sheet, headers: Sequence[str], wanted: Wanted, name: str
) -> None:
    for index in wanted.among(headers):
        rows = np.array(marks.uncalculated.get(sheet.first_column + index, []), np.intp)
        if len(rows := rows[rows > sheet.places[sheet.header.index]]):
            raise InputError(
                f"{name} has formulas that were never calculated in column "
                f"{quoted(headers[index])} ({at_places('row', rows)}). Open it in Excel and save "
                "it, or write values in their place."
            )


def _filled_down(cells: pl.Series, places: Ints, merged: Sequence[tuple[int, int]]) -> pl.Series:
    """A merged range keeps its value in its top cell alone, and shows it on every row."""
    origins = np.arange(len(cells))
    for top, bottom in merged:
        first, end = np.searchsorted(places, [top, bottom + 1])
        if first < end and places[first] == top:
            origins[first:end] = first
    return cells.gather(origins)


def _holds_durations(texts: pl.Series) -> bool:
    """As text, fastexcel gives them as moments just after day 0."""
    is_duration = texts.str.contains(_DURATION)
    if not (is_duration & ~texts.str.contains(_EARLY_DATE)).any():
        return False
    return (is_duration | texts.str.strip_chars().str.to_lowercase().is_in(NO_VALUE)).all()


def _rows(cells: pl.DataFrame) -> list[tuple[str, ...]]:
    return cells.fill_null("").rows()


def _as_stored(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Undo what fastexcel does to typed cells as text: it rounds to nine places, for one."""
    text, number = pl.col("text"), pl.col("number")
    is_day = text.str.contains(r"^\d{4}-\d\d-\d\d 00:00:00$")
    has_times = (text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:") & ~is_day).any()
    stored = (
        pl.when(text.cast(pl.Float64, strict=False) != number)
        .then(number.cast(pl.String))
        .when(text.is_in(["true", "false"]) & number.is_not_null())
        .then(text.str.to_titlecase())
        .when(is_day & ~has_times)
        .then(text.str.head(10))
        .otherwise(text)
    )
    return pl.DataFrame({"text": texts, "number": numbers}).select(stored).to_series()
