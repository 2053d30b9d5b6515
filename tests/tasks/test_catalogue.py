"""Every metric in the catalogue against an independent reference."""

from functools import partial

import numpy as np
import pytest
from fairlearn.metrics import selection_rate
from pytest import approx  # noqa: PT013
from samples import (
    CASES,
    PERCENTILES,
    STEPPED,
    SYNONYMS,
    design,
    measures,
    name_of,
    numbers,
    sample,
)
from scipy.special import logit
from scipy.stats import norm
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.everyday import recall_at_precision, recall_at_specificity
from benchmarks.coverage.truth import correlation
from howsure._tasks.catalogue import CATALOGUE


def of_decisions(score, **settings):
    def reference(y, p, w):
        decisions = p.argmax(axis=1) if p.ndim > 1 else (p >= 0.5).astype(int)
        return score(y, decisions, sample_weight=w, **settings)

    return reference


def of_each_class(score):
    def reference(y, p, w):
        if p.ndim == 1:
            return score(y, p, sample_weight=w)
        return np.mean([score(y == k, p[:, k], sample_weight=w) for k in np.unique(y)])

    return reference


def of_outputs(score, **settings):
    return lambda y, p, w: score(y, p, sample_weight=w, **settings)


def brier(y, p, w):
    return np.average((p - y) ** 2 if p.ndim == 1 else ((p - np.eye(4)[y]) ** 2).sum(1), weights=w)


def mid_ranks(values, w):
    return (np.sign(values[:, None] - values) + 1) @ w


def kendall(y, p, w):
    first, second = (np.sign(each[:, None] - each).astype(np.int8) for each in (y, p))
    return w @ (first * second) @ w / np.sqrt((w @ abs(first) @ w) * (w @ abs(second) @ w))


def percentile(q):
    def reference(_, scores, w):
        weighted = {"weights": w, "method": "inverted_cdf"} if np.ptp(w) else {}
        return np.percentile(scores, q, **weighted)

    return reference


REFERENCES = {
    "accuracy": of_decisions(sk.accuracy_score),
    "precision": of_decisions(sk.precision_score),
    "recall": of_decisions(sk.recall_score),
    "specificity": of_decisions(sk.recall_score, pos_label=0),
    "false_positive_rate": lambda y, p, w: np.average(p[y == 0] >= 0.5, weights=w[y == 0]),
    "false_negative_rate": lambda y, p, w: np.average(p[y == 1] < 0.5, weights=w[y == 1]),
    "negative_predictive_value": of_decisions(sk.precision_score, pos_label=0),
    "f1": of_decisions(sk.f1_score),
    "selection_rate": of_decisions(selection_rate),
    "top_k_accuracy": of_outputs(sk.top_k_accuracy_score, k=2),
    "balanced_accuracy": of_decisions(sk.balanced_accuracy_score),
    "f1_macro": of_decisions(sk.f1_score, average="macro"),
    "mcc": of_decisions(sk.matthews_corrcoef),
    "roc_auc": of_each_class(sk.roc_auc_score),
    "average_precision": of_each_class(sk.average_precision_score),
    "log_loss": of_outputs(sk.log_loss),
    "brier": brier,
    "mae": of_outputs(sk.mean_absolute_error),
    "mse": of_outputs(sk.mean_squared_error),
    "rmse": of_outputs(sk.root_mean_squared_error),
    "r2": of_outputs(sk.r2_score),
    "bias": lambda y, p, w: np.average(p - y, weights=w),
    "median_absolute_error": of_outputs(sk.median_absolute_error),
    "mape": of_outputs(sk.mean_absolute_percentage_error),
    "smape": lambda y, p, w: np.average(2 * abs(p - y) / (abs(p) + abs(y)), weights=w),
    "wape": lambda y, p, w: w @ abs(p - y) / (w @ abs(y)),
    "rmsle": of_outputs(sk.root_mean_squared_log_error),
    "pinball": of_outputs(sk.mean_pinball_loss),
    "pearson": correlation,
    "spearman": lambda y, p, w: correlation(mid_ranks(y, w), mid_ranks(p, w), w),
    "kendall": kendall,
    "precision_macro": of_decisions(sk.precision_score, average="macro", zero_division=0),
    "precision_weighted": of_decisions(sk.precision_score, average="weighted", zero_division=0),
    "f1_weighted": of_decisions(sk.f1_score, average="weighted"),
    "fbeta": of_decisions(sk.fbeta_score, beta=2),
    "cohen_kappa": of_decisions(sk.cohen_kappa_score),
    "cohen_kappa_quadratic": of_decisions(sk.cohen_kappa_score, weights="quadratic"),
    "positive_likelihood_ratio": lambda *rows: of_decisions(sk.class_likelihood_ratios)(*rows)[0],
    "negative_likelihood_ratio": lambda *rows: of_decisions(sk.class_likelihood_ratios)(*rows)[1],
    "recall_at_precision": of_outputs(recall_at_precision, at_least=0.65),
    "recall_at_specificity": of_outputs(recall_at_specificity, at_least=0.7),
    "median": percentile(50),
    "percentile": percentile(70),
    "mean": lambda _, scores, w: np.average(scores, weights=w),
}
NAMED = [case for case in CASES if case[1] != "function"]
SMOOTH = [case for case in NAMED if case[1] not in STEPPED]
CLASSIFIERS = [case for case in CASES if case[0] in ("binary", "multiclass")]


