"""The words that a comparison ends in."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import codes, paired_rows, sample
from scipy import stats

import howsure as hs


@pytest.mark.parametrize(
    ("b", "c", "margin", "verdict", "exceeds"),
    [
        (60, 20, None, "better", None),
        (20, 60, None, "worse", None),
        (42, 38, None, "inconclusive", None),
        (60, 20, 0.01, "better", True),
        (20, 60, 0.01, "worse", True),
        (60, 20, 0.03, "better", False),
        (60, 20, 0.07, "equivalent", False),
        (42, 38, 0.03, "equivalent", False),
        (42, 38, 0.02, "inconclusive", False),
        (0, 0, 0, "inconclusive", False),
    ],
)
def test_verdicts(b, c, margin, verdict, exceeds):
    """On 1,000 rows, 80 disagreements put the limits 0.018 either side of the difference."""
    result = hs.compare("accuracy", *paired_rows(900, b, c, 100 - b - c), margin=margin)
    assert (result.verdict, result.exceeds_margin, result.margin) == (verdict, exceeds, margin)
    assert result.p_adjusted == result.p_value
    assert str(result).startswith(verdict.replace("inconclusive", "too close to call"))
    assert ("set a margin" in str(result)) == (margin is None and verdict != "inconclusive")


@pytest.mark.parametrize(
    ("greater", "verdicts"),
    [(None, ["higher", "lower"]), (True, ["better", "worse"]), (False, ["worse", "better"])],
)
def test_an_unknown_direction_is_not_guessed(greater, verdicts):
    rows = sample("scores", "mean")
    pairs = [(rows.model, rows.baseline), (rows.baseline, rows.model)]
    options = {"greater_is_better": greater, "n_resamples": 200}
    assert [hs.compare_means(*pair, **options).verdict for pair in pairs] == verdicts
    by_function = [hs.compare(lambda _, p: p.mean(), [0] * 120, *p, **options) for p in pairs]
    assert [each.verdict for each in by_function] == verdicts


@pytest.mark.parametrize(
    ("own", "theirs", "verdict"),
    [
        (1, 2, "better"),
        (-1, -2, "better"),
        (1, -2, "better"),
        (-1, 2, "better"),
        (2, -1, "worse"),
        (-2, -1, "worse"),
        (1, -1, "inconclusive"),
    ],
)
def test_bias_is_judged_by_its_distance_from_zero(own, theirs, verdict):
    noise = stats.zscore(np.random.default_rng(0).normal(size=(2, 200)), axis=1)
    result = hs.compare("bias", np.zeros(200), own + noise[0], theirs + noise[1])
    assert (result.difference.value, result.verdict) == (approx(own - theirs), verdict)
    assert ("opposite_biases" in codes(result.difference)) == (verdict == "inconclusive")


@pytest.mark.parametrize(("b", "c"), [(30, 20), (26, 22), (9, 4)])
def test_the_rows_needed_detect_the_difference_four_times_in_five(b, c):
    result = hs.compare("accuracy", *paired_rows(400 - b - c, b, c, 0))
    assert result.rows_needed_for == "difference"
    chances = np.array([b, c, 400 - b - c]) / 400
    won, lost, _ = np.random.default_rng(0).multinomial(result.rows_needed, chances, 5000).T
    assert 0.77 < np.mean((won - lost) / np.sqrt(won + lost) > 1.96) < 0.88


@pytest.mark.parametrize("gap", [0, 0.02, 0.05])
def test_the_rows_needed_show_equivalence_four_times_in_five(gap):
    gaps = gap + stats.zscore(stats.norm.ppf(np.linspace(0.005, 0.995, 100)), ddof=1)
    result = hs.compare_means(gaps, np.zeros(100), margin=0.12)
    assert result.rows_needed_for == "equivalence"
    error = result.rows_needed**-0.5
    inside = np.diff(stats.norm.cdf(np.array([-1, 1]) * (0.12 - 1.96 * error), gap, error))
    assert 0.77 < inside[0] < 0.92


def test_no_rows_are_asked_for_when_none_would_help():
    assert hs.compare("accuracy", *paired_rows(80, 10, 10, 0)).rows_needed is None
    assert hs.compare("accuracy", *paired_rows(80, 20, 0, 0)).rows_needed is None


@pytest.mark.parametrize("metric", ["accuracy", "recall", "f1", "precision", "brier"])
def test_five_rows_cannot_show_equivalence(metric):
    result = hs.compare(metric, [1] * 5, [0.9] * 5, [0.9] * 5, margin=0.01)
    assert result.verdict == "inconclusive"


def test_rows_that_barely_vary_do_not_hide_the_bounds_of_the_scale():
    """One row in ten could be a total failure, and twenty rows would often hold none."""
    scores = np.linspace(0.99, 0.999, 20)
    assert hs.compare_means(scores, scores, bounds=(0, 1), margin=0.01).verdict == "inconclusive"
