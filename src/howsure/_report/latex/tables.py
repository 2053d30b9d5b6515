"""Each table as a float that stands on its own. One too wide or long for a page is set in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil

from howsure._report.document import Cell, Document, Row, Table
from howsure._report.drawing.marks import FONT_SIZE, text_width
from howsure._report.latex.words import words
from howsure._report.text import Text, plain

_HEAD = r"""% Tables written by howsure. \input this file, or copy a table from it.
% The preamble needs: \usepackage[T1]{fontenc} \usepackage{array,booktabs,graphicx}"""
# Shrinks a table that is wider than the text, and leaves a narrower one alone.
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
# In ems of a table's text: a line, the room between columns, and the widest column of words.
_LINE, _GAP, _WIDEST = 48, 0.9, 14
_MOST_LINES = 40
# LaTeX gives up when too many floats wait for a place, as they do with no text between them.
_FLOATS_TO_SPARE = 12


@dataclass(frozen=True)
class _Column:
    place: int
    width: float
    wraps: bool
    numeric: bool


def to_latex(document: Document) -> str:
    parts, floats = [], 0
    for section in document.sections:
        tables = [block for block in section.blocks if isinstance(block, Table)]
        parts += [f"% {section.title}"] if tables else []
        for number, table in enumerate(tables, 1):
            found = list(_floats(table, f"tab:{section.anchor}-{number}"))
            parts, floats = parts + found, floats + len(found)
    spare = [rf"\extrafloats{{{floats}}}"] if floats > _FLOATS_TO_SPARE else []
    return "\n\n".join([_HEAD, *spare, *parts]) + "\n"


def _floats(table: Table, label: str) -> Iterator[str]:
    # Intervals stand beside their values if there is room, and else beneath them.
    stacked = _width(_columns(table, stacked=False)) > _LINE
    notes = [
        (rf"\textsuperscript{{{note.mark}}}\," if note.mark else "") + words(note.text, True)
        for note in table.footnotes
    ]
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
                r"\centering\small\setlength{\tabcolsep}{4pt}\smallskip",
                _FITTED,
                *_tabular(table, columns, rows, stacked),
                r"\par\smallskip\raggedright\footnotesize",
                *(rf"{note}\par" for note in notes),
                r"\end{table}",
            ]
        )


def _tabular(
    table: Table, columns: Sequence[_Column], rows: Sequence[Row], stacked: bool
) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{@{{}}{''.join(map(_alignment, columns))}@{{}}}}"
    yield r"\toprule"
    yield from _row(_header(table), columns, stacked)
    yield r"\midrule"
    group: Text = ()
    for place, row in enumerate(rows):
        is_new, group = row.group != group, row.group
        if place and (is_new or _height(row.cells, columns, stacked) > 1):
            yield r"\addlinespace" if is_new else r"\addlinespace[2pt]"
        if is_new and group:
            span = f"p{{{_width(columns):.0f}em}}" if _ems(group) > _width(columns) else "l"
            title = rf"\textbf{{{words(group, span != 'l')}}}"
            yield rf"\multicolumn{{{len(columns)}}}{{@{{}}{span}@{{}}}}{{{title}}} \\"
        yield from _row(row.cells, columns, stacked)
    yield r"\bottomrule"
    yield r"\end{tabular}}"


def _row(cells: Sequence[Cell], columns: Sequence[_Column], stacked: bool) -> Iterator[str]:
    first, second = [], []
    for column in columns:
        cell = cells[column.place]
        text, detail = words(cell.text, column.wraps), words(cell.detail, column.wraps)
        detail = rf"{{\scriptsize {detail if stacked else f'({detail})'}}}" if detail else ""
        beneath = stacked and not column.wraps
        joint = r"\newline " if stacked else " "
        first.append(text if beneath else joint.join(filter(None, [text, detail])))
        second.append(detail if beneath else "")
    yield " & ".join(first) + r" \\"
    if any(second):
        yield " & ".join(second) + r" \\"


def _alignment(column: _Column) -> str:
    if not column.wraps:
        return "r" if column.numeric else "l"
    ragged = r"\raggedleft" if column.numeric else r"\raggedright"
    return rf">{{{ragged}\arraybackslash}}p{{{column.width:.0f}em}}"


def _header(table: Table) -> list[Cell]:
    return [Cell(column.title, column.detail) for column in table.columns]


def _columns(table: Table, stacked: bool) -> list[_Column]:
    found = []
    for place, title in enumerate(_header(table)):
        cells = [title, *(row.cells[place] for row in table.rows)]
        width = max(_cell_width(cell, stacked) for cell in cells)
        wraps = stacked and width > _WIDEST
        numeric = place > 0 and table.columns[place].numeric
        found.append(_Column(place, _WIDEST if wraps else width, wraps, numeric))
    return found


def _runs(columns: Sequence[_Column]) -> list[list[_Column]]:
    """Columns that fit, shrunk a little at most, each time beside the names of the rows."""
    names, *others = columns
    for number in count(1):
        size = max(1, ceil(len(others) / number))
        runs = [[names, *others[at : at + size]] for at in range(0, len(others) or 1, size)]
        if all(_width(run) <= 1.2 * _LINE for run in runs):
            break
    return runs


def _pages(table: Table, columns: Sequence[_Column], stacked: bool) -> list[list[Row]]:
    notes = sum(ceil(_ems(note.text) / (0.8 * _LINE)) for note in table.footnotes)
    heights = [
        _height(row.cells, columns, stacked) + 1.5 * (row.group != before.group) + 0.2 * stacked
        for before, row in zip((Row(()), *table.rows), table.rows, strict=False)
    ]
    room = max(_MOST_LINES - 0.8 * notes - _height(_header(table), columns, stacked), 12)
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
    beneath = stacked and any(cell.detail for cell, column in own if not column.wraps)
    return max([1, *wrapped]) + beneath


def _width(columns: Sequence[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _cell_width(cell: Cell, stacked: bool) -> float:
    text, detail = _ems(cell.text), 0.8 * _ems(cell.detail)
    return max(text, detail) if stacked else text + detail + bool(detail)


def _ems(text: Text) -> float:
    return text_width(plain(text)) / FONT_SIZE
