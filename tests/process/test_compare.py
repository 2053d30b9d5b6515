"""The model against the current process, by counting and against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

import howsure as hs
from howsure.process import compare

RNG = np.random.default_rng(0)
P = RNG.random(1000)
Y = (RNG.random(1000) < P).astype(int)
STAFF = np.where(RNG.random(1000) < 0.75, Y, 1 - Y)


def test_only_the_rows_that_people_did_are_compared():
    found = compare("f1", Y, P, [*STAFF[:200], *[None] * 800])
    expected = hs.compare("f1", Y[:200], P[:200], STAFF[:200])
    assert found.rows == 200
    assert found.comparison.difference == expected.difference
    assert "800 of 1,000" in found.warnings[-1].message


def test_the_overlap_by_counting():
    model, staff = (P >= 0.5) != Y, STAFF != Y
    overlap = compare("roc_auc", Y, P, STAFF).overlap
    assert overlap.both_wrong.value == np.mean(model & staff)
    assert overlap.only_model_wrong.value == np.mean(model & ~staff)
    assert overlap.only_current_wrong.value == np.mean(~model & staff)
    assert overlap.mended.value == np.mean(~staff[model])
    assert overlap.by_chance == pytest.approx(model.mean() * staff.mean())


def test_each_point_of_the_handover_by_counting():
    seconds = RNG.uniform(10, 50, 1000)
    found = compare("accuracy", Y, P, STAFF, seconds=seconds, cost=2, model_cost=0.1)
    assert [each.workload for each in found.handover] == pytest.approx(np.arange(1, 10) / 10)
    for point in found.handover:
        handed = np.maximum(P, 1 - P) < point.threshold - 1e-12
        assert point.quality.value == np.mean(np.where(handed, STAFF, P >= 0.5) == Y)
        assert point.effort.seconds.value == pytest.approx(np.mean(seconds * handed))
        assert point.effort.cost.value == pytest.approx(0.1 + 2 * handed.mean())
    assert found.handover[4].beats_both
    assert (found.model_effort.seconds, found.current_effort.cost.method) == (None, "exact")


def test_cases_and_people_give_the_two_way_standard_error():
    case, person = np.arange(1000).repeat(5), (np.arange(5000) * 7) % 150
    skill = RNG.uniform(0.55, 0.95, 150)[person]
    staff = np.where(RNG.random(5000) < skill, Y[case], 1 - Y[case])
    found = compare("accuracy", Y[case], P[case], staff, ids=case, raters=person)
    gaps = 1.0 * ((P >= 0.5) == Y)[case] - (staff == Y[case])
    theirs = sm.OLS(gaps, np.ones(5000)).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack([case, person])}
    )
    difference = found.comparison.difference
    assert (found.people, difference.value) == (150, pytest.approx(gaps.mean()))
    assert (difference.high - difference.low) / 3.92 == pytest.approx(theirs.bse[0], rel=0.06)
    assert (found.comparison.p_value < 0.05) == (not difference.low <= 0 <= difference.high)


@pytest.mark.parametrize("people", [1, 3])
def test_few_people_are_a_warning(people):
    found = compare("accuracy", Y, P, STAFF, raters=np.arange(1000) % people)
    assert "few_raters" in [note.code for note in found.warnings]
    assert found.comparison.difference.low is not None


def test_a_regression_hands_over_by_a_confidence_that_is_given():
    noise = np.where(P < 0.2, 5, 0.1) * RNG.normal(size=1000)
    found = compare("mae", Y, Y + noise, Y + 0.5, confidence=P)
    assert found.overlap is None
    assert found.handover[1].beats_both
    assert compare("mae", Y, Y + noise, Y + 0.5).handover == ()


def test_ready_made_scores_of_right_and_wrong_have_an_overlap():
    found = compare("mean", None, [1, 1, 0, 0], [1, 0, 1, 0], greater_is_better=True)
    assert found.overlap.both_wrong.value == 0.25


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"seconds": -1}, "negative"),
        ({"raters": [1, 2]}, "raters has 2"),
        ({"ids": np.arange(1000) // 2}, "repeated id"),
    ],
)
def test_bad_input_is_named(given, words):
    with pytest.raises(hs.InputError, match=words):
        compare("accuracy", Y, P, STAFF, **given)


def test_a_name_is_one_person_however_its_accent_is_coded():
    names = ["Jos\u00e9", "Jose\u0301", " Jos\u00e9", "Ann"] * 250
    assert compare("accuracy", Y, P, STAFF, raters=names).people == 2
