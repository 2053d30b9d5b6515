"""The best of many gets its true score, in every figure that a report gives of it."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cli.conftest import howsure  # noqa: F401
from on_cluster import made_up
from report.documents import report_of, shown
from scipy.special import expit, ndtr
from scipy.stats import rankdata

import howsure as hs
from benchmarks import candidates as simulation
from howsure._report.compose import compose

ROLES = {"label": "y", "candidates": "p_*"}


def table(seed=0, n=400, count=20, lead=0.0):
    """But for any `lead` of the last, each has an accuracy and a recall of Φ(0.8), as `old` has."""
    rng = np.random.default_rng(seed)
    y, skills = rng.integers(2, size=n), np.r_[[0.8] * count, 0.8 + lead][:, None]
    errors = 0.6 * rng.normal(size=n) + 0.8 * rng.normal(size=(count + 1, n))
    old, *scores = expit(skills * (2 * y - 1) + errors)
    rows = {"y": y, "old": old, "site": np.arange(n) % 2, "user": np.arange(n) // 4}
    return pl.DataFrame(rows | {f"p_{at}": each for at, each in enumerate(scores)})


def accuracies(y, scores):
    return ((scores >= 0.5) == y).mean(axis=1)


def aucs(y, scores):
    return (rankdata(scores, axis=1)[:, y == 1].mean(axis=1) - (y.sum() + 1) / 2) / (1 - y).sum()


@pytest.mark.parametrize(
    ("metric", "scored", "group"),
    [("accuracy", accuracies, None), ("roc_auc", aucs, None), ("accuracy", accuracies, "user")],
)
def test_the_score_is_that_of_the_published_bootstrap(metric, scored, group):
    """Algorithm 5 of Tsamardinos et al. (2018), with real resamples."""
    rows, rng, left_out = table(count=10), np.random.default_rng(1), []
    if group:
        rows = rows[np.arange(400) // 4].with_columns(user=np.arange(400) // 4)
    y, scores = rows["y"].to_numpy(), rows.select("^p_.*$").to_numpy().T
    units = np.arange(400).reshape(-1, 4 if group else 1)
    for _ in range(1500):
        drawn = units[rng.integers(len(units), size=len(units))].ravel()
        best, rest = scored(y[drawn], scores[:, drawn]).argmax(), np.setdiff1d(units, drawn)
        left_out.append(scored(y[rest], scores[[best]][:, rest])[0])
    best, error = scored(y, scores).max(), np.std(left_out) / np.sqrt(1500)
    found = hs.evaluate(rows, **ROLES, metrics=metric, group=group).estimate(metric)
    assert best - found.value > 10 * error
    # Ours is a normal approximation, which on 100 units can be off by a tenth of the correction.
    slack = (best - found.value) / 10 if group else 0
    assert found.value == pytest.approx(np.mean(left_out), abs=max(3 * error, slack))


def test_two_that_tie_lose_the_mean_of_the_larger_of_two_normal_errors():
    first = np.random.default_rng(0).normal(size=300)
    rows = {"a": first, "b": first[::-1]}
    report = hs.evaluate(rows, candidates=["a", "b"], task="scores", better="lower")
    optimism = np.std(rows["a"] - rows["b"], ddof=1) / np.sqrt(300 * 2 * np.pi)
    assert report.estimate("mean").value - first.mean() == pytest.approx(optimism, rel=0.06)


def test_the_limits_are_bonferronis_and_differences_lose_what_the_score_does():
    rows = table().with_columns(older=pl.col("old") ** 3)
    report = hs.evaluate(rows, **ROLES, baselines=["old", "older"], metrics=["accuracy", "recall"])
    saved = report.to_dict()
    best, count = saved["candidates"][0]["name"], sum(e["contender"] for e in saved["candidates"])
    assert [each["name"] for each in saved["systems"]] == [best, "old", "older", "naive"]
    assert count > 15
    plain, wide = (
        hs.evaluate(rows, label="y", model=best, baselines="old", confidence_level=1 - 0.05 / each)
        for each in (1, count)
    )
    for metric, upper in (("accuracy", plain), ("recall", wide)):
        own, gain = report.estimate(metric), report.comparison(metric, baseline="old").difference
        assert own.value < plain.estimate(metric).value
        assert gain.value == pytest.approx(own.value - report.estimate(metric, system="old").value)
        assert own.low == pytest.approx(wide.estimate(metric).low)
        assert own.high == pytest.approx(upper.estimate(metric).high)
        assert gain.low == pytest.approx(wide.comparison(metric).difference.low)
    pair = saved["leaderboard"]["pairs"][0]
    gain = report.comparison("accuracy", baseline="old").difference
    assert abs(pair["comparison"]["difference"]["value"]) == pytest.approx(abs(gain.value))


def test_among_50_equal_candidates_the_interval_covers():
    found = simulation.simulated(simulation.CELLS[0], sets=100)
    assert found["plain"] < 0.7
    assert found["corrected"] >= 0.93
    assert abs(found["bias"]) < found["plain bias"] / 6


def test_other_metrics_slices_and_comparisons_lose_their_luck_too():
    truth, errors = ndtr(0.8), []
    for seed in range(30):
        roles = {"baselines": "old", "slices": "site", "metrics": ["accuracy", "recall"]}
        report = hs.evaluate(table(seed), **ROLES, **roles)
        figures = [report.estimate("recall"), report.estimate("accuracy", slice="site=0")]
        pairs = [
            *((each, truth) for each in figures),
            (report.comparison("accuracy").difference, 0),
        ]
        assert all(each.method == "best-of-many" for each, _ in pairs)
        errors.append([(e.value - true, e.low <= true <= e.high) for e, true in pairs])
    bias, coverage = np.mean(errors, axis=0).T
    assert np.abs(bias).max() < 0.012  # Uncorrected, each is about 0.033 too high.
    assert coverage.min() >= 0.93


def test_a_clear_winner_keeps_its_ordinary_results():
    rows = table(count=5, lead=1.0)
    report, alone = hs.evaluate(rows, **ROLES), hs.evaluate(rows, label="y", model="p_4")
    assert report.to_dict()["estimates"] == alone.to_dict()["estimates"]
    assert "p_4 is clearly the best of 5 candidates" in str(report)
    assert "corrected" not in str(report)


ROWS = made_up(0, 300).with_columns(
    pl.col("^c_.*$").reverse().name.prefix("d"),
    again=pl.col("fit") + pl.col("w").reverse() / 20,
    word=pl.when(pl.col("w") > 0.3).then("guess").otherwise(pl.col("guess").reverse()),
)
AMOUNTS = {"label": "amount", "candidates": ["rough", "again", "fit"]}


@pytest.mark.parametrize(
    ("roles", "best"),
    [
        ({"label": "y", "candidates": ["old", "p"], "group": "user", "weight": "w"}, "p"),
        ({"label": "y", "candidates": ["old", "p"], "stratum": "region", "time": "day"}, "p"),
        ({"label": "y", "candidates": ["old", "p"], "threshold": {"old": 0.3}}, "p"),
        ({"label": "y", "candidates": ["hard", "old"], "error_costs": (1, 3)}, None),
        ({"label": "kind", "candidates": ["b=dc_*", "a=c_*"]}, "a"),
        ({"label": "kind", "candidates": ["word", "guess"], "metrics": "wer"}, "guess"),
        (AMOUNTS | {"metrics": ["r2", "bias", "mae"], "stratum": "region"}, None),
        (AMOUNTS | {"metrics": lambda a, b: np.median(abs(a - b)), "better": "lower"}, None),
        ({"candidates": "*stars", "task": "scores", "better": "higher"}, "stars"),
    ],
)
def test_it_works_with_every_task_and_design(roles, best):
    rows = ROWS.rename({"stars": "new_stars"})
    report = hs.evaluate(rows, **roles, slices="region", n_resamples=200)
    saved = report.to_dict()
    first, own = saved["candidates"][0], saved["estimates"][0]
    assert first["name"] == saved["systems"][0]["name"]
    assert first["name"].endswith(best or "")
    sign = 1 if saved["metrics"][0]["direction"] == "higher" else -1
    values = [sign * each["estimate"]["value"] for each in saved["candidates"]]
    assert values == sorted(values, reverse=True)
    assert sign * own["value"] <= values[0]
    assert (own["method"] == "best-of-many") == saved["candidates"][1]["contender"]
    assert all(e["low"] <= e["value"] <= e["high"] for e in saved["estimates"] if e["low"])
    assert "candidates" in shown(compose(report._evaluation), "candidates")


def test_candidates_are_scored_on_the_same_rows_and_one_without_a_score_comes_last():
    rows = table(count=3).with_columns(
        p_0=pl.lit(0.1), p_1=pl.when(pl.int_range(400) >= 10).then("p_1")
    )
    saved = hs.evaluate(rows, **ROLES, metrics="precision", missing="drop").to_dict()
    assert saved["rows"]["used"] == 390
    assert (saved["candidates"][-1]["name"], saved["candidates"][-1]["contender"]) == ("p_0", False)


def test_the_systems_of_a_long_table_can_be_candidates():
    wide = table(count=4, lead=1.0).with_row_index("item")
    right = wide.select("item", ((pl.col("^p_.*$", "old") >= 0.5) == pl.col("y")).cast(int))
    long = right.unpivot(index="item", variable_name="prompt", value_name="right")
    roles = {"id": "item", "system": "prompt", "score": "right", "better": "higher"}
    saved = hs.evaluate(long, **roles, candidates="*", baselines="old").to_dict()
    assert sorted(each["name"] for each in saved["candidates"]) == ["p_0", "p_1", "p_2", "p_3"]
    assert [each["system"] for each in saved["logs"]["systems"]] == ["p_3", "old"]
    assert saved["estimates"][0]["value"] == right["p_3"].mean()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"model": "old"}, "picks the model"),
        ({"candidates": "p_1"}, "from 2 to 500 candidates, and names 1"),
        ({"candidates": "q_*"}, "q_"),
        ({"candidates": ["p_1", "old"], "baselines": "old"}, "both as a candidate"),
        ({"method": "anytime"}, "anytime. does not go with candidates"),
        ({"runs": True}, "runs does not go with candidates"),
        ({"current": "old"}, "does not go with current"),
        ({"validation": "site=1", "min_recall": 0.8}, "does not go with validation"),
        ({"scheduler": "local"}, "cluster run does not support candidates"),
        ({"metrics": "bias"}, "neither is known to be best"),
        ({"label": None, "task": "scores"}, "Give better"),
    ],
)
def test_what_cannot_be_corrected_is_refused(more, message):
    with pytest.raises(hs.InputError, match=message):
        hs.evaluate(table(count=3), **ROLES | more)


PLAN = """format = 1
[data]
test = "test.csv"
label = "y"
[systems]
candidates = "p_*"
[[targets]]
metric = "{}"
at_least = {}
"""


def test_a_target_is_judged_on_the_corrected_score(howsure):  # noqa: F811
    table().write_csv("test.csv")
    picked = hs.evaluate("test.csv", **ROLES, metrics="accuracy")
    best = picked.to_dict()["candidates"][0]
    Path("plan.toml").write_text(PLAN.format("accuracy", best["estimate"]["low"] - 0.001))
    writeup = report_of(Path("plan.toml")).to_dict()["writeup"]
    assert writeup["targets"][0]["outcome"] == "undecided"
    assert writeup["targets"][0]["found"]["estimate"]["value"] == picked.estimate("accuracy").value
    assert writeup["standing"]["model"]["name"] == best["name"]
    Path("other.toml").write_text(PLAN.format("ece", 0.1))
    assert "not corrected" in howsure("register other.toml").err


def test_the_headline_has_the_corrected_score_and_the_page_stays_short(howsure, monkeypatch):  # noqa: F811
    table().write_csv("test.csv")
    monkeypatch.setenv("COLUMNS", "80")
    printed = howsure("report test.csv --label y --candidates p_* --baseline old -o r.json").out
    report = hs.load("r.json")
    document, best = compose(report._evaluation), report.to_dict()["candidates"][0]
    headline = "".join(each.text for each in document.opening.headline)
    assert f"{report.estimate('roc_auc').value:.3f}" in headline
    assert f"Uncorrected, its AUC is {best['estimate']['value']:.3f}" in " ".join(printed.split())
    assert len(shown(document, folds=False).split()) <= 600
    assert len(printed.splitlines()) <= 25
