"""Lists, arrays and series as columns. No data frame library is imported for them."""

import datetime
import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import Column, Texts, refuse_rows
from howsure._core.columns.printed_values import one_number, opens_container
from howsure._core.columns.tensors import without_tensors
from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.wording import listed, quoted

_NUMERIC_KINDS = "biuf"


def as_array(values: object, name: str) -> NDArray[Any]:
    """`values` with one entry or row per item, and nothing turned into text on the way."""
    if values is None or isinstance(values, str | bytes | Mapping | Set):
        kind = "None" if values is None else f"a {type(values).__name__}"
        raise InputError(
            f"{name} must be a list, array or series with a value per row, not {kind}."
        )
    if isinstance(values, Iterator):
        values = list(values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    try:
        values = without_tensors(values)
        array = np.asarray(values)
    except ValueError:  # Entries of unequal length: only a user's own function can score them.
        array = np.fromiter(values, object)  # type: ignore[call-overload]
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{name} cannot be made into an array: {error}") from error
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)
    if array.ndim == 0:
        raise InputError(f"{name} must have a value per row, but it is a single value.")
    if len(array) == 0:
        raise InputError(f"{name} is empty: there is nothing to evaluate.")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def missing_rows(array: NDArray[Any]) -> Mask:
    """The rows that hold a None, a NaN or a data frame library's own missing value."""
    if array.dtype.kind in "fMm":
        missing = np.isnan(array)
    elif array.dtype.kind == "O":
        missing = np.fromiter(map(_is_missing, array.flat), np.bool_).reshape(array.shape)
    else:
        return np.zeros(len(array), np.bool_)
    return np.asarray(missing.reshape(len(array), -1).any(axis=1))


@dataclass(frozen=True)
class Sourced:
    """Values from these `rows` of another column, after which messages name and place them."""

    values: object
    column: Column
    rows: Ints


def derived(column: Column, values: object) -> "ArrayColumn":
    """Other values for the same rows."""
    return ArrayColumn(Sourced(values, column, np.arange(len(column))), column.name)


class ArrayColumn:
    """A `Column` that a user passed as an argument."""

    def __init__(self, values: object, name: str) -> None:
        self.name, self._source = name, values if isinstance(values, Sourced) else None
        self.values = as_array(self._source.values if self._source else values, name)

    def take(self, rows: Ints) -> "ArrayColumn":
        return ArrayColumn(Sourced(self.values[rows], self, rows), self.name)

    def with_values(self, values: object) -> "ArrayColumn":
        return derived(self, values)

    @property
    def is_typed_number(self) -> bool:
        return self.values.dtype.kind in _NUMERIC_KINDS

    def __len__(self) -> int:
        return len(self.values)

    def describe(self) -> str:
        return self._source.column.describe() if self._source else self.name

    def locate(self, rows: Ints) -> str:
        if self._source:
            return self._source.column.locate(self._source.rows[rows])
        return f"position{'s' * (len(rows) > 1)} {listed(rows.tolist())}"

    def texts(self) -> Texts:
        return self._texts

    def numbers(self) -> Floats:
        values, unreadable = self._numbers
        if unreadable is not None and unreadable.any():
            example = quoted(self._flat[unreadable.argmax()])
            what = f"text that is not a number, such as {example},"
            refuse_rows(self, unreadable, what, "Give numbers; for right and wrong, 1 and 0.")
        return values

    def numeric_share(self) -> float:
        values, unreadable = self._numbers
        if unreadable is None:
            return 1.0
        numbers = int(np.count_nonzero(~np.isnan(values)))
        return numbers / max(numbers + int(unreadable.sum()), 1)

    def containers(self) -> NDArray[Any] | None:
        if self.values.ndim == 2:
            return self.values
        if self.values.dtype.kind not in "OU" or self.values.ndim > 2:
            return None
        first = next((each for each in self.values if _text(each)), None)
        is_text = isinstance(first, str) and opens_container(first)
        if not is_text and not isinstance(first, list | np.ndarray | Mapping):
            return None
        cells = (None if _is_missing(e) or (is_text and not e) else e for e in self.values.tolist())
        return np.fromiter(cells, object, len(self))

    def objects(self, first: int | None = None) -> list[Any]:
        return [None if _is_missing(each) else each for each in self.values[:first].tolist()]

    def dates(self) -> NDArray[np.datetime64] | None:
        if self._flat.dtype.kind == "M":
            return self._flat
        if self.numeric_share() > 0.5:
            return None
        try:
            moments = [_moment(level) for level in self._texts.levels]
        except ValueError:
            return None
        return np.array([*moments, None], "datetime64[us]")[self._texts.codes]

    @property
    def _flat(self) -> NDArray[Any]:
        nested = self.values.dtype.kind == "O" and isinstance(self.values[0], list | np.ndarray)
        if self.values.ndim > 1 or nested:
            raise InputError(f"{self.name} must have one value per row, but its rows hold several.")
        return self.values

    @cached_property
    def _texts(self) -> Texts:
        values = self._flat
        if values.dtype.kind in "biu" and values.min() >= 0 and values.max() < len(values):
            whole = values.astype(np.intp)
            occurs = np.bincount(whole) > 0
            levels = np.flatnonzero(occurs).astype(values.dtype).tolist()
            return Texts((np.cumsum(occurs) - 1)[whole], [str(level) for level in levels])
        if values.dtype.kind in "biufMm":
            distinct, codes = np.unique(values, return_inverse=True)
            present = distinct[~missing_rows(distinct)]
            return Texts(np.where(codes < len(present), codes, -1), [str(v) for v in present])
        words = [_text(value) for value in values.tolist()]
        ordered = sorted(set(words) - {""})
        code_of = {"": -1} | {word: code for code, word in enumerate(ordered)}
        return Texts(np.fromiter(map(code_of.__getitem__, words), np.intp, len(words)), ordered)

    @cached_property
    def _numbers(self) -> tuple[Floats, Mask | None]:
        if self._flat.dtype.kind in _NUMERIC_KINDS:
            return self._flat.astype(np.float64, copy=False), None
        if self._flat.dtype.kind == "m":
            return self._flat / np.timedelta64(1, "s"), None
        parsed = [*map(_number, self._texts.levels), math.nan]
        unreadable = np.array([number is None for number in parsed])
        return np.array(parsed, np.float64)[self._texts.codes], unreadable[self._texts.codes]


def _is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _text(value: object) -> str:
    if _is_missing(value):
        return ""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return one_number(text) if text.strip() else ""


def _number(text: str) -> float | None:
    truth = {"true": 1.0, "false": 0.0}.get(text.strip().lower())
    try:
        return float(text) if truth is None else truth
    except ValueError:
        return None


def _moment(text: str) -> datetime.datetime:
    moment = datetime.datetime.fromisoformat(text.strip())
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment
