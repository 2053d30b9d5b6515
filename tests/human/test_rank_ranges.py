"""Ranges of ranks, against closed testing by brute force and by simulation."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr
from statsmodels.stats.multitest import multipletests

from howsure._core.inference.multiplicity import fewest_true, simes_level
from howsure.human._ranking.rank_ranges import rank_ranges


@pytest.mark.parametrize("seed", range(30))
def test_the_count_is_that_of_closed_testing(seed):
    rng = np.random.default_rng(seed)
    p_values, chosen = 0.09 * rng.random(7) ** 2, rng.random(7) < 0.7
    kept = [
        list(each)
        for size in range(1, 8)
        for each in combinations(range(7), size)
        if not multipletests(p_values[list(each)], method="fdr_bh")[0].any()
    ]
    most_false = max((chosen[each].sum() for each in kept), default=0)
    level = simes_level(p_values, 0.05)
    assert fewest_true(p_values[chosen], level) == chosen.sum() - most_false
    assert ((p_values <= level) == multipletests(p_values, method="hommel")[0]).all()


def ranges_of(values):
    gaps = (values[:, None] - values) / np.sqrt(2)
    p_values = 2 * ndtr(-gaps)
    return np.array(rank_ranges(np.where(p_values <= 0.05, p_values, 1), 0.05))


@pytest.mark.parametrize(
    "strengths",
    [np.zeros(12), np.repeat([3.5, 0], 6), np.repeat([9, 0, -9], 4), np.linspace(9, 0, 12)],
    ids=["all equal", "two tiers", "three tiers", "evenly spread"],
)
def test_each_range_holds_every_place_that_its_system_shares(strengths):
    rng = np.random.default_rng(0)
    best, worst = np.array([ranges_of(rng.normal(strengths)) for _ in range(300)]).T
    above, level = (strengths[:, None] < strengths).sum(1), (strengths[:, None] <= strengths).sum(1)
    assert ((1 + above >= best.T) & (level <= worst.T)).mean() > 0.94


def test_many_narrow_leads_bound_a_rank_that_none_would_alone():
    # Each of the 20 leads has p = 0.016, and Holm's method would ask for 0.002.
    assert ranges_of(np.array([3.4, 1, 1, *[0] * 20]))[0].tolist() == [1, 3]


def test_no_system_is_surely_first_while_another_may_be():
    found = ranges_of(np.array([3.0, *[0] * 9]))
    assert (found[0].tolist(), found[1].tolist()) == ([1, 2], [1, 10])
