"""Where a warning would stand beside a wrong number, the number is right or the run stops."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cli.conftest import howsure, refused, saved  # noqa: F401
from scipy.special import expit, logit

import howsure as hs

# ruff: noqa: F811


def votes(left, right):
    """A's wins and losses from the left side, and from the right."""
    sides = ["A"] * sum(left) + ["B"] * sum(right), ["B"] * sum(left) + ["A"] * sum(right)
    winner = np.repeat(["A", "B", "A", "B"], [*left, *right])
    return {"left": sides[0], "right": sides[1], "winner": winner}


@pytest.mark.parametrize(("left", "right"), [((720, 180), (20, 80)), ((60, 30), (3, 7))])
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_a_side_of_the_page_is_no_strength(left, right, method):
    found = hs.human.rank(votes(left, right), method=method, n_resamples=200).strengths["A"]
    gap = (logit(left[0] / sum(left)) + logit(right[0] / sum(right))) / 2
    assert found.value == pytest.approx(gap / 2, abs=1e-9)
    assert found.low < 0 < found.high


def test_if_the_left_always_wins_there_is_no_strength():
    found = hs.human.rank(votes((90, 0), (0, 10)))
    assert (found.strengths["A"].value, found.ranks["A"]) == (None, (1, 2))
    assert "Which side" in found.strengths["A"].reason


def test_strengths_cover_the_truth_when_one_system_is_mostly_on_the_left():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(200):
        wins = rng.binomial([240, 60], expit([0.4 + 0.8, 0.4 - 0.8]))
        own = hs.human.rank(votes((wins[0], 240 - wins[0]), (wins[1], 60 - wins[1]))).strengths["A"]
        hits += own.low <= 0.2 <= own.high
    assert 183 <= hits <= 198