def expected(rows, weights=None, output=None):
    weights = np.ones(len(rows.model)) if weights is None else weights
    return REFERENCES[rows.metric](rows.truth, rows.model if output is None else output, weights)


def test_every_metric_has_a_reference_and_a_test_set():
    # The metrics of the other tasks have theirs in the task's own tests.
    usual = ("multiclass", "regression", "scores")
    assert (
        {n for n, m in CATALOGUE.items() if m._task.name in usual and n not in SYNONYMS}
        == set(REFERENCES)
        == {name for _, name in NAMED}
    )


@pytest.mark.parametrize("case", NAMED, ids=name_of)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_value(case, weighted, tied):
    rows = sample(*case)
    if tied and case[0] == "multiclass":
        rows.model = rows.model[np.arange(120) % 7]
    elif tied:
        rows.model = rows.model.round(1).clip(0.1, 0.9) if case[0] == "binary" else rows.model // 1
    options = design(["sample_weight"] if weighted else [])
    result = rows.estimate(**options)
    assert result.value == approx(expected(rows, options.get("sample_weight")), rel=1e-10)
    assert rows.bounds[0] <= result.value <= rows.bounds[1]


@pytest.mark.parametrize("case", CLASSIFIERS, ids=name_of)
def test_logits_give_what_their_probabilities_give(case):
    rows = sample(*case)
    shifts = np.linspace(-30, 30, 120)[:, None]
    logits = logit(rows.model) if case[0] == "binary" else np.log(rows.model) + shifts
    assert hs.estimate(rows.asked, rows.truth, logits, logits=True).value == approx(expected(rows))


@pytest.mark.parametrize("case", [c for c in CLASSIFIERS if "quadr" not in c[1]], ids=name_of)
def test_the_names_and_order_of_the_classes_do_not_change_the_value(case):
    rows, names = sample(*case), np.array(["wren", "owl", "tit", "auk"])
    if case[0] == "binary":
        renamed = hs.estimate(rows.asked, names[rows.truth], rows.model, pos_label="owl")
    else:
        renamed = hs.estimate(case[1], names[rows.truth], rows.model[:, ::-1], labels=names[::-1])
    assert renamed.value == approx(expected(rows))


@pytest.mark.parametrize("name", ["precision", "recall", "f1", "specificity"])
def test_one_class_out_of_many_is_scored_against_the_rest(name):
    rows = sample("multiclass", name)
    reference = REFERENCES[name](rows.truth == 2, rows.model.argmax(axis=1) == 2, None)
    assert rows.estimate(pos_label=2).value == approx(reference)


@pytest.mark.parametrize(
    "case",
    [c for c in NAMED if c[1] not in ("bias", "mean", "selection_rate", *PERCENTILES)],
    ids=name_of,
)
def test_the_direction_favours_the_better_system(case):
    rows = sample(*case, n=300, skills=(3, 0.5))
    higher = expected(rows) > expected(rows, output=rows.baseline)
    assert CATALOGUE[case[1]].direction == ("higher" if higher else "lower")
    assert rows.compare().verdict == "better"


def standard_error(estimate):
    return (estimate.high - estimate.low) / (2 * norm.ppf(0.975))


@pytest.mark.parametrize("case", SMOOTH, ids=name_of)
def test_standard_errors_match_a_jackknife_of_the_reference(case):
    """Linear metrics match exactly; the others to within terms of second order."""
    count, rows = 12, sample(*case, n=600)
    groups, weights = np.arange(600) % count, design(["sample_weight"], 600)["sample_weight"]
    parts = [(rows.take(groups != g), weights[groups != g]) for g in range(count)]
    own = np.array([expected(part, w) for part, w in parts])
    gaps = own - [expected(part, w, part.baseline) for part, w in parts]
    options = {"groups": groups, "sample_weight": weights, "method": "wald"}
    found = [rows.estimate(**options), rows.compare(**options).difference]
    jackknife = [np.sqrt((count - 1) * each.var()) for each in (own, gaps)]
    assert [*map(standard_error, found)] == approx(
        jackknife, rel=0.1 if case[1] in ("r2", "pearson") else 0.05
    )


@pytest.mark.parametrize("case", SMOOTH, ids=name_of)
def test_influence_is_the_slope_of_the_reference_in_a_rows_weight(case):
    rows, weights = sample(*case, n=2000), design(["sample_weight"], 2000)["sample_weight"]
    (measure, _), step, slopes = measures(rows, sample_weight=weights), 1e-4, []
    chosen, centre = (
        np.argsort(np.abs(measure.influence.values))[[300, 1500, -1]],
        expected(rows, weights),
    )
    for row in chosen:
        nudged = weights * (1 + step * (np.arange(2000) == row))
        slopes.append((expected(rows, nudged) - centre) / step)
    assert measure.influence.values[chosen] == approx(slopes, abs=0.02 * np.abs(slopes).max())


