"""The answer comes in a minute: on one screen, and in few words."""

import io
from contextlib import redirect_stderr, redirect_stdout

import pypdfium2
import pytest
from on_cluster import made_up
from playwright.sync_api import expect
from report.documents import pages, shown

import howsure as hs
from howsure._cli import main
from howsure._core import progress
from howsure._engine.page.questions import FIVE
from howsure._report.compose import compose

COMMANDS = {
    "binary": "report test.csv --label y --model p --baseline old",
    "multiclass": "report test.csv --label kind --model c_* --baseline guess",
    "regression": "report test.csv --label amount --model fit --baseline rough",
    "demo": "demo -o r.pdf --paper letter",
}


@pytest.fixture(scope="module", params=COMMANDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def folder(kind, tmp_path_factory):
    """With the command's files, and all that it prints at 80 columns."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp(kind))
        patch.setenv("COLUMNS", "80")
        patch.setattr(progress, "QUIET_SECONDS", 3600)
        made_up(0, 900).drop("user", "region", "site", "day").write_csv("test.csv")
        printed = io.StringIO()
        with (
            redirect_stdout(printed),
            redirect_stderr(printed),
            pytest.raises(SystemExit, match="0"),
        ):
            main([*COMMANDS[kind].split(), "-o", "r.html", "-o", "r.json"])
    (folder / "printed.txt").write_text(printed.getvalue(), "utf-8")
    return folder


def test_with_folds_closed_the_page_is_short(kind, folder):
    words = shown(compose(hs.load(folder / "r.json")._evaluation), folds=False).split()
    assert 200 < len(words) <= (1800 if kind == "demo" else 600)


def test_the_terminal_fits_one_screen(kind, folder):
    lines = (folder / "printed.txt").read_text("utf-8").splitlines()
    assert 10 < len(lines) <= (40 if kind == "demo" else 25)
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("kind", ["demo"], indirect=True)
def test_the_pdf_has_at_most_eight_pages_before_its_appendix(folder):
    texts = pages(folder / "r.pdf")
    assert 1 <= [text.startswith("Appendix") for text in texts].index(True) <= 8
    assert pypdfium2.PdfDocument(folder / "r.pdf")[0].get_size() == (612, 792)


def test_the_first_screen_has_the_answer_a_chart_and_the_five_questions(browser, folder):
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.goto((folder / "r.html").as_uri())
        assert page.locator(".answers a").all_inner_texts() == [each.text for each in FIVE]
        assert all(page.locator(".answers .status").all_inner_texts())
        parts = page.locator("#summary h2"), page.locator("#summary svg").first
        for part in (*parts, *page.locator(".answers li").all()):
            expect(part).to_be_in_viewport(ratio=0.99)
