"""Task studies, against counts and t-tests of the participants."""

import numpy as np
import polars as pl
import pytest
from answers import task_table
from pytest import approx  # noqa: PT013
from samples import codes, limits
from scipy import stats

import howsure as hs
from howsure.human import task

IS_RIGHT, ADVISED_WELL = pl.col("answer") == pl.col("label"), pl.col("advice") == pl.col("label")


def test_every_figure_of_an_arm_is_its_count():
    table = task_table()
    own, found = table.filter(arm="aided"), task(table)
    follows, arm = pl.col("answer") == pl.col("advice"), found.arms["aided"]
    expected = {
        "score": IS_RIGHT,
        "model": ADVISED_WELL,
        "seconds": pl.col("seconds"),
        "understanding": pl.col("understanding"),
        "over_reliance": follows.filter(~ADVISED_WELL),
        "under_reliance": ~follows.filter(ADVISED_WELL),
        "errors_caught": IS_RIGHT.filter(~ADVISED_WELL),
    }
    for name, values in expected.items():
        assert getattr(arm, name).value == approx(own.select(values.mean()).item())
    assert (arm.participants, found.unaided, found.arms["unaided"].understanding) == (
        12,
        "unaided",
        None,
    )
    assert found.differences["seconds"][0].comparison.verdict == "lower"


def test_a_wrong_answer_other_than_the_advice_neither_follows_nor_catches_it():
    table = {"rater": [1, 1, 2, 2], "label": [*"aaab"], "advice": [*"bbbb"], "answer": [*"abcb"]}
    arm = task(table).arms["all"]
    assert (arm.over_reliance.value, arm.errors_caught.value) == approx((1 / 3, 1 / 3))


@pytest.mark.parametrize(("within", "test"), [(False, stats.ttest_ind), (True, stats.ttest_rel)])
def test_a_difference_is_a_t_test_of_the_participants_but_a_little_wider(within, test):
    table = task_table(people=40, cases=100, within=within).drop("item")
    means = table.group_by("rater", "arm").agg(IS_RIGHT.mean()).sort("rater")
    expected = test(*(means.filter(arm=arm)["answer"] for arm in ("aided", "unaided")))
    found, ends = task(table).differences["score"][0].comparison, expected.confidence_interval()
    assert found.difference.value == approx(np.mean(ends))
    assert 1 <= np.ptp(limits(found.difference)) / np.ptp(ends) < 1.12


def test_shared_cases_widen_the_models_interval():
    table = task_table()
    named, unnamed = task(table), task(table.drop("item"))
    right = table.unique("item").select(ADVISED_WELL).to_series()
    on_cases = np.ptp(limits(hs.estimate_mean(right)))
    assert np.ptp(limits(named.arms["aided"].model)) == approx(on_cases, rel=0.25)
    assert codes(unnamed) == {"cases_not_named"}


def test_person_plus_model_has_to_beat_each():
    table = task_table(people=60, cases=200)
    assert task(table).arms["aided"].beats_both is True
    copied = table.with_columns(answer=pl.when(arm="aided").then("advice").otherwise("answer"))
    arm = task(copied).arms["aided"]
    assert (arm.beats_both, arm.versus_model.p_value, arm.over_reliance.value) == (False, 1, 1)


def test_advice_may_be_absent_where_it_was_not_shown():
    table = task_table().with_columns(advice=pl.when(arm="aided").then("advice"))
    found = task(table)
    assert found.arms["unaided"].model is None
    assert found.arms["aided"].over_reliance == task(task_table()).arms["aided"].over_reliance
    assert "partly_recorded" in codes(found)


def test_an_arm_with_one_case_gets_no_verdict_and_copies_get_a_warning():
    table = task_table()
    found = task(table.with_columns(item="arm"))
    assert found.differences["score"][0].comparison.p_value is None
    assert "repeated_answers" in codes(found) - codes(task(table))


def test_quantities_and_missing_answers():
    table = {"rater": [1, 1, 2, 2], "label": [1, 2, 3, 4], "answer": [2, 2, 5.5, None]}
    with pytest.raises(hs.InputError, match="no prediction"):
        task(table, metric="mae")
    assert task(table, metric="mae", missing="drop").arms["all"].score.value == approx(3.5 / 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "f1", "positive": "late"}, "each answer on its own"),
        ({"unaided": "alone"}, 'no arm "alone"'),
        ({"arm": "item"}, "limit is 20"),
        ({"seconds": "answer"}, "number"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(hs.InputError, match=message):
        task(task_table(), **{"answer": "answer", "item": "item"} | options)
