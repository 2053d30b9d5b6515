"""Reads JSON and JSON Lines, with every number kept as it was written."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables import limits
from howsure._core.tables.cells.numbers import decimal_commas_in
from howsure._core.tables.cells.series import from_objects
from howsure._core.tables.files.encoding import decode
from howsure._core.tables.formats.json_layouts import rows_in
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable, check_width
from howsure._core.wording import quoted

_GAP = re.compile(r"[\s\ufeff]*")
_RECORDS = 'Give one object per item, as pandas does with to_json(orient="records").'


class _RepeatedKey(Exception):
    pass


def read_json(content: bytes, name: str, wanted: Wanted, is_line: bool) -> RawTable:
    """The content says whether this is JSON Lines, as both kinds turn up under either extension.

    `is_line` says whether a lone object is likely to be one record, and not a whole table.
    """
    text, notes = decode(content, name)
    values = _values(text, name)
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
    kept = 0
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{name} has no JSON object as {unit} {place}. {_RECORDS}")
        try:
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


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=float, object_pairs_hook=_without_repeats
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
