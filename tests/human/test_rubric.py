"""Rubric scores, against means and variances worked out directly."""

import numpy as np
import polars as pl
import pytest
from answers import rubric_table
from pytest import approx  # noqa: PT013
from samples import codes, limits
from scipy import stats

import howsure as hs
from howsure.human import rubric

FIVE = range(1, 6)


def criterion(table, **options):
    return rubric(table, **{"levels": FIVE} | options).criteria["rating"]


def test_every_item_counts_once_however_many_rated_it():
    table = rubric_table().sample(fraction=0.7, seed=0)
    by_item = table.pivot("system", index="item", values="rating", aggregate_function="mean")
    found, shared = criterion(table), by_item.drop_nulls()
    assert [each.value for each in found.scores.values()] == approx(
        by_item["new", "old"].mean().row(0)
    )
    difference = found.differences[0].comparison.difference
    assert difference.value == approx((shared["new"] - shared["old"]).mean())
    assert "items_not_shared" in codes(difference)


def test_for_fixed_raters_it_is_the_comparison_of_the_items_means():
    table = rubric_table()
    means = table.pivot("system", index="item", values="rating", aggregate_function="mean")
    expected = hs.compare_means(means["new"], means["old"], bounds=(1, 5), greater_is_better=True)
    for found in (
        criterion(table, fixed_raters=True).differences[0].comparison,
        criterion(table).differences[0].for_these_raters,
    ):
        assert limits(found.difference) == approx(limits(expected.difference))
        assert found.verdict == expected.verdict == "better"


def test_where_raters_differ_and_items_do_not_it_is_a_t_test_of_the_raters():
    liking, rng = np.array([0.1, 0.9, 0.4, 1.5, -0.2]), np.random.default_rng(0)
    rows = [
        (item, system, rater, (system == "new") * liking[rater] + rng.normal() / 100)
        for item in range(200)
        for system in ("new", "old")
        for rater in range(5)
    ]
    table = pl.DataFrame(rows, ["item", "system", "rater", "rating"], orient="row")
    found, expected = criterion(table, levels=None).differences[0], stats.ttest_1samp(liking, 0)
    assert limits(found.comparison.difference) == approx(expected.confidence_interval(), abs=0.01)
    assert found.comparison.p_value == approx(expected.pvalue, abs=0.005)
    assert (found.comparison.verdict, found.for_these_raters.verdict) == ("inconclusive", "better")


def test_a_system_against_its_copy_and_the_order_of_rows():
    old = rubric_table().filter(system="old")
    table = pl.concat([old, old.with_columns(system=pl.lit("copy"))])
    found = criterion(table)
    comparison = found.differences[0].comparison
    assert (comparison.difference.value, comparison.p_value) == (0, 1)
    assert criterion(table.sample(fraction=1, shuffle=True, seed=1)) == found


def test_criteria_in_columns_or_in_rows():
    table = rubric_table().rename({"rating": "tone"}).with_columns(facts=6 - pl.col("tone"))
    wide = rubric(table, rating=["facts", "tone"], levels=FIVE)
    stacked = table.unpivot(["facts", "tone"], index=["item", "system", "rater"])
    assert rubric(stacked, criterion="variable", rating="value", levels=FIVE) == wide
    assert [next(iter(each.scores)) for each in wide.criteria.values()] == ["old", "new"]


def test_each_criterion_has_its_own_scale():
    table = rubric_table().with_columns(pl.col("rating").cast(str), criterion=pl.lit("tone"))
    safety = table.with_columns(
        rating=pl.when(rating="1").then(pl.lit("no")).otherwise(pl.lit("yes")),
        criterion=pl.lit("safe"),
    )
    found = rubric(pl.concat([table, safety]), levels={"tone": FIVE, "safe": ["no", "yes"]})
    assert [each.bounds for each in found.criteria.values()] == [(1, 2), (1, 5)]
    assert found.criteria["tone"] == criterion(rubric_table())


def test_the_baseline_the_direction_and_the_margin():
    table = rubric_table()
    (found,) = criterion(table, baseline="NEW", better="lower").differences
    assert (found.first, found.comparison.verdict) == ("old", "better")
    assert criterion(table, margin=2).differences[0].comparison.verdict == "equivalent"


@pytest.mark.parametrize("fixed_raters", [False, True])
def test_a_system_with_a_rater_of_its_own_gets_no_verdict(fixed_raters):
    table = rubric_table().unique(["item", "system"], keep="first")
    table = table.with_columns(rater=pl.when(system="new").then(pl.lit("Ann")).otherwise("rater"))
    found = criterion(table, fixed_raters=fixed_raters).differences[0].comparison
    assert found.difference.value > 0.5
    assert (found.difference.low, found.verdict) == (None, "inconclusive")


def test_constant_ratings_on_an_unknown_scale_are_not_equivalent():
    table = rubric_table().with_columns(rating=5)
    assert (
        criterion(table, levels=None, margin=0.1).differences[0].comparison.verdict
        == "inconclusive"
    )
    assert hs.compare_means([5] * 20, [5] * 20, margin=0.1).difference.low is None


def test_categories_do_not_compare_systems_in_silence():
    assert "systems_not_compared" in codes(rubric(rubric_table(), scale="nominal"))


def test_systems_without_a_shared_item_are_not_compared():
    table = rubric_table().with_columns(pl.col("item") + pl.col("system"))
    difference = criterion(table).differences[0].comparison.difference
    assert (difference.value, difference.reason) == (None, "No item was rated for both systems.")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"baseline": "newer"}, 'no system "newer"'),
        (lambda t: t, {"bounds": (1, 4)}, "outside the bounds"),
        (lambda t: t, {"levels": FIVE, "margin": 5}, "whole range"),
        (lambda t: t, {"levels": {"tone": FIVE}}, "no entry"),
        (lambda t: t.filter(system="new").drop("system"), {}, "categories or amounts"),
        (lambda t: t.drop("system"), {"scale": "ordinal"}, "more than once"),
        (lambda t: t.with_columns(pl.col("system") + pl.col("item")), {}, "too many pairs"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(hs.InputError, match=message):
        rubric(change(rubric_table()), **options)
