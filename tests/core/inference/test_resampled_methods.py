"""Methods that draw at random, against SciPy and plain simulation."""

import itertools

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import limits, sample
from scipy import stats
from sklearn.metrics import f1_score

import howsure as hs


def auc(y, scores, axis=-1):
    positives = y.sum(axis)
    wins = (stats.rankdata(scores, axis=axis) * y).sum(axis) - positives * (positives + 1) / 2
    return wins / (positives * (y.shape[axis] - positives))


def f1(y, scores, axis=-1):
    return 2 * (y * (scores >= 0.5)).sum(axis) / (y + (scores >= 0.5)).sum(axis)


def mse(y, predicted, axis=-1):
    return ((y - predicted) ** 2).mean(axis)


VECTORISED = [("binary", "roc_auc", auc), ("binary", "f1", f1), ("regression", "mse", mse)]


@pytest.mark.parametrize(("task", "name", "score"), VECTORISED)
@pytest.mark.parametrize(("ours", "theirs"), [("bootstrap", "percentile"), ("bca", "BCa")])
@pytest.mark.parametrize("paired", [False, True])
def test_bootstrap_limits_match_scipy(task, name, score, ours, theirs, paired):
    def statistic(y, model, baseline, axis):
        return score(y, model, axis) - (score(y, baseline, axis) if paired else 0)

    rows, options = sample(task, name, n=100), {"method": ours, "n_resamples": 20_000}
    columns, rng = (rows.truth, rows.model, rows.baseline), np.random.default_rng(0)
    low, high = stats.bootstrap(
        columns, statistic, paired=True, method=theirs, n_resamples=6000, random_state=rng
    ).confidence_interval
    result = rows.compare(**options).difference if paired else rows.estimate(**options)
    assert limits(result) == approx((low, high), abs=0.045 * (high - low))


@pytest.mark.parametrize(("task", "name", "score"), VECTORISED[1:])
@pytest.mark.parametrize(("n", "tolerance"), [(10, 1e-12), (60, 0.025)])
def test_permutation_p_values_match_scipy(task, name, score, n, tolerance):
    rows = sample(task, name, n=n, skills=(1.2, 1))
    expected = stats.permutation_test(
        (rows.model, rows.baseline),
        lambda a, b, axis: abs(score(rows.truth, a, axis) - score(rows.truth, b, axis)),
        permutation_type="samples",
        alternative="greater",
        random_state=np.random.default_rng(0),
    )
    result = rows.compare(method="permutation", n_resamples=10_000)
    assert result.p_value == approx(expected.pvalue, abs=tolerance)


def test_a_permutation_swaps_whole_groups():
    rows, groups = sample("multiclass", "f1_macro", n=60), np.arange(60) % 5
    own, theirs, gaps = rows.model.argmax(axis=1), rows.baseline.argmax(axis=1), []
    for swaps in itertools.product([False, True], repeat=5):
        swapped = np.array(swaps)[groups]
        pair = np.where(swapped, theirs, own), np.where(swapped, own, theirs)
        gaps.append(np.subtract(*(f1_score(rows.truth, each, average="macro") for each in pair)))
    expected = np.mean(np.abs(gaps) >= abs(gaps[0]) - 1e-12)
    assert rows.compare(method="permutation", groups=groups).p_value == approx(expected)


def test_a_permutation_of_auc_ignores_the_scale_of_each_system():
    rows = sample("binary", "roc_auc", n=40)
    before = rows.compare(method="permutation").p_value
    rows.baseline = 1000 * rows.baseline - 3
    assert rows.compare(method="permutation").p_value == before


def test_mcc_of_two_classes_takes_quantiles_of_dirichlet_draws():
    counts = np.array([20, 6, 3, 31])
    tp, fn, fp, tn = np.random.default_rng(1).dirichlet(counts + 0.5, 50_000).T
    draws = (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    y, predicted = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)
    result = hs.estimate("mcc", y, predicted, n_resamples=20_000)
    assert limits(result) == approx(np.quantile(draws, [0.025, 0.975]), abs=0.015)


def test_a_table_of_very_many_cells_agrees_with_its_standard_error():
    rng = np.random.default_rng(0)
    y = rng.integers(60, size=20_000)
    predicted = np.where(rng.random(20_000) < 0.7, y, rng.integers(60, size=20_000))
    result, wald = (hs.estimate("f1_macro", y, predicted, method=m) for m in ("auto", "wald"))
    assert limits(result) == approx(limits(wald), abs=0.1 * (wald.high - wald.low))


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_the_seed_sets_the_draws(method):
    rows = sample("multiclass", "f1_macro")
    first, again, other = (rows.estimate(method=method, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("method", ["wald", "delong", "bootstrap", "bca"])
def test_textbook_intervals_cover_where_they_should(method):
    """At a level of 80%, 250 test sets can show both too little and too much."""
    truth, covered = stats.norm.cdf(1 / np.sqrt(2)), 0
    for seed in range(250):
        rows = sample("binary", "roc_auc", n=200, seed=seed, skills=(1, 1))
        result = rows.estimate(method=method, confidence_level=0.8)
        covered += result.low <= truth <= result.high
    assert 0.73 < covered / 250 < 0.87


@pytest.mark.parametrize("method", ["wald", "bootstrap", "permutation", "mcnemar-exact"])
def test_textbook_tests_keep_their_size(method):
    twins = (sample("binary", "accuracy", 400, seed, skills=(1, 1)) for seed in range(250))
    assert 0.11 < np.mean([rows.compare(method=method).p_value <= 0.2 for rows in twins]) < 0.27
