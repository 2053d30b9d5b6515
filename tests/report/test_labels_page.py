"""The sections on sampling and on a judge in a real browser, under text that is markup."""

import numpy as np
import pytest

import howsure as hs

NAME = "<b id=x>&lt;|_"


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    rng = np.random.default_rng(0)
    good = rng.random(900) < 0.7
    pool = {"id": range(900), NAME: good | (rng.random(900) < 0.2), "site": [NAME, "b", "c"] * 300}
    drawn = hs.labels.sample(pool, 120, id="id", stratify="site", minimum=20)
    human = {"id": drawn.positions[5:], "label": good[drawn.positions[5:]]}
    report = hs.evaluate(
        pool, model=NAME, metrics="mean", sample=drawn, human=human, missing="drop"
    )
    report.save(path := tmp_path_factory.mktemp("page") / "labels.html")
    return path


def test_both_sections_are_there_and_text_stays_text(page, check_page):
    check_page({"summary", "sample", "judge"}, NAME)
    assert page.locator("#x").count() == 0
    assert "5 of the 120 drawn rows have no label" in page.inner_text("#limitations")
    assert "too high" in page.inner_text("#judge")
