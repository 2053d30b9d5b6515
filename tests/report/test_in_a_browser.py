from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from report.documents import document, table
from report.made_up import crowded

from howsure._core.document.blocks import Cell, Row
from howsure._core.document.text import number, say
from howsure._report.compose import compose
from howsure._writers.html import to_html

PHONE, DESKTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 800}
# A4 less the page's margins.
PAPER = {"width": 688, "height": 1000}
RECORDS = {
    "plain": lambda: crowded(metrics=3),
    "wide": lambda: crowded(2, 8, 3, 12, call=lambda text: "Wandelbar_模型_نموذج" * 4 + text),
}
CHART_TEXT = """() => [...document.querySelectorAll("svg text")]
    .filter(text => text.getBoundingClientRect().width)
    .map(text => {
        const [own, chart] = [text, text.ownerSVGElement].map(e => e.getBoundingClientRect());
        return {
            size: parseFloat(text.getAttribute("font-size")) * text.getScreenCTM().a,
            overhang: Math.max(chart.left - own.left, own.right - chart.right),
        };
    })"""


@pytest.fixture(scope="module", params=RECORDS)
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(to_html(compose(RECORDS[request.param]())), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def page(browser, saved):
    opened = browser.new_page(viewport=PHONE)
    opened.goto(saved)
    opened.eval_on_selector_all("details", "folds => folds.forEach(each => each.open = true)")
    yield opened
    opened.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing(page, scheme):
    page.emulate_media(color_scheme=scheme)
    ground = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert (ground == "rgb(255, 255, 255)") == (scheme == "light")
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_the_page_loads_nothing_and_breaks_no_rule_of_its_own(page, saved):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.reload()
    assert (requests, complaints) == ([saved], [])
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'")
    ids = page.eval_on_selector_all("[id]", "found => found.map(each => each.id)")
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_page_fits_the_screen_and_its_charts_are_legible(page, screen):
    page.set_viewport_size(screen)
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    texts = page.evaluate(CHART_TEXT)
    assert min(text["size"] for text in texts) >= 10.5
    assert max(text["overhang"] for text in texts) <= 1


def test_on_paper_the_folds_form_an_appendix_and_nothing_runs_off(page):
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    tables, figures = page.locator("table").count(), page.locator("figure").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.scrollWidth") <= PAPER["width"]
    assert page.locator("#appendix table:visible").count() == tables
    assert page.locator("table:visible").count() == tables
    assert page.locator("figure:has(svg:visible)").count() == figures
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("table").count() == tables


def test_each_question_and_each_entry_of_the_contents_leads_to_a_section(page):
    targets = page.eval_on_selector_all("a", "links => links.map(each => each.hash)")
    assert len(targets) > 10
    assert [each for each in targets if page.locator(f"section{each}").count() != 1] == []


def test_the_contents_stay_in_view_and_mark_the_place(page):
    page.set_viewport_size(DESKTOP)
    page.click("nav a[href='#errors']")
    expect(page.locator("nav [aria-current]")).to_have_text("Errors")
    expect(page.locator("nav [aria-current]")).to_be_in_viewport()


def test_hovering_over_a_mark_gives_its_numbers(page):
    page.locator("#summary .tip").first.hover()
    expect(page.locator(".tooltip")).to_contain_text("85.0% (81.2% to 88.2%)")
    page.hover("h1")
    expect(page.locator(".tooltip")).to_be_hidden()


# In the order of their size, which is not that of their letters.
VALUES = ["-1,200", "-3.5", "2.1e-9", "< 0.001", "+0.5", *map(str, range(7, 14)), "1,050", "none"]
SHUFFLED = VALUES[1::2] + VALUES[::2]


@pytest.fixture
def long_table(tmp_path):
    wide = table(len(VALUES), 8)
    rows = [
        Row((row.cells[0], Cell(number(value), say("5 to 6")), *row.cells[2:]))
        for row, value in zip(wide.rows, SHUFFLED, strict=True)
    ]
    path = tmp_path / "table.html"
    path.write_text(to_html(document(replace(wide, rows=tuple(rows)))), encoding="utf-8")
    return path.as_uri()


def values(page):
    cells = page.locator("td:nth-child(2):visible > span").all_inner_texts()
    return [each.replace("\N{MINUS SIGN}", "-") for each in cells]


def test_a_long_table_shows_ten_rows_until_asked_and_sorts_by_number(browser, long_table):
    with browser.new_page(viewport=DESKTOP) as page:
        page.goto(long_table)
        assert values(page) == []
        page.click("summary")
        assert values(page) == SHUFFLED[:10]
        page.click("text=column0")
        assert values(page) == VALUES[:10]
        page.click("button.more")
        assert values(page) == VALUES
        page.click("text=column0")
        assert values(page) == [*reversed(VALUES[:-1]), "none"]
        assert page.inner_text("[aria-sort=descending]") == "column0"


def test_the_keyboard_does_all_that(browser, long_table):
    with browser.new_page(viewport=DESKTOP) as page:
        page.goto(long_table)
        for control in ("summary", "button:has-text('column0')", "button.more"):
            for _ in range(12):
                page.keyboard.press("Tab")
                if page.locator(f"{control}:focus").count():
                    break
            expect(page.locator(control)).not_to_have_css("outline-style", "none")
            page.keyboard.press("Enter")
        assert values(page) == VALUES


def test_on_a_phone_a_table_scrolls_by_itself_and_keeps_its_row_names(browser, long_table):
    with browser.new_page(viewport=PHONE) as page:
        page.goto(long_table)
        page.click("summary")
        last = page.locator("tbody td:last-child").first
        expect(last).not_to_be_in_viewport()
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.9)
        expect(page.locator("tbody th").first).to_be_in_viewport(ratio=0.9)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_without_scripts_a_fold_opens_on_every_row(browser, long_table):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(long_table)
        page.click("summary")
        assert values(page) == SHUFFLED
        assert page.locator("button").count() == 0


def test_without_scripts_the_page_says_the_same_and_its_marks_have_titles(browser, saved):
    texts = []
    for scripts in (True, False):
        with browser.new_page(java_script_enabled=scripts) as page:
            page.goto(saved)
            texts.append(page.inner_text("body"))
            assert scripts or page.locator(".tip > title").count() > 10
    assert texts[0] == texts[1]
