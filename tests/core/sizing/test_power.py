"""`power` against published values, statsmodels and exact enumeration, and its refusals."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.power import TTestPower

import howsure as hs
from howsure._core.sizing.paired_tests import _placement_covariance

AUC = {"metric": "roc_auc", "expected": 0.8, "prevalence": 0.3, "correlation": 0.6}
STUDIES = [
    {"disagreement": 0.2},
    {"metric": "recall", "disagreement": 0.2, "prevalence": 0.25},
    {"sd": 0.5},
    AUC,
]


def exact_mcnemar_power(n, difference, disagreement):
    apart, wins = np.ogrid[1 : n + 1, 0 : n + 1]
    chance = stats.binom.pmf(apart, n, disagreement) * stats.binom.pmf(
        wins, apart, (1 + difference / disagreement) / 2
    )
    return chance[abs(2 * wins - apart) > stats.norm.ppf(0.975) * np.sqrt(apart)].sum()


def test_mcnemar_reproduces_a_published_use_of_connors_formula():
    # The worked example of the open-powersamplesize calculator: discordant shares of 0.45 and 0.05.
    assert hs.power(difference=0.40, disagreement=0.50) == 23


@pytest.mark.parametrize(
    ("difference", "disagreement"), [(0.06, 0.1), (0.05, 0.2), (0.2, 0.5), (0.02, 0.04)]
)
@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.9])
def test_mcnemar_rows_have_the_exact_power_asked_for(difference, disagreement, wanted):
    n = hs.power(difference=difference, disagreement=disagreement, power=wanted)
    assert wanted - 0.015 < exact_mcnemar_power(n, difference, disagreement) < wanted + 0.04


@pytest.mark.parametrize("level", [0.9, 0.95, 0.99])
@pytest.mark.parametrize(("difference", "sd"), [(1, 2), (-3, 2), (0.01, 0.2)])
def test_a_mean_is_statsmodels_t_test_on_half_the_freedom(difference, sd, level):
    def reference(gap, rows):
        return TTestPower().power(abs(gap) / sd, rows, 1 - level, df=(rows - 1) / 2)

    assumed = {"sd": sd, "confidence_level": level}
    n = hs.power(difference=difference, **assumed)
    assert reference(difference, n) >= 0.8 > reference(difference, n - 1)
    assert hs.power(n=5, difference=difference, **assumed) == pytest.approx(
        reference(difference, 5), abs=1e-6
    )
    assert reference(hs.power(n=40, **assumed), 40) == pytest.approx(0.8, abs=1e-6)


def test_a_grouped_mean_is_a_t_test_of_the_groups_means_on_half_the_freedom():
    sd_of_means = 2 * math.sqrt(0.3 + 0.7 / 10)
    found = hs.power(n=80, difference=1, sd=2, group_size=10, icc=0.3)
    assert found == pytest.approx(TTestPower().power(1 / sd_of_means, 8, 0.05, df=3.5))


@pytest.mark.parametrize(("old", "new", "r"), [(0.5, 0.5, 1), (0.8, 0.9, 0.6), (0.99, 0.7, -0.5)])
def test_the_covariance_of_placements_is_a_bivariate_normal_probability(old, new, r):
    both = stats.multivariate_normal(cov=[[1, r / 2], [r / 2, 1]]).cdf(stats.norm.ppf([old, new]))
    assert _placement_covariance(old, new, r) == pytest.approx(both - old * new, abs=1e-5)


@pytest.mark.parametrize("assumed", STUDIES)
@pytest.mark.parametrize("groups", [{}, {"group_size": 12, "icc": 0.2}])
def test_the_three_answers_agree_with_each_other(assumed, groups):
    assumed = assumed | groups
    n = hs.power(difference=0.05, power=0.9, **assumed)
    fewer = n - groups.get("group_size", 1)
    assert isinstance(n, int)
    assert hs.power(n=n, difference=0.05, **assumed) >= 0.9
    assert hs.power(n=fewer, difference=0.05, **assumed) < 0.9
    assert hs.power(n=n, power=0.9, **assumed) <= 0.05 < hs.power(n=fewer, power=0.9, **assumed)


@pytest.mark.parametrize("assumed", STUDIES)
def test_many_groups_cost_the_design_effect_and_few_cost_more(assumed):
    def cost(difference):
        grouped = hs.power(difference=difference, **assumed, group_size=41, icc=0.05)
        return grouped / hs.power(difference=difference, **assumed)

    assert cost(0.005) == pytest.approx(3, rel=0.01)
    assert cost(0.12) > 3.2


def test_recall_needs_that_many_positive_rows():
    positives = hs.power(difference=0.05, disagreement=0.2)
    n = hs.power(metric="recall", difference=0.05, disagreement=0.2, prevalence=0.25)
    assert math.ceil(n / 4) == positives


def test_a_loss_is_as_easy_to_detect_as_a_gain():
    assert hs.power(difference=-0.06, disagreement=0.1) == hs.power(
        difference=0.06, disagreement=0.1
    )
    assert hs.power(difference=-0.05, **AUC | {"expected": 0.85}) == hs.power(
        difference=0.05, **AUC
    )


def test_the_largest_possible_differences_are_allowed():
    # Four wins and no loss is the first result with McNemar's p below 0.05.
    assert hs.power(difference=1, disagreement=1) == 4
    assert hs.power(difference=0.2, **AUC) < hs.power(difference=0.15, **AUC)


@given(st.floats(0.4, 14), st.floats(-8, 4), st.sampled_from([0.5, 0.95, 0.999999]))
def test_power_is_a_probability_that_grows_with_the_rows_at_any_scale(log_n, log_effect, level):
    fewer, more = (
        hs.power(n=int(10**log_n) * k, difference=10**log_effect, sd=1, confidence_level=level)
        for k in (1, 2)
    )
    assert 1 - level - 1e-5 <= fewer <= more + 1e-5
    assert more <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"disagreement": 0.1}, "Give difference= .* n= "),
        ({"n": 9, "difference": 0.1, "power": 0.8, "sd": 1}, "Leave out the one"),
        ({"difference": 0.02, "expected": 0.85}, "Give disagreement="),
        ({"difference": 0.2, "disagreement": 0.1}, r"between -0\.1 and 0\.1"),
        ({"difference": 0, "sd": 1}, "difference of 0"),
        ({"difference": math.nan, "sd": 1}, "must be finite"),
        ({"difference": 1e-9, "sd": 1}, "Ask for a larger difference="),
        ({"difference": 1, "sd": 1, "power": 80}, r"write 0\.8"),
        ({"difference": 1, "sd": 1, "power": 0.01}, r"above 0\.05"),
        ({"difference": 1, "sd": 1, "disagreement": 0.1}, "disagreement= plays no part"),
        ({"difference": 1, "sd": 1, "group_size": 5}, "give icc="),
        ({"n": 20, "disagreement": 0.1}, "not even the largest gain"),
        ({"n": 20.5, "sd": 1}, "whole number"),
        ({"n": 1, "sd": 1}, "at least 2"),
        ({"n": 30, "sd": 1, "group_size": 20, "icc": 0.1}, "at least 40, to have two groups"),
        ({**AUC, "difference": 0.3}, r"between -0\.8 and 0\.2"),
        ({**AUC, "difference": 0.1, "correlation": None}, "Give correlation="),
        ({**AUC, "difference": 0.1, "expected": None}, "Give expected="),
        ({**AUC, "difference": 0.1, "prevalence": None}, "Give prevalence="),
    ],
)
def test_bad_assumptions_are_refused_with_the_remedy(arguments, message):
    with pytest.raises(hs.InputError, match=message):
        hs.power(**arguments)


@pytest.mark.parametrize("difference", [1e-12, 1e-8, 1e-5, 1e-4])
def test_the_power_against_next_to_nothing_is_the_level(difference):
    assert hs.power(n=2, difference=difference, sd=1, confidence_level=0.5) == pytest.approx(0.5)
