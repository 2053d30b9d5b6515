"""Cells, rows and files as 64-bit keys, and which keys recur. A key of 0 is nothing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.sampling import moments_in
from howsure._core.data.slices import numbers_in
from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.tables import TableColumn
from howsure._core.tables.match_keys import Keys, text_keys
from howsure._core.wording import quoted

# Fewer rows than this say nothing of chance, nor of what a column is for.
ENOUGH = 10
_TRIALS = 4000


def found_among(own: Keys, theirs: Keys) -> Ints:
    """For each key, its first place among the others, or -1."""
    distinct, firsts = np.unique(theirs, return_index=True)
    places = np.minimum(np.searchsorted(distinct, own), len(distinct) - 1)
    return np.where((distinct[places] == own) & (own != 0), firsts[places], -1)


def later_copies(keys: Keys) -> tuple[Ints, Ints]:
    firsts = found_among(keys, keys)
    rows = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(keys))))
    return rows, firsts[rows]


def cell_keys(parts: Sequence[tuple[TableColumn, Ints]]) -> list[Keys]:
    """One column of several tables. Numbers and dates match however they are written."""
    if all(column.dates() is not None for column, _ in parts):
        values = [moments_in(column)[rows] for column, rows in parts]
    elif all(numbers_in(column) is not None for column, _ in parts):
        values = [column.numbers()[rows] + 0.0 for column, rows in parts]
    else:
        return [text_keys(*part) for part in parts]
    with np.errstate(over="ignore"):  # One file may hold singles, and the other doubles.
        values = [np.where(v == np.floor(v), v, v.astype(np.float32)) for v in values]
    return [np.where(np.isnan(each), 0, ~each.view(np.int64)) for each in values]


def combined(cells: Sequence[Keys]) -> Keys:
    """A key for each row, which is 0 only if all its cells are empty."""
    return np.asarray(sum(_scrambled(column, place) for place, column in enumerate(cells)))


def _scrambled(cells: Keys, place: int) -> Keys:
    """Differently for each column, so that their sum tells the order of a row's values."""
    keys = cells.view(np.uint64) * np.uint64(2 * place + 1)
    for shift in (32, 29, 32):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(0x9E3779B97F4A7C15)
    return keys.view(np.int64)


def by_chance(cells: Sequence[Keys], theirs: Keys, seed: int) -> int:
    """About how many rows would match even if none were a copy.

    Give a row another row's value in one column, and it is a copy of nothing. If it still has a
    match, such rows are so crowded that a match says little.
    """
    count, keys = len(cells[0]), combined(cells)
    rows, donors = np.random.default_rng(seed).integers(count, size=(2, _TRIALS))
    known, rates = np.unique(theirs), [0.0]
    for place, column in enumerate(cells):
        altered = keys[rows] - _scrambled(column[rows], place) + _scrambled(column[donors], place)
        altered = altered[(altered != keys[rows]) & (altered != keys[donors])]
        nearest = known[np.minimum(np.searchsorted(known, altered), len(known) - 1)]
        rates.append(np.count_nonzero(nearest == altered) / max(len(altered), ENOUGH))
    return round(count * max(rates))


def file_keys(files: Sequence[Path | None]) -> Keys:
    """Only files that share their size with another are read."""
    keys = np.zeros(len(files), np.int64)
    try:
        sizes = np.array([-1 if path is None else path.stat().st_size for path in files])
        _, alike, counts = np.unique(sizes, return_inverse=True, return_counts=True)
        for place, path in enumerate(files):
            if path is not None and counts[alike[place]] == 1:
                keys[place] = place + 1
            elif path is not None:
                keys[place] = int.from_bytes(bytes.fromhex(sha256_of(path))[:8], signed=True)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(error.filename)}: {error.strerror}.") from error
    return keys
