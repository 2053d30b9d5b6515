"""Folds and runs in a table with a row for each item, system and run."""

import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from report.documents import shown
from retraining.conftest import retrained, side_by_side

import howsure as hs
from howsure._report.compose import compose

WIDE = retrained(200).with_columns(
    right=((pl.col("p") > 0.5) == pl.col("y")).cast(float),
    old_right=((pl.col("old") > 0.5) == pl.col("y")).cast(float),
)
SCORES = {"id": "id", "better": "higher", "model": "stars", "baselines": "old_stars"}
LONG = SCORES | {"system": "variable", "score": "value"}
CV, RUNS = {"fold": "fold", "repeat": "repeat"}, {"repeat": "repeat"}


def stacked(wide=WIDE, systems=("stars", "old_stars")):
    rows = wide.unpivot(systems, index=["id", "repeat", "fold", "site", "user"])
    return rows.sample(fraction=1, shuffle=True, seed=0)


def numbers(report):
    saved = report.to_dict()
    estimates = [*saved["estimates"], *(each["difference"] for each in saved["comparisons"])]
    found = [each[key] for each in estimates for key in ("value", "low", "high", "n", "method")]
    found += [each["p_value"] for each in (*saved["comparisons"], *saved["slice_tests"])]
    return found + [value for each in saved["retraining"]["systems"] for value in each["values"]]


@pytest.mark.parametrize("systems", [("stars", "old_stars"), ("right", "old_right")])
@pytest.mark.parametrize("how", [CV, RUNS, {"fold": "fold"}, CV | {"group": "user"}], ids=str)
def test_the_numbers_are_those_of_the_wide_table(how, systems):
    wide = WIDE if "repeat" in how else WIDE.filter(repeat=0)
    options = how | {"model": systems[0], "baselines": systems[1], "slices": "site"}
    found = hs.evaluate(stacked(wide, systems), **LONG | options)
    assert numbers(found) == approx(numbers(hs.evaluate(wide, task="scores", **SCORES | options)))
    assert ("Leakage:" in repr(found)) == ("group" in how)
    assert len(shown(compose(found._evaluation), folds=False).split()) <= 600


def test_a_fold_column_that_is_not_named_gets_a_warning():
    long = stacked(WIDE.filter(repeat=0))
    assert "suggests a cross-validation" in repr(hs.evaluate(long, **LONG))
    assert "suggests a cross-validation" not in repr(hs.evaluate(long, **LONG, fold="fold"))
    assert "suggests a cross-validation" not in repr(hs.evaluate(long.filter(fold=0), **LONG))


@pytest.mark.parametrize("runs", [1, 2])
def test_systems_may_have_other_seeds_and_fewer(runs):
    wide, is_old = WIDE.with_columns(a="stars", b="fit"), pl.col("variable") == "b"
    long = stacked(wide, ["a", "b"]).filter(~is_old | (pl.col("repeat") < runs))
    long = long.with_columns(checkpoint=pl.col("repeat") + 5 * is_old).drop("repeat", "fold")
    found = hs.evaluate(long, **LONG | {"model": "a", "baselines": "b"}, repeat="checkpoint")
    stars = {"model": "a=a_*", "baselines": "b=b_*" if runs > 1 else "b_0", "runs": True}
    expected = hs.evaluate(
        side_by_side(wide, "a", "b").drop("b_2"), task="scores", **SCORES | stars
    )
    assert numbers(found) == approx(numbers(expected))


def test_repeats_are_of_one_fitted_model_without_the_flag_and_within_a_run():
    long = stacked().drop("fold")
    saved = hs.evaluate(long, **LONG).to_dict()
    assert (saved["retraining"], saved["logs"]["systems"][0]["repeats"]["most"]) == (None, 3)
    twice = pl.concat([long.with_columns(pl.col("value") + by) for by in (-1, 1)])
    expected = numbers(hs.evaluate(long, **LONG, **RUNS))
    assert numbers(hs.evaluate(twice, **LONG, **RUNS)) == approx(expected)


def test_an_item_without_a_score_in_one_run_is_left_out_of_all():
    is_early = pl.col("id") < "0000010"
    lost = is_early & (pl.col("repeat") == 2) & (pl.col("variable") == "stars")
    long = stacked().with_columns(value=pl.when(~lost).then("value"))
    with pytest.raises(hs.InputError, match="10 got no score"):
        hs.evaluate(long, **LONG, **CV)
    expected = numbers(hs.evaluate(long.filter(~is_early), **LONG, **CV))
    assert numbers(hs.evaluate(long, **LONG, **CV, missing="drop")) == approx(expected)


def test_the_best_system_is_picked_over_folds():
    options = CV | {"model": None, "baselines": None, "candidates": ["old_stars", "stars"]}
    expected = numbers(hs.evaluate(WIDE, task="scores", **SCORES | options))
    assert numbers(hs.evaluate(stacked(), **LONG | options)) == approx(expected)


IS_OLD = pl.col("variable") == "old_stars"


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda t: t.slice(1), RUNS, "not in all the repeats of its system"),
        (lambda t: t, {"fold": "fold"}, "in two folds.*add repeat="),
        (lambda t: t.with_columns(pl.col("fold") + IS_OLD), CV, "on the same folds"),
        (lambda t: t.filter(~IS_OLD | (pl.col("repeat") < 2)), CV, "same folds and repeats"),
        (lambda t: t.with_columns(fold=0), CV, "only one fold"),
        (lambda t: t.filter(repeat=0), RUNS, "there is one run"),
        (lambda t: t.with_columns(value="repeat"), RUNS | {"bounds": (0, 1)}, "outside the bounds"),
        (lambda t: t.drop("fold"), {"runs": True}, "name it with repeat="),
        (lambda t: t, {"repeat": "repeats"}, 'Did you mean "repeat"'),
    ],
)
def test_what_cannot_be_honoured_is_refused(change, options, words):
    with pytest.raises(hs.InputError, match=words):
        hs.evaluate(change(stacked()), **LONG | options)
