"""One column of users' values, whether it came from an array or a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.errors import InputError
from howsure._core.results import Note

MISSING = "(missing)"
_FEW_VALUES = 50
ID_DOUBT = Note("labels_like_ids", "Every row has a label of its own: is that column an id?")


@dataclass(frozen=True)
class Texts:
    """A column as text: row `i` holds `levels[codes[i]]`, or nothing where the code is -1.

    Every level occurs, and their order does not depend on the order of the rows.
    """

    codes: Ints
    levels: Sequence[str]


class Column(Protocol):
    """Values stay as they were written until their role says how to read them."""

    @property
    def name(self) -> str:
        """The column's header, or the argument's name."""

    @property
    def is_typed_number(self) -> bool:
        """Whether its values came as numbers, and not as text that may spell some."""

    def __len__(self) -> int: ...

    def describe(self) -> str:
        """How a message names it: `column "p_new" of test.csv`, or `y_pred`."""

    def locate(self, rows: Ints) -> str:
        """Where a user finds these rows: `lines 12, 88 and 301`, or `position 3`."""

    def texts(self) -> Texts:
        """The values exactly as written. Only a null, a NaN or a blank cell is missing."""

    def numbers(self) -> Floats:
        """The values as numbers, NaN where missing. Anything else raises `InputError`."""

    def numeric_share(self) -> float:
        """The share of the values that are numbers, among those that `numbers` finds present."""

    def containers(self) -> NDArray[Any] | None:
        """A matrix, or each row's list, dict or text that may spell one; or else `None`."""

    def objects(self, first: int | None = None) -> list[Any]:
        """Each cell as a value of Python, and `None` where there is none. Blank text stays."""

    def dates(self) -> NDArray[np.datetime64] | None:
        """The values as moments, NaT where missing; `None` if this is no column of dates.

        Dates that cannot be read in just one way raise `InputError`.
        """


def is_like_id(distinct: int, rows: float) -> bool:
    """Whether nearly every row has a value of its own, and they are too many to be meant so."""
    return distinct > max(_FEW_VALUES, 0.9 * rows)


def all_differ(labels: NDArray[Any], possible: float) -> bool:
    """Whether each row has a label of its own, out of so many, as ids do."""
    rows = len(labels)
    return bool(possible == rows and is_like_id(rows, rows) and len(np.unique(labels)) == rows)


def found_in(column: Column, rows: Mask, what: str) -> str:
    """`Found no label in column "y" of test.csv for 3 of 400 rows (lines 12, 88 and 301).`"""
    places = np.flatnonzero(rows)
    return (
        f"Found {what} in {column.describe()} for {len(places):,} of {len(column):,} rows "
        f"({column.locate(places)})."
    )


def refuse_rows(column: Column, rows: Mask, what: str, remedy: str) -> None:
    if rows.any():
        raise InputError(f"{found_in(column, rows, what)} {remedy}")


# Squared errors are squared again for their variance, and must not overflow.
LARGEST_VALUE = 1e50


def finite_numbers(column: Column) -> Floats:
    values = column.numbers()
    refuse_rows(column, np.isinf(values), "an infinite value", "Give a finite number there.")
    is_vast = np.abs(values) > LARGEST_VALUE
    refuse_rows(column, is_vast, "a value beyond 1e50", "Correct it, or change the unit.")
    return values
