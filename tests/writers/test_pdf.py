"""The PDF, as a reader of PDFs finds it."""

import multiprocessing
import re
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
import typst
from report.documents import SCRIPTS, document, figure, pages, table

import howsure as hs
from howsure._api.saved_pages import opened
from howsure._core.document.blocks import (
    Answer,
    Brief,
    Bullets,
    Cell,
    Column,
    Document,
    Fact,
    Facts,
    Footnote,
    Heading,
    Opening,
    Paragraph,
    Row,
    Section,
    Table,
)
from howsure._core.document.text import Span, code, name, number, plain, quote, say
from howsure._engine.page.questions import GOOD, NOT_CHECKED
from howsure._report.compose import compose
from howsure._writers.drawing import NARROW, drawn
from howsure._writers.drawing.intervals import in_parts
from howsure._writers.files import write_document
from howsure._writers.pdf.fonts import fonts_for
from howsure._writers.pdf.typesetting import to_pdf

SAVED = Path(__file__).parents[1] / "formats"
MARGIN = 18 / 25.4 * 72


def typeset(*blocks, **options):
    return to_pdf(document(*blocks, **options))[0]


def check_layout(pdf):
    """No letter stands in a side margin or below the foot, or has its middle inside another."""
    for page in pypdfium2.PdfDocument(pdf):
        text = page.get_textpage()
        shown = [at for at in range(text.count_chars()) if text.get_text_range(at, 1).isalnum()]
        # The letters of a ligature share one box.
        left, low, right, high = np.unique([text.get_charbox(at) for at in shown], axis=0).T
        assert left.min() > MARGIN - 2
        assert right.max() < page.get_width() - MARGIN + 2
        assert low.min() > 30
        x, y = (left + right)[:, None] / 2, (low + high)[:, None] / 2
        assert ((left < x) & (x < right) & (low < y) & (y < high)).sum(axis=1).max() == 1


@pytest.fixture(scope="module")
def report():
    return hs.load(SAVED / "report-1.json")


@pytest.fixture(scope="module")
def saved(report, tmp_path_factory):
    report.save(path := tmp_path_factory.mktemp("pdf") / "report.pdf")
    return path.read_bytes()


def test_the_answer_is_on_page_one_and_each_section_leads_to_its_details(report, saved):
    whole, texts = compose(report._evaluation), pages(saved)
    assert texts[0].startswith(plain(whole.title))
    assert plain(whole.opening.headline) in texts[0]
    assert all(each.question.text in texts[0] for each in whole.opening.answers)
    appendix = [text.startswith("Appendix") for text in texts].index(True)
    assert not any("Table 1." in text for text in texts[:appendix])
    leads = re.findall(r"Details on page (\d+)", " ".join(texts[:appendix]))
    for section, page in zip([e for e in whole.sections if e.details], leads, strict=True):
        assert int(page) > appendix
        assert section.topic in texts[int(page) - 1]
    assert all(text.endswith(f"{at} / {len(texts)}") for at, text in enumerate(texts, 1))
    check_layout(saved)


def test_the_paper_is_a4_or_letter(report, saved, tmp_path):
    report.save(tmp_path / "letter.pdf", paper="letter")
    letter = (tmp_path / "letter.pdf").read_bytes()
    for pdf, points in ((saved, (595, 842)), (letter, (612, 792))):
        assert {tuple(map(round, e.get_size())) for e in pypdfium2.PdfDocument(pdf)} == {points}
    check_layout(letter)
    with pytest.raises(hs.InputError, match="letter"):
        report.save(tmp_path / "legal.pdf", paper="legal")


def test_it_has_a_title_and_bookmarks_and_the_same_bytes_every_time(report, saved):
    whole, pdf = compose(report._evaluation), pypdfium2.PdfDocument(saved)
    assert pdf.get_metadata_value("Title") == plain(whole.title)
    assert not pdf.get_metadata_value("CreationDate")
    bookmarks = " ".join(each.get_title() for each in pdf.get_toc())
    assert all(section.topic in bookmarks for section in whole.sections)
    assert to_pdf(whole) == (saved, [])


@pytest.mark.parametrize("file", ["analysis-1-rubric.json", "stress-1-images.json"])
def test_studies_and_stress_runs_are_typeset_with_their_thumbnails(file, tmp_path):
    opened(str(SAVED / file)).save(tmp_path / "page.pdf")
    pdf = (tmp_path / "page.pdf").read_bytes()
    assert "Table 1." in " ".join(pages(pdf))
    assert (b"/DCTDecode" in pdf) == ("images" in file)
    check_layout(pdf)


def test_a_long_table_repeats_its_header_and_keeps_a_row_with_its_notes():
    notes = tuple(Footnote("", say(f"Note {each}.")) for each in range(14))
    for rows in (46, 50, 54):
        _, *texts = pages(typeset(table(rows, footnotes=notes)))
        assert all("Names column0 column1" in text for text in texts)
        assert ["Table 1, continued" in text for text in texts] == [False] + [True] * (
            len(texts) - 1
        )
        assert f"row{rows - 1} " in texts[-1]
        assert "Note 0." in texts[-1]


@pytest.mark.parametrize("matrix", [False, True])
def test_a_wide_table_goes_on_below_and_no_number_is_broken(matrix):
    pdf = typeset(table(2, 14, call=lambda text: "W" * 40 + text, matrix=matrix))
    text = " ".join(pages(pdf))
    assert "Table 1, further columns" in text
    assert all(f"to 1.{column:03}999" in text for column in range(14))
    check_layout(pdf)


