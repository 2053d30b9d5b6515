"""What users put in a cell, a header or a file's name stays text, from the file to each output."""

import re
import zipfile
from pathlib import Path
from shlex import quote

import polars as pl
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from report.documents import SCRIPTS, pages
from rich.cells import cell_len

from howsure._core.wording import printable

CODE = "<i>#panic()\\def\x1b[2J"
SHOWN = printable(CODE)
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def files(howsure):
    """The name of a file in which everything is code."""
    columns = {
        "id": [f"<r>{at}&</r>" for at in range(60)],
        f"y{CODE}": [f"a{CODE}", f"b{CODE}"] * 30,
        f"m{CODE}": [f"a{CODE}", f"b{CODE}", f"a{CODE}"] * 20,
        f"p{CODE}": [0.1, 0.7, 0.6, 0.8, 0.3, 0.4] * 10,
        f"s{CODE}": [
            each for each in (*SCRIPTS, f"v{CODE}", "\u202e\x9b", "x", "y") for _ in range(6)
        ],
        "text": [f"=e{CODE}"] * 60,
    }
    pl.DataFrame(columns).write_csv(f"f{CODE}.csv")
    return quote(f"f{CODE}.csv")


def flags(**columns):
    return " ".join(f"--{flag} {quote(column + CODE)}" for flag, column in columns.items())


def test_a_report_in_every_format(howsure, files):
    outputs = " ".join(f"-o r.{each}" for each in ("html", "md", "pdf", "tex"))
    result = howsure(
        f"report {files} {flags(label='y', model='m', slice='s', positive='a')} --text text "
        f"--metric accuracy --failures f.csv {outputs}"
    )
    assert result.code == 0, result.err
    assert not CONTROL.search(result.out + result.err)
    assert "Warning: r.tex has characters that pdfLaTeX does not know" in result.err
    markdown = MarkdownIt("commonmark").enable("table").render(Path("r.md").read_text("utf-8"))
    soups = [
        BeautifulSoup(each, "html.parser") for each in (Path("r.html").read_text("utf-8"), markdown)
    ]
    charts = "".join(each.read_text("utf-8") for each in Path("r-figures").iterdir())
    soups.append(BeautifulSoup(charts, "html.parser"))
    assert not any(soup.find("i") for soup in soups)
    assert all(word in soup.text for soup in soups for word in (*SCRIPTS, f"v{SHOWN}"))
    for text in (soups[0].text, soups[1].text, "".join(pages("r.pdf")).replace(" ", "")):
        assert all(f"{place}{SHOWN}" in text for place in "ymsavef")
    source = Path("r.tex").read_text("utf-8")
    assert r"\def" not in source
    assert r"\textless{}i\textgreater{}\#panic()\textbackslash{}def" in source
    failures = pl.read_csv("f.csv")
    assert set(failures["text"]) == {f"'=e{CODE}"}
    assert set(SCRIPTS) <= set(failures[f"s{CODE}"])


def test_a_sample_and_its_workbook(howsure, files):
    result = howsure(
        f"sample {files} --id id --budget 60 {flags(stratify='s')} --show text "
        f"{flags(show='s')} --sheet s.xlsx"
    )
    assert result.code == 0, result.err
    assert not CONTROL.search(result.out + result.err)
    strata = [line for line in result.out.splitlines() if line.endswith(" 1.0")]
    assert (len(strata), len(set(map(cell_len, strata)))) == (10, 1)
    sheet = pl.read_excel("s.xlsx")
    assert set(sheet["id"]) == {f"<r>{at}&</r>" for at in range(60)}
    assert set(SCRIPTS) <= set(sheet[:, 2])
    assert b"<f>" not in zipfile.ZipFile("s.xlsx").read("xl/worksheets/sheet1.xml")


def test_other_commands_and_refusals(howsure, files):
    for line, code in (
        (f"calibrate {files} {flags(label='y', model='p', positive='b')} -o {quote(CODE)}.json", 0),
        (f"calibrate {files} {flags(model='p')} --apply {quote(CODE)}.json", 0),
        (f"report {files} {flags(label='y', model='p')}", 2),
        (f"report {files} {flags(label='z', model='m')}", 2),
        (f"render {files} -o {quote(CODE)}/r.pdf", 2),
    ):
        result = howsure(line)
        assert result.code == code, result.err
        assert SHOWN in result.out + result.err
        assert not CONTROL.search(result.out + result.err)