def test_votes_that_plainly_share_prompts_and_workers_are_not_taken_as_independent(
    howsure, refused
):
    table = pl.DataFrame(votes((30, 20), (30, 20)))
    number = pl.int_range(100)
    table.with_columns(question_id=number // 5, Worker=number % 12).write_csv("v.csv")
    assert "Give --item question_id and --rater Worker." in refused("study report v.csv")
    assert howsure("study report v.csv --item question_id --rater Worker").code == 0
    table.with_columns(question_id=number, judge=pl.lit("one")).write_csv("v.csv")
    assert howsure("study report v.csv").code == 0


def by_class(classes, month):
    """The recall of a and b is 0.9, and that of c and d is 0.1."""
    y = np.repeat([*classes], 100)
    right = np.arange(len(y)) % 10 < np.where(np.isin(y, ["a", "b"]), 9, 1)
    wrong = np.where(y == "a", "b", "a")
    return pl.DataFrame({"y": y, "p": np.where(right, y, wrong), "month": month})


def test_other_classes_are_no_change_in_a_mean_over_classes():
    table = pl.concat([by_class(each, each) for each in ("abc", "ab", "cba", "ad")])
    found = hs.slices.shift(
        "balanced_accuracy", table["y"], table["p"], table["month"], reference="abc"
    )
    changes = {each.name: each.metrics[0] for each in found.settings}
    assert (changes["ab"].reference.value, changes["ab"].other.value) == pytest.approx((0.9, 0.9))
    assert changes["cba"].reference.value == pytest.approx(1.9 / 3)
    assert changes["ad"].comparison.difference.value is None
    assert {each.comparison.verdict for each in changes.values()} == {"inconclusive"}


def test_nor_in_the_course_of_time_or_in_a_second_file(saved):
    early, late = by_class("ab", "2024-01-15"), by_class("abc", "2024-03-15")
    pl.concat([early, late]).write_csv("all.csv")
    early.write_csv("early.csv")
    late.write_csv("late.csv")
    flags = "--label y --model p --metric balanced_accuracy -o r.html"
    found = saved(f"all.csv --shift month {flags}")
    other = saved(f"late.csv --shift early.csv {flags}")
    changes = [each["shift"]["result"]["settings"][0]["metrics"][0] for each in (found, other)]
    for change in (*changes, found["timeline"]["change"]):
        assert change["comparison"]["difference"]["value"] == pytest.approx(0)


@pytest.mark.parametrize("flag", ["--group", "--time"])
def test_the_file_of_a_shift_must_say_which_rows_are_related(refused, flag):
    table = by_class("ab", "x").with_columns(day=pl.int_range(200) // 4)
    table.write_csv("test.csv")
    table.drop("day").write_csv("new.csv")
    line = f"report test.csv --label y --model p {flag} day --shift new.csv"
    assert 'no column "day" in new.csv' in refused(line)


def test_a_search_that_was_not_made_claims_nothing(howsure):
    by_class("ab", "x").with_columns(size=pl.int_range(200))[::4].write_csv("t.csv")
    result = howsure("report t.csv --label y --model p --find-slices -o r.md")
    page = Path("r.md").read_text("utf-8")
    assert "too few rows to search" in page
    assert "found no" not in page + result.out


def test_answers_that_plainly_share_cases_are_not_taken_as_independent():
    person, case = np.divmod(np.arange(200), 10)
    answers = {"rater": person, "Case_ID": case, "label": case % 2, "answer": case % 3 % 2}
    with pytest.raises(hs.InputError, match='Give item="Case_ID"'):
        hs.human.task(answers)
    assert hs.human.task(answers, item="Case_ID").n_items == 10


@pytest.mark.parametrize("gap", ["NA", "N/A", " nan", "NULL"])
@pytest.mark.parametrize("levels", [("1", "2"), ("bad", "good")])
def test_a_word_for_no_rating_is_no_disagreement(gap, levels):
    ratings = {"a": [*levels * 10, *levels * 3], "b": [*levels * 10, *[gap] * 6]}

    def raw(**options):
        return hs.human.agreement(ratings, rating=["a", "b"], **options)["raw"].value

    assert (raw(levels=levels), raw(levels=[*levels, gap])) == pytest.approx((1, 20 / 26))
    if levels[0].isdigit():
        assert raw() == 1
    else:
        with pytest.raises(hs.InputError, match='with levels: "bad" and "good", and'):
            raw()


def judged(rng):
    """Four replies in five are good, and the judge is right about nine in ten."""
    good = rng.random(3000) < 0.8
    return good * 1.0, (good ^ (rng.random(3000) < 0.1)) * 1.0


@pytest.mark.parametrize("passed", [0, 30])
def test_labels_for_what_the_judge_failed_stand_for_nothing_else(howsure, refused, passed):
    good, judge = judged(np.random.default_rng(0))
    rows = np.append(np.flatnonzero(judge == 0)[:100], np.flatnonzero(judge)[:passed])
    scores = np.where(np.isin(np.arange(3000), rows), good, np.nan)
    with pytest.raises(hs.InputError, match=r"not look like a random sample.*sample_weight"):
        hs.labels.assisted_mean(scores, judge)
    weights = np.where(judge, judge.sum() / 30, (1 - judge).sum() / 100)
    pl.DataFrame({"id": range(3000), "s": judge, "w": weights}).write_csv("judged.csv")
    pl.DataFrame({"id": rows, "s": good[rows]}).write_csv("human.csv")
    line = "report judged.csv --id id --metric mean --model s --human human.csv"
    assert "with --weight" in refused(line)
    if passed:
        assert howsure(f"{line} --weight w").code == 0
        found = hs.labels.assisted_mean(scores, judge, sample_weight=weights)
        assert found.low < good.mean() < found.high


@pytest.mark.parametrize(("units", "size"), [(5, 1), (40, 1), (600, 1), (12, 50)])
def test_random_labels_are_not_taken_for_picked_ones(units, size):
    rng, groups = np.random.default_rng(1), np.arange(3000) // size
    for _ in range(100):
        good, judge = (each[groups] for each in judged(rng))
        drawn = np.isin(groups, rng.choice(3000 // size, units, replace=False))
        options = {"groups": groups} if size > 1 else {}
        found = hs.labels.assisted_mean(np.where(drawn, good, np.nan), judge, **options)
        assert found.n == units * size
