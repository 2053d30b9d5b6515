"""What every reader returns: the cells of one file, sheet or frame."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import limits
from howsure._core.tables.cells.numbers import DecimalCommas
from howsure._core.wording import listed

# A panic in polars is no `Exception`, and a damaged file can cause one.
POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


@dataclass(frozen=True, kw_only=True)
class RawTable:
    name: str  # safe to print
    format: str
    headers: Sequence[str]
    columns: Mapping[int, pl.Series]  # only the wanted ones, by their place in `headers`
    unit: str  # what `places` counts: "line", "row" or "record"
    places: Ints  # where a user finds each row, counted from 1
    notes: Sequence[Note] = ()
    decimal_commas: DecimalCommas = DecimalCommas.NO
    # Of the columns that hold classes as 0, 1, 2 and so on, where the file says what those mean.
    class_names: Mapping[int, tuple[str, ...]] = field(default_factory=dict)


def numbered(unit: str, labels: Iterable[object], total: int | None = None) -> str:
    """`line 3`, or `lines 3, 8 and 9`. Give `total` where `labels` are only the first few."""
    words = [str(label) for label in labels]
    total = len(words) if total is None else total
    words = words[:5]
    if total > len(words):
        words.append(f"{total - len(words):,} more")
    return f"{unit}{'' if total == 1 else 's'} {listed(words, most=6)}"


def at_places(unit: str, places: Ints) -> str:
    return numbered(unit, places[:5], len(places))


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"{name} has more than {limits.COLUMNS:,} columns, which is the limit. "
            "Save a copy with only the columns to evaluate."
        )


def empty_file(name: str) -> InputError:
    return InputError(f"{name} is empty. Give a table with column names and a row per item.")
