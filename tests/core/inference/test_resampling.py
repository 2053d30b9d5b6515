"""Each fast way to resample against the metric computed afresh under explicit weights."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import CASES, design, measures, name_of, sample
from scipy import stats

from howsure._core.data.design import Design
from howsure._core.inference.interval import Randomness
from howsure._core.inference.methods import resampling

NAMED = [case for case in CASES if case[1] != "function"]
PARTS = [("sample_weight",), ("groups",), ("strata",), ("groups", "strata", "sample_weight")]


def explicit(weights):
    """A row for each unit, and a column for each resample."""
    counts = weights.pool[weights.starts[:, None] + np.arange(weights.n_resamples)]
    return counts * weights.scales[weights.strata]


def sliced(measure, rows):
    return measure.take(rows, measure.design.take(rows))


@pytest.mark.parametrize("case", NAMED, ids=name_of)
@pytest.mark.parametrize("parts", PARTS, ids=name_of)
def test_each_resample_is_the_metric_under_its_weights(case, parts):
    rows, randomness = sample(*case), Randomness(4, seed=3)
    if case[0] == "binary":
        rows.model = rows.model.round(1).clip(0.1, 0.9)
    wholes = measures(rows, **design(parts))
    for pair in (wholes, [sliced(each, np.arange(40, 120)) for each in wholes]):
        own = pair[0].design
        by_row = explicit(resampling._poisson_weights(own, randomness))
        by_row = by_row if own.groups is None else by_row[own.groups]
        by_row = by_row if own.weights is None else by_row * own.weights[:, None]
        for measure, draws in zip(pair, resampling.resample(pair, randomness), strict=True):
            naive = [
                measure.take(np.flatnonzero(w), Design(np.count_nonzero(w), w[w > 0])).value
                for w in by_row.T
            ]
            assert draws == approx(naive, nan_ok=True)


@pytest.mark.parametrize("name", ["accuracy", "precision", "f1", "mcc", "balanced_accuracy"])
def test_resampling_cells_is_resampling_rows(name):
    pair, rng = measures(sample("binary", name)), np.random.default_rng(0)
    picks = rng.integers(120, size=(600, 120))
    naive = np.array([[each.take(p, each.design).value for p in picks] for each in pair])
    fast = np.array(resampling.resample(pair, Randomness(5000)))
    for ours, theirs in ((fast[0], naive[0]), (fast[0] - fast[1], naive[0] - naive[1])):
        assert stats.ks_2samp(ours.round(9), theirs.round(9)).pvalue > 0.001


@pytest.mark.parametrize("n", [50, 5000, 300_000])
def test_resamples_that_share_a_pool_still_have_the_right_spread(n):
    rows = sample("regression", "bias", n=n)
    rows.model = rows.truth + np.sort(rows.model - rows.truth)
    (draws,) = resampling.resample(measures(rows)[:1], Randomness(1000))
    error = stats.sem(rows.model - rows.truth)
    assert draws.std() == approx(error, rel=0.08)
    assert draws.mean() == approx(np.mean(rows.model - rows.truth), abs=0.12 * error)
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.11


def test_the_counts_are_poisson():
    pool = resampling._poisson_weights(Design(1000), Randomness()).pool
    assert np.bincount(pool)[:6] / len(pool) == approx(stats.poisson.pmf(range(6), 1), abs=0.003)


def test_every_resample_keeps_the_size_of_each_stratum():
    strata = np.repeat([0, 1], [30, 90])
    own = measures(sample("regression", "mae"), strata=strata)[0].design
    weights = explicit(resampling._poisson_weights(own, Randomness(50)))
    assert weights[:30].sum(axis=0) == approx(30)
    assert weights[30:].sum(axis=0) == approx(90)
    for times in resampling._times_drawn(own, Randomness(50)):
        assert np.bincount(strata, times).tolist() == [30, 90]


def test_a_function_is_given_whole_groups():
    groups = np.arange(120) % 10
    own = measures(sample("regression", "function"), groups=groups)[0].design
    for times in resampling._times_drawn(own, Randomness(50)):
        assert (times.reshape(12, 10) == times[:10]).all()
        assert times[:10].sum() == 10


@pytest.mark.parametrize("name", ["mae", "function"])
def test_a_slices_share_of_each_stratum_stays_random(name):
    """The errors are fixed within strata, so only the slice's mix of strata can vary."""
    rows, strata = sample("regression", name, n=400), np.arange(400) % 2
    rows.model = rows.truth + strata
    part = sliced(measures(rows, strata=strata)[0], np.arange(100))
    expected = np.sqrt(0.25 / 100 * (1 - 100 / 400))
    assert resampling.resample([part], Randomness(1000))[0].std() == approx(expected, rel=0.08)
    if name == "mae":
        assert np.sqrt(part.variance) == approx(expected, rel=0.01)
