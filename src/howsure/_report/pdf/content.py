"""A document as the plain data that the templates read."""

from html import escape
from itertools import groupby
from typing import Any, assert_never

from howsure._report.charts import Chart, IntervalChart
from howsure._report.document import (
    Block,
    Bullets,
    Cell,
    Document,
    Facts,
    Figure,
    Finding,
    Heading,
    Paragraph,
    Table,
)
from howsure._report.drawing.intervals import in_parts
from howsure._report.drawing.marks import FONT_SIZE, fitted, text_width
from howsure._report.drawing.svg import described, is_wide, to_svg_and_labels
from howsure._report.text import Span, Text, plain

Data = dict[str, Any]

# In a chart's pixels: the text's width, half of it less a gutter, and a page less a caption.
_WIDTH, _HALF, _TALLEST = 680, 326, 860


def content_of(document: Document) -> Data:
    return {
        "title": _text(document.title),
        "short-title": fitted(plain(document.title), 0.8 * _WIDTH) + "\N{LEFT-TO-RIGHT MARK}",
        "subtitle": _text(document.subtitle),
        "metadata": {"title": plain(document.title), "description": plain(document.subtitle)},
        "pixels": _WIDTH,
        "sections": [
            {"title": section.title, "blocks": [*map(_block, section.blocks)]}
            for section in document.sections
        ],
    }


def _block(block: Block) -> Data:
    kind = {"kind": type(block).__name__}
    match block:
        case Finding() | Paragraph() | Heading():
            return kind | {"text": _text(block.text)}
        case Bullets():
            return kind | {"items": [*map(_text, block.items)]}
        case Facts():
            facts = [(_text(fact.label), [*map(_text, fact.entries)]) for fact in block.items]
            return kind | {"items": facts}
        case Table():
            return kind | _table(block)
        case Figure():
            parts = [part for chart in block.charts for part in _parts(chart)]
            return kind | {"rows": _side_by_side(parts), "caption": _text(block.caption)}
        case _:
            assert_never(block)


def _table(table: Table) -> Data:
    return {
        "caption": _text(table.caption),
        "header": [_cell(Cell(column.title, column.detail)) for column in table.columns],
        "numeric": [column.numeric for column in table.columns],
        "groups": [
            {"title": _text(group), "rows": [[*map(_cell, row.cells)] for row in rows]}
            for group, rows in groupby(table.rows, lambda row: row.group)
        ],
        "notes": [(note.mark, _text(note.text)) for note in table.footnotes],
        "matrix": table.matrix,
    }


def _cell(cell: Cell) -> Data:
    # Typst cannot read base64, but its SVG reader can.
    picture = cell.picture and (
        '<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96"><image width="96" '
        f'height="96" href="data:image/jpeg;base64,{escape(cell.picture)}"/></svg>'
    )
    words = {"text": _text(cell.text), "detail": _text(cell.detail)}
    return words | {"shade": cell.shade, "picture": picture}


def _parts(chart: Chart) -> list[Chart]:
    return [*in_parts(chart, _TALLEST)] if isinstance(chart, IntervalChart) else [chart]


def _side_by_side(charts: list[Chart]) -> list[list[Data]]:
    rows: list[list[Data]] = []
    has_room = False
    for chart in charts:
        beside = has_room and not is_wide(chart)
        if not beside:
            rows.append([])
        rows[-1].append(_chart(chart))
        has_room = not beside and not is_wide(chart)
    return rows


def _chart(chart: Chart) -> Data:
    """Typst sets the labels itself, since inside an SVG it garbles scripts such as Devanagari."""
    width = _WIDTH if is_wide(chart) else _HALF
    svg, labels = to_svg_and_labels(chart, width)
    for label in labels:
        label["room"] = text_width(label["text"]) * label["fontSize"] / FONT_SIZE
    return {"svg": svg, "alt": described(chart), "labels": labels, "width": width}


def _text(text: Text) -> list[tuple[str, str]]:
    return [(span.style, _characters(span)) for span in text]


def _characters(span: Span) -> str:
    if span.style == "number":
        signed = span.text.replace("-", "\N{MINUS SIGN}")
        return signed if "(" in signed else signed.replace(" ", "\N{NO-BREAK SPACE}")
    if span.is_right_to_left:
        opening = "\u2068" if span.style in ("name", "quote") else "\u2066"
        return f"{opening}{span.text}\u2069"
    return span.text
