import pytest
from axe_playwright_python.sync_playwright import Axe
from report.made_up import crowded

from howsure._report.compose import compose
from howsure._report.html import to_html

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
    yield opened
    opened.close()


def test_axe_finds_nothing(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_the_page_loads_nothing_and_breaks_no_rule_of_its_own(page, saved):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.reload()
    assert (requests, complaints) == ([saved], [])
    assert page.locator("script").count() == 0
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


def test_nothing_runs_off_the_paper(page):
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= PAPER["width"]
    assert page.locator("figure svg:visible").count() >= page.locator("figure").count()
