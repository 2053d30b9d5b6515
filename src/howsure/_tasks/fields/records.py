"""Records, from objects or from text, in a form in which no order counts."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

from howsure._core.columns.objects import LISTS

# A value is text, or an object's keys with their values. Each key has a bag of those: the items of
# its list, or just one. What is empty is left out, and the rest is sorted.
Value: TypeAlias = "str | tuple[tuple[str, Bag], ...]"
Bag: TypeAlias = tuple[Value, ...]

DEEPEST = 50
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_OPENING = re.compile(r'\{\s*["\'}]|\[\s*\{')
_PRINTED = re.compile(r"\[?\{['}]|\[\]")
_DECODER = json.JSONDecoder()


def bag_of(cell: Any, depth: int = 0) -> Bag:
    """Raises `RecursionError` past the limit on nesting."""
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(cell, str):
        return (text,) if (text := unicodedata.normalize("NFC", cell.strip())) else ()
    if isinstance(cell, Mapping):
        pairs = ((str(key), bag_of(value, depth + 1)) for key, value in cell.items())
        fields = sorted((each for each in pairs if each[1]), key=lambda each: each[0])
        return (tuple(fields),) if fields else ()
    if isinstance(cell := cell.tolist() if hasattr(cell, "tolist") else cell, LISTS):
        # A list in a list stays together, as an object with one nameless key does.
        items = ({"": each} if isinstance(each, LISTS) else each for each in cell)
        return tuple(sorted((e for each in items for e in bag_of(each, depth + 1)), key=repr))
    if isinstance(cell, float) and math.isfinite(cell):
        return (format(Decimal(repr(cell + 0.0)).normalize(), "f"),)
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ()
    return (str(cell).lower() if isinstance(cell, bool) else str(cell),)


def path_of(path: str, key: str) -> str:
    return f"{path}.{key}" if path and key else path or key


def leaves(value: Value, path: str = "") -> Iterator[tuple[str, str]]:
    """Each field with its text. Those of a list's items all have one name, as `items.price`."""
    if isinstance(value, str):
        yield path, value
        return
    for key, bag in value:
        for each in bag:
            yield from leaves(each, path_of(path, key))


def is_record(cell: Any) -> bool:
    """An object, or a list of them."""
    items = cell if isinstance(cell, list | tuple) else [cell]
    return all(isinstance(each, Mapping) for each in items)


def json_in(text: str) -> tuple[Any, bool]:
    """The record in a reply, or `None`; and whether it stood in a code fence or in prose.

    A reply that breaks off holds none, and nor does one with two that differ.
    """
    with suppress(ValueError, RecursionError):
        return whole if is_record(whole := json.loads(text)) else None, False
    text = _THOUGHTS.sub("", text)
    for parts in ([*text.split("```")[1::2]], [text]):
        found = [record for part in parts for record in _records_in(part)]
        if found:
            return found[0] if all(each == found[0] for each in found) else None, True
    return None, False


def _records_in(text: str) -> Iterator[Any]:
    end = 0
    while opening := _OPENING.search(text, end):
        try:
            record, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            yield None
            return
        yield record if is_record(record) else None


def are_printed(cells: list[Any]) -> bool:
    """Whether all are as Python prints objects, which a saved frame's are, and no model's text."""
    return all(_PRINTED.match(each) for each in cells if isinstance(each, str))
