"""Small documents made by hand, and what a PDF of one shows."""

import pypdfium2

from howsure._report.charts import Dot, IntervalChart
from howsure._report.document import Cell, Column, Document, Figure, Row, Section, Table
from howsure._report.text import name, number, say

SCRIPTS = ["北京市", "日本語のカタカナ", "العربية", "हिन्दी", "Щёлково", "😀👩‍🔬"]


def document(*blocks, title="Title"):
    sections = (Section("verdict", "Verdict", ()), Section("results", "Results", blocks))
    return Document(say(title), say("Subtitle"), sections, ())


def table(rows=2, columns=2, call=str, **options):
    """The cell in row 3 and column 5 reads 3.005, with an interval up to 3.005999."""

    def cell(row, column):
        return Cell(number(f"{row}.{column:03}"), number(f"-0.1 to {row}.{column:03}999"))

    titles = [Column(name(call(f"column{each}"))) for each in range(columns)]
    body = [
        Row((Cell(name(call(f"row{each}"))), *(cell(each, at) for at in range(columns))))
        for each in range(rows)
    ]
    return Table(
        say("Caption"), (Column(say("Names"), numeric=False), *titles), tuple(body), **options
    )


def figure(*labels, title="Chart"):
    dots = tuple(Dot(each, at, at - 1, at + 1, "") for at, each in enumerate(labels))
    return Figure((IntervalChart(title, "", dots, full_width=True),), say("Dots"))


def pages(pdf):
    """The text of each page, on one line."""
    found = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))
    return [" ".join(text.split()) for text in found]
