"""Each kind of study, from its description through Chromium to its report."""

import io
import json
import re
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from human.study.made_up import DATABASE, OUTSIDE, SYSTEMS, assignments, item_table, write_clip
from human.study.test_markdown import HOSTILE as ATTEMPTS
from PIL import Image, PngImagePlugin
from playwright.sync_api import expect

from howsure.human._study.export import read_study

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
HOSTILE = '</p><script>window.ran = 1</script><img src=x onerror="window.ran = 1"> {{ 7*7 }} &amp;'


class Visitor:
    """A browser that keeps everything it was sent."""

    def __init__(self, browser, **device):
        self.page = browser.new_page(**device)
        self.sent, self.complaints, self._unread = [], [], []
        self.page.on("response", lambda response: self._unread.append(response))
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(error))

    @contextmanager
    def _moving_on(self):
        with self.page.expect_navigation():
            yield
        while self._unread:  # A body is gone once the browser has left its page.
            each = self._unread.pop(0)
            body = b"" if each.status == 303 else each.body()
            self.sent.append((each.url, each.all_headers(), body))

    def open(self, link):
        with self._moving_on():
            self.page.goto(link)

    def press(self, *keys):
        """The last key leads to another page."""
        for key in keys[:-1]:
            self.page.keyboard.press(key)
        with self._moving_on():
            self.page.keyboard.press(keys[-1])

    def follow(self, name):
        with self._moving_on():
            self.page.get_by_text(name, exact=True).click()

    def texts(self):
        return self.page.locator(".panels .text").all_text_contents()

    def check_page(self):
        results = Axe().run(self.page)
        assert results.violations_count == 0, results.generate_report()
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"]

    def check_blinding(self, link):
        own = re.escape(link.removesuffix("start")) + r"(start|\d+|\d+/\d\.png)"
        assert self.complaints == []
        assert any(b"Prompt" in body for _, _, body in self.sent)
        for address, headers, body in self.sent:
            assert re.fullmatch(own, address)
            assert "secret" not in str(headers) + body.decode("latin-1").lower()
            assert headers["content-security-policy"].startswith("default-src 'none'")
            assert not {"etag", "last-modified", "set-cookie", "content-disposition"} & set(headers)


@pytest.fixture
def visit(browser):
    visitors = []
    yield lambda **device: visitors.append(Visitor(browser, **device)) or visitors[-1]
    for each in visitors:
        each.page.context.close()


def frame(html):
    """A screen without its texts and its count: what is left must not tell screens apart."""
    html = re.sub(r'(<p class="text" dir="auto">).*?</p>', r"\1", html)
    html = re.sub(r'(<div class="drawn" dir="auto">).*?</div>', r"\1", html, flags=re.S)
    html = re.sub(r'<a id="back".*?</a>|, and <kbd>P</kbd> goes back', "", html)
    return re.sub(r'Item \d+|of \d+|"\./\d+|max="\d+" value="\d+"|\s', "", html)


def rate_everything(visit, links, keys_for):
    """Every rater answers by keyboard. Gives the frames of each arm's screens."""
    visitor, frames = visit(), defaultdict(set)
    for number, link in enumerate(links.values(), 1):
        visitor.sent.clear()
        visitor.open(link)
        if number == 1:
            visitor.check_page()
        visitor.follow("Start")
        for own in (each for each in assignments() if each.rater == number):
            if own.screen.arm not in frames:
                visitor.check_page()
            frames[own.screen.arm].add(frame(visitor.sent[-1][2].decode()))
            visitor.press(*keys_for(visitor.texts()), "Enter")
        assert visitor.page.inner_text("h1") == "Thank you"
        visitor.check_blinding(link)
    visitor.check_page()
    return frames


def exported(howsure):
    assert howsure("study export study.toml").code == 0
    table = pl.read_csv("answers.csv")
    assert table["seconds"].is_between(0, 60, closed="right").all()
    assert {(each.answered, each.passed) for each in read_study(DATABASE)[0].attention} == {(1, 1)}
    return table


def reported(howsure):
    result = howsure("study report study.db -o report.html -o report.json")
    assert result.code == 0, result.err
    assert "A secret title" in Path("report.html").read_text("utf-8")
    return json.loads(Path("report.json").read_text("utf-8"))["result"]


def test_a_rubric_study(howsure, created, served, visit):
    created("rubric", table=item_table(3))
    frames = rate_everything(visit, served(), lambda texts: "31" if "good" in texts[1] else "10")
    assert len(frames[None]) == 1
    table = exported(howsure)
    assert set(table.group_by("system", "criterion", "rating").len().rows()) == {
        ("secret_new", "truth", 3, 6),
        ("secret_new", "style", 1, 6),
        ("secret_old", "truth", 1, 6),
        ("secret_old", "style", 0, 6),
    }
    scores = reported(howsure)["rubric"]["criteria"]["truth"]["scores"]
    assert [scores[name]["value"] for name in SYSTEMS] == pytest.approx([1, 3])


