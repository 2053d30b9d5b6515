"""The tables as LaTeX."""

import re
import shutil
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.documents import SCRIPTS, document, pages, table

import howsure as hs
from howsure._core.document.blocks import Cell, Footnote, Row, Table
from howsure._core.document.text import Span, name, number, say
from howsure._report.compose import compose
from howsure._writers.files import write_document
from howsure._writers.latex.tables import to_latex
from howsure._writers.latex.text import words

SAVED = Path(__file__).parents[1] / "formats"
CODE = [r"\input{x}", "$a_b$&%#", "}^^5c~{", "[1]<|>", "*a--b"]
SPELLED = {
    r"\textbackslash{}": "\\",
    r"\textasciicircum{}": "^",
    r"\textasciitilde{}": "~",
    r"\textasciigrave{}": "`",
    r"\textless{}": "<",
    r"\textgreater{}": ">",
    r"\textbar{}": "|",
    r"{\ttfamily\char34}": '"',
    r"\kern0pt{}": "",
    r"\penalty99{}": "",
    **{f"\\{each}": each for each in "#$%&_{}"},
    **{f"{{{each}}}": each for each in "[]*"},
}


def test_every_table_has_its_caption_a_label_and_its_notes():
    whole = compose(hs.load(SAVED / "report-1-topics.json")._evaluation)
    source = to_latex(whole)
    tables = [b for section in whole.sections for b in section.details if isinstance(b, Table)]
    labels = re.findall(r"\\label\{(tab:[\w-]+)\}", source)
    assert len(set(labels)) == source.count(r"\begin{table}") >= len(tables) > 15
    for each in tables:
        assert rf"\caption{{{words(each.caption, True)}" in source
        assert all(words(note.text, True) in source for note in each.footnotes)


def test_a_small_table_is_plain_to_edit():
    assert (
        "\\toprule\nNames & column0 \\\\\n\\midrule\n"
        "row0 & 0.000 {\\scriptsize ($-$0.1 to 0.000999)} \\\\\n\\bottomrule\n"
    ) in to_latex(document(table(1, 1)))


def test_a_large_table_is_set_in_parts_that_lose_no_cell_and_have_their_own_notes():
    large = table(40, 14, footnotes=(Footnote("", say("Everywhere.")), Footnote("a", say("Here."))))
    marked = Cell(say(number("0.5"), (Span("a", "mark"),)))
    large = replace(large, rows=(*large.rows, Row((marked,) + (Cell(()),) * 14)))
    parts = to_latex(document(large)).split(r"\begin{table}")[1:]
    assert len(parts) >= 4
    assert len(set(re.findall(r"\d+\.\d{3}999", "".join(parts)))) == 40 * 14
    for part in parts:
        assert "Names &" in part
        assert "Everywhere." in part
        assert ("Here." in part) == (r"0.5\textsuperscript{a}" in part)


@given(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1), st.booleans())
def test_any_text_is_only_spelled_out(text, breakable):
    tokens = re.findall("|".join([*map(re.escape, SPELLED), "."]), words(say(text), breakable))
    assert not set(tokens) & set('\\#$%&_{}^~`"[]*<>|')
    assert "".join(SPELLED.get(each, each) for each in tokens) == text
    assert not re.search("--|''|,,", "".join(tokens))


@pytest.mark.parametrize("word", [*SCRIPTS, "Zürich ≥ Łódź…"])
def test_other_scripts_are_kept_with_a_word_on_the_engine(word, tmp_path):
    with warnings.catch_warnings(record=True, action="always") as raised:
        write_document(document(table(call=lambda _: word)), tmp_path / "t.tex")
    assert words(name(word)) in (tmp_path / "t.tex").read_text("utf-8")
    assert ["LuaLaTeX" in str(each.message) for each in raised] == [True] * (word in SCRIPTS)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_it_compiles_and_shows_code_as_text(tmp_path):
    blocks = [table(1, 1, call=lambda _, each=each: each) for each in CODE]
    blocks += [table(30, 9, call=lambda text: "W" * 50 + text), *[table()] * 60]
    write_document(document(*blocks), tmp_path / "tables.tex")
    preamble = (tmp_path / "tables.tex").read_text().splitlines()[1].partition(": ")[2]
    paper = (
        rf"\documentclass{{article}}{preamble}\begin{{document}}\input{{tables}}\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(paper)
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.search(b"Overfull|too large", log)
    text = "".join(pages(tmp_path / "paper.pdf")).replace(" ", "")
    assert all(each in text for each in CODE)
