"""Options that cannot be honoured are refused, and a user's function gets what it expects."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import codes, limits, sample
from sklearn.metrics import mean_absolute_error

import howsure as hs

Y, P = [0, 1, 1, 0], [0.2, 0.7, 0.4, 0.1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": Y}, 'mean "groups"'),
        ({"method": "wilsn"}, 'mean "wilson"'),
        ({"method": "delong"}, "roc_auc"),
        ({"method": "permutation"}, "a comparison"),
        ({"confidence_level": 95}, "such as 0.95"),
        ({"confidence_level": 0.05}, "such as 0.95"),
        ({"confidence_level": float("nan")}, "finite number"),
        ({"n_resamples": 5}, "n_resamples"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"threshold": 50}, "probability"),
        ({"threshold": "high"}, "threshold"),
        ({"logits": "no"}, "True or False"),
        ({"missing": "ignore"}, "refuse, wrong or drop"),
        ({"pos_label": 2}, "positive class"),
        ({"greater_is_better": False}, "own direction"),
        ({"bounds": (1, 0)}, "lowest and the highest"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"groups": "patient"}, "list, array or series"),
        ({"sample_weight": [1, -1, 1, 1]}, "negative.*position 1"),
        ({"sample_weight": [1, 1, np.inf, 1]}, "infinite.*position 2"),
        ({"sample_weight": [0, 0, 0, 0]}, "No rows are left"),
        ({"ids": [*"abca"]}, 'repeated id \\("a"\\)'),
        ({"ids": [1, 2, None, 4]}, "no id"),
        ({"time": ["soon", "later", "never", "now"]}, "time order"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.estimate("accuracy", Y, P, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hs.estimate("accuracy", [], []), "empty"),
        (lambda: hs.estimate("accuracy", 1, 1), "single value"),
        (lambda: hs.estimate("accuracy", Y, P[:3]), "y_true has 4 and y_pred has 3"),
        (lambda: hs.estimate("accuracy", [[1, 1], [1, 0]], [0, 1]), "subset_accuracy"),
        (lambda: hs.estimate("accuracy", [0, 1], [[0.5, 0.5], [1]]), "a list whose length"),
        (lambda: hs.estimate(Y, P, "accuracy"), "metric comes first"),
        (lambda: hs.estimate("mean", Y, P), "estimate_mean"),
        (lambda: hs.estimate("mae", Y, P, threshold=0.3), "for classifiers"),
        (lambda: hs.estimate("mae", Y, [1, 2, "three", 4]), '"three".*position 2'),
        (lambda: hs.estimate("mae", Y, [1, 2, np.inf, 4]), "infinite"),
        (lambda: hs.estimate("mse", Y, [1, 2, 1e200, 4]), "beyond"),
        (lambda: hs.estimate("top_k_accuracy", Y, P), "more than 2 classes"),
        (lambda: hs.estimate("roc_auc", [*"abc"], [*"aac"]), "needs scores"),
        (lambda: hs.estimate("f1", [0, 1, 2], [0, 1, 2]), "f1_macro"),
        (lambda: hs.estimate("accuracy", [*"ab"], [*"ab"], threshold=0.9), "threshold"),
        (lambda: hs.estimate("accuracy", [*"ab"], [*"ab"], logits=True), "logits"),
        (lambda: hs.estimate_mean([1, 7], bounds=(1, 5)), "outside the bounds"),
        (lambda: hs.compare("accuracy", Y, P, P, margin=-0.1), "negative"),
        (lambda: hs.compare("accuracy", Y, P, P, method="wilson"), "an estimate"),
        (lambda: hs.compare("f1", Y, P, P, method="mcnemar-exact"), "accuracy, recall"),
        (lambda: hs.compare("recall", Y, P, P, method="mcnemar-exact", groups=Y), "without groups"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(hs.InputError, match=message):
        call()


def test_the_callers_arrays_are_left_as_they_were():
    for case in [("multiclass", "log_loss"), ("binary", "roc_auc"), ("regression", "r2")]:
        rows, weights = sample(*case), np.linspace(0, 2, 120)
        rows.model[3] = np.nan
        for array in (rows.truth, rows.model, rows.baseline, weights):
            array.flags.writeable = False
        assert rows.compare(sample_weight=weights, missing="drop").difference.n == 118


def test_a_function_agrees_with_the_metric_of_the_same_meaning():
    rows, weights = sample("regression", "function", n=400), np.linspace(1, 3, 400)
    own = rows.estimate(sample_weight=weights, n_resamples=1000)
    named = hs.estimate("mae", rows.truth, rows.model, sample_weight=weights)
    assert own.value == approx(mean_absolute_error(rows.truth, rows.model, sample_weight=weights))
    assert limits(own) == approx(limits(named), abs=0.1 * (named.high - named.low))


def test_a_function_gets_the_values_untouched():
    def overlap(y_true, y_pred):
        return np.mean([len({*a} & {*b}) for a, b in zip(y_true, y_pred, strict=True)])

    assert hs.estimate(overlap, [[1], [1, 2]], [[1, 3], [1, 2, 4]], n_resamples=100).value == 1.5
    assert hs.estimate(lambda y, p: np.mean(y == p), ["007", "a"], ["7", "a"]).value == 0.5


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda y, p: 1 / 0, {}, "ZeroDivisionError"),
        (lambda y, p: y - p, {}, "one number"),
        (lambda y, p: 0.5, {"sample_weight": [1, 2, 3, 4]}, "sample_weight"),
        (lambda y, p: 7.0, {"bounds": (0, 1)}, "outside its bounds"),
        (lambda y, p: 0.5, {"threshold": 0.3}, "inside your function"),
    ],
)
def test_a_function_that_cannot_serve_is_refused(function, options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.estimate(function, Y, P, **options)


def test_resamples_that_a_function_cannot_score_are_counted():
    def top_positive(y_true, y_pred):
        return y_pred[y_true == 1].max()

    assert "resamples_lost" in codes(hs.estimate(top_positive, Y, P))
    assert hs.estimate(lambda y, p: float("nan"), Y, P).value is None


def test_a_function_that_never_varies_is_not_taken_as_certain():
    def accuracy(y_true, y_pred):
        return np.mean(y_true == y_pred)

    assert limits(hs.estimate(accuracy, Y * 5, Y * 5)) == (None, None)
    bounded = hs.estimate(accuracy, Y * 5, Y * 5, bounds=(0, 1))
    assert limits(bounded) == approx((0.025 ** (1 / 20), 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "mae", "positive": False}, "positive is for classes"),
        ({"bins": np.array([5, 6])}, "bins"),
    ],
)
def test_a_value_with_no_plain_truth_is_still_checked(options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.evaluate({"y": Y, "p": P}, label="y", model="p", **options)
