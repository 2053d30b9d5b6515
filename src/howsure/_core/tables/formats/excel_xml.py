"""What fastexcel does not tell of a sheet: its size, errors, merged cells and bare formulas."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from xml.etree import ElementTree

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables import limits

_ERROR_CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]*?\s)?t=["'])e(["'])""")

_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^<>]*\s)?r=["'][A-Za-z]+[0-9]+["'](?:[^<>]*[^<>/])?>"""

_EXCEL_COLUMNS = 16_384  # A cell further out is a sign of damage, and takes minutes to load.


_MERGE = re.compile(rb"""mergeCell\s[^<>]*?ref=["']([A-Z]{1,3})(\d{1,9}):[A-Z]+(\d{1,9})["']""")
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["']([^<>]*)>\s*<(?:\w+:)?f\b"""
    rb"(?:[^<>]*/>|[^<>]*>[^<>]*<[^<>]*>)\s*(?:<(?:\w+:)?v>([^<>]*))?"
)
_HAS_FORMULAS = re.compile(rb"[<:]f[ >]")
_CALCULATE_ON_LOAD = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


@dataclass(frozen=True)
class SheetMarks:
    """By column, from 0. Rows count from 1."""

    merged: dict[int, list[tuple[int, int]]]  # the first and the last row of each range
    uncalculated: dict[int, list[int]]


def _column_number(letters: str) -> int:
    """1 for A, and 27 for AA."""
    return sum((ord(each) - 64) * int(26**power) for power, each in enumerate(letters[::-1]))


def marks_of(content: bytes, title: str) -> SheetMarks:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {each.lower().replace("\\", "/"): each for each in archive.namelist()}
        book = archive.read(members["xl/workbook.xml"])
        links = archive.read(members["xl/_rels/workbook.xml.rels"])
        xml = archive.read(members[_member_of(title, book, links).lower()])
    merged, formulas = defaultdict(list), defaultdict(list)
    for letters, top, bottom in _MERGE.findall(xml):
        merged[_column_number(letters.decode()) - 1].append((int(top), int(bottom)))
    for letters, row, rest, value in _FORMULA.findall(xml) if _HAS_FORMULAS.search(xml) else ():
        # A formula may well give an empty text.
        formulas[letters].append((int(row), value or (b"text" if b"str" in rest else b"")))
    # openpyxl stores no value. XlsxWriter stores 0, and asks Excel to calculate on opening.
    placeholders = (b"", b"0") if _CALCULATE_ON_LOAD.search(book) else (b"",)
    uncalculated = {}
    for letters, cells in formulas.items():
        has_results = any(value not in placeholders for _, value in cells)
        if rows := [row for row, value in cells if not (value and has_results)]:
            uncalculated[_column_number(letters.decode()) - 1] = rows
    return SheetMarks(dict(merged), uncalculated)


def _member_of(title: str, book: bytes, links: bytes) -> str:
    targets = {e.get("Id"): e.get("Target", "") for e in ElementTree.fromstring(links)}
    sheets = {e.get("name"): e for e in ElementTree.fromstring(book).iterfind(".//{*}sheet")}
    link = {key.rpartition("}")[2]: value for key, value in sheets[title].items()}["id"]
    target = targets[link]
    folder = "" if target.startswith("xl/") else "xl"
    return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")


def prepared(content: bytes, name: str) -> bytes:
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
    width = _column_number(last_column)
    if width > _EXCEL_COLUMNS:
        raise ValueError(last_column)
    if width * (rows or 0) > limits.CELLS:
        raise InputError(
            f"{name} has a sheet that reaches column {last_column} and row {rows:.0f}, past the "
            f"limit of {limits.CELLS:,} cells. Delete the stray cells, or save the data as CSV."
        )
