"""The coverage-accuracy curve and its certificate."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import howsure as hs
from howsure.abstention import certify, coverage_curve

RNG = np.random.default_rng(0)
SURE = RNG.uniform(0.5, 1, 400).round(2)
RIGHT = RNG.random(400) < SURE
DESIGNS = [{}, {"sample_weight": RNG.uniform(1, 5, 400)}, {"groups": RNG.integers(40, size=400)}]


@pytest.mark.parametrize("design", DESIGNS, ids=["rows", "weights", "groups"])
def test_each_point_is_the_accuracy_of_its_rows(design):
    curve = coverage_curve(RIGHT, SURE, **design)
    for at in (5, 20, -1):
        rows = curve.threshold[at] <= SURE
        own = hs.estimate_mean(RIGHT[rows], **{name: each[rows] for name, each in design.items()})
        assert curve.accuracy[at] == pytest.approx(own.value)
        assert (curve.low[at], curve.high[at]) == pytest.approx((own.low, own.high), abs=1e-3)
        assert curve.coverage[at] == pytest.approx(np.average(rows, 0, design.get("sample_weight")))


def test_the_area_and_its_error_are_those_of_the_jackknife():
    def area(rows):
        return np.mean([RIGHT[rows][SURE[rows] >= each].mean() for each in SURE[rows]])

    found, every = coverage_curve(RIGHT, SURE).area, np.arange(400)
    error = np.std([area(every != row) for row in every]) * np.sqrt(399)
    assert found.value == pytest.approx(area(every))
    assert 1 < (found.high - found.low) / (2 * 1.96 * error) < 1.2


@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=30
    ),
    st.booleans(),
)
def test_any_rows_give_a_sound_curve_in_any_order(rows, grouped):
    def curve(rows):
        right, sure, groups = zip(*rows, strict=True)
        assert certify(right, sure, 0.5, groups=groups if grouped else None).n == len(rows)
        return coverage_curve(right, sure, groups=groups if grouped else None)

    found = curve(rows)
    assert (np.diff(found.coverage) > 0).all()
    assert found.coverage[-1] == 1
    assert ((found.low <= found.accuracy) & (found.accuracy <= found.high)).all()
    assert (found.high > found.low).all()
    assert found.low == pytest.approx(curve(rows[::-1]).low)


@pytest.mark.parametrize(("rows", "certified"), [(58, False), (59, True)])
def test_the_fewest_flawless_rows_that_certify(rows, certified):
    assert (certify([1] * rows, range(rows), 0.95).threshold is not None) == certified


def test_a_certificate_passes_the_exact_test_and_gives_up_little():
    sure = np.random.default_rng(1).uniform(0.5, 1, 20_000)
    right = np.random.default_rng(2).random(20_000) < sure
    found = certify(right, sure, 0.9)
    kept = right[sure >= found.threshold]
    assert binomtest(kept.sum(), len(kept), 0.9, "greater").pvalue <= 0.05
    assert 0.8 <= found.threshold < 0.83  # From 0.8 up, the true accuracy is 0.9.
    assert found.coverage.value == len(kept) / 20_000


def test_one_confident_mistake_does_not_end_the_search():
    right = np.ones(5000, bool)
    right[-30::10] = False
    assert certify(right, range(5000), 0.98).coverage.value == 1


def test_copies_of_a_few_rows_certify_nothing():
    found = certify([1] * 500, range(500), 0.95, groups=np.arange(500) % 10)
    assert found.threshold is None
    assert "No threshold can guarantee" in str(found)


def test_correct_must_be_yes_or_no():
    with pytest.raises(hs.InputError, match="other than 0 and 1 in correct"):
        coverage_curve([0.9, 0.4], [1, 0])
