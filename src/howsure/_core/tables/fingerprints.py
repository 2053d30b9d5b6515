"""Digests of what a table holds, whatever its format, its line ends and the order of its rows.

Decision logs keep these digests, so what is hashed here must never change.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.objects import Whole
from howsure._core.columns.printed_values import ONE_NUMBER
from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.tables.cells.series import SCORED_LABELS, UNREAD, nested_at
from howsure._core.tables.column import TableColumn
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.reading import read_table

# Programs that save a table again blur the last digits of a number. So it is rounded to this many
# bits, about seven digits, but never so far that a hundredth is lost. Its exact rank is kept.
_BITS, _COARSEST_STEP = 24, -8
# Leading zeros, and more digits than a float holds, mark a code and not a quantity.
_CODE = r"^\s*[-+]?(0[0-9]|[0-9]{16,}\s*$)"
_WHOLE = r"(?i)^(-?[0-9]+(\.0)?|true|false|)$"


@dataclass(frozen=True)
class _Coded:
    """A column's distinct values as bytes, and each row's rank among them; 0 where it is empty."""

    levels: bytes
    codes: Ints


class Digests:
    """Of every column that holds anything, by its name without case."""

    def __init__(
        self,
        source: object,
        names: Sequence[str],
        id: str | None,
        verbatim: Collection[str],
        in_order: bool = False,
        first: int | None = None,
        files_in: Callable[[TableColumn], Sequence[Path | None]] = lambda _: (),
    ) -> None:
        """In `verbatim` columns, 250.10 is not 250.1.

        With `in_order`, the order of the rows counts, as where they are matched by position.
        With `first`, only so many rows from the top count. Where a column has `files_in` it, their
        content counts in place of their names, and one that is not there yet is an empty cell.
        """
        self._in_order = in_order
        table = read_table([source], names=names, keep_all=True)
        # Of a list that a result depends on, more must count than that it is there.
        unread = [e for e in names if table.has(e) and table.column(e).cells.dtype == UNREAD]
        if unread:
            names = [*names, *map(Whole, unread)]
            table = read_table([source], names=names, keep_all=True)
        once = (name for name, count in Counter(table.names).items() if count == 1)
        files = {name: files_in(table.column(name))[:first] for name in once}
        if first is not None:
            top = {name: table.column(name).cells.head(first) for name in table.every_name()}
            table = read_table([pl.DataFrame(top)], names=names, keep_all=True)
        as_typed = {table.column(name).name for name in verbatim if table.has(name)}
        used = Wanted([*names, *(name.partition(".")[2] for name in names)], "")
        self.rows, self._columns = table.rows, dict[str, _Coded]()
        spellings, twins = Counter(table.names), Counter(map(folded, table.names))
        # A name that stands twice cannot be asked for, so no result depends on it.
        for name in (each for each in table.names if spellings[each] == 1):
            if own := files.get(name):
                coded = _of_texts(pl.Series([e and sha256_of(e) for e in own], dtype=pl.String))
            else:
                coded = _coded(table.column(name), name in as_typed, name in used)
            if coded.codes.any():
                self._columns[name if twins[folded(name)] > 1 else folded(name)] = coded
        self.id = folded(id) if id is not None and folded(id) in self._columns else None
        ids = np.zeros(self.rows, np.intp) if self.id is None else self._columns[self.id].codes
        ids = np.arange(self.rows) if self._in_order else ids
        self.columns = {
            name: _digest([each.levels, _bytes(np.sort(ids * (self.rows + 1) + each.codes))])
            for name, each in self._columns.items()
        }

    def of_rows(self, names: Iterable[str]) -> str:
        """Of these columns together, which tells when values have moved between rows."""
        columns, ranks = [self._columns[name] for name in sorted(names)], np.zeros(self.rows, int)
        for each in columns:
            if ranks.max() + 1 < self.rows:
                ranks = np.unique(ranks * (self.rows + 1) + each.codes, return_inverse=True)[1]
        order = np.arange(self.rows) if self._in_order else np.argsort(ranks)
        return _digest(part for e in columns for part in (e.levels, _bytes(e.codes[order])))


def _coded(column: TableColumn, verbatim: bool, is_used: bool) -> _Coded:
    cells = column.cells
    if cells.dtype == SCORED_LABELS and not is_used:  # Logs of format 1 mark only their rows.
        cells = nested_at(cells.is_not_null())
    if cells.dtype.is_nested():
        spelled = cells.alias("cell").to_frame().to_struct().struct.json_encode()
        return _of_texts(spelled.set(cells.is_null(), None))
    with suppress(InputError):  # What could be read in two ways counts as it is written.
        is_spelt = verbatim and not column.text.str.contains(_WHOLE).all()
        is_spelt = (
            is_spelt or cells.dtype == pl.Duration or column.text.str.contains(ONE_NUMBER).any()
        )
        if not is_spelt and column.numeric_share() == 1 and not _holds_codes(column):
            is_single = cells.dtype == pl.Float32  # It stands for the digits that it is printed as.
            numbers = column.text.cast(pl.Float64).to_numpy() if is_single else column.numbers()
            return _of_numbers(b"numbers", numbers)
        if (dates := column.dates()) is not None:
            moments = dates.astype("datetime64[us]")
            return _of_numbers(b"dates", np.where(np.isnat(moments), np.nan, moments.astype(float)))
    text = column.text.str.replace_all("\r\n?", "\n").str.normalize("NFC")
    text = text.str.replace(r"^(-?[0-9]+)\.0$", "$1")
    text = text.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
    return _of_texts(text.set(text.str.strip_chars() == "", None))


def _holds_codes(column: TableColumn) -> bool:
    if column.is_typed_number and not (np.abs(column.numbers()) >= 1e15).any():
        return False
    return bool(column.text.str.contains(_CODE).any())


def _rounded(numbers: Floats) -> Floats:
    step = np.minimum(np.frexp(numbers)[1] - _BITS, _COARSEST_STEP)
    with np.errstate(over="ignore"):
        rounded = np.ldexp(np.rint(np.ldexp(numbers, -step)), step)
    return np.where(np.isfinite(rounded), rounded, numbers) + 0.0


def _of_numbers(kind: bytes, numbers: Floats) -> _Coded:
    levels, ranks = np.unique(numbers, return_inverse=True)
    known = _rounded(levels[~np.isnan(levels)]).astype("<f8")
    return _Coded(kind + known.tobytes(), np.where(np.isnan(numbers), 0, ranks + 1))


def _of_texts(text: pl.Series) -> _Coded:
    levels = text.drop_nulls().unique().sort()
    lengths, whole = _bytes(levels.str.len_bytes().to_numpy()), "".join(levels.to_list()).encode()
    codes = text.rank("dense").fill_null(0).to_numpy().astype(np.intp)
    return _Coded(b"texts" + bytes.fromhex(_digest([lengths, whole])), codes)


def _bytes(integers: NDArray[np.integer]) -> bytes:
    return integers.astype("<i8").tobytes()


def _digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()