def test_a_verdict_is_never_parted_from_its_number():
    pairs = [
        (Column(say(f"Against{at}")), Column(say(f"Verdict{at}"), numeric=False)) for at in range(5)
    ]
    cells = [Cell(number("+0.100000 to +0.200000")), Cell(say("inconclusive"))] * 5
    wide = Table(say(""), (Column(say("Names")), *sum(pairs, ())), (Row((Cell(say("a")), *cells)),))
    text = " ".join(pages(typeset(wide)))
    assert "further columns" in text
    assert all(f"Against{at} Verdict{at}" in text for at in range(5))


def test_long_words_and_many_marks_stay_in_their_places():
    word = "Wm" * 100
    marked = Cell(say(number("0.5"), (Span("a,b,c,d,e", "mark"),)))
    rows = (Row((Cell(quote("Wm" * 700)), marked, Cell(quote("w m " * 370)), marked), say(word)),)
    columns = tuple(Column(name(word), numeric=at % 2 == 1) for at in range(4))
    blocks = [
        *(kind(say(word)) for kind in (Paragraph, Heading)),
        Bullets((code(word),)),
        Facts((Fact(say(word), (say(word),)),)),
        Table(say(word), columns, rows, (Footnote("a", say(word)),)),
        replace(figure(word, title=word), caption=say(word)),
    ]
    brief = Brief(GOOD, NOT_CHECKED, say(word))
    opening = Opening(say(word), say(word), (say(word),), blocks[-1], (Answer(GOOD, (brief,), ""),))
    section = Section("results", "Results", say(word), (say(word),), blocks[-1], tuple(blocks))
    check_layout(to_pdf(Document(say(word), say(word), opening, (section,)))[0])


def test_a_chart_taller_than_a_page_goes_on_with_the_same_axis():
    tall = figure(*(f"slice{each}" for each in range(70)))
    pdf = typeset(tall)
    assert re.findall(r"slice(\d+)", " ".join(pages(pdf))) == [*map(str, range(70))]
    check_layout(pdf)
    first, second = (
        [each.text for each in drawn(part, NARROW).labels if each.align == "middle"]
        for part in in_parts(tall.charts[0], 860)
    )
    assert first == second != []


def test_typst_code_is_shown_and_not_run():
    codes = ['#panic("x")', "$x^2$*a*_b_", "]}//c", "@a<b>`c`", "=--...\\u{41}", "<text/>&lt;"]
    blocks = [Paragraph(say(each)) for each in codes]
    blocks += [table(1, 1, call=lambda _: " ".join(codes)), figure(*codes)]
    text = "".join(pages(typeset(*blocks, title=codes[0]))).replace(" ", "")
    assert [each for each in codes if text.count(each) < 4] == []


def test_odd_tables_and_damaged_thumbnails_spoil_nothing():
    pictures = [Row((Cell((), picture=each),)) for each in ("A", "AAAA", "/9j/4AAQSkZJRg==")]
    odd = Table((), (Column(()),), tuple(pictures))
    empty = table(0, footnotes=(Footnote("", say("No rows.")),))
    assert "No rows." in pages(typeset(odd, empty, Facts(()), Bullets(()), title=""))[-1]


@pytest.fixture
def no_fonts(monkeypatch):
    """A machine with no font but Typst's own."""
    own = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda **_: own)


def test_characters_that_no_font_has_are_named_with_what_to_install(no_fonts, tmp_path):
    report = hs.evaluate(
        {"y": [0, 1] * 9, "北ह😀Щ": [0, 1] * 9}, label="y", model="北ह😀Щ", metrics=["accuracy"]
    )
    with pytest.warns(UserWarning, match="r.pdf has characters that no installed font") as raised:
        report.save(tmp_path / "r.pdf")
    [warning] = raised
    assert warning.filename == __file__
    assert "北 (U+5317), ह (U+0939) and 😀 (U+1F600)." in str(warning.message)
    assert "fonts-noto-cjk fonts-noto-core fonts-noto-color-emoji" in str(warning.message)
    assert "or as boxes" in pages(tmp_path / "r.pdf")[0]


@pytest.mark.parametrize("word", [each for each in SCRIPTS if each != "हिन्दी"])
def test_each_script_is_shown_or_warned_of(word, tmp_path):
    """Which of the two depends on the fonts at hand. Typst's check for PDF/UA is the judge."""
    with warnings.catch_warnings(record=True, action="always") as raised:
        write_document(document(Paragraph(name(word)), figure(word)), tmp_path / "r.pdf")
    try:
        source = b'#set document(title: "a")\n#sys.inputs.word'
        typst.compile(source, sys_inputs={"word": word}, pdf_standards=["ua-1"])
    except typst.TypstError as error:
        is_shown = "could not be displayed" not in error.message
    else:
        is_shown = True
    assert len(raised) == (not is_shown)
    if word == "Щёлково":
        assert pages(tmp_path / "r.pdf")[-1].count(word) == 2


def test_the_machines_fonts_are_used_only_for_what_typsts_own_lacks():
    assert not any(each.path for each in fonts_for("Zürich ≥ Щёлково").book.fonts())
    found = fonts_for("हिन्दी")
    assert len(found.book.fonts()) == len(typst.Fonts().fonts())
    # Hindi has a font that joins its letters, or else a warning.
    assert (len(found.families) > 1) != bool(found.missing)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork_it_refuses_rather_than_hang():
    typeset(table())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        waiting = pool.apply_async(to_pdf, [document(table())])
        with pytest.raises(hs.InputError, match="forked from one that had used typst"):
            waiting.get(timeout=60)


def test_without_the_extra_there_is_a_hint(report, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(hs.InputError, match=r"^[^\n]*pip install typst$"):
        report.save(tmp_path / "r.pdf")
