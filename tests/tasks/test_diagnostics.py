"""Curves, the confusion matrix and residuals, against scikit-learn and NumPy."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import table_of
from sklearn import metrics as sk

import howsure as hs

weighted_or_not = pytest.mark.parametrize("parts", [(), ("sample_weight",)])


def saved(table, arguments):
    return hs.evaluate(table, **arguments).to_dict()


@weighted_or_not
def test_curves_have_a_point_for_each_distinct_score(parts):
    table, arguments = table_of("binary", parts)
    table["new"] = table["new"].round(1)
    y, scores, weights = table["y"], table["new"], {"sample_weight": table.get("sample_weight")}
    roc, pr, *_ = saved(table, arguments)["curves"]
    alarms, found, _ = sk.roc_curve(y, scores, drop_intermediate=False, **weights)
    np.testing.assert_allclose([roc["x"], roc["y"]], [alarms, found], atol=1e-5)
    precision, recall, _ = sk.precision_recall_curve(y, scores, **weights)
    np.testing.assert_allclose([pr["x"], pr["y"]], [recall[-2::-1], precision[-2::-1]], atol=1e-5)
    point = [pr["operating_point"][axis]["value"] for axis in "xy"]
    scorers = sk.recall_score, sk.precision_score
    assert point == approx([score(y, scores >= 0.5, **weights) for score in scorers])


def test_a_long_curve_is_thinned_without_changing_its_area():
    table, arguments = table_of("binary", n=20_000)
    roc = saved(table, arguments | {"metrics": "roc_auc"})["curves"][0]
    assert len(roc["x"]) <= 200
    assert (roc["x"][0], roc["y"][0], roc["x"][-1], roc["y"][-1]) == (0, 0, 1, 1)
    assert sk.auc(roc["x"], roc["y"]) == approx(
        sk.roc_auc_score(table["y"], table["new"]), abs=1e-3
    )


@weighted_or_not
def test_the_confusion_matrix(parts):
    table, arguments = table_of("multiclass", parts)
    pair = table["y"], np.argmax([table[f"new_{k}"] for k in range(4)], axis=0)
    weights, confusion = table.get("sample_weight"), saved(table, arguments)["confusion"]
    found = np.zeros((2, 4, 4))
    for cell in confusion["cells"]:
        found[:, int(cell["truth"]), int(cell["predicted"])] = cell["rows"], cell["share"]
    assert found[0] == approx(sk.confusion_matrix(*pair))
    assert found[1] == approx(sk.confusion_matrix(*pair, sample_weight=weights, normalize="true"))
    precision, recall, *_ = sk.precision_recall_fscore_support(*pair, sample_weight=weights)
    assert [each["precision"]["value"] for each in confusion["classes"]] == approx(precision)
    assert [each["recall"]["value"] for each in confusion["classes"]] == approx(recall)


@pytest.mark.parametrize("parts", [("groups",), ("strata", "sample_weight"), ("groups", "time")])
def test_the_design_reaches_the_scores_of_each_class(parts):
    evaluation = saved(*table_of("binary", parts))
    for metric in ("recall", "precision"):
        shown = next(each for each in evaluation["estimates"] if each["metric"] == metric)
        of_class = evaluation["confusion"]["classes"][1][metric]
        assert (of_class["low"], of_class["high"]) == approx((shown["low"], shown["high"]))


def test_an_answer_that_is_no_class_has_its_own_cell():
    table = {"y": [*"abcc"], "p": ["a", "?", "c", "a"]}
    confusion = saved(table, {"label": "y", "model": "p"})["confusion"]
    cells = {(each["truth"], each["predicted"]) for each in confusion["cells"]}
    assert cells == {("a", "a"), ("b", None), ("c", "c"), ("c", "a")}
    assert confusion["classes"][1]["precision"]["value"] is None


@weighted_or_not
def test_residuals(parts):
    table, arguments = table_of("regression", parts, n=500)
    predicted, errors = table["new"], table["new"] - table["y"]
    weights = table.get("sample_weight", np.ones(500))
    residuals = saved(table, arguments)["residuals"]
    assert sum(band["bias"]["n"] for band in residuals["bands"]) == 500
    for band in residuals["bands"]:
        inside = (band["low"] <= predicted) & (predicted <= band["high"])
        own, mass = errors[inside], weights[inside] / weights[inside].sum()
        assert band["bias"]["value"] == approx(own @ mass)
        assert band["mean_prediction"] == approx(predicted[inside] @ mass)
        for name, level in (("q10", 0.1), ("median", 0.5), ("q90", 0.9)):
            assert (
                mass[own < band[name]].sum() - 1e-9 <= level <= mass[own <= band[name]].sum() + 1e-9
            )
    heights = np.histogram(errors, residuals["edges"], weights=weights)[0] / weights.sum()
    assert residuals["shares"] == approx(heights)
    assert residuals["below"] + sum(residuals["shares"]) + residuals["above"] == approx(1)


@pytest.mark.parametrize("offset", [0, 0.1, 1e12])
def test_residuals_of_errors_that_do_not_vary(offset):
    y = np.linspace(1, 9, 50)
    residuals = saved({"y": y, "p": y + offset}, {"label": "y", "model": "p"})["residuals"]
    assert sum(residuals["shares"]) == approx(1)