def test_a_pairwise_study(howsure, created, served, visit):
    created("pairwise")
    frames = rate_everything(visit, served(), lambda texts: "1" if "good" in texts[1] else "3")
    assert len(frames[None]) == 1
    sides = exported(howsure).group_by("left", "right", "winner", "left_length", "right_length")
    assert set(sides.len().rows()) == {
        ("secret_new", "secret_old", "left", 11, 6, 6),
        ("secret_old", "secret_new", "right", 6, 11, 6),
    }
    (pair,) = reported(howsure)["ranking"]["pairs"]
    assert (pair["system"], pair["wins"], pair["losses"]) == ("secret_new", 12, 0)


def test_a_task_study(howsure, created, served, visit):
    def following_advice(texts):
        return ("1" if "On time" in texts else "2") + {1: "", 2: "1", 3: "2"}[len(texts)]

    created("task", table=item_table(3))
    frames = rate_everything(visit, served(), following_advice)
    assert [len(each) for each in frames.values()] == [1, 1, 1]
    table = exported(howsure)
    assert set(table.group_by("arm", "understanding").len().rows()) == {
        ("secret_alone", None, 6),
        ("secret_told", 0, 6),
        ("secret_shown", 1, 6),
    }
    cases = {("secret000", 0, 1), ("secret001", 1, 1), ("secret002", 0, 0)}
    assert set(table.select("item", "label", "advice").rows()) == cases
    aided = table.filter(pl.col("arm") != "secret_alone")
    assert aided["answer"].to_list() == aided["advice"].to_list()
    task = reported(howsure)["task"]
    told = task["arms"]["secret_told"]
    assert (task["unaided"], told["over_reliance"]["value"]) == ("secret_alone", 1)
    assert told["score"]["value"] == pytest.approx(2 / 3)


def test_a_tasks_clock_stops_at_the_decision_and_later_questions_wait_for_it(
    created, served, visit
):
    created("task", arms={"secret_told": ["secret_p"]}, checks=[])
    visitor = visit()
    visitor.page.add_init_script("window.time = 0; performance.now = () => window.time")
    visitor.open(served()["rater1"])
    visitor.follow("Start")
    assert not visitor.page.get_by_text("Why?").is_visible()
    visitor.page.evaluate("window.time = 7000")
    visitor.page.keyboard.press("1")
    visitor.page.evaluate("window.time = 20000")
    visitor.press("2", "Enter")
    assert read_study(DATABASE)[1]["seconds"] == [7]


def test_on_a_phone_one_consents_goes_back_and_resumes_and_outputs_are_text(created, served, visit):
    text = f"{HOSTILE}\n  {'long' * 60}"
    table = item_table().with_columns(secret_old=pl.lit(text), secret_new=pl.lit(text))
    created("pairwise", table=table, raters=OUTSIDE, instructions=HOSTILE, checks=[])
    link, phone = served()["rater1"], visit(**PHONE)
    phone.open(link)
    phone.check_page()
    phone.page.get_by_label("I agree to take part").tap()
    phone.follow("Start")
    phone.check_page()
    assert (phone.texts()[1:], phone.page.evaluate("window.ran")) == ([text, text], None)
    phone.page.get_by_text("A is better").tap()
    phone.follow("Save and continue")
    second = phone.texts()
    phone.follow("Previous item")
    assert phone.page.get_by_label("A is better").is_checked()
    phone.page.get_by_text("Neither is better").tap()
    phone.follow("Save and continue")
    phone.check_blinding(link)
    desktop = visit()
    desktop.open(link)
    desktop.follow("Continue")
    assert desktop.texts() == second
    desktop.press("p")
    assert desktop.page.get_by_label("Neither is better").is_checked()
    assert read_study(DATABASE)[1]["winner"] == ["tie"]
    desktop.open(link.replace("/start", "0/start"))
    desktop.check_page()


def test_images_come_in_one_format_without_their_metadata(howsure, created, served, visit):
    Path("secret").mkdir()
    note = PngImagePlugin.PngInfo()
    note.add_text("Software", "secret_old")
    Image.new("RGB", (40, 30), "red").save("secret/old.png", pnginfo=note)
    Image.new("RGB", (40, 30), "blue").save("secret/new.jpg", comment="secret_new")
    table = item_table(2).with_columns(
        secret_old=pl.lit("secret/old.png"), secret_new=pl.lit("secret/new.jpg")
    )
    check = {"cells": {"prompt": "Blue"}, "better": "secret/new.jpg", "worse": "secret/old.png"}
    created("pairwise", table=table, items={"images": SYSTEMS}, checks=[check], raters={"count": 2})
    Path("secret").rename("gone")
    link, visitor = served()["rater1"], visit()
    visitor.open(link)
    assert visitor.page.request.get(link.replace("start", "2/2.png")).status == 404
    visitor.follow("Start")
    visitor.check_page()
    small = visitor.page.locator("img").first
    small.click()
    assert (
        visitor.page.locator("dialog img").bounding_box()["width"]
        > 2 * small.bounding_box()["width"]
    )
    visitor.page.keyboard.press("Escape")
    for position in (1, 2, 3):
        assert visitor.page.evaluate(
            "[...document.querySelectorAll('main img')].map(i => i.naturalWidth)"
        ) == [40, 40]
        (left,) = (body for url, _, body in visitor.sent if url.endswith(f"/{position}/2.png"))
        image = Image.open(io.BytesIO(left))
        assert (image.format, image.info) == ("PNG", {})
        visitor.press("1" if image.getpixel((0, 0))[2] > 200 else "3", "Enter")
    visitor.check_blinding(link)
    protocol, columns = read_study(DATABASE)
    winners = [columns[side][row] for row, side in enumerate(columns["winner"])]
    assert (winners, columns["left_length"]) == (["secret_new"] * 2, [None, None])
    assert protocol.attention[0].passed == 1


