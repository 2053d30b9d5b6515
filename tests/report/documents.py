"""Small documents made by hand, and what a document or a PDF of one shows."""

import re

import pypdfium2
import pytest
from bs4 import BeautifulSoup

import howsure as hs
from howsure._cli import main
from howsure._core.document.blocks import (
    Cell,
    Column,
    Document,
    Figure,
    Opening,
    Row,
    Section,
    Table,
)
from howsure._core.document.charts import Dot, IntervalChart
from howsure._core.document.text import name, number, plain, say
from howsure._writers.html import to_html

SCRIPTS = ["北京市", "日本語のカタカナ", "العربية", "हिन्दी", "Щёлково", "😀👩‍🔬"]


def document(*blocks, title="Title"):
    section = Section("results", "Results", say("Finding"), details=blocks)
    return Document(say(title), say("Subtitle"), Opening(say("Headline")), (section,))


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
    return Figure((IntervalChart(title, "", dots),), say("Dots"))


def pages(pdf):
    """The text of each page, on one line."""
    found = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))
    return [" ".join(text.split()) for text in found]


def shown(whole, anchor=None, *, folds=True):
    """The words of the page or of one section, on one line, without the charts' labels."""
    page = BeautifulSoup(to_html(whole), "html.parser")
    for each in page.select("svg, script" + ", details > :not(summary)" * (not folds)):
        each.decompose()
    for each in page.select("th, td, dt, dd"):
        each.append(" ")
    part = page.find(id=anchor) if anchor else page.body
    return " ".join(part.get_text().replace("\N{MINUS SIGN}", "-").split())


def answer(whole, question):
    """The first screen's status for a question, and its words."""
    [found] = [each for each in whole.opening.answers if each.question == question]
    return found.status, " ".join(plain(each.text) for each in found.briefs)


def report_of(plan):
    """Registers the plan at this path, and runs it."""
    saved = plan.with_suffix(".json")
    for arguments in (["register", plan], ["run", plan, "-o", saved]):
        with pytest.raises(SystemExit):
            main([*map(str, arguments)])
    return hs.load(saved)


def in_order(text, *phrases):
    return re.search(".*".join(map(re.escape, phrases)), text) is not None
