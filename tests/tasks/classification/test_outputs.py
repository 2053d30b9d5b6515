"""Every form of a classifier's output, and rows that have none."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import codes, numbers, sample
from sklearn.metrics import log_loss, roc_auc_score

import howsure as hs

NAN = float("nan")


def value(*arguments, **options):
    return hs.estimate(*arguments, **options).value


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "average_precision", "brier"])
def test_two_columns_say_what_one_says(metric):
    rows = sample("binary", metric)
    y, p, expected = rows.truth, rows.model, approx(numbers(rows.estimate()))
    matrix = np.column_stack([1 - p, p])
    assert numbers(hs.estimate(metric, y, matrix)) == expected
    assert numbers(hs.estimate(metric, y, matrix[:, ::-1], labels=[1, 0])) == expected
    assert numbers(hs.estimate(metric, y, np.log(matrix) + 5, logits=True)) == expected


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_score_at_the_threshold_is_positive(dtype, threshold):
    scores = np.array([threshold, threshold - 0.01], dtype)
    assert value("accuracy", [1, 0], scores, threshold=threshold) == 1


@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.55, 0.7, 0.9])
def test_so_is_one_in_a_matrix(threshold):
    matrix = [[round(1 - threshold, 2), threshold], [1, 0]]
    assert value("accuracy", [1, 0], matrix, threshold=threshold) == 1


def test_the_threshold_of_logits_is_a_probability():
    assert value("accuracy", [0, 1], [1.3, 1.4], logits=True, threshold=0.8) == 1


@pytest.mark.parametrize(
    "scores", [[0, 1, 2, 1, 2, 0], [2, 3, 3, 2, 3, 2], [3, 5, 5, 4, 4, 1], [-1, 1, 0, 0, 1, -1]]
)
@pytest.mark.parametrize("names", [(0, 1), (-1, 1), ("no", "yes")])
def test_a_short_scale_of_whole_numbers_is_ranked(scores, names):
    y = [0, 1, 1, 0, 1, 0]
    assert value("roc_auc", [names[i] for i in y], scores) == approx(roc_auc_score(y, scores))


def test_ranking_scores_become_decisions_at_a_threshold():
    assert value("recall", [1, 1, 1, 0], [720, 650, 600, 500], threshold=650) == 2 / 3
    assert value("recall", [1, 1, 1, 0], [2, 1, 0, 0], threshold=2) == 1 / 3


def test_infinite_scores_are_ranked():
    assert value("roc_auc", [0, 0, 1, 1], [-np.inf, 3, 2, np.inf]) == 0.75


def test_rounded_probabilities_are_rescaled_with_a_note():
    result = hs.estimate("log_loss", [0, 2], [[0.33, 0.33, 0.33], [0.2, 0.3, 0.5]])
    assert result.value == approx(np.log(6) / 2)
    assert "renormalised" in codes(result)


def test_columns_that_are_no_probabilities_are_only_ranked():
    y, matrix = [0, 1, 2], [[0.9, 0.8, 0.1], [0.1, 0.2, 0.1], [0.7, 0.1, 0.4]]
    assert value("accuracy", y, matrix) == 2 / 3
    with pytest.raises(hs.InputError, match="do not add up to 1"):
        hs.estimate("log_loss", y, matrix)


def test_a_column_may_be_for_a_class_without_rows():
    matrix = [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7], [0.2, 0.5, 0.3]]
    assert value("log_loss", [0, 2, 2], matrix) == approx(
        log_loss([0, 2, 2], matrix, labels=range(3))
    )
    assert value("balanced_accuracy", [0, 2, 2], matrix) == 0.75


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([*"abd"], {"labels": [*"abc"]}, 'no column for class "d"'),
        ([*"abb"], {"labels": [*"abb"]}, "two columns"),
        ([*"abb"], {"labels": [*"ab"]}, "3 columns"),
        ([0, 1, 2], {"threshold": 0.4}, "threshold"),
        ([1, 5, 5], {}, "labels="),
        ([1, 2, 2], {}, "labels="),
    ],
)
def test_a_matrix_that_does_not_fit_the_classes_is_refused(y, options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.estimate("accuracy", y, np.eye(3)[[0, 1, 1]], **options)


def test_one_score_cannot_serve_three_classes():
    with pytest.raises(hs.InputError, match="3 classes"):
        hs.estimate("accuracy", [0, 1, 1, 0, 9], [0.1, 0.8, 0.7, 0.3, 0.5])


def test_a_label_with_its_confidence_is_a_probability():
    table = {"y": [1, 1, 0, 0], "said": [1, 0, 0, 1], "sure": [0.9, 0.6, 0.8, 0.7]}
    report = hs.evaluate(table, label="y", model="said@sure")
    assert report.estimate("accuracy").value == 0.5
    assert report.estimate("log_loss").value == approx(log_loss(table["y"], [0.9, 0.4, 0.2, 0.7]))
    with pytest.raises(hs.InputError, match="outside 0 to 1"):
        hs.evaluate(table | {"sure": [90, 60, 80, 70]}, label="y", model="said@sure")


@pytest.mark.parametrize(
    "metric", ["accuracy", "precision", "recall", "specificity", "f1", "mcc", "roc_auc", "brier"]
)
def test_unanswered_rows_count_as_the_worst_answer(metric):
    rows = sample("binary", metric)
    gaps, worst = rows.model.copy(), rows.model.copy()
    gaps[:9], worst[:9] = NAN, 1 - rows.truth[:9]
    result = hs.estimate(metric, rows.truth, gaps, missing="wrong")
    assert numbers(result) == approx(numbers(hs.estimate(metric, rows.truth, worst)))
    assert "9 of 120 rows unanswered" in str(result)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("accuracy", 2 / 3), ("top_2_accuracy", 2 / 3), ("brier", 2 / 3), ("log_loss", None)],
)
@pytest.mark.parametrize("logits", [False, True])
def test_so_do_those_of_a_matrix(metric, expected, logits):
    matrix = np.array([[1, 0, 0], [0, 1, 0], [0, NAN, 1]]) * (100 if logits else 1)
    assert value(metric, [0, 1, 2], matrix, missing="wrong", logits=logits) == approx(expected)


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([1, 1, 0, NAN], {}, 0.5),
        ([1, 1, 0, NAN], {"greater_is_better": False}, 0.75),
        ([4, 5, 2, NAN], {"greater_is_better": True, "bounds": (1, 5)}, 3),
        ([4, 5, 2, NAN], {"greater_is_better": False, "bounds": (1, 5)}, 4),
    ],
)
def test_a_missing_score_counts_as_the_worst_on_the_scale(scores, options, expected):
    assert hs.estimate_mean(scores, missing="wrong", **options).value == expected


def test_without_a_worst_value_nothing_can_count_as_wrong():
    with pytest.raises(hs.InputError, match="no worst value"):
        hs.estimate("mae", [1, 2], [1, NAN], missing="wrong")
    with pytest.raises(hs.InputError, match="no worst value"):
        hs.estimate_mean([4, NAN], bounds=(1, 5), missing="wrong")


def test_a_row_that_one_system_lacks_is_dropped_for_both():
    result = hs.compare("mae", [0] * 4, [1, 2, 6, NAN], [NAN, 1, 1, 9], missing="drop").difference
    assert (result.value, result.n) == (3, 2)
    assert "rows_left_out" in codes(result)


@pytest.mark.parametrize("part", ["groups", "strata", "sample_weight", "time"])
def test_a_gap_in_the_design_stops_the_run(part):
    declared = {part: [1, 1, None, 2, 2]}
    with pytest.raises(hs.InputError, match="position 2"):
        hs.estimate_mean([1, 2, 50, 3, 4], **declared)
    assert hs.estimate_mean([1, 2, 50, 3, 4], missing="drop", **declared).n == 4
