import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def page(browser, page_file):
    """The module's own `page_file`, on a phone, with its folds open."""
    opened = browser.new_page(viewport={"width": 375, "height": 700})
    opened.goto(page_file.as_uri())
    opened.eval_on_selector_all("details", "folds => folds.forEach(each => each.open = true)")
    yield opened
    opened.close()


@pytest.fixture
def check_page(page):
    """It has these sections, each with the user's text as text; it passes axe and fits."""

    def check(sections, text):
        assert set(page.eval_on_selector_all("[id]", "found => found.map(e => e.id)")) >= sections
        assert [each for each in sections if text not in page.inner_text(f"#{each}")] == []
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    return check
