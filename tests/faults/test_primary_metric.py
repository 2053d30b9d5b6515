"""Cases 42 and 49: a verdict or a gate is on the figure that its user means."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import howsure as hs

SAVED = Path(__file__).parents[1] / "formats"


def rare(share=0.02, rows=3000):
    rng = np.random.default_rng(0)
    y = (np.arange(rows) < share * rows) * 1
    p = 0.49 * expit(2 * y - 2 + rng.normal(size=rows))
    return {"y": y, "p": p, "said": (p > 0.2) * 1}


def primary(table, **options):
    return hs.evaluate(table, label="y", **options).to_dict()["metrics"][0]["name"]


def test_scores_that_all_lie_under_the_threshold():
    headline = " ".join(str(hs.evaluate(rare(), label="y", model="p")).split())[:500]
    assert "AUC" in headline
    assert "No row reaches the threshold of 0.5" in headline


@pytest.mark.parametrize(
    ("share", "options", "expected"),
    [
        (0.5, {"model": "p"}, "roc_auc"),
        (0.5, {"model": "p", "threshold": 0.2}, "accuracy"),
        (0.5, {"model": "p", "baselines": "said"}, "accuracy"),
        (0.5, {"model": "p", "metrics": "brier"}, "brier"),
        (0.11, {"model": "said"}, "accuracy"),
        (0.09, {"model": "said"}, "balanced_accuracy"),
        (0.09, {"model": "p", "threshold": 0.2}, "balanced_accuracy"),
    ],
)
def test_the_primary_metric_of_two_classes(share, options, expected):
    assert primary(rare(share, 400), **options) == expected


@pytest.mark.parametrize(("fewest", "expected"), [(21, "accuracy"), (19, "balanced_accuracy")])
def test_a_rare_class_among_many(fewest, expected):
    y = np.repeat([*"abc"], [fewest, 140, 160 - fewest])
    assert primary({"y": y, "said": np.roll(y, 5)}, model="said") == expected


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("auc", "roc_auc"),
        ("AUROC", "roc_auc"),
        ("sensitivity", "recall"),
        ("npv", "negative_predictive_value"),
        ("PPV", "precision"),
        ("acc", "accuracy"),
    ],
)
def test_the_names_that_people_type(typed, name):
    table = rare(0.3, 200)
    report = hs.evaluate(table, label="y", model="said", metrics=typed)
    assert report.estimate(typed) == report.estimate(name)
    assert report.estimate(name).value == hs.estimate(typed, table["y"], table["said"]).value


def test_a_size_takes_those_names():
    sizes = [
        hs.sample_size(metric=name, expected=0.8, prevalence=0.2, half_width=0.02)
        for name in ("auc", "roc_auc")
    ]
    assert sizes[0] == sizes[1]


def write_plan(analysis, *targets):
    rng = np.random.default_rng(0)
    odds = rng.normal(size=3000)
    columns = {"y": (rng.random(3000) < expit(odds)) * 1, "p": expit(4 * odds)}
    pl.DataFrame(columns | {"part": ["test", "val"] * 1500}).write_csv("t.csv")
    text = 'format = 1\n[data]\ntest = "t.csv"\nlabel = "y"\n'
    text += 'validation = "part=val"\n' * bool(analysis)
    text += f'[systems]\nmodel = "p"\n[analysis]\n{analysis}\n'
    Path("plan.toml").write_text(text + "".join(f"[[targets]]\n{each}\n" for each in targets))


def test_a_first_target_on_cost_makes_it_primary(howsure, run):
    targets = ('metric = "expected_cost"\nat_most = 2', 'metric = "recall"\nat_least = 0.5')
    write_plan("error_costs = [1, 5]", *targets)
    assert howsure("register").code == 0
    assert run()[0] == 0
    assert json.loads(Path("out.json").read_text())["metrics"][0]["name"] == "expected_cost"


@pytest.mark.parametrize(("metric", "bar"), [("ece", 0.1), ("log_loss", 0.7), ("brier", 0.228)])
def test_a_target_is_judged_on_the_recalibrated_scores(howsure, run, metric, bar):
    target = f'metric = "{metric}"\nat_most = {bar}'
    write_plan("", target)
    assert run("--exploratory")[0] in (3, 4)
    write_plan('calibrate = "platt"', target)
    code, _, said = run("--exploratory")
    assert code == 0
    assert "after Platt scaling" in said


def test_a_figure_that_is_not_known_after_calibration_is_refused(refused):
    write_plan('calibrate = "platt"', 'metric = "calibration_slope"\nat_least = 0.9')
    assert "howsure calibrate --apply" in refused("register")


@pytest.mark.parametrize(("name", "metric"), [("no-metric", "accuracy"), ("cost", "recall")])
def test_a_plan_that_0_1_0_registered_keeps_its_primary_metric(howsure, run, name, metric):
    shutil.copytree(SAVED / f"plan-1-{name}", ".", dirs_exist_ok=True)
    code, writeup, _ = run()
    assert (code, writeup["standing"]["departures"]) == (0, [])
    assert json.loads(Path("out.json").read_text())["metrics"][0]["name"] == metric
    assert howsure("log verify").code == 0
