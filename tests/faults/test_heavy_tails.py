"""Heavy-tailed errors: the interval covers as a published one does, and the report says so."""

import math

import numpy as np
import polars as pl
import pytest
from on_cluster import differences, in_parts
from report.documents import in_order
from scipy import stats

import howsure as hs
from benchmarks.coverage import bootstrap_t
from benchmarks.in_process import without_workers
from howsure._core.data.design import Design
from howsure._core.document.text import plain
from howsure._core.inference.methods.means import heavy_tail
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._engine.page.results import Results
from howsure._report.caveats import alerts

TRUTH = np.linspace(0, 100, 1000)
# With the true mean of their squares.
ERRORS = {
    "t(3)": (lambda rng, n: rng.standard_t(3, n), 3),
    "lognormal": (lambda rng, n: rng.lognormal(0, 1.5, n), math.exp(4.5)),
}


def is_flagged(estimate):
    return any(note.code in ("heavy_tail", "dominant_row") for note in estimate.warnings)


def sentence_for(errors, metric):
    report = hs.evaluate({"y": TRUTH, "p": TRUTH + errors}, label="y", model="p", metrics=metric)
    return " ".join(map(plain, alerts(Results(report._evaluation))))


@pytest.mark.parametrize("kind", ERRORS)
def test_mse_covers_more_often_than_the_bootstrap_t_and_seldom_misses_in_silence(kind):
    (draw, true), rng = ERRORS[kind], np.random.default_rng(0)
    errors = [draw(rng, 1000) for _ in range(400)]
    own = [hs.estimate("mse", TRUTH, TRUTH + each) for each in errors]
    peers = [bootstrap_t.limits(each**2, 0.95) for each in errors]
    missed = [each for each in own if not each.low <= true <= each.high]
    assert len(missed) <= 0.07 * 400 < sum(not low <= true <= high for low, high in peers)
    assert sum(not is_flagged(each) for each in missed) <= 0.025 * 400


@pytest.mark.parametrize(("metric", "true"), [("mse", 2), ("r2", -2 / TRUTH.var())])
def test_a_difference_allows_for_the_errors_that_one_system_did_not_show(metric, true):
    rng, held = np.random.default_rng(0), 0
    for _ in range(300):
        wild, steady = TRUTH + rng.standard_t(3, 1000), TRUTH + rng.normal(size=1000)
        found = hs.compare(metric, TRUTH, wild, steady)
        held += found.difference.low <= true <= found.difference.high
        assert (found.p_value <= 0.05) == (found.verdict == "worse")
    assert held >= 0.93 * 300
    turned = hs.compare(metric, TRUTH, steady, wild).difference
    assert turned.warnings == found.difference.warnings != ()
    assert (-turned.high, -turned.low) == pytest.approx(
        (found.difference.low, found.difference.high)
    )


@pytest.mark.parametrize(("rows", "most"), [(30, 0.05), (100, 0.1), (1000, 0)])
def test_normal_errors_are_seldom_flagged(rows, most):
    rng, truth = np.random.default_rng(0), TRUTH[:rows]
    found = [hs.estimate("rmse", truth, truth + rng.normal(size=rows)) for _ in range(200)]
    assert np.mean([is_flagged(each) for each in found]) <= most


def test_the_index_is_that_of_a_pareto_fit_to_the_largest_values():
    values = np.random.default_rng(0).pareto(1.3, 400) + 1
    tail = heavy_tail(Mean(Design(400), values, bounds=FROM_ZERO))
    start, *largest = np.sort(values)[-31:]
    shape, *_ = stats.pareto.fit(largest, floc=0, fscale=start)
    assert (tail.rows, tail.index) == (30, pytest.approx(1 / shape))


def test_the_headline_says_that_a_few_rows_carry_the_total():
    errors = stats.t.ppf((np.arange(1000) + 0.5) / 1000, 3) * 0.999
    share = np.sort(errors**2)[-47:].sum() / (errors**2).sum()
    told = "47 of the 1,000 rows", f"{share:.0%} of the total", "too narrow", "MAE would be"
    assert in_order(sentence_for(errors, "rmse"), *told)
    assert sentence_for(errors, "mae") == ""


def test_the_headline_says_that_one_row_carries_the_total():
    errors = np.where(np.arange(1000) == 7, 999.0, 1.0)
    assert sentence_for(errors, "mae").startswith("One row accounts for 50% of the total")
    assert "The median absolute error" in sentence_for(errors, "mae")


def test_heavy_tailed_scores_are_flagged_too():
    assert is_flagged(hs.estimate_mean(np.random.default_rng(0).lognormal(0, 2, 1000)))


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"group": "g"}])
def test_a_cluster_finds_the_same_tail(design, tmp_path):
    rng = np.random.default_rng(0)
    new, old = TRUTH + rng.lognormal(0, 1.5, (2, 1000))
    columns = {"w": rng.uniform(1, 3, 1000), "g": np.arange(1000) % 200}
    table = in_parts(pl.DataFrame({"y": TRUTH, "new": new, "old": old} | columns), tmp_path, [0.03])
    arguments = {"label": "y", "model": "new", "baselines": "old"} | design
    local = hs.evaluate(table, **arguments)
    with without_workers():
        assert differences(local, hs.evaluate(table, scheduler="here", **arguments)) == {}
    assert is_flagged(local.estimate("rmse"))