CODE = "## Steps\n\n```python\ndef f(x):\n    if x:\n        return " + "x + " * 40 + "1\n```\n\n"
CHAT = [("user", "Prompt one " * 90), ("assistant", "It costs $5 or $10."), ("user", "And now?")]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_chat_answers_are_drawn_beside_their_prompt_and_a_hostile_one_stays_text(
    created, served, visit, device
):
    answers = CODE + "|a|b|\n|-|-|\n|1|2|\n\n$$x^2$$" + "\n\nMore." * 40, "\n\n".join(ATTEMPTS)
    chat = json.dumps([{"role": role, "content": text} for role, text in CHAT])
    cells = dict(zip(["prompt", *SYSTEMS], map(pl.lit, [chat, *answers]), strict=True))
    created("pairwise", table=item_table(2).with_columns(**cells), raters={"count": 2}, checks=[])
    link, visitor = served()["rater1"], visit(**device)
    page = visitor.page
    visitor.open(link)
    visitor.follow("Start")
    visitor.check_page()
    assert page.locator(".turn small").all_inner_texts() == ["User", "Assistant", "User"]
    expect(
        page.locator(".drawn").get_by_text("<style>form { display: none }</style>")
    ).to_be_visible()
    assert page.locator(".panels :is(a, img, script, style, [style])").count() == 0
    words = [page.locator("pre .k").get_by_text(e).bounding_box() for e in ("def", "if", "return")]
    assert words[0]["x"] < words[1]["x"] < words[2]["x"]
    page.locator(".drawn").get_by_text("More.").nth(25).scroll_into_view_if_needed()
    expect(page.locator(".drawn").get_by_text("And now?")).to_be_in_viewport()
    page.get_by_label("Raw text").check()
    for _ in range(2):
        assert set(page.locator(".output .text:visible").all_inner_texts()) == set(answers)
        assert page.evaluate("window.ran") is None
        page.get_by_text("A is better").click()
        visitor.follow("Save and continue")
    assert page.inner_text("h1") == "Thank you"
    visitor.check_blinding(link)


def test_a_save_that_fails_keeps_the_choice_and_tries_again(created, served, visit):
    created("pairwise", checks=[])
    page = visit().page
    page.goto(served()["rater1"].replace("start", "1"))
    # The last of these saves the answer, but its reply is lost.
    faults = [lambda r: (r.fetch(max_redirects=0), r.abort()), lambda r: r.fulfill(status=503)]
    page.route("**/1", lambda route: faults.pop()(route) if faults else route.continue_())
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    page.get_by_text("not saved yet").wait_for()
    assert page.get_by_label("B is better").is_checked()
    page.wait_for_url("**/2")
    assert [(e.answer.choices, e.answer.revision) for e in assignments() if e.answer] == [
        (["right"], 1)
    ]


def test_clips_play_from_anywhere_and_must_be_played(howsure, refused, created, served, visit):
    write_clip("secret.wav")
    write_clip("secret.webm", "libopus", "libvpx")
    cells = {"prompt": pl.lit("secret.wav")} | dict.fromkeys(SYSTEMS, pl.lit("secret.webm"))
    items = {"audio": "prompt", "video": SYSTEMS}
    created("pairwise", table=item_table().with_columns(**cells), items=items, checks=[])
    assert "cannot play audio or video" in refused("study sheets study.db")
    link, page = served()["rater1"].replace("start", "1"), visit().page
    page.goto(link)
    page.click("h1")
    for clip in page.locator("audio, video").all():
        assert page.get_by_label("A is better").is_disabled()
        clip.evaluate("clip => { clip.currentTime = 0.5; return clip.play() }")
        assert clip.evaluate("clip => clip.currentTime") >= 0.5
    page.get_by_label("A is better").check()
    whole = page.request.get(f"{link}/2.mp4")
    assert "secret" not in page.content() + str(whole.headers) + whole.body().decode("latin-1")
    for wanted, part in (("0-1", slice(2)), ("9-", slice(9, None)), ("-5", slice(-5, None))):
        reply = page.request.get(f"{link}/2.mp4", headers={"Range": f"bytes={wanted}"})
        assert (reply.status, reply.body()) == (206, whole.body()[part])
    assert page.request.get(f"{link}/2.mp4", headers={"Range": "bytes=99999999-"}).status == 416
