"""Finds the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from howsure._core.tables.names import Wanted

Row = Sequence[str]

_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s?%?")


@dataclass(frozen=True)
class Header:
    index: int
    matches: int  # how many of the wanted names it holds


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], wanted: Wanted) -> Header:
    """The first row that holds the most wanted names, or else the first that could be a header."""
    usual = max(Counter(map(filled, rows)).items(), key=lambda seen: (seen[1], seen[0]))[0]
    # A title or a line of metadata can hold a column's name too, but it is narrower than the data.
    wide = [filled(row) >= usual - 1 and filled(row) > usual / 2 for row in rows]
    matches = [wanted.count_in(row) for row in rows]
    best = max(range(len(rows)), key=lambda index: (matches[index], wide[index], -index))
    if _has_data_above(rows, best):
        best = wide.index(True)
    return Header(best, matches[best])


def _has_data_above(rows: Sequence[Row], index: int) -> bool:
    """Whether taking this row as the header would skip rows that are just like the last one."""

    def shape(row: Row) -> list[bool | None]:
        return [looks_numeric(cell) if cell.strip() else None for cell in row]

    data = shape(rows[-1] if index < len(rows) - 1 else rows[index - 1])
    if filled(rows[-1]) < 3 or not any(data):
        return False
    return sum(shape(row) == data for row in rows[:index]) >= 2
