"""What fastexcel does not tell of a sheet: its merged cells, and formulas never calculated."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from xml.etree import ElementTree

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


def column_number(letters: str) -> int:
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
        merged[column_number(letters.decode()) - 1].append((int(top), int(bottom)))
    for letters, row, rest, value in _FORMULA.findall(xml) if _HAS_FORMULAS.search(xml) else ():
        # A formula may well give an empty text.
        formulas[letters].append((int(row), value or (b"text" if b"str" in rest else b"")))
    # openpyxl stores no value. XlsxWriter stores 0, and asks Excel to calculate on opening.
    placeholders = (b"", b"0") if _CALCULATE_ON_LOAD.search(book) else (b"",)
    uncalculated = {}
    for letters, cells in formulas.items():
        has_results = any(value not in placeholders for _, value in cells)
        if rows := [row for row, value in cells if not (value and has_results)]:
            uncalculated[column_number(letters.decode()) - 1] = rows
    return SheetMarks(dict(merged), uncalculated)


def _member_of(title: str, book: bytes, links: bytes) -> str:
    targets = {e.get("Id"): e.get("Target", "") for e in ElementTree.fromstring(links)}
    sheets = {e.get("name"): e for e in ElementTree.fromstring(book).iterfind(".//{*}sheet")}
    link = {key.rpartition("}")[2]: value for key, value in sheets[title].items()}["id"]
    target = targets[link]
    folder = "" if target.startswith("xl/") else "xl"
    return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
