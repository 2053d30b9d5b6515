"""A few heavy weights, or one giant group, never give a confident answer."""

import numpy as np
import pytest
from samples import CASES, sample

import howsure as hs
from howsure.testing import assert_good_enough

ROWS = 50


def weights(heavy=1, weight=1e5, rows=ROWS):
    return np.where(np.arange(rows) < heavy, weight, 1.0)


def equally_good(rng, rows=ROWS):
    truth = rng.normal(size=rows)
    return truth, *(truth + rng.normal(size=(2, rows)))


@pytest.mark.parametrize(
    "design",
    [
        {"sample_weight": weights()},
        {"sample_weight": weights(weight=2000)},
        {"sample_weight": weights(weight=22)},
        {"sample_weight": weights(heavy=3)},
        {"sample_weight": weights(heavy=12)},
        {"sample_weight": weights(), "strata": np.arange(ROWS) % 3},
        {"sample_weight": weights(), "groups": np.arange(ROWS) // 2},
        {"sample_weight": weights(), "time": np.arange(ROWS)},
        {"sample_weight": weights(), "method": "wald"},
    ],
)
@pytest.mark.parametrize("metric", ["mae", "rmse", "bias"])
def test_equally_good_regressors_are_seldom_told_apart(metric, design):
    rng = np.random.default_rng(0)
    found = [hs.compare(metric, *equally_good(rng), **design).p_value for _ in range(100)]
    assert sum(p is not None and p <= 0.05 for p in found) <= 10


@pytest.mark.parametrize(("task", "metric"), CASES)
def test_every_metric_has_a_wide_interval_or_the_reason_for_none(task, metric):
    rows = sample(task, metric, n=ROWS)
    heavy = {"sample_weight": weights()}
    estimate, comparison = rows.estimate(**heavy), rows.compare(**heavy)
    assert comparison.verdict == "inconclusive"
    if estimate.low is None:
        assert "50 rows count for about 1" in estimate.reason
        assert estimate.value is not None
    else:
        assert estimate.method == "wilson-effective"


def test_a_proportion_keeps_an_interval_as_wide_as_one_rows():
    found = hs.estimate_mean(np.arange(ROWS) < 25, sample_weight=weights())
    assert found.value > 0.999
    assert found.low < 1 / (1 + 1.96**2) + 0.001  # Wilson's limit for 1 of 1.


def test_weights_that_are_merely_unequal_keep_the_interval():
    truth, model, _ = equally_good(np.random.default_rng(0))
    assert hs.estimate("mae", truth, model, sample_weight=weights(5, 10)).low is not None
    assert hs.estimate("mae", truth[:4], model[:4], sample_weight=[1, 2, 1, 2]).low is not None


def test_one_giant_group_gives_no_false_confidence():
    rng, groups = np.random.default_rng(0), np.maximum(np.arange(1050) - 998, 0) // 2
    held = []
    for _ in range(200):
        first, second = rng.normal(size=(2, 26))[:, groups] + rng.normal(size=(2, 1050))
        found = (
            hs.estimate_mean(first, groups=groups),
            hs.compare_means(first, second, groups=groups).difference,
            hs.compare_means(first > 0, second > 0, groups=groups).difference,
        )
        held.append([each.low <= 0 <= each.high for each in found])
    assert np.mean(held, axis=0).min() >= 0.92


def test_a_target_is_not_met_on_one_lucky_row():
    truth, model, _ = equally_good(np.random.default_rng(0))
    model[0] = truth[0]
    with pytest.raises(AssertionError, match="A few rows hold most of the weight"):
        assert_good_enough("mae", truth, model, target=0.5, sample_weight=weights())


def test_a_slice_is_not_judged_on_its_one_heavy_row():
    truth, model, old = equally_good(np.random.default_rng(0), 5000)
    model[0], site = truth[0] + 3, np.where(np.arange(5000) < 5, "a", "b")
    table = {"y": truth, "new": model, "old": old, "site": site, "w": weights(1, 200, 5000)}
    report = hs.evaluate(table, label="y", model="new", baselines="old", slices="site", weight="w")
    assert report.estimate("mae").low is not None
    assert report.estimate("mae", slice={"site": "a"}).low is None
    assert report.comparison("mae", slice={"site": "a"}).verdict == "inconclusive"
    tests = report.to_dict()["slice_tests"]
    assert (tests[0]["metric"], tests[0]["verdict"]) == ("mae", "untested")
    assert "weaker" not in {each["verdict"] for each in tests}
