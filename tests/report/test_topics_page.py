"""The topics' sections in a real browser, under names that are markup."""

import numpy as np
import pytest
from scipy.special import expit

import howsure as hs

NAME = "<img src=x>&lt;|_"
SECTIONS = {"process", "calibration", "curves", "abstention", "out-of-scope"}


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, 900)
    y = (rng.random(900) < expit(z)).astype(int)
    table = {
        "y": y,
        f"p{NAME}": expit(2 * z),
        f"staff{NAME}": np.where(rng.random(900) < 0.8, y, 1 - y),
        f"far{NAME}": rng.normal(size=900),
        "odd": np.arange(900) % 9 == 0,
        "val": np.arange(900) < 300,
        "site": [NAME, "b"] * 450,
    }
    report = hs.evaluate(
        table,
        label="y",
        model=f"p{NAME}",
        metrics="accuracy",
        slices="site",
        current=f"staff{NAME}",
        seconds=20,
        validation="val",
        calibrate="isotonic",
        min_precision=0.8,
        min_accuracy=0.7,
        out_of_scope="odd",
        detectors=f"far{NAME}",
    )
    path = tmp_path_factory.mktemp("page") / "report.html"
    report.save(path)
    return path


def test_every_section_is_there_and_names_stay_text(page, check_page):
    check_page(SECTIONS, NAME)
    assert page.locator("img").count() == 0
