"""A slice that scores lower only because its classes are mixed otherwise is no weakness."""

import numpy as np
import polars as pl
import pytest
from report.documents import answer, shown
from sklearn.metrics import accuracy_score

import howsure as hs
from howsure._engine.page.questions import WEAKER
from howsure._engine.page.results import Results
from howsure._report.compose import compose
from howsure.slices._sections.weak import ranked

ROLES = {"label": "late", "model": "flag", "metrics": "accuracy", "n_resamples": 200}
RUNS = 100


def simulated(seed, rows, late=0.4, loss=0.0):
    """It finds half of the late rows and clears 95% of the others, less `loss` at the hub.

    A third of the rows are the hub's. There the share `late` is late, and elsewhere 10%.
    """
    rng, hub = np.random.default_rng(seed), np.arange(rows) % 3 == 0
    is_late = rng.random(rows) < np.where(hub, late, 0.1)
    is_right = rng.random(rows) < np.where(is_late, 0.5, 0.95) - loss * hub
    columns = {"late": is_late, "flag": is_late == is_right}
    return pl.DataFrame(columns).cast(int).with_columns(site=np.where(hub, "hub", "rest"))


def rates(**options):
    """How often the hub's accuracy is found lower, and how often the page then calls it weak."""
    tables = (simulated(seed, **options) for seed in range(RUNS))
    every = [hs.evaluate(each, **ROLES, slices="site")._evaluation for each in tables]
    lower = [any(test.verdict == "weaker" for test in each.slice_tests) for each in every]
    return np.mean(lower), np.mean([bool(ranked(Results(each))) for each in every])


@pytest.mark.parametrize("rows", [600, 3000])
def test_a_slice_that_differs_only_in_its_mix_is_rarely_called_weak(rows):
    lower, weak = rates(rows=rows)
    assert lower > 0.9
    assert weak <= 0.1


@pytest.mark.parametrize("late", [0.1, 0.4], ids=["same mix", "harder too"])
def test_a_slice_that_is_worse_within_each_class_still_is(late):
    assert rates(rows=1500, late=late, loss=0.12)[1] >= 0.95


@pytest.mark.parametrize("loss", [0, 0.02, 0.04, 0.06, 0.1, 0.2])
def test_it_is_the_gap_that_is_left_after_direct_standardisation(loss):
    table = simulated(0, 30_000, loss=loss)
    raw, standardised = [], []
    for side in table.sort("site").partition_by("site"):
        late = side["late"].to_numpy()
        shares = [np.bincount(each["late"]) / len(each) for each in (table, side)]
        raw.append(accuracy_score(late, side["flag"]))
        weights = (shares[0] / shares[1])[late]
        standardised.append(accuracy_score(late, side["flag"], sample_weight=weights))
    found = hs.evaluate(table, **ROLES, slices="site").to_dict()["harder_rows"]
    assert bool(found) == (np.diff(standardised) <= np.diff(raw) / 4) == (loss < 0.05)


def test_the_page_gives_both_shares_and_keeps_the_test():
    table = simulated(0, 3000)
    report = hs.evaluate(table, **ROLES, slices="site")
    inside, outside = table.group_by("site").mean().sort("site")["late"]
    [saved] = report.to_dict()["harder_rows"]
    assert (saved["inside"], saved["outside"]) == pytest.approx((inside, outside))
    assert (saved["label"], saved["metrics"]) == ("1", ["accuracy"])
    assert report.to_dict()["slice_tests"][0]["verdict"] == "weaker"
    words = shown(compose(report._evaluation), "slices", folds=False)
    assert all(each in words for each in ("harder", f"{inside:.0%} are late", f"{outside:.0%}"))


def test_a_critical_slice_of_harder_rows_is_not_said_to_score_the_same():
    whole = compose(hs.evaluate(simulated(0, 3000), **ROLES, critical="site=hub")._evaluation)
    words = answer(whole, WEAKER)[1]
    assert "harder" in words
    assert "not clearly worse" not in words


def test_sampling_weights_count_as_copies_of_rows():
    table = simulated(0, 3000).with_columns(w=1 + 2 * pl.col("late"))
    copied = table[np.repeat(np.arange(len(table)), table["w"])]
    [weighted], [plain] = (
        hs.evaluate(rows, **ROLES, slices="site", weight=weight).to_dict()["harder_rows"]
        for rows, weight in ((table, "w"), (copied, None))
    )
    for side in ("inside", "outside"):
        assert weighted[side] == pytest.approx(plain[side])


@pytest.mark.parametrize("loss", [0, 0.2])
def test_a_slice_that_the_search_finds_is_judged_alike(loss):
    report = hs.evaluate(simulated(0, 6000, loss=loss), **ROLES, find_slices=True)
    [found] = report.to_dict()["searches"][0]["findings"]
    rules = [each["rule"] for each in report.to_dict()["harder_rows"]]
    assert rules == ([] if loss else [found["rule"]])
    assert (answer(compose(report._evaluation), WEAKER)[0].tone == "bad") == bool(loss)
