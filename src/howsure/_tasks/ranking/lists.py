"""A query's judgements and results, from what a cell holds."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Mask
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.column_names import Names
from howsure._core.columns.objects import unpacked
from howsure._core.wording import option, quoted

# The grade of each judged item. One above 0 is relevant.
Judgements = dict[str, float]

_ID = Names(r"key|id|(doc|document|item|passage|chunk|corpus)_?(id|no)?|p?id")
_NUMBER = Names(r"value|grade|rel|relevance|rating|label|score")
_MATRICES = " If these are grades or scores by position, give dict(enumerate(row)) for each query."


class _Fault(ValueError):
    """What a cell holds, and what to do about it."""


@dataclass(frozen=True, eq=False)
class Ranked:
    """The `grades` of one query's results in order, NaN where nobody judged one.

    `ideal` has the grades of all its relevant items, the highest first.
    """

    grades: Floats
    ideal: Floats
    first: str | None

    @classmethod
    def of(cls, ids: list[str], judged: Judgements) -> Self:
        grades = np.array([judged.get(each, math.nan) for each in ids], np.float64)
        ideal = np.array(sorted((e for e in judged.values() if e > 0), reverse=True), np.float64)
        return cls(grades, ideal, next(iter(ids), None))


def relevant(judged: Judgements) -> list[str]:
    return sorted((each for each in judged if judged[each] > 0), key=lambda e: (-judged[e], e))


def separator_in(columns: Iterable[Column]) -> str | None:
    """One for all the columns, so that an id with a space or a comma is read alike in each."""
    cells = [_cells(each) for each in columns]
    texts = [[e for e in own if isinstance(e, str) and not _is_printed(e)] for own in cells]
    found = (mark for mark in "|;," if any(mark in e for own in texts for e in own))
    # Beside real lists, a text with spaces is one id.
    return next(found, None if all(texts) else "|")


def judgements_in(column: Column, separator: str | None) -> NDArray[Any]:
    def read(row: int, cell: Any) -> Judgements:
        ids, grades = _entries(cell)
        return dict(zip(ids, grades or [1.0] * len(ids), strict=True))

    return _each_cell(column, separator, read)[0]


def results_in(column: Column, separator: str | None, truth: NDArray[Any]) -> tuple[Any, Mask]:
    return _each_cell(column, separator, lambda row, cell: Ranked.of(in_order(cell), truth[row]))


def in_order(cell: Any) -> list[str]:
    """A list is in its own order, and a map from id to score in that of trec_eval."""
    ids, scores = _entries(cell)
    if isinstance(cell, Mapping) or (scores and "key" in cell[0]):
        with np.errstate(over="ignore"):
            rounded = np.array(scores, np.float32).tolist()
        ids = [id for _, id in sorted(zip(rounded, ids, strict=True), reverse=True)]
    if isinstance(cell, Set) and len(ids) > 1:
        raise _Fault("a set, which has no order,", "Give a list, the best first.")
    return ids


def _each_cell(
    column: Column, separator: str | None, read: Callable[[int, Any], object]
) -> tuple[NDArray[Any], Mask]:
    """With the rows that have no value, which are read as empty lists."""
    found, absent = np.empty(len(column), object), np.zeros(len(column), np.bool_)
    for row, cell in enumerate(_cells(column)):
        try:
            absent[row] = cell is None
            own = _parsed(cell, separator) if isinstance(cell, str) else cell
            found[row] = read(row, () if own is None else own)
        except _Fault as fault:
            refuse_rows(column, np.arange(len(column)) == row, *fault.args)
    return found, absent


def _cells(column: Column) -> Iterable[Any]:
    if isinstance(column, ArrayColumn):
        return column.objects()
    from howsure._core.tables import TableColumn

    assert isinstance(column, TableColumn)
    # In parts, since as Python's objects a run of millions of lines would take gigabytes.
    parts = (column.cells.slice(at, 64) for at in range(0, len(column), 64))
    return (cell for part in parts for cell in part.to_list())


def _is_printed(text: str) -> bool:
    return text.strip()[:1] + text.strip()[-1:] in ("[]", "{}", "()")


def _parsed(text: str, separator: str | None) -> Any:
    if not _is_printed(text := text.strip()) and not text.startswith(("['", '["', "{")):
        return [each for each in text.split(separator) if each.strip()]
    if isinstance(cell := unpacked(text), str):
        raise _Fault("a list that is cut short or cannot be read", "Save it whole, as JSON.")
    return cell


def _entries(cell: Any) -> tuple[list[str], list[float] | None]:
    """The ids, and the number that goes with each if they have any."""
    if not isinstance(cell, Mapping | list | tuple | Set | np.ndarray):
        cell = [cell]
    first = next(iter(cell), None)
    record = cell if isinstance(cell, Mapping) else first
    if isinstance(record, Mapping) and ("bbox" in record or {"boxes", "labels"} <= {*record}):
        raise _Fault("boxes", f"For a detector's metrics, add {option('task', 'detection')}.")
    if isinstance(cell, Mapping):
        pairs = list(cell.items())
    elif isinstance(first, Mapping):
        ids, numbers = (names.among(map(str, first)) for names in (_ID, _NUMBER))
        if not ids or not all(isinstance(each, Mapping) for each in cell):
            raise _Fault("objects without an id", 'Give each a field "id", or list the ids.')
        if not numbers:
            return _ids([each.get(ids[0]) for each in cell]), None
        pairs = [(each.get(ids[0]), each.get(numbers[0])) for each in cell]
    else:
        return _ids(cell), None
    # A table gives every query the fields of all, and leaves those empty that are not its own.
    pairs = [each for each in pairs if each[1] is not None]
    try:
        values = [float(number) for _, number in pairs]
    except (TypeError, ValueError, OverflowError):
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise _Fault("a grade or a score that is no finite number", "Give a number for each item.")
    return _ids([id for id, _ in pairs]), values


def _ids(given: Iterable[Any]) -> list[str]:
    ids = [each.strip() if type(each) is str else _id(each) for each in given]
    if len(set(ids)) < len(ids):
        seen = set[str]()
        twice = next(each for each in ids if each in seen or seen.add(each))  # type: ignore[func-returns-value]
        remedy = "List each item once for a query, at its first place."
        raise _Fault(f"the id {quoted(twice)} twice", remedy + _MATRICES * twice.isdigit())
    return ids


def _id(given: Any) -> str:
    if isinstance(given, str | bytes):
        return (given.decode(errors="replace") if isinstance(given, bytes) else given).strip()
    if isinstance(given, Real) and given % 1 == 0:
        return str(math.floor(given))
    if given is Ellipsis:
        raise _Fault("a list that NumPy cut short", "Save it whole, as with tolist().")
    remedy = "Give a list of ids, or a map from id to number."
    raise _Fault(f"{quoted(given)}, which is no id,", remedy + _MATRICES * isinstance(given, Real))
