"""What text files and sheets share: rows that stand among the data but are not data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.cells.numbers import NO_VALUE, loose_numbers
from howsure._core.tables.formats.header import Row, looks_numeric
from howsure._core.tables.names import folded
from howsure._core.tables.raw_table import at_places
from howsure._core.wording import counted, listed, quoted

_TOTAL = re.compile(
    r"(?:(?:grand|sub|column)[ -]?)?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt|mean|"
    r"average|avg|overall|mittelwert|moyenne|合計|合计|总计)\s*:?"
)
_UNIT = re.compile(r"\(.*\)|\[.*\]|%|units?:?")


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The rows under a header: the wanted columns whole, and the first and last rows whole."""

    name: str
    unit: str
    places: Ints
    columns: Mapping[int, pl.Series]
    above: Sequence[Row]  # what stands over the header
    first_rows: Sequence[Row]
    last_row: Row


def skipped_notes(
    name: str, unit: str, *, width: int, above: Ints, empty: Ints, repeats: Ints
) -> list[Note]:
    """Notes on the places that were skipped: above the header, empty, or the header again."""
    if width == 1 and len(empty):
        raise InputError(
            f"{name} has one column, and nothing on {at_places(unit, empty)}, which could be a gap "
            f'or an item without a value. Delete such a {unit}, or write "" there.'
        )
    kinds = [
        ("header_row", "above the header", above),
        ("empty_rows", "with nothing in it" if len(empty) == 1 else "with nothing in them", empty),
        ("repeated_header", "with the header again", repeats),
    ]
    return [
        Note(code, f"Skipped {counted(len(at), unit)} of {name} {kind} ({at_places(unit, at)}).")
        for code, kind, at in kinds
        if len(at)
    ]


def refuse_misplaced_rows(grid: Grid) -> None:
    """Units and totals would be scored as items, and items above the header would be lost."""
    if len(grid.places) < 3:
        return
    if grid.above and _is_item(grid.above[-1], grid.first_rows):
        shown = listed(map(quoted, grid.above[-1]), most=3)
        raise InputError(
            f"{grid.name} has data above its header ({shown}), as when a file is sorted or "
            "shuffled with the header in it. Move the header to the top."
        )
    if units := _units(grid.first_rows[0], grid.first_rows[1:]):
        raise InputError(
            f"{grid.name} has units or a second header on {grid.unit} {grid.places[0]} "
            f"({listed(map(quoted, units))}), above columns of numbers. Delete that {grid.unit}."
        )
    if _ends_in_totals(grid):
        shown = listed((quoted(cell) for cell in grid.last_row if cell.strip()), most=3)
        raise InputError(
            f"{grid.name} ends with a row of totals on {grid.unit} {grid.places[-1]} ({shown}), "
            f"which would be scored as an item. Delete that {grid.unit}."
        )


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row[index].strip() if index < len(row) else "" for row in rows]


def _all_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in NO_VALUE]
    return len(present) >= 2 and all(map(looks_numeric, present))


def _is_item(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has numbers just where the rows below do, and shares a value with them."""
    if len(row) != len(below[0]) or len(row) < 2:
        return False
    pairs = [(cell.strip(), _column(below, at)) for at, cell in enumerate(row)]
    if [cell for cell, _ in pairs] == list(map(str, range(len(row)))) and len(row) > 2:
        return False  # pandas numbers the columns of a frame that has its header as a row.
    filled = [(cell, column) for cell, column in pairs if all(column)]
    return any(cell in column for cell, column in filled) and all(
        cell and (looks_numeric(cell) or not _all_numbers(column)) for cell, column in filled
    )


def _units(row: Row, below: Sequence[Row]) -> list[str]:
    """The row's words above columns of numbers, if it has nothing but words there."""
    above = [cell.strip() for at, cell in enumerate(row) if _all_numbers(_column(below, at))]
    words = [cell for cell in above if cell.lower() not in NO_VALUE]
    if any(map(looks_numeric, words)):
        return []
    # The same word throughout is more likely an item on which the models failed.
    varied = len(set(words)) > 1 and not any(word.startswith("#") for word in words)
    return words if varied or any(_UNIT.fullmatch(folded(word)) for word in words) else []


def _ends_in_totals(grid: Grid) -> bool:
    """A row of totals needs two signs, since "total" or "average" can be a class."""
    above = grid.first_rows[: len(grid.places) - 1]
    cells = [cell.strip() for cell in grid.last_row]
    at = next((index for index, cell in enumerate(cells) if cell), 0)
    gaps = any(not cell and all(_column(above, index)) for index, cell in enumerate(cells))
    if _TOTAL.fullmatch(folded(cells[at])) and cells[at] not in _column(above, at):
        says_total = "total" in folded(cells[at])
        return (
            _all_numbers(_column(above, at)) or (gaps and says_total) or _sums_up(grid, mean=gaps)
        )
    return at > 0 and all(_column(above, 0)) and _sums_up(grid, mean=False)


def _sums_up(grid: Grid, *, mean: bool) -> bool:
    """Whether some column ends in the sum, or perhaps the mean, of the varied values above."""
    for cells in grid.columns.values():
        values = loose_numbers(cells).to_numpy()
        last, rest = values[-1], values[:-1][np.isfinite(values[:-1])]
        if np.count_nonzero(rest) < 2 or np.abs(rest).max() > 1e100:
            continue
        if last > rest.max() and np.isclose(last, rest.sum(), rtol=1e-3):
            return True
        if mean and rest.min() < last < rest.max() and np.isclose(last, rest.mean(), rtol=1e-2):
            return True
    return False
