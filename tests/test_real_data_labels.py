"""Repeated draws from fully labelled pools, and a judge on HANNA. The benchmark draws more."""

import polars as pl
import pytest
from scipy.stats import binom

import howsure as hs
from benchmarks import labels

DRAWS = 25


@pytest.fixture(scope="module")
def pools(real_data):
    return dict(labels.pools(real_data))


@pytest.mark.parametrize("design", labels.DESIGNS)
def test_every_design_is_unbiased_and_covers(pools, design):
    for pool in pools.values():
        for outcome in labels.redrawn(pool, labels.DESIGNS[design], DRAWS):
            assert abs(outcome.bias) <= 4 * outcome.bias_error
            assert outcome.covered >= binom.ppf(0.0002, DRAWS, 0.94) / DRAWS


def test_the_uncertainty_design_saves_labels_on_cifar10(pools):
    pool = pools["CIFAR-10"]
    drawn = hs.labels.sample(pool, 400, uncertainty="doubt")
    whole = drawn._record.strata_of_pool()
    right = (pool["decision"] == pool["label"]).to_numpy()
    variance = sum(
        (size / 10_000) ** 2 * right[whole == at].var(ddof=1) * (1 / n - 1 / size)
        for at, (_, size, n, _) in enumerate(drawn.strata.rows())
    )
    assert variance < right.var(ddof=1) * (0.6 / 400 - 1 / 10_000)
    own, plain = (
        labels.redrawn(pool, labels.DESIGNS[d], DRAWS)[0] for d in ("by uncertainty", "at random")
    )
    assert own.width < 0.9 * plain.width


@pytest.mark.parametrize(("judge", "expected"), [("chatgpt", 2.994157), ("beluga13b", 3.102377)])
def test_hanna_gives_the_estimates_of_ppi_python(real_data, judge, expected):
    stories = pl.read_csv(real_data / "hanna_ppi/coherence.csv")
    found = hs.labels.assisted_mean(stories["human_if_labelled"], stories[judge])
    assert found.value == pytest.approx(expected, abs=1e-6)
    assert labels.judged(stories, stories[judge].to_numpy(), 400).covered >= 0.94