@pytest.mark.parametrize(
    ("name", "y", "output", "why"),
    [
        ("precision", [0, 1], [0, 0], "predicted to be positive"),
        ("negative_predictive_value", [0, 1], [1, 1], "predicted to be negative"),
        ("recall", [0, 0], [0, 1], "No row is positive"),
        ("false_negative_rate", [0, 0], [0, 1], "No row is positive"),
        ("specificity", [1, 1], [0, 1], "No row is negative"),
        ("false_positive_rate", [1, 1], [0, 1], "No row is negative"),
        ("f1", [0, 0], [0, 0], "No row is positive"),
        ("mcc", [1, 1], [0, 1], "one class"),
        ("mcc", [0, 1, 2], [1, 1, 1], "same prediction"),
        ("roc_auc", [0, 0], [0.2, 0.4], "one class"),
        ("roc_auc", [1, 1], [[0.2, 0.7, 0.1], [0.3, 0.3, 0.4]], "one class"),
        ("average_precision", [0, 0], [0.2, 0.4], "one class"),
        ("average_precision", [1, 1], [0.2, 0.4], "one class"),
        ("log_loss", [0, 2], [[1, 0, 0], [0.5, 0.5, 0]], "probability 0"),
        ("r2", [0.1, 0.1, 0.1], [1, 2, 3], "do not vary"),
        ("precision_macro", [1, 1], [0, 1], "one class"),
        ("cohen_kappa", [1, 1], [0, 1], "one class"),
        ("positive_likelihood_ratio", [0, 1], [0, 1], "negative row that is predicted to be pos"),
        ("recall_at_precision", [0, 0], [0.2, 0.4], "one class"),
        ("pearson", [1.5, 2, 4], [0.1, 0.1, 0.1], "do not vary"),
        ("spearman", [1.5, 2, 4], [0.1, 0.1, 0.1], "do not vary"),
        ("kendall", [0.1, 0.1, 0.1], [1.5, 2, 4], "do not vary"),
        ("mape", [0, 0, 2.5], [0, 2, 3], "true value is 0 on 2 rows"),
        ("smape", [0, 0, 2.5], [0, 2, 3], "both 0 on 1 row"),
        ("wape", [0, 0, 0], [0, 2, 3.5], "Every true value is 0"),
        ("rmsle", [-1, 1, 2.5], [-1, -3, 3], "-1 or less on 2 rows"),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_undefined_is_none_with_a_reason(name, y, output, why, weighted):
    weights = [0.1, 0.7, 0.3][: len(y)] if weighted else None
    result = hs.estimate(name, y, output, sample_weight=weights)
    assert numbers(result) == (None, None, None)
    assert why in result.reason
    comparison = hs.compare(name, y, output, output, sample_weight=weights)
    assert (comparison.difference.value, comparison.p_value) == (None, None)


@pytest.mark.parametrize(
    ("name", "n"), [("accuracy", 10), ("recall", 4), ("specificity", 6), ("precision", 5)]
)
def test_n_counts_the_rows_behind_the_figure(name, n):
    assert hs.estimate(name, [1] * 4 + [0] * 6, [1, 1, 1, 0, 1, 1, 0, 0, 0, 0]).n == n


def test_a_tie_for_place_k_counts_by_its_chance():
    top_two = partial(hs.estimate, hs.metric("top_k_accuracy", k=2))
    assert top_two([1, 3], [[0.4, 0.2, 0.2, 0.2], [0.25] * 4]).value == approx((1 / 3 + 1 / 2) / 2)


def test_log_loss_of_a_very_confident_mistake_is_its_logit():
    assert hs.estimate("log_loss", [0, 1], [900.5, 900.5], logits=True).value == approx(450.25)
    assert hs.estimate("log_loss", [2], [[900, 0, -100]], logits=True).value == approx(1000)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("rocauc", {}, 'mean "roc_auc"'),
        ("acuracy", {}, 'mean "accuracy"'),
        ("accuracy", {"k": 2}, "no setting"),
        ("top_k_accuracy", {"k": 0}, "whole number"),
        ("top_k_accuracy", {"k": 1.5}, "whole number"),
        ("log_loss", {"clip": 0.7}, "between 0 and 0.5"),
    ],
)
def test_a_bad_metric_is_refused(name, settings, message):
    with pytest.raises(hs.InputError, match=message):
        hs.metric(name, **settings)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_large_slice_gets_just_what_its_rows_get_alone(metric):
    rng = np.random.default_rng(0)
    y, large = rng.random(30_000) < 0.1, rng.random(30_000) < 0.9
    scores = np.round(rng.normal(size=30_000) + y, 3)
    table = {"y": y, "scores": scores, "large": large}
    report = hs.evaluate(table, label="y", model="scores", metrics=metric, slices="large")
    within, alone = (
        report.estimate(metric, slice="large=True"),
        hs.estimate(metric, y[large], scores[large]),
    )
    assert (within.value, within.high) == approx((alone.value, alone.high), rel=1e-9)
    assert within.low == approx(alone.low, abs=1e-5)
