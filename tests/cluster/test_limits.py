"""Past the sizes at which scores go into bins, and groups are merged."""

import numpy as np
import polars as pl
import pytest
from on_cluster import differences, in_parts, made_up

import howsure as hs
from howsure._cluster import bins as binning
from howsure._cluster import groups

RANKS = {"label": "y", "model": "p", "metrics": ["roc_auc", "average_precision"]}


@pytest.fixture
def few_bins(monkeypatch):
    monkeypatch.setattr(binning, "VALUES", 200)
    monkeypatch.setattr(binning, "RANKED_VALUES", 200)


def pairs(local, found, kind):
    return zip(local.to_dict()[kind], found.to_dict()[kind], strict=True)


@pytest.mark.parametrize(
    "shaped",
    [lambda p: p, lambda p: 1 - (1 - p) ** 12, lambda p: np.where(abs(p - 0.4) < 0.2, 0.4, p)],
    ids=["spread out", "crowded near 1", "a heavy tie"],
)
@pytest.mark.usefixtures("few_bins")
def test_bins_move_no_rank_figure_by_more_than_the_stated_bound(shaped, on_cluster, tmp_path):
    table = made_up(0, 6000)
    table = in_parts(table.with_columns(p=shaped(table["p"].to_numpy())), tmp_path, [0.4])
    arguments = {**RANKS, "weight": "w", "slices": "hard", "n_resamples": 100}
    local, found = hs.evaluate(table, **arguments), on_cluster(table, **arguments)
    own, theirs = local.to_dict(), found.to_dict()
    bound = theirs["cluster"]["rank_error"]
    assert theirs["cluster"]["binned"]
    assert 0 < 2 * bound < 0.0001
    areas = own["abstention"]["area"], theirs["abstention"]["area"]
    for exact, binned in (*pairs(local, found, "estimates"), areas):
        assert abs(exact["value"] - binned["value"]) <= bound
        assert binned["high"] - binned["low"] == pytest.approx(exact["high"] - exact["low"], 0.01)
    exact, binned = (each["calibration"][0]["result"] for each in (own, theirs))
    assert binned["ece"] == pytest.approx(exact["ece"], 1e-9)
    assert [e["observed"]["n"] for e in binned["bins"]] == [
        e["observed"]["n"] for e in exact["bins"]
    ]
    found.save(tmp_path / "page.md")
    assert "coverage curve by more than 0.0000" in (tmp_path / "page.md").read_text("utf-8")


@pytest.mark.usefixtures("few_bins")
def test_each_point_of_the_coverage_curve_is_true_of_its_threshold(on_cluster, tmp_path):
    table = made_up(1, 5000)
    report = on_cluster(in_parts(table, tmp_path), label="kind", model="guess@sure", metrics="mcc")
    points = report.to_dict()["abstention"]["points"]
    assert len(points) > 50
    for point in points:
        answered = table.filter(pl.col("sure") >= point["threshold"])
        assert point["coverage"] == len(answered) / 5000
        assert point["accuracy"] == pytest.approx((answered["guess"] == answered["kind"]).mean())


@pytest.mark.parametrize("seed", range(20))
def test_the_bounds_hold_for_any_order_within_the_bins(seed):
    rng = np.random.default_rng(seed)
    y, weights = np.append([0, 1], rng.random(18) < rng.random()), rng.lognormal(size=20)
    scores = rng.integers(12, size=20) + seed % 2 * y / 2
    bins = np.unique(scores // 4, return_inverse=True)[1]
    positives, negatives = np.bincount(bins, weights * y), np.bincount(bins, weights * (1 - y))
    for metric, errors in (
        ("roc_auc", binning.auc_errors(positives, negatives)),
        ("average_precision", binning.precision_errors(positives, negatives, positives)),
    ):
        exact, binned = (
            hs.estimate(metric, y, e + 2.5, sample_weight=weights) for e in (scores, bins)
        )
        assert abs(exact.value - binned.value) <= errors.sum() + 1e-12


@pytest.mark.usefixtures("few_bins")
def test_bands_and_the_median_stay_exact(agreed, tmp_path):
    table = in_parts(made_up(2, 5001), tmp_path)
    report = agreed(table, label="amount", model="fit", metrics="mae", slices="age", weight="w")
    assert not report.to_dict()["cluster"]["binned"]


@pytest.mark.usefixtures("few_bins")
@pytest.mark.parametrize("roles", [("amount", "fit", "rmse"), ("y", "hard", "accuracy")])
def test_merged_groups_keep_the_estimates_and_nearly_the_intervals(roles, on_cluster, tmp_path):
    rows = made_up(3, 40_000, groups=50_000)
    table = in_parts(rows, tmp_path / "a", [0.5])
    arguments = dict(zip(("label", "model", "metrics"), roles, strict=True))
    arguments |= {"group": "user", "weight": "w", "slices": "region"}
    local, found = hs.evaluate(table, **arguments), on_cluster(table, **arguments)
    own, theirs = local.to_dict()["design"], found.to_dict()["design"]
    assert theirs["groups"] == own["groups"] > groups.MOST_UNITS
    assert found.to_dict()["cluster"]["group_units"] == groups.MOST_UNITS
    assert theirs["effective_groups"] == pytest.approx(own["effective_groups"], 0.05)
    for exact, merged in pairs(local, found, "estimates"):
        assert merged["value"] == pytest.approx(exact["value"], 1e-12)
        assert merged["high"] - merged["low"] == pytest.approx(exact["high"] - exact["low"], 0.04)
        # The count is told only where it is known.
        assert merged["n_groups"] == (None if merged["slice"] else exact["n_groups"])
    recut = on_cluster(in_parts(rows.sort("p"), tmp_path / "b", [0.1]), **arguments)
    assert {place[0] for place in differences(found, recut)} == {"provenance"}


def test_merged_groups_take_no_credit_for_strata_and_say_so(on_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "MOST_UNITS", 16)
    table = in_parts(made_up(4, 300), tmp_path)
    report = on_cluster(table, model="stars", task="scores", group="user", stratum="region")
    assert [each.code for each in report._warnings] == ["strata_not_used"]
    with pytest.raises(hs.InputError, match="at most 16 strata"):
        on_cluster(table, model="stars", task="scores", stratum="user")


def test_gaps_between_more_rankings_than_fit_are_not_assessed(on_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("howsure._cluster.rows.BYTES_OF_A_BATCH", 1)
    table = in_parts(made_up(5, 100), tmp_path, [])
    report = on_cluster(table, label="y", model="logit", metrics="roc_auc", slices="hard").to_dict()
    assert (len(report["slice_tests"]), report["gaps"]) == (2, [])
    assert "Gaps between slices" in [each["topic"] for each in report["not_assessed"]]


@pytest.mark.parametrize(("margin", "is_close"), [(0.00035, True), (0.01, False)])
@pytest.mark.usefixtures("few_bins")
def test_a_verdict_that_the_bins_could_change_is_warned_of(margin, is_close, on_cluster, tmp_path):
    table = in_parts(made_up(0, 6000).with_columns(rounded=pl.col("p").round(4)), tmp_path)
    report = on_cluster(table, **RANKS, baselines="rounded", margin=margin, n_resamples=100)
    assert ("close_call_on_bins" in [e["code"] for e in report.to_dict()["warnings"]]) == is_close
