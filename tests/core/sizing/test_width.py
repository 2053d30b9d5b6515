"""`sample_size` against other people's formulas, and its refusals."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.proportion import proportion_confint, samplesize_confint_proportion

import howsure as hs
from howsure._core.inference.methods.proportions import wilson


def half(interval):
    return (interval[1] - interval[0]) / 2


@pytest.mark.parametrize("level", [0.8, 0.95, 0.99])
@pytest.mark.parametrize(("expected", "target"), [(0.85, 0.02), (0.5, 0.1), (0.02, 0.005)])
def test_a_proportion_gets_the_first_n_at_which_statsmodels_wilson_is_narrow_enough(
    expected, target, level
):
    n = hs.sample_size(expected=expected, half_width=target, confidence_level=level)
    at, before = (
        half(proportion_confint(expected * rows, rows, 1 - level, "wilson")) for rows in (n, n - 1)
    )
    assert isinstance(n, int)
    assert at <= target < before


def test_a_large_test_set_agrees_with_the_textbook_formula():
    textbook = samplesize_confint_proportion(0.7, 0.005)
    assert hs.sample_size(expected=0.7, half_width=0.005) == pytest.approx(textbook, rel=1e-3)


@pytest.mark.parametrize("expected", [0, 1])
def test_a_perfect_score_still_needs_rows(expected):
    # With no errors, Wilson's interval is z² / (n + z²) wide.
    z = stats.norm.ppf(0.975)
    assert hs.sample_size(expected=expected, half_width=0.01) == math.ceil(z**2 / 0.02 - z**2)


@given(st.floats(0.8, 1), st.floats(0.02, 0.3))
def test_no_smaller_test_set_would_do_near_the_edge(expected, target):
    n = hs.sample_size(expected=expected, half_width=target)
    narrow = [half(wilson(expected * rows, rows, 0.05)) <= target for rows in range(1, n + 1)]
    assert narrow.index(True) == n - 1


@pytest.mark.parametrize(
    ("metric", "share"),
    [
        ("recall", 0.2),
        ("false_negative_rate", 0.2),
        ("specificity", 0.8),
        ("false_positive_rate", 0.8),
    ],
)
def test_a_rate_of_one_class_needs_that_many_rows_of_the_class(metric, share):
    counted = hs.sample_size(expected=0.9, half_width=0.03)
    n = hs.sample_size(metric=metric, expected=0.9, half_width=0.03, prevalence=0.2)
    assert math.ceil(n * share) == counted


@pytest.mark.parametrize(("sd", "target"), [(12, 1), (1, 1), (0.3, 0.002)])
def test_a_mean_gets_the_first_n_at_which_the_t_interval_is_narrow_enough(sd, target):
    n = hs.sample_size(sd=sd, half_width=target)
    at, before = (half(stats.t.interval(0.95, k - 1, scale=sd / k**0.5)) for k in (n, n - 1))
    assert at <= target < before
    assert hs.sample_size(metric="mae", expected=30, sd=sd, half_width=target) == n


def test_auc_reproduces_a_known_newcombe_interval():
    # An AUC of 0.9 on 10 positive and 200 negative rows has the interval 0.7439 to 0.9623.
    target = half((0.7439, 0.9623)) + 1e-4
    n = hs.sample_size(metric="roc_auc", expected=0.9, prevalence=10 / 210, half_width=target)
    assert n == 210


def test_auc_on_balanced_classes_agrees_with_hanley_and_mcneil():
    def excess(each, auc=0.8):
        pairs = auc / (2 - auc) + 2 * auc**2 / (1 + auc) - 2 * auc**2
        return 1.959964 * math.sqrt(auc * (1 - auc) + (each - 1) * pairs) / each - 0.01

    n = hs.sample_size(metric="roc_auc", expected=0.8, prevalence=0.5, half_width=0.01)
    assert n == pytest.approx(2 * optimize.brentq(excess, 10, 1e6), rel=0.005)


def test_a_perfect_auc_still_needs_rows():
    assert hs.sample_size(metric="roc_auc", expected=1, prevalence=0.5, half_width=0.01) > 100


@pytest.mark.parametrize(
    "assumed",
    [
        {"expected": 0.8},
        {"sd": 0.4},
        {"metric": "recall", "expected": 0.8, "prevalence": 0.3},
        {"metric": "roc_auc", "expected": 0.8, "prevalence": 0.3},
    ],
)
def test_many_groups_cost_the_design_effect_and_few_cost_more(assumed):
    def cost(target):
        grouped = hs.sample_size(**assumed, half_width=target, group_size=21, icc=0.1)
        assert grouped % 21 == 0
        return grouped / hs.sample_size(**assumed, half_width=target)

    assert cost(0.005) == pytest.approx(3, rel=0.01)
    assert cost(0.15) > 3.3


def test_identical_rows_in_a_group_count_once():
    rows = hs.sample_size(sd=2, half_width=0.5, group_size=7, icc=1)
    assert rows == 7 * hs.sample_size(sd=2, half_width=0.5)


def test_numpy_numbers_are_numbers():
    n = hs.sample_size(expected=np.float32(0.75), half_width=0.05, group_size=np.int64(1))
    assert n == hs.sample_size(expected=0.75, half_width=0.05)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"expected": None}, "Give expected="),
        ({"expected": 85}, r"at least 0 and at most 1, not 85\..* write 0\.85"),
        ({"expected": "0.85"}, "takes a number"),
        ({"expected": math.nan}, "not nan"),
        ({"half_width": 0}, "half_width= must be above 0"),
        ({"half_width": 2}, r"write 0\.02"),
        ({"half_width": 1e-9}, "Ask for a larger half_width="),
        ({"confidence_level": 95}, r"write 0\.95"),
        ({"metric": "recal"}, 'Did you mean "recall"'),
        ({"metric": "f1"}, "no size formula"),
        ({"metric": "precision"}, "predicted positive"),
        ({"metric": "recall"}, "Give prevalence="),
        ({"metric": "roc_auc", "prevalence": 1}, "prevalence= must be above 0 and below 1"),
        ({"metric": "mae"}, "Give sd="),
        ({"metric": "roc_auc", "sd": 1}, "sd= plays no part"),
        ({"prevalence": 0.2}, "prevalence= plays no part"),
        ({"sd": math.inf}, "not inf"),
        ({"group_size": 20}, "give icc="),
        ({"group_size": 0.5, "icc": 0.1}, "group_size= must be at least 1"),
        ({"group_size": 20, "icc": -0.1}, "icc= must be at least 0"),
        ({"icc": 0.1}, "give group_size="),
    ],
)
def test_bad_assumptions_are_refused_with_the_remedy(changed, message):
    with pytest.raises(hs.InputError, match=message):
        hs.sample_size(**{"expected": 0.85, "half_width": 0.02, **changed})
