"""Each table as a float that stands on its own. One too wide or long for a page is set in parts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from math import ceil

from howsure._core.document.blocks import Cell, Document, Row, Table
from howsure._core.document.text import Text, plain, say
from howsure._writers.drawing.labels import FONT_SIZE, text_width
from howsure._writers.latex.text import words

_HEAD = r"""% Tables written by howsure. \input this file, or copy a table from it.
% The preamble needs: \usepackage[T1]{fontenc} \usepackage{array,booktabs,graphicx}"""
# Shrinks a table that is wider than the text, and leaves a narrower one alone.
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
# In ems of a table's text: a line, the room between columns, and the widest column of words.
_LINE, _GAP, _WIDEST = 48, 0.9, 14
_MOST_LINES = 42
# A table may be this much wider than a line before it is split rather than shrunk.
_STRETCH = 1.35
# LaTeX gives up when too many floats wait for a place, as they do with no text between them.
_MOST_WAITING = 40


@dataclass(frozen=True)
class _Column:
    place: int
    width: float
    wraps: bool
    numeric: bool


def to_latex(document: Document, name: str = "") -> str:
    """`name` goes into the labels, so that one paper can hold the tables of several reports."""
    prefix = "".join(f"{word}-" for word in re.findall(r"[A-Za-z0-9]+", name))
    parts, written = [_HEAD], count(1)
    if document.opening.table:
        return (
            "\n\n".join([*parts, *_floats(document.opening.table, f"tab:{prefix}main", gap=6)])
            + "\n"
        )
    for section in document.sections:
        tables = [block for block in section.details if isinstance(block, Table)]
        parts += [f"% {words(say(section.topic))}"] if tables else []
        for number, table in enumerate(tables, 1):
            for each in _floats(table, f"tab:{prefix}{section.anchor}-{number}"):
                parts += [each] if next(written) % _MOST_WAITING else [r"\clearpage", each]
    return "\n\n".join(parts) + "\n"


def _floats(table: Table, label: str, gap: int = 4) -> Iterator[str]:
    # Intervals stand beside their values if there is room, and else beneath them.
    stacked = _width(_columns(table, stacked=False)) > _LINE
    parts = [
        (columns, rows)
        for columns in _runs(_columns(table, stacked))
        for rows in _pages(table, columns, stacked)
    ]
    for number, (columns, rows) in enumerate(parts, 1):
        which = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"\caption{{{words(table.caption, True)}{which}}}",
                rf"\label{{{label}{f'-{number}' if number > 1 else ''}}}",
                rf"\centering\small\setlength{{\tabcolsep}}{{{gap}pt}}\smallskip",
                _FITTED,
                *_tabular(table, columns, rows, stacked),
                r"\par\smallskip\raggedright\footnotesize",
                *_notes(table, columns, rows),
                r"\end{table}",
            ]
        )


def _notes(table: Table, columns: Sequence[_Column], rows: Sequence[Row]) -> Iterator[str]:
    """Those that are about the whole table, or about a cell of this part."""
    lines = [table.header, *(row.cells for row in rows)]
    cells = [line[column.place] for line in lines for column in columns]
    texts = [table.caption, *(row.group for row in rows), *(c.text + c.detail for c in cells)]
    spans = [span for text in texts for span in text if span.style == "mark"]
    marks = {mark for span in spans for mark in span.text.split(",")}
    for note in table.footnotes:
        if not note.mark or note.mark in marks:
            mark = rf"\textsuperscript{{{note.mark}}}\," if note.mark else ""
            yield rf"{mark}{words(note.text, True)}\par"


def _tabular(
    table: Table, columns: Sequence[_Column], rows: Sequence[Row], stacked: bool
) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{@{{}}{''.join(map(_alignment, columns))}@{{}}}}"
    yield r"\toprule"
    yield from _row(table.header, columns, stacked)
    yield r"\midrule"
    group: Text = ()
    for place, row in enumerate(rows):
        is_new, group = row.group != group, row.group
        if place and (is_new or _height(row.cells, columns, stacked) > 1):
            yield r"\addlinespace" if is_new else r"\addlinespace[2pt]"
        if is_new and group:
            span = _wrapping(_width(columns), "right") if _ems(group) > _width(columns) else "l"
            title = rf"\textbf{{{words(group, span != 'l')}}}"
            yield rf"\multicolumn{{{len(columns)}}}{{@{{}}{span}@{{}}}}{{{title}}} \\"
        yield from _row(row.cells, columns, stacked)
    yield r"\bottomrule"
    yield r"\end{tabular}}"


def _row(cells: Sequence[Cell], columns: Sequence[_Column], stacked: bool) -> Iterator[str]:
    pairs = [_text_and_detail(cells[column.place], column, stacked) for column in columns]
    # A row of details is the easiest to edit, but beside wrapped text it would stand too low.
    if stacked and not any(column.wraps for column in columns):
        lines = [[text for text, _ in pairs], [detail for _, detail in pairs]]
    else:
        lines = [[_in_one(*pair, c, stacked) for pair, c in zip(pairs, columns, strict=True)]]
    yield from (" & ".join(line) + r" \\" for line in lines if any(line))


def _text_and_detail(cell: Cell, column: _Column, stacked: bool) -> tuple[str, str]:
    text, detail = words(cell.text, column.wraps), words(cell.detail, column.wraps)
    if stacked and column.numeric and cell.detail and _has_short_mark(cell.text):
        # It hangs in the gap, so that the digits line up.
        text = rf"{words(cell.text[:-1], column.wraps)}\rlap{{{words(cell.text[-1:])}}}"
    return text, detail and rf"{{\scriptsize {detail if stacked else f'({detail})'}}}"


def _has_short_mark(text: Text) -> bool:
    return any(span.style == "mark" and len(span.text) == 1 for span in text[-1:])


def _in_one(text: str, detail: str, column: _Column, stacked: bool) -> str:
    if not (text and detail and stacked):
        return f"{text} {detail}".strip()
    if column.wraps:
        return rf"{text}\par {detail}"
    return rf"\begin{{tabular}}[t]{{@{{}}{_alignment(column)}@{{}}}}{text}\\{detail}\end{{tabular}}"


def _alignment(column: _Column) -> str:
    if not column.wraps:
        return "r" if column.numeric else "l"
    return _wrapping(column.width, "left" if column.numeric else "right")


def _wrapping(width: float, ragged: str) -> str:
    return rf">{{\ragged{ragged}\arraybackslash}}p{{{width:.0f}em}}"


def _columns(table: Table, stacked: bool) -> list[_Column]:
    found = []
    for place, title in enumerate(table.header):
        cells = [title, *(row.cells[place] for row in table.rows)]
        width = max(_cell_width(cell, stacked) for cell in cells)
        wraps = stacked and width > _WIDEST
        numeric = place > 0 and table.columns[place].numeric
        found.append(_Column(place, _WIDEST if wraps else width, wraps, numeric))
    return found


def _runs(columns: Sequence[_Column]) -> list[list[_Column]]:
    """Columns that fit, shrunk a little at most, each time beside the names of the rows."""
    units: list[list[_Column]] = []
    for before, column in pairwise(columns):
        # Words that follow a number, such as a verdict, are about that number and stay with it.
        if column.numeric or not before.numeric:
            units.append([])
        units[-1].append(column)
    for number in range(1, len(units) + 1):
        size = ceil(len(units) / number)
        runs = [[columns[0], *chain(*units[at : at + size])] for at in range(0, len(units), size)]
        if all(_width(run) <= _STRETCH * _LINE for run in runs):
            return runs
    return [list(columns)]


def _pages(table: Table, columns: Sequence[_Column], stacked: bool) -> list[list[Row]]:
    notes = sum(ceil(_ems(note.text) / (0.8 * _LINE)) for note in table.footnotes)
    heights = [
        _height(row.cells, columns, stacked) + 1.5 * (row.group != before.group) + 0.2 * stacked
        for before, row in zip((Row(()), *table.rows), table.rows, strict=False)
    ]
    # The rows of a table that is shrunk to fit are lower too.
    room = max(_MOST_LINES - notes, 16) * max(1, _width(columns) / _LINE)
    room -= _height(table.header, columns, stacked)
    even = sum(heights) / max(1, ceil(sum(heights) / room))
    pages: list[list[Row]] = [[]]
    used = 0.0
    for row, height in zip(table.rows, heights, strict=True):
        if pages[-1] and (used >= even or used + height > room + 1):
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _height(cells: Sequence[Cell], columns: Sequence[_Column], stacked: bool) -> int:
    """About how many lines a row takes."""
    own = [(cells[column.place], column) for column in columns]
    wrapped = [
        ceil(_ems(cell.text) / (0.9 * _WIDEST)) + ceil(0.8 * _ems(cell.detail) / _WIDEST)
        for cell, column in own
        if column.wraps
    ]
    beneath = stacked and any(cell.detail for cell, _ in own)
    return max([1 + beneath, *wrapped])


def _width(columns: Sequence[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _cell_width(cell: Cell, stacked: bool) -> float:
    text, detail = _ems(cell.text), 0.8 * _ems(cell.detail)
    return max(text, detail) if stacked else text + detail + bool(detail)


def _ems(text: Text) -> float:
    return text_width(plain(text)) / FONT_SIZE
