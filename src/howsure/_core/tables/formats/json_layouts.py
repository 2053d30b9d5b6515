"""Finds the rows in a file that is one JSON value, as pandas or `json.dump` writes a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.raw_table import of_one_length
from howsure._core.wording import counted, quoted

_WHOLE = re.compile(r"-?[0-9]+")
_MOST_COMPARED = 1000


@dataclass(frozen=True)
class Rows:
    records: Iterable[Any]
    format: str = "JSON records"
    unit: str = "record"
    notes: Sequence[Note] = ()


def rows_in(value: Any, name: str, wanted: Wanted, is_line: bool) -> Rows | None:
    """`None` if the value is itself one record, as is likely where it `is_line`."""
    if isinstance(value, list):
        if value and isinstance(value[0], list):
            headers = [str(index) for index in range(len(value[0]))]
            return Rows(_zipped(headers, value, name), "JSON values", "row")
        return Rows(value)
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("data"), list):
        if isinstance(value.get("columns"), list) and not _holds(value["data"], dict):
            return _split(value, name, wanted)
        if isinstance(value.get("schema"), dict) and "fields" in value["schema"]:
            return Rows(value["data"])
    if value and all(isinstance(inner, dict) for inner in value.values()):
        return _keyed(value, wanted)
    return _among_lists(value, name, wanted, is_line)


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _among_lists(value: dict[str, Any], name: str, wanted: Wanted, is_line: bool) -> Rows | None:
    """A list of records under one key, or a list for each column."""
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list)}
    matches = {k: wanted.count_in(list(v[0])) for k, v in lists.items() if _holds(v, dict)}
    most, plain = max(matches.values(), default=0), [key for key in lists if key not in matches]
    named_lists = sum(wanted.by_name(key) for key in lists)
    named_others = sum(wanted.by_name(key) for key in value) - named_lists
    # Beside lists, a lone name such as "model" is more likely a setting than a cell.
    if not lists or (
        named_others >= (1 if is_line else 2) and (not matches or named_lists + named_others > most)
    ):
        return None
    sizes = [len(each) for each in lists.values()]
    has_columns = any(sizes.count(len(lists[key])) > 1 for key in plain)
    is_column_named = any(wanted.by_name(key) for key in plain)
    if matches and not (has_columns and (is_column_named or not most)):
        best = [key for key in matches if matches[key] == most]
        if len(best) > 1:
            raise InputError(
                f"{name} has lists of records under both {quoted(best[0])} and {quoted(best[1])}. "
                "Save the one to evaluate as a file of its own."
            )
        note = Note("json_records", f"Read the records under {quoted(best[0])} in {name}.")
        return Rows(value[best[0]], notes=[note])
    if len(lists) < len(value) and (is_line or not (has_columns or named_lists)):
        return None
    lengths = {key: len(lists[key]) if key in lists else None for key in value}
    headers, notes = of_one_length(lengths, name, wanted)
    rows = zip(*(lists[key] for key in headers), strict=True)
    return Rows((dict(zip(headers, row, strict=True)) for row in rows), "JSON lists", "row", notes)


def _split(value: dict[str, Any], name: str, wanted: Wanted) -> Rows:
    headers = [_joined(each, ".") for each in value["columns"]]
    if len(set(headers)) < len(headers):
        twice = next(each for at, each in enumerate(headers) if each in headers[:at])
        raise InputError(f"{name} has the column {quoted(twice)} twice. Remove or rename one.")
    records: Iterable[Any] = _zipped(headers, value["data"], name)
    if isinstance(index := value.get("index"), list):
        if len(index) != len(value["data"]):
            rows = counted(len(value["data"]), "row")
            raise InputError(f"{name} has {rows}, but an index of {len(index):,}. Write it again.")
        records = _indexed([_joined(each, ", ") for each in index], records, headers, wanted)
    return Rows(records, "JSON split", "row")


def _keyed(value: dict[str, dict[str, Any]], wanted: Wanted) -> Rows:
    """Objects in an object: pandas puts the columns outside, or with orient="index", the rows."""

    def like_columns(keys: list[str], cells: Iterable[Any]) -> tuple[int, bool, int]:
        few = keys[:_MOST_COMPARED]
        dotted = [
            f"{k}.{e}" for k, c in zip(few, cells, strict=False) if isinstance(c, dict) for e in c
        ]
        return wanted.count_in(few + dotted), not all(map(_WHOLE.fullmatch, few)), -len(keys)

    first = next(iter(value.values()))
    first_cells = (next(iter(inner.values()), None) for inner in value.values())
    if like_columns(list(first), first.values()) > like_columns(list(value), first_cells):
        return Rows(
            _indexed(list(value), value.values(), list(first), wanted), "JSON by index", "row"
        )
    rows: dict[str, dict[str, Any]] = {}
    for header, cells in value.items():
        for key, cell in cells.items():
            rows.setdefault(key, {})[header] = cell
    return Rows(_indexed(list(rows), rows.values(), list(value), wanted), "JSON by column", "row")


def _indexed(
    keys: list[str], records: Iterable[Any], headers: list[str], wanted: Wanted
) -> Iterable[Any]:
    """With the index under the name that pandas gives it. Mere row numbers must be asked for."""
    header = "level_0" if "index" in map(folded, headers) else "index"
    if not wanted.by_name(header) and all(map(_WHOLE.fullmatch, keys)):
        return records
    return ({header: key, **record} for key, record in zip(keys, records, strict=True))


def _zipped(headers: list[str], rows: list[Any], name: str) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(headers):
            raise InputError(
                f"{name} has no list of {counted(len(headers), 'value')} as row {number}. Give "
                "every row a value for each column, or null."
            )
        yield dict(zip(headers, row, strict=True))


def _joined(label: Any, between: str) -> str:
    """A label of pandas, which may have several levels."""
    levels = label if isinstance(label, list) else [label]
    return between.join(str(each) for each in levels if each not in (None, ""))
