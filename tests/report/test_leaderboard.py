"""The leaderboard of three systems or more, against paired tests that statsmodels adjusts."""

from itertools import combinations

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

import howsure as hs

NAME = "<b id=x>&lt;|*"


def scores(rates, rows=500, seed=0):
    rng = np.random.default_rng(seed)
    ease = rng.random(rows)
    return {
        name: np.where(rng.random(rows) < 0.6, ease, rng.random(rows)) < rate
        for name, rate in rates.items()
    }


TABLE = scores({"b": 0.72, NAME: 0.9, "c": 0.7, "d": 0.45})


def report_of(table, **options):
    model, *baselines = (name for name in table if name != "id")
    return hs.evaluate(
        table, model=model, baselines=baselines, **{"metrics": "mean", "better": "higher"} | options
    )


def ranks(report):
    return {
        each["system"]: (each["best"], each["worst"])
        for each in report.to_dict()["leaderboard"]["standings"]
    }


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    report_of(TABLE).save(path := tmp_path_factory.mktemp("page") / "board.html")
    return path


def test_the_page_names_the_best_and_text_stays_text(page, check_page):
    check_page({"summary", "leaderboard"}, NAME)
    assert f"{NAME} is the best of 4 systems" in page.inner_text("#leaderboard")


def test_the_pairs_are_paired_tests_under_holm():
    report = report_of(TABLE)
    assert ranks(report) == {NAME: (1, 1), "b": (2, 3), "c": (2, 3), "d": (4, 4)}
    tests = [
        hs.compare_means(TABLE[a], TABLE[b]).p_value for a, b in combinations(ranks(report), 2)
    ]
    found = [each["comparison"]["p_adjusted"] for each in report.to_dict()["leaderboard"]["pairs"]]
    assert found == pytest.approx(multipletests(tests, method="holm")[1])


def test_the_direction_turns_the_order_and_a_margin_leaves_it():
    assert ranks(report_of(TABLE, better="lower"))["d"] == (1, 1)
    assert ranks(report_of(TABLE, margin=0.9)) == ranks(report_of(TABLE))
    assert report_of(TABLE, better=None).to_dict()["leaderboard"] is None
    assert report_of({name: TABLE[name] for name in "bc"}).to_dict()["leaderboard"] is None


def test_equal_systems_are_seldom_ranked_apart():
    tables = (scores(dict.fromkeys("abcde", 0.7), 80, seed) for seed in range(200))
    assert np.mean([set(ranks(report_of(each)).values()) != {(1, 5)} for each in tables]) <= 0.065


def test_a_judges_favourite_is_ranked_by_the_people():
    judged = TABLE | {"d": TABLE["d"] | (np.arange(500) % 10 > 0), "id": range(500)}
    human = {name: values[:150] for name, values in TABLE.items()} | {"id": range(150)}
    report = report_of(judged, id="id", human=human)
    assert ranks(report)["d"] == (4, 4)
    assert (
        report.to_dict()["leaderboard"]["pairs"][0]["comparison"]["difference"]["method"]
        == "prediction-powered"
    )


def test_a_model_that_is_called_worse_is_not_also_called_perhaps_the_best():
    noise = np.random.default_rng(0).normal(size=(5, 100))
    noise = (noise - noise.mean(1, keepdims=True)) / noise.std(1, keepdims=True)
    table = {"own": np.zeros(100), "top": 0.22 + noise[0], "a": noise[1] - 1, "b": noise[2] - 1}
    report = hs.evaluate(
        table, task="scores", model="own", baselines=["top", "a", "b"], better="higher"
    )
    assert report.comparison("mean", "top").verdict == "worse"
    standings = report.to_dict()["leaderboard"]["standings"]
    assert [each["system"] for each in standings if each["best"] == 1][:2] == ["top", "own"]
    assert "top comes first of 4 systems on mean score." in " ".join(str(report).split())
