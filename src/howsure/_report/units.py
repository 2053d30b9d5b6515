"""A page in the task's word for a row, such as "query". Sections and warnings all say "row"."""

import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

from howsure._core.document.blocks import Document
from howsure._core.document.charts import Axis, IntervalChart
from howsure._core.document.text import Span
from howsure._engine.record.evaluation import Evaluation

# What a message quotes is passed over, as are "pseudo-row" and a table's "row's system".
_ROW = re.compile(r'"[^"]*"|(?<![\w-])(?P<a>[Aa] )?(?P<row>[Rr]ow)(?P<s>s)?(?![\w-]|\'s system)')


def in_units(document: Document, evaluation: Evaluation, unit: tuple[str, str]) -> Document:
    if unit == ("row", "rows"):
        return document
    written = evaluation.model_dump(include={"title", "about", "writeup"})
    authors = [each for each in _strings(written) if _ROW.search(each)]

    def word(found: re.Match[str]) -> str:
        if not found["row"]:
            return found[0]
        own, article = unit[bool(found["s"])], found["a"] or ""
        article = article.replace(" ", "n ") if own[0] in "aeiou" else article
        return article + (own.capitalize() if found["row"] == "Row" else own)

    def reworded(text: str) -> str:
        is_authors = any(text in each or each in text for each in authors)
        return text if is_authors else _ROW.sub(word, text)

    def visited(part: Any) -> Any:
        if isinstance(part, Span):
            is_ours = part.style in ("plain", "strong")
            return replace(part, text=reworded(part.text)) if is_ours else part
        if isinstance(part, Axis):
            return replace(part, title=reworded(part.title))
        if isinstance(part, IntervalChart):
            return replace(part, mark=reworded(part.mark))
        if isinstance(part, tuple):
            return tuple(map(visited, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{e.name: visited(getattr(part, e.name)) for e in fields(part)})
        return part

    result: Document = visited(document)
    return result


def _strings(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list | tuple):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _strings(each)
