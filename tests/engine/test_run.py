"""From a table to an evaluation: the task, the systems, the rows, and the naive baseline."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import DESIGNS, design, evaluated, name_of, numbers, sample, table_of
from scipy.stats import entropy
from sklearn.metrics import cohen_kappa_score

import howsure as hs
from howsure._engine import rows as threads

TASKS = ["binary", "multiclass", "regression", "ratings", "passes"]


def names(report, part):
    return [each["name"] for each in report.to_dict()[part]]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("parts", [DESIGNS[0], DESIGNS[5], DESIGNS[-1]], ids=name_of)
def test_a_report_holds_what_the_single_calls_give(task, parts):
    report = evaluated(task, parts)
    for metric in names(report, "metrics"):
        rows, options = sample(task, metric), design(parts)
        assert numbers(report.estimate(metric)) == approx(numbers(rows.estimate(**options)))
        found, expected = report.comparison(metric), rows.compare(**options)
        assert numbers(found.difference) == approx(numbers(expected.difference))
        assert found.p_value == approx(expected.p_value)


@pytest.mark.parametrize(
    ("y", "output", "task", "metrics"),
    [
        (
            [0, 1, 1],
            [0.2, 0.6, 0.9],
            "binary",
            "roc_auc accuracy precision recall f1 average_precision brier log_loss",
        ),
        ([0, 1, 1], [-3.5, 2, 8], "binary", "roc_auc average_precision"),
        ([0, 1, 1], [0, 1, 0], "binary", "accuracy precision recall f1 specificity mcc"),
        ([*"abc"], [*"abb"], "multiclass", "accuracy balanced_accuracy f1_macro mcc"),
        ([1.5, 2.25, 9], [1.4, 2.5, 8], "regression", "mae rmse r2 bias"),
        ([1, 2, 5], [1.4, 2.5, 4.1], "regression", "mae rmse r2 bias"),
    ],
)
def test_the_task_and_its_usual_metrics_follow_from_the_values(y, output, task, metrics):
    report = hs.evaluate({"y": y, "p": output}, label="y", model="p")
    assert (report.to_dict()["task"], names(report, "metrics")) == (task, metrics.split())


def test_counts_with_small_predictions_are_pointed_to_regression():
    table = {"y": [0, 0, 1, 2, 0, 3], "p": [0.1, 0.3, 0.8, 0.9, 0.2, 0.7]}
    with pytest.raises(hs.InputError, match="regression"):
        hs.evaluate(table, label="y", model="p")


def test_ratings_could_be_classes_or_a_quantity():
    table = {"y": [1, 2, 3, 4, 5], "p": [1, 2, 3, 5, 3]}
    with pytest.raises(hs.InputError, match="task="):
        hs.evaluate(table, label="y", model="p")
    assert hs.evaluate(table, label="y", model="p", metrics="mae").estimate("mae").value == 0.6
    as_classes = hs.evaluate(table, label="y", model="p", task="multiclass")
    assert as_classes.estimate("accuracy").value == 0.6


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("binary", {"model": "nwe"}, '"new"'),
        ("binary", {"model": [0.1, 0.2]}, "must name a column"),
        ("binary", {"metrics": ["accuracy", "mae"]}, "one task"),
        ("binary", {"metrics": "mean"}, "leave out label"),
        ("binary", {"threshold": {"odl": 0.4}}, 'mean "old"'),
        ("binary", {"better": "higher"}, "Leave it out"),
        ("binary", {"adjust": "bonferroni"}, "holm or bh"),
        ("binary", {"critical": "site=z"}, "critical slice"),
        ("binary", {"metrics": "f1", "method": "delong"}, "roc_auc"),
        ("multiclass", {"task": "binary"}, "two classes"),
        ("multiclass", {"model": "ne*_0"}, "matches only"),
        ("regression", {"task": "regression", "threshold": 0.4}, "Leave it out"),
        ("regression", {"task": "regression", "logits": True}, "Leave it out"),
    ],
)
def test_a_plan_that_does_not_fit_the_table_is_refused(task, options, message):
    with pytest.raises(hs.InputError, match=message):
        evaluated(task, **options)


def test_an_exact_column_name_wins_over_a_spec():
    table = {"pass@1": [1, 0, 1, 1], "a=b": [1, 0, 0, 0], "pass": [0] * 4, "b": [1] * 4}
    report = hs.evaluate(table, model="pass@1", baselines=["a=b", "all=b"], metrics="mean")
    found = {name: report.estimate("mean", name).value for name in names(report, "systems")}
    assert found == {"pass@1": 0.75, "a=b": 0.25, "all": 1}


def test_each_system_can_have_its_own_threshold():
    table, _ = table_of("binary")
    report = evaluated("binary", threshold={"old": 0.3}, metrics="accuracy")
    for name, threshold in (("new", 0.5), ("old", 0.3)):
        expected = np.mean((table[name] >= threshold) == table["y"])
        assert report.estimate("accuracy", name).value == approx(expected)


def test_a_baseline_of_labels_is_compared_where_it_can_be():
    table = {"y": ["yes", "no"] * 5, "p": [0.9, 0.2] * 5, "staff": ["yes"] * 10}
    report = hs.evaluate(table, label="y", model="p", baselines="staff")
    assert report.comparison("accuracy").difference.value == 0.5
    assert report.comparison("roc_auc").difference.value == 0.5
    report = hs.evaluate(
        table | {"staff": ["yes", "?"] * 5}, label="y", model="p", baselines="staff"
    )
    assert "needs scores" in report.comparison("roc_auc").difference.reason


def test_a_named_method_is_used_where_it_fits_and_the_rest_is_said():
    report = evaluated("binary", metrics=["roc_auc", "accuracy"], method="delong")
    assert report.estimate("roc_auc").method == "delong"
    assert report.estimate("accuracy").method == "wilson-modified"
    assert "method_partly_used" in {note["code"] for note in report.to_dict()["notes"]}


def test_a_function_gets_labels_as_they_were_written():
    table = {"y": [*"abcabc"], "p": [*"abbacc"]}
    report = hs.evaluate(table, label="y", model="p", metrics=cohen_kappa_score, n_resamples=100)
    assert report.estimate(cohen_kappa_score).value == approx(cohen_kappa_score(*table.values()))


def test_the_naive_classifier_knows_only_the_weighted_base_rate():
    table, _ = table_of("binary", ["sample_weight"])
    rate = np.average(table["y"], weights=table["sample_weight"])
    expected = {
        "accuracy": max(rate, 1 - rate),
        "roc_auc": 0.5,
        "average_precision": rate,
        "brier": rate * (1 - rate),
        "log_loss": entropy([rate, 1 - rate]),
    }
    report = evaluated("binary", ["sample_weight"])
    assert {name: report.estimate(name, "naive").value for name in expected} == approx(expected)


@pytest.mark.parametrize("names", ["abc", "cba", "bca"])
@pytest.mark.parametrize(
    "said",
    [[0, 0, 0, 0, 2, 1, 2, 2, 2], [0, 0, 1, 1, 1, 2, 2, 2, 1]],
    ids=["by misses", "by false alarms"],
)
def test_of_equally_common_classes_the_naive_one_is_the_models_hardest(names, said):
    table = {"y": [names[at // 3] for at in range(9)], "p": [names[at] for at in said]}
    systems = hs.evaluate(table, label="y", model="p", metrics="accuracy").to_dict()["systems"]
    assert systems[-1]["description"] == f'always one of the commonest classes, "{names[1]}"'


def test_the_naive_regressor_is_the_best_constant_for_each_metric():
    y, report = table_of("regression")[0]["y"], evaluated("regression")
    expected = {"mae": np.abs(y - np.median(y)).mean(), "rmse": y.std(), "r2": 0, "bias": 0}
    assert {name: report.estimate(name, "naive").value for name in expected} == approx(expected)


@pytest.mark.parametrize(("missing", "used", "accuracy"), [("drop", 4, 0.75), ("wrong", 6, 0.5)])
def test_every_row_is_accounted_for(missing, used, accuracy):
    table = {
        "y": [1, 0, 1, 0, None, None, 1, 0, 1],
        "p": [1, 0, 1, 1, 1, None, None, None, 1],
        "w": [1, 1, 1, 1, 1, 1, 1, 1, 0],
    }
    with pytest.raises(hs.InputError, match="2 of 9"):
        hs.evaluate(table, label="y", model="p", weight="w")
    report = hs.evaluate(table, label="y", model="p", weight="w", missing=missing)
    rows = report.to_dict()["rows"]
    assert (rows["read"], rows["used"], report.estimate("accuracy").value) == (9, used, accuracy)
    assert sum(each["rows"] for each in rows["left_out"]) == 9 - used


def test_a_stray_third_label_is_named():
    table = {"y": [1, 0, 1, 0, 9], "p": [0.9, 0.2, 0.4, 0.1, None]}
    with pytest.raises(hs.InputError, match='"9"'):
        hs.evaluate(table, label="y", model="p", missing="drop")


@pytest.mark.parametrize("task", TASKS[:3])
def test_neither_the_order_of_rows_nor_threads_change_a_report(task, monkeypatch):
    table, arguments = table_of(task, DESIGNS[6])
    frame = pl.DataFrame(table).with_row_index("id")
    arguments |= {"id": "id", "slices": "site"}
    expected = hs.evaluate(frame, **arguments).to_dict()
    monkeypatch.setattr(threads, "_ROWS_WORTH_THREADS", 0)
    assert hs.evaluate(frame.reverse(), **arguments).to_dict() == expected


@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=12)
@given(
    n=st.sampled_from([1, 2, 3, 4, 7, 20]),
    seed=st.integers(0, 99),
    parts=st.sampled_from(DESIGNS),
    alone=st.booleans(),
)
def test_a_tiny_table_gives_a_report_in_strict_json(task, n, seed, parts, alone):
    table, arguments = table_of(task, parts, n, seed)
    arguments |= {"slices": "site"} | ({"baselines": ()} if alone else {})
    if task == "regression":
        arguments["task"] = task
    report = hs.evaluate(table, **arguments)
    assert json.dumps(report.to_dict(), allow_nan=False)
    assert "nan" not in repr(report).split()


@pytest.mark.parametrize("roles", [{"label": "y"}, {"task": "scores"}])
def test_validation_rows_are_checked_for_leakage_where_nothing_is_tuned(roles):
    random = np.random.default_rng(0)
    test, validation, train = (
        {name: random.normal(size=n) for name in "xyp"} for n in (60, 30, 40)
    )
    report = hs.evaluate(test, model="p", validation=validation, train=train, **roles)
    assert report.to_dict()["leakage"]["seen"] == 70
