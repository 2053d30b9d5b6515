"""A document's summary as lines of text. Lines are wrapped, and no number is ever cut."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rich.cells import cell_len, chop_cells

from howsure._report.document import Block, Bullets, Document, Facts, Figure, Finding, Table
from howsure._report.text import Span, Text, plain, say

_BOLD, _CYAN = "1", "36"
_CODES = {"strong": _BOLD, "name": _CYAN, "quote": _CYAN}
_GAP = "   "
_NARROWEST = 20
# Below this width a label stands above its text instead of beside it.
_ROOM_FOR_LABELS = 60


def to_terminal(document: Document, *, width: int = 100, colour: bool = False) -> str:
    screen = _Screen(max(width, _NARROWEST), colour)
    parts = [screen.wrap(_bold(document.title)) + screen.wrap(document.subtitle)]
    parts += [screen.block(block) for block in document.summary]
    return "\n\n".join("\n".join(line.rstrip() for line in part) for part in parts if part) + "\n"


@dataclass(frozen=True)
class _Screen:
    width: int
    colour: bool

    def block(self, block: Block) -> list[str]:
        match block:
            case Finding():
                return self.wrap(_bold(block.text))
            case Bullets():
                return [line for item in block.items for line in self.wrap(item, say("- "))]
            case Facts():
                return self._facts(block)
            case Table():
                return self._table(block)
            case Figure():
                return []
            case _:
                return self.wrap(block.text)

    def wrap(self, text: Text, lead: Text = (), indent: int | None = None) -> list[str]:
        """The text after `lead`, with its later lines indented."""
        indent = _width(lead) if indent is None else indent
        lines, used, fresh = [lead], _width(lead), True
        for word in _words(text, self.width - indent):
            if not fresh and used + 1 + _width(word) > self.width:
                lines.append(say(" " * indent))
                used, fresh = indent, True
            lines[-1] += word if fresh else say(" ", word)
            used, fresh = used + _width(word) + (not fresh), False
        return [self._painted(line) for line in lines]

    def _painted(self, text: Text) -> str:
        def paint(span: Span) -> str:
            code = _CODES.get(span.style) if self.colour else None
            shown = f"\x1b[{code}m{span.text}\x1b[0m" if code else plain((span,))
            return shown + "\N{LEFT-TO-RIGHT MARK}" * span.is_right_to_left

        return "".join(map(paint, text))

    def _facts(self, facts: Facts) -> list[str]:
        margin = max(9, *(_width(fact.label) for fact in facts.items)) + 2
        lines = []
        for fact in facts.items:
            lead = _padded(_bold(fact.label), margin)
            if self.width < _ROOM_FOR_LABELS:
                lines += self.wrap(_bold(fact.label))
                lead = say("  ")
            for entry in fact.entries:
                lines += self.wrap(entry, lead, _width(lead) + 2)
                lead = say(" " * _width(lead))
        return lines

    def _table(self, table: Table) -> list[str]:
        """Columns that do not fit go on below, each time beside the names of the rows."""
        header = [_cell(column.title, column.detail) for column in table.columns]
        body = [[_cell(cell.text, cell.detail) for cell in row.cells] for row in table.rows]
        widths = [max(map(_width, cells)) for cells in zip(header, *body, strict=True)]
        groups = pairwise([(), *(row.group for row in table.rows)])
        headings = [self.wrap(_bold(new)) if new != old else [] for old, new in groups]
        lines = self.wrap(table.caption)
        if widths[0] + len(_GAP) + max(widths[1:]) > self.width:
            for heading, (label, *cells) in zip(headings, body, strict=True):
                lines += heading
                lines += self.wrap(_bold(label))
                for title, cell in zip(header[1:], cells, strict=True):
                    lines += self.wrap(say(title, ": ", cell), say("  "), 4)
        else:
            for places in _runs(widths, self.width):
                rule = [say("-" * width) for width in widths]
                for heading, row in zip([[], [], *headings], (header, rule, *body), strict=True):
                    lines += heading
                    padded = [self._painted(_padded(row[at], widths[at])) for at in (0, *places)]
                    lines.append(_GAP.join(padded))
                lines.append("")
            lines.pop()
        for note in table.footnotes:
            lines += self.wrap(note.text, say(f"({note.mark}) " if note.mark else ""))
        return lines


def _runs(widths: Sequence[int], room: int) -> list[list[int]]:
    runs: list[list[int]] = [[]]
    for place in range(1, len(widths)):
        if widths[0] + sum(len(_GAP) + widths[each] for each in (*runs[-1], place)) > room:
            runs.append([])
        runs[-1].append(place)
    return runs


def _cell(text: Text, detail: Text) -> Text:
    words = tuple(span for span in text if span.style != "mark")
    marks = tuple(span for span in text if span.style == "mark")
    return say(words, detail and say(" (", detail, ")"), marks)


def _words(text: Text, room: int) -> list[Text]:
    """The runs of spans that stay on one line: a number keeps its interval where there is room."""
    words: list[Text] = [()]
    for span in text:
        whole = span.style == "number" and cell_len(span.text) < room - 2
        for place, piece in enumerate([span.text] if whole else span.text.split(" ")):
            unbreakable = span.style == "number" or re.fullmatch(r"[\d,.()%+-]*", piece)
            chunks = [piece] if unbreakable else chop_cells(piece, room - 2)
            for part, chunk in enumerate(chunks):
                if place or part:
                    words.append(())
                words[-1] += (Span(chunk, span.style),) if chunk else ()
    return [word for word in words if word]


def _width(text: Text) -> int:
    return cell_len(plain(text))


def _padded(text: Text, width: int) -> Text:
    return say(text, " " * (width - _width(text)))


def _bold(text: Text) -> Text:
    return tuple(Span(span.text, "strong") if span.style == "plain" else span for span in text)
