"""The sections on failures, shift and leakage in a real browser, under text that is markup."""

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import howsure as hs

NAME = "<b id=x>&lt;|*"
SECTIONS = {"slice-gaps", "search", "errors", "shift", "over-time", "edge-cases", "leakage"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng, n = tmp_path_factory.mktemp("page"), np.random.default_rng(0), 900
    Image.new("RGB", (40, 30), "teal").save(folder / "a.png")
    y, site = rng.integers(2, size=n), np.array([NAME, "b", "c"] * 300)
    table = {
        "id": [f"{NAME}{i}" for i in range(n)],
        "y": y,
        "p": np.where(rng.random(n) < np.where(site == NAME, 0.5, 0.05), 1 - y, y),
        "old": np.where(rng.random(n) < 0.2, 1 - y, y),
        "text": [f"{NAME} \x1b[31m{'long' * 40} {i}" for i in range(n)],
        "file": [str(folder / "a.png")] * n,
        "site": site,
        f"t{NAME}": np.arange(n),
    }
    few = {name: values[:40] for name, values in table.items()}
    report = hs.evaluate(
        table,
        label="y",
        model="p",
        baselines="old",
        id="id",
        slices="site",
        text="text",
        image="file",
        error_category="site",
        time=f"t{NAME}",
        find_slices=True,
        shift="site",
        edge_cases={NAME: few},
        train=few,
    )
    for ending in ("html", "md", "json"):
        report.save(folder / f"report.{ending}")
    return folder


@pytest.fixture(scope="module")
def page_file(folder):
    return folder / "report.html"


def test_every_section_is_there_text_stays_text_and_thumbnails_load(page, check_page):
    check_page(SECTIONS, NAME)
    assert page.locator("#x").count() == 0
    assert set(page.eval_on_selector_all("img", "found => found.map(e => e.naturalWidth)")) == {40}


def test_markdown_holds_no_markup_of_the_users(folder):
    text = (folder / "report.md").read_text("utf-8")
    assert "\x1b" not in text
    assert "<b id" not in MarkdownIt("commonmark").enable("table").render(text)


def test_the_saved_report_draws_the_same_page(folder):
    hs.load(folder / "report.json").save(folder / "again.html")
    assert (folder / "again.html").read_bytes() == (folder / "report.html").read_bytes()
