"""A judge beside a few labels, against the formulas of the survey textbooks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import codes, limits

import howsure as hs
from howsure.labels import assisted_compare, assisted_mean

RNG = np.random.default_rng(0)
TRUTH = RNG.normal(size=4000)
JUDGE = TRUTH + 1 + RNG.normal(size=4000) / 2
IS_LABELLED = np.arange(4000) < 400


def few(values, rows=IS_LABELLED):
    return np.where(rows, values, np.nan)


def width(estimate):
    return np.ptp(limits(estimate))


def test_it_is_power_tuned_ppi():
    y, seen, unseen = TRUTH[:400], JUDGE[:400], JUDGE[400:]
    weight = np.cov(y, seen, bias=True)[0, 1] / ((1 + 400 / 3600) * JUDGE.var(ddof=1))
    error = np.sqrt((y - weight * seen).var() / 400 + (weight * unseen).var() / 3600)
    found = assisted_mean(few(TRUTH), JUDGE)
    assert found.value == approx(weight * unseen.mean() + (y - weight * seen).mean())
    assert width(found) == approx(2 * 1.96 * error, rel=0.06)
    assert found.effective_n == approx(y.var() / error**2, rel=0.12)
    assert codes(found) == {"labels_taken_as_random"}


def test_with_verdicts_it_is_post_stratification():
    good, passed = TRUTH > -0.5, JUDGE > 0
    expected = sum(side.mean() * good[side & IS_LABELLED].mean() for side in (passed, ~passed))
    assert assisted_mean(few(good), passed).value == approx(expected)


def test_the_judges_scale_does_not_matter():
    found, expected = assisted_mean(few(TRUTH), JUDGE / 100 - 7), assisted_mean(few(TRUTH), JUDGE)
    assert (found.value, *limits(found)) == approx((expected.value, *limits(expected)))


@pytest.mark.parametrize("scores", [TRUTH, TRUTH > -1])
def test_a_useless_judge_costs_almost_nothing(scores):
    alone = hs.estimate_mean(scores[:400])
    noises = np.random.default_rng(1).random((20, 4000))
    assert np.mean([width(assisted_mean(few(scores), each)) for each in noises]) < 1.01 * width(
        alone
    )
    for judge in (np.ones(4000), -JUDGE):
        assert limits(assisted_mean(few(scores), judge)) == limits(alone)


def test_skewed_scores_gain_from_a_good_judge_at_the_price_of_a_slight_bias():
    rng, misses, alone = np.random.default_rng(0), [], []
    for costs in rng.lognormal(size=(200, 4000)):
        found = assisted_mean(
            few(costs, np.arange(4000) < 100), costs * rng.lognormal(0, 0.1, 4000)
        )
        misses.append(found.value - costs.mean())
        alone.append(costs[:100].mean() - costs.mean())
    assert np.sqrt(np.mean(np.square(misses))) < np.std(alone) / 3
    assert abs(np.mean(misses)) < np.std(alone) / 7


def test_a_code_for_a_failed_call_does_not_drag_the_mean():
    good = TRUTH > -0.5
    found = assisted_mean(few(good), np.where(np.arange(4000) >= 3980, -99, good))
    assert found.low < good.mean() < found.high
    assert "judge_out_of_range" in codes(found)


def test_neither_perfect_labels_nor_a_perfect_judge_close_the_interval():
    assert limits(assisted_mean(few(np.ones(4000)), JUDGE > -2)) == limits(
        hs.estimate_mean([1] * 400)
    )
    good = np.arange(400_000) % 2
    found = assisted_mean(few(good, np.arange(400_000) < 100), good)
    assert found.value == 0.5
    assert 0.5 - found.low >= 2.9 / 100


def test_the_weights_of_the_labelled_rows_take_out_the_bias_of_their_choice():
    is_hard = TRUTH - JUDGE > -0.6
    rows = np.where(is_hard, np.arange(4000) % 3 == 0, np.arange(4000) % 30 == 0)
    weighted = assisted_mean(
        few(TRUTH, rows), JUDGE, sample_weight=few(np.where(is_hard, 3, 30), rows), strata=is_hard
    )
    assert weighted.low < TRUTH.mean() < weighted.high
    with pytest.raises(hs.InputError, match="not look like a random sample"):
        assisted_mean(few(TRUTH, rows), JUDGE)
    assert "labels_taken_as_random" not in codes(weighted)


def test_copies_in_a_group_add_no_evidence():
    once = assisted_mean(few(TRUTH), JUDGE)
    groups = np.arange(4000).repeat(5)
    copies = assisted_mean(few(TRUTH)[groups], JUDGE[groups], groups=groups)
    assert width(copies) == approx(width(once), rel=0.06)


def test_a_difference_is_paired_and_free_of_the_judges_favour():
    other = TRUTH + RNG.normal(size=4000)
    found = assisted_compare(few(TRUTH), few(other), JUDGE + 0.5, other + 1, greater_is_better=True)
    assert found.verdict == "inconclusive"
    assert width(found.difference) < 0.6 * width(
        hs.compare_means(TRUTH[:400], other[:400]).difference
    )
    itself = assisted_compare(few(TRUTH), few(TRUTH), JUDGE, JUDGE + TRUTH)
    assert (itself.difference.value, itself.p_value) == (0, 1)


@given(
    st.lists(
        st.tuples(st.sampled_from([None, 0, 1, 1, 3]), st.integers(0, 4), st.integers(0, 15)),
        min_size=1,
        max_size=60,
    ),
    st.sampled_from(["groups", "strata", "seed"]),
)
def test_any_rows_give_an_interval_that_holds_its_value_or_a_reason(rows, design):
    scores, judge, parts = zip(*[(1, 1, 0), *rows], strict=True)
    found = assisted_mean(
        scores, judge, bounds=(0, 3), **{design: 0 if design == "seed" else parts}
    )
    assert found.reason or (
        0 <= found.low <= found.value <= found.high <= 3 and found.low < found.high
    )


def test_bad_input_names_its_cause():
    for scores, judge, message in (
        ([1, None], [1, None], "no prediction in judge"),
        ([None, None], [1, 2], "No rows are left"),
        ([1], [1, 2], "one value for each row"),
    ):
        with pytest.raises(hs.InputError, match=message):
            assisted_mean(scores, judge)
    with pytest.raises(hs.InputError, match="no prediction in baseline"):
        assisted_compare([1, 1], [1, None], [1, 2], [1, 2])
