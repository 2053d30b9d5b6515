"""A document as the plain data that the templates read."""

from dataclasses import asdict
from html import escape
from typing import Any, assert_never

from howsure._core.document.blocks import (
    Block,
    Bullets,
    Cell,
    Document,
    Facts,
    Figure,
    Heading,
    Paragraph,
    Table,
)
from howsure._core.document.charts import Chart, IntervalChart, Panels
from howsure._core.document.text import Span, Text, joined, plain
from howsure._writers.drawing import NARROW, drawn
from howsure._writers.drawing.canvas import COLOURS
from howsure._writers.drawing.intervals import in_parts
from howsure._writers.drawing.labels import FONT_SIZE, fitted, text_width
from howsure._writers.drawing.panels import in_pages

Data = dict[str, Any]

# In a chart's pixels: the text's width, a chart's beside its section, and a page less a heading.
_WIDTH, _BESIDE, _TALLEST = 720, 390, 780


def content_of(document: Document) -> Data:
    opening = document.opening
    answers = [
        (e.question.text, e.status.word, e.status.tone, _text(joined(b.text for b in e.briefs)))
        for e in opening.answers
    ]
    return {
        "title": _text(document.title),
        "short-title": fitted(plain(document.title), 0.8 * _WIDTH) + "\N{LEFT-TO-RIGHT MARK}",
        "subtitle": _text(document.subtitle),
        "metadata": {"title": plain(document.title), "description": plain(document.subtitle)},
        "pixels": _WIDTH,
        "opening": {
            **{key: _text(getattr(opening, key)) for key in ("headline", "explanation", "legend")},
            "alerts": [*map(_text, opening.alerts)],
            "figure": opening.figure and _figure(opening.figure, NARROW, 1),
            "answers": answers,
            "table": [_block(opening.table)] if opening.table else [],
            "blocks": [*map(_block, opening.blocks)],
        },
        "sections": [
            {
                "topic": section.topic,
                "finding": _text(section.finding),
                "lines": [*map(_text, section.lines)],
                "figure": section.figure and _figure(section.figure, _BESIDE, 1),
                "details": [*map(_block, section.details)],
            }
            for section in document.sections
        ],
    }


def _block(block: Block) -> Data:
    kind = {"kind": type(block).__name__}
    match block:
        case Paragraph() | Heading():
            return kind | {"text": _text(block.text)}
        case Bullets():
            return kind | {"items": [*map(_text, block.items)]}
        case Facts():
            facts = [(_text(fact.label), [*map(_text, fact.entries)]) for fact in block.items]
            return kind | {"items": facts}
        case Table():
            return kind | _table(block)
        case Figure():
            return kind | _figure(block, NARROW, 2)
        case _:
            assert_never(block)


def _table(table: Table) -> Data:
    return {
        "caption": _text(table.caption),
        "header": [*map(_cell, table.header)],
        "numeric": [column.numeric for column in table.columns],
        "groups": [
            {"title": _text(group), "rows": [[*map(_cell, row.cells)] for row in rows]}
            for group, rows in table.groups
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
    return words | {"shade": cell.shade, "picture": picture, "large": cell.is_large}


def _figure(figure: Figure, width: int, in_a_row: int) -> Data:
    parts: list[Chart] = []
    for chart in figure.charts:
        if isinstance(chart, Panels):
            parts += in_pages(chart, width, _TALLEST)
        else:
            parts += in_parts(chart, _TALLEST) if isinstance(chart, IntervalChart) else [chart]
    charts = [chart_data(each, width) for each in parts]
    rows = [charts[at : at + in_a_row] for at in range(0, len(charts), in_a_row)]
    return {"rows": rows, "caption": _text(figure.caption), "width": width}


def chart_data(chart: Chart, width: int) -> Data:
    """Typst sets the labels itself, since inside an SVG it garbles scripts such as Devanagari."""
    canvas = drawn(chart, width)
    labels = [
        asdict(each)
        | {"colour": COLOURS[each.colour], "room": text_width(each.text) * each.size / FONT_SIZE}
        for each in canvas.labels
    ]
    svg = canvas.svg(with_labels=False)
    return {"svg": svg, "alt": canvas.description, "labels": labels, "width": width}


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
