"""In Chromium: a rating is what the rater meant, about what they saw."""

import polars as pl
import pytest
from human.study.made_up import DATABASE, SYSTEMS, item_table
from human.study.test_in_a_browser import visit  # noqa: F401
from PIL import Image

from howsure.human._study.export import read_study


@pytest.fixture
def started(created, served, visit):  # noqa: F811
    def start(kind, prepare=lambda page: None, **changes):
        created(kind, checks=[], **changes)
        visitor = visit()
        prepare(visitor.page)
        visitor.open(served()["rater1"])
        visitor.page.get_by_text("Start", exact=True).click(no_wait_after=True)
        visitor.page.wait_for_url("**/1", wait_until="domcontentloaded")
        return visitor.page

    return start


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def chosen(page):
    return page.locator("label:has(:checked) b").all_inner_texts()


def criteria(*scales):
    return [
        {"name": f"c{at}", "question": "How good?", "points": {str(p): "So good" for p in scale}}
        for at, scale in enumerate(scales)
    ]


@pytest.mark.parametrize("by_mouse", [False, True])
def test_reading_a_long_pair_again_leaves_the_vote(started, by_mouse):
    table = item_table().with_columns(pl.col(SYSTEMS) + "\nand so on" * 150)
    page = started("pairwise", table=table)
    page.get_by_text("A is better").click() if by_mouse else press(page, "1")
    before = page.evaluate("scrollY")
    press(page, "ArrowUp ArrowUp ArrowUp ArrowUp ArrowDown ArrowLeft")
    assert 0 < page.evaluate("scrollY") < before
    save(page)
    assert read_study(DATABASE)[1]["winner"] == ["left"]


def test_scrolling_answers_no_further_question(started):
    page = started("rubric")
    press(page, "3 Space ArrowDown Enter ArrowUp ArrowRight")
    assert chosen(page) == ["3"]


def test_after_tab_the_options_work_by_key(started):
    page = started("rubric")
    press(page, "3 Shift+Tab ArrowLeft ArrowUp Tab Space")
    assert chosen(page) == ["2", "0"]


@pytest.mark.parametrize(
    ("scales", "keys", "ratings"),
    [
        ([range(1, 11)], "1 0", [10]),
        ([range(1, 11)], "1", [1]),
        ([range(1, 11)], "1 7", [7]),
        ([range(1, 11)] * 3, "1 Shift 0 1 1 0", [10, 1, 10]),
        ([range(11)] * 2, "1 Tab 0", [1, 0]),
        ([range(-2, 3)] * 2, "- 2 2", [-2, 2]),
        ([[0, 0.5, 1]] * 3, "0 . 5 0 0 , 5", [0.5, 0, 0.5]),
        ([[0, 50, 100]], "1 0 0", [100]),
    ],
)
def test_a_typed_number_is_the_rating(started, scales, keys, ratings):
    page = started("rubric", criteria=criteria(*scales))
    press(page, keys)
    save(page)
    assert list(map(float, read_study(DATABASE)[1]["rating"])) == ratings


def test_an_item_cannot_be_rated_until_its_pictures_show(started):
    Image.new("RGB", (400, 300), "teal").save("picture.png")
    table = item_table().with_columns(pl.lit("picture.png").alias(name) for name in SYSTEMS)
    waiting = []
    page = started(
        "pairwise",
        lambda page: page.route("**/1/3.png", lambda route: waiting.append(route)),
        table=table,
        items={"images": SYSTEMS},
    )

    def try_to_rate():
        page.get_by_text("A is better").click(force=True)
        press(page, "1 Enter")
        assert page.locator(":checked").count() == 0
        assert page.url.endswith("/1")

    try_to_rate()
    assert not page.get_by_role("alert").is_visible()
    waiting[0].abort()
    page.get_by_role("alert").wait_for()
    try_to_rate()
    assert read_study(DATABASE)[1]["winner"] == []
    page.unroute("**/1/3.png")
    with page.expect_navigation():
        page.get_by_text("Load it again").click()
    press(page, "3")
    save(page)
    assert read_study(DATABASE)[1]["winner"] == ["right"]
