"""The compiled loops against naive twins, and wherever a user may run them."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import sample

from howsure._core import kernels


def drawn_weights(rng, units, resamples):
    """Weights for the kernels, and the same spelled out with a row for each unit."""
    pool = rng.poisson(1, units + resamples).astype(np.uint8)
    starts, strata = rng.permutation(units), rng.integers(2, size=units)
    scales = rng.uniform(0.5, 2, (2, resamples))
    spelled = pool[starts[:, None] + np.arange(resamples)] * scales[strata]
    return kernels.Weights(pool, starts, strata, scales), spelled


sizes = {
    "seed": st.integers(0, 999),
    "n": st.integers(1, 30),
    "resamples": st.sampled_from([1, 7, kernels.CHUNK, kernels.CHUNK + 1]),
}


@given(**sizes)
def test_totals(seed, n, resamples):
    rng = np.random.default_rng(seed)
    weights, spelled = drawn_weights(rng, 9, resamples)
    units, columns, values = rng.integers(9, size=n), rng.integers(4, size=n), rng.normal(size=n)
    expected = spelled[units].T @ (np.eye(4)[columns] * values[:, None])
    found = weights.totals(units, columns, values, 4)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@given(**sizes, levels=st.sampled_from([1, 3, 1000]), precision=st.booleans())
def test_the_sweep_counts_every_pair(seed, n, resamples, levels, precision):
    rng = np.random.default_rng(seed)
    weights, spelled = drawn_weights(rng, 9, resamples)
    units, mass, positive = rng.integers(9, size=n), rng.uniform(0.1, 3, n), rng.random(n) < 0.4
    scores = -np.sort(rng.integers(levels, size=n))
    everyone = spelled[units] * mass[:, None]
    hits, misses = everyone * positive[:, None], everyone * ~positive[:, None]
    with np.errstate(invalid="ignore"):
        if precision:
            reached = scores >= scores[:, None]
            expected = np.nansum(hits * (reached @ hits) / (reached @ everyone), 0) / hits.sum(0)
        else:
            wins = (np.sign(scores[:, None] - scores) + 1) / 2
            expected = (hits * (wins @ misses)).sum(0) / (hits.sum(0) * misses.sum(0))
    ends_tie = np.append(scores[1:] != scores[:-1], True)
    found = weights.ranking(units, mass, positive, ends_tie, precision=precision)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss"])
def test_the_number_of_threads_changes_no_digit(name, monkeypatch):
    rows, results = sample("binary", name, n=3000), set()
    for threads in (1, 2, 7):
        monkeypatch.setattr(kernels, "_cores", lambda threads=threads: threads)
        results.add(rows.compare(method="bootstrap", n_resamples=1003))
    assert len(results) == 1


def test_calls_from_several_threads_leave_each_other_alone():
    rows = sample("binary", "roc_auc", n=3000)

    def run(seed):
        return rows.estimate(method="bootstrap", n_resamples=1000, seed=seed)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == list(map(run, range(8)))


SETUP = """
import numpy as np
import howsure as hs

rows = np.arange(3000)

def low(_=None):
    return hs.estimate("roc_auc", rows % 2, rows % 7 + rows % 2, method="bootstrap").low
"""


def printed_by(script, **environment):
    command = [sys.executable, "-c", script]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_numba_loads_on_first_use_and_survives_a_fork():
    script = """
import multiprocessing, sys

hs.estimate("accuracy", [0, 1], [0, 1])
print("numba" in sys.modules, low())
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(low))
"""
    loaded_early, in_parent, in_child = printed_by(SETUP + script)
    assert (loaded_early, in_child) == ("False", in_parent)


def test_kernels_run_with_nowhere_to_cache_them():
    """The folders are made to fail in code, since permissions do not bind every user."""
    script = """
from numba.core import caching

def refuse(self):
    print("refused")
    raise PermissionError

caching._CacheLocator.ensure_cache_path = refuse
print(low())
"""
    *refusals, low = printed_by(SETUP + script)
    assert refusals
    assert float(low) == approx(0.615, abs=0.01)


def test_kernels_run_when_the_disk_is_too_full_to_cache_them(monkeypatch):
    from numba.core import caching

    def refuse(*_):
        refusals.append(True)
        raise OSError(errno.ENOSPC, "No space left on device")

    refusals = []
    monkeypatch.setattr(caching.IndexDataCacheFile, "save", refuse)
    assert (kernels.compiled(lambda x: x + 1)(2), refusals) == (3, [True])
