"""Spans from a tag for each word, or from offsets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.objects import LISTS, unpacked
from howsure._core.wording import quoted

# From its start up to its end, with its type.
Span = tuple[int, int, str]
TAG = re.compile(r"[Oo]|([BIESLUMbieslum])[-_](\S+)|([BIESLU])")
TAGS = "A tag is O, or a letter and a type, such as B-PER or I-PER. Give numbered tags by name."
UNTYPED = "entity"
# The usual keys, with spaCy's, Hugging Face's, Label Studio's and doccano's.
_KEYS = (
    ("start", "start_offset", "start_char", "begin"),
    ("end", "end_offset", "end_char"),
    ("label", "type", "entity_group", "entity_type", "labels", "entity", "tag"),
)
_OFFSETS = 'Give each as [start, end, type], or as {"start": 0, "end": 5, "label": "PER"}.'


@dataclass(frozen=True, slots=True)
class Marked:
    """A row's spans in order. If they were read from tags, `words` is the number of those."""

    spans: tuple[Span, ...] = ()
    words: int | None = None


class _Unreadable(Exception):
    """What was found, and the remedy."""


def read_spans(column: Column) -> list[Marked | None]:
    """Blank text is an empty answer, unless it stands among lists."""
    cells = list(map(unpacked, column.objects()))
    has_lists, found = any(isinstance(each, LISTS) for each in cells), list[Marked | None]()
    try:
        for cell in cells:
            items = cell.split() if isinstance(cell, str) else cell
            is_absent = cell is None or (has_lists and isinstance(cell, str) and not items)
            found.append(
                None if is_absent else _marked(items if isinstance(items, LISTS) else [items])
            )
    except _Unreadable as fault:
        refuse_rows(column, np.arange(len(cells)) == len(found), *fault.args)
    return found


def _marked(items: Any) -> Marked:
    if not items:
        return Marked()
    if isinstance(next(iter(items)), (*LISTS, Mapping)):
        return Marked(tuple(sorted(set(map(span_of, items)))))
    return Marked(spans_of(items), len(items))


def spans_of(tags: Sequence[Any]) -> tuple[Span, ...]:
    """As conlleval has them: a span starts at any tag that does not go on with the one before."""
    spans, is_open = list[Span](), False
    for at, tag in enumerate(tags):
        if tag == "O" or (parts := _parts(str(tag))) is None:
            is_open = False
            continue
        letter, kind = parts
        if is_open and letter in "IMEL" and spans[-1][2] == kind:
            spans[-1] = spans[-1][0], at + 1, kind
        else:
            spans.append((at, at + 1, kind))
        is_open = letter in "BIM"
    return tuple(spans)


@lru_cache(2**12)
def _parts(tag: str) -> tuple[str, str] | None:
    if not (found := TAG.fullmatch(tag.strip())):
        raise _Unreadable(f"the tag {quoted(tag)}", TAGS)
    letter = found[1] or found[3]
    return (letter.upper(), found[2] or UNTYPED) if letter else None


def span_of(item: Any) -> Span:
    parts: Any = item
    if isinstance(item, Mapping):
        parts = [next((item[k] for k in keys if item.get(k) is not None), None) for keys in _KEYS]
    try:
        start, end, kind = (parts[0], parts[1], None) if len(parts) == 2 else parts
        (kind,) = kind if isinstance(kind, list) else [kind]
        is_span = 0 <= float(start) < float(end) and not float(start) % 1 + float(end) % 1
    except (TypeError, ValueError):
        raise _Unreadable("something that is no span", _OFFSETS) from None
    if not is_span:
        raise _Unreadable(
            f"a span from {start} to {end}",
            "Give whole offsets, with the end past the last character.",
        )
    return int(float(start)), int(float(end)), UNTYPED if kind is None else str(kind).strip()


def are_spans(cells: Sequence[Any]) -> bool:
    """Whether all are lists of tags, some with a type, or of spans."""
    if not all(isinstance(each, LISTS) for each in cells):
        return False
    items = [item for each in cells for item in each]
    try:
        return any([_marked(each).spans for each in cells]) and any(  # noqa: C419 (all are read)
            not isinstance(each, str) or len(each) > 1 for each in items
        )
    except _Unreadable:
        return False
