"""A change in percent, against Fieller's formula and by simulation."""

import numpy as np
import pytest
from scipy import stats

from howsure._core.data.design import Design
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._tradeoffs.ratios import relative_change


def means(*values):
    design = Design(len(values[0]))
    return [Mean(design, each, bounds=FROM_ZERO, is_loss=True) for each in values]


def costs(rng, n, ratio):
    return rng.lognormal(0, 0.7, n) * rng.lognormal(0, 0.3, (2, n)) * [[ratio], [1]]


def test_with_the_normal_test_it_is_fiellers_formula():
    a, b = costs(np.random.default_rng(0), 40, 2.5)
    found = relative_change(*means(a, b), Inference("wald"))
    (aa, ab), (_, bb) = np.cov(a, b) / 40 * stats.norm.ppf(0.975) ** 2
    roots = np.roots([b.mean() ** 2 - bb, -2 * (a.mean() * b.mean() - ab), a.mean() ** 2 - aa])
    assert [found.low + 1, found.high + 1] == pytest.approx(sorted(roots), rel=1e-5)


def test_it_covers_and_agrees_with_the_difference_about_no_change():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(200):
        pair = means(*costs(rng, 50, 1.15))
        found, difference = relative_change(*pair, Inference()), infer(pair, Inference()).estimate
        assert (found.low > 0, found.high < 0) == (difference.low > 0, difference.high < 0)
        covered += found.low <= 0.15 <= found.high
    assert 186 <= covered < 200


def test_the_unit_changes_nothing():
    a, b = costs(np.random.default_rng(2), 30, 0.5)
    one, other = (relative_change(*means(a * k, b * k), Inference()) for k in (1e-7, 1e3))
    assert (one.low, one.high) == pytest.approx((other.low, other.high), rel=1e-5)


@pytest.mark.parametrize("baseline", [[0, 0, 0], [1, -1, 2], [0, 0, 9]])
def test_a_baseline_that_may_be_0_gives_no_interval(baseline):
    found = relative_change(*means(np.array([1.0, 2, 3]), np.array(baseline, float)), Inference())
    assert found.high is None
    assert found.reason
