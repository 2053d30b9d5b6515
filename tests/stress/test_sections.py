"""A stress run's page in a real browser, under text that is markup."""

# ruff: noqa: F811

import numpy as np
import pytest
from markdown_it import MarkdownIt
from report.conftest import browser, check_page, page  # noqa: F401

import howsure as hs
from howsure._api.saved_pages import opened, stress_page

NAME = "<b id=x>&lt;|*"


def model(texts):
    return [
        text.split()[-4] if "nothing else" in text else f"{NAME}{'good' in text}" for text in texts
    ]


@pytest.fixture(scope="module")
def run():
    def baseline(texts):
        return model([text.lower() for text in texts])

    model.__name__ = NAME
    texts = [
        f"{NAME} \x1b[31m {word} {'long' * 40} {n}" for n in range(20) for word in ("good", "bad")
    ]
    tests = [
        "text.typos",
        hs.stress.Perturbation(NAME, lambda text, *_: text.upper(), (1, 2), NAME),
        hs.stress.Check(NAME, "minimum", templates=[NAME, "good"], expect=f"{NAME}True"),
        hs.stress.Attack(20),
        hs.stress.Injection(1),
    ]
    return hs.stress.run(model, texts, model(texts), tests=tests, baseline=baseline, margin=0.05)


@pytest.fixture(scope="module")
def page_file(run, tmp_path_factory):
    stress_page(run).save(path := tmp_path_factory.mktemp("page") / "stress.html")
    return path


def test_every_section_is_there_and_text_stays_text(page, check_page):
    sections = {"summary", "stress", "behavioural-checks", "attack", "prompt-injection"}
    check_page(sections, NAME)
    assert page.locator("#x").count() == 0


def test_markdown_and_the_terminal_hold_no_markup_of_the_users(run, tmp_path):
    stress_page(run).save(tmp_path / "stress.md")
    text = (tmp_path / "stress.md").read_text("utf-8")
    assert "\x1b" not in text + str(run) + stress_page(run)._summary(100, colour=False)
    assert "<b id" not in MarkdownIt("commonmark").enable("table").render(text)


def test_the_saved_run_draws_the_same_page(run, page_file, tmp_path):
    run.save(tmp_path / "run.json")
    opened(str(tmp_path / "run.json")).save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == page_file.read_bytes()


def test_changed_images_are_shown(browser, tmp_path):
    images = np.random.default_rng(0).random((6, 30, 40))
    found = hs.stress.run(lambda b: [each.std() > 0.2 for each in b], images, tests="image.blur")
    stress_page(found).save(tmp_path / "images.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "images.html").as_uri())
        assert page.eval_on_selector_all("img", "all => all.map(e => e.naturalWidth)") == [40, 40]
