"""Reads JSON and JSON Lines, with every number kept as it was written."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from howsure._core.columns.objects import as_json
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import limits
from howsure._core.tables.cells.numbers import decimal_commas_in
from howsure._core.tables.cells.series import from_objects
from howsure._core.tables.files.encoding import decode
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.raw_table import RawTable, check_width, of_one_length
from howsure._core.wording import counted, quoted

_GAP = re.compile(r"[\s\ufeff]*")
_WHOLE = re.compile(r"-?[0-9]+")
_MOST_COMPARED = 1000
_RECORDS = 'Give one object per item, as pandas does with to_json(orient="records").'


class _RepeatedKey(Exception):
    pass


class _Written(float):
    """A number in a list or an object that is kept whole. As a cell, it is spelt as it was."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def read_json(content: bytes, name: str, wanted: Wanted, is_line: bool) -> RawTable:
    """The content says whether this is JSON Lines, as both kinds turn up under either extension.

    `is_line` says whether a lone object is likely to be one record, and not a whole table.
    """
    text, notes = decode(content, name)
    values = _values(text, name, _Written if wanted.whole else str)
    line, first = next(values, (1, []))
    second = next(values, None)
    records: Iterator[tuple[int, Any]]
    if second is None and (rows := rows_in(first, name, wanted, is_line)) is not None:
        records, format, unit = enumerate(rows.records, 1), rows.format, rows.unit
        notes += rows.notes
    else:
        records = chain([(line, first)], [second] if second else [], values)
        format, unit = "JSON Lines", "line"

    found: dict[str, list[object] | None] = {}  # None for a column that is not wanted
    places: list[int] = []
    kept, is_whole = 0, cache(wanted.is_whole)
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{name} has no JSON object as {unit} {place}. {_RECORDS}")
        try:
            for key in filter(is_whole, record) if wanted.whole else ():
                if isinstance(record[key], dict | list):
                    record[key] = as_json(record[key])
            if dict in map(type, record.values()):
                record = _without_repeats(list(_flattened(record, "", 1)))
        except (_RepeatedKey, RecursionError) as error:
            raise _refusal(error, name, f"{unit} {place}") from None
        row = len(places)
        for key, value in record.items():
            if key not in found:
                found[key] = [] if wanted.among([key]) else None
                kept += found[key] is not None
                check_width(name, len(found))
            if (cells := found[key]) is not None:
                if len(cells) < row:
                    cells.extend([None] * (row - len(cells)))
                cells.append(value)
        places.append(place)
        if kept * row > limits.CELLS:
            raise InputError(
                f"{name} makes more than {limits.CELLS:,} cells, which is the limit for JSON. "
                "Name fewer columns, or save it as Parquet."
            )

    columns: dict[int, pl.Series] = {
        index: from_objects(cells + [None] * (len(places) - len(cells)))
        for index, cells in enumerate(found.values())
        if cells is not None
    }
    opening = (cell for cells in found.values() for cell in (cells or [])[: limits.HEADER_ROWS])
    texts = (cell for cell in opening if isinstance(cell, str))
    commas, headers = decimal_commas_in(texts, typed=True), list(found)
    return RawTable(name, format, headers, columns, np.array(places, np.intp), unit, notes, commas)


def _values(text: str, name: str, fraction: type = str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=fraction,
        parse_constant=float,
        object_pairs_hook=_without_repeats,
    )
    line, counted_to, end = 1, 0, 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that is cut short is noticed only on the next one.
            within = f", in the value that starts on line {line}" if 1 < line < error.lineno else ""
            raise InputError(
                f"{name} is not valid JSON at line {error.lineno}, column {error.colno}{within} "
                f"({error.msg.removesuffix(' at')}). Fix it there, or write the file again."
            ) from None
        except (_RepeatedKey, RecursionError) as error:
            raise _refusal(error, name, f"the value that starts on line {line}") from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def _flattened(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _refusal(error: Exception, name: str, where: str) -> InputError:
    if isinstance(error, _RepeatedKey):
        return InputError(
            f"{name} has the key {quoted(error.args[0])} twice in one object, in {where}. "
            "Remove or rename one of them."
        )
    return InputError(
        f"{name} is nested more than {limits.JSON_DEPTH} levels deep in {where}, which is past "
        "the limit. Save flatter records."
    )


@dataclass(frozen=True)
class Rows:
    records: Iterable[Any]
    format: str = "JSON records"
    unit: str = "record"
    notes: Sequence[Note] = ()


def rows_in(value: Any, name: str, wanted: Wanted, is_line: bool) -> Rows | None:
    """The table in a lone JSON value, as pandas or `json.dump` writes one.

    `None` if the value is itself one record, as is likely where it `is_line`.
    """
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
