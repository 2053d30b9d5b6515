"""The assertions for test suites: when they pass, and what they say when they do not."""

import re

import numpy as np
import pytest

import howsure as hs
from howsure.testing import assert_good_enough, assert_no_worse

TRUTH, MODEL, BASELINE = [1] * 400, [1] * 340 + [0] * 60, [1] * 330 + [0] * 66 + [1] * 4


def failure(assertion, *arguments, **options):
    try:
        assertion(*arguments, **options)
    except AssertionError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("target", "said"),
    [
        (0.813, "Too close to call.*rows like these 400"),
        (0.86, "unlikely to help"),
        (0.89, "whole interval falls short"),
    ],
)
def test_the_whole_interval_has_to_clear_the_target(target, said):
    assert assert_good_enough("accuracy", TRUTH, MODEL, target=0.811).value == 0.85
    message = failure(assert_good_enough, "accuracy", TRUTH, MODEL, target=target)
    assert re.search(said, message, re.DOTALL)
    assert "0.850 (95% CI 0.812 to 0.882)" in message


def test_where_lower_is_better_the_bar_is_a_ceiling():
    truth, model = np.zeros(300), np.linspace(0, 2, 300)
    assert_good_enough("mae", truth, model, target=1.2)
    assert "MAE is at most 0.8, but the whole interval falls short" in failure(
        assert_good_enough, "mae", truth, model, target=0.8
    )
    assert_no_worse("mae", truth, model, model * 0.95, margin=0.1)
    assert failure(assert_no_worse, "mae", truth, model, model * 0.8, margin=0.1)
    assert_no_worse("mean", None, model, model + 1, margin=0, greater_is_better=False)


def test_no_worse_is_judged_on_the_paired_interval():
    assert assert_no_worse("accuracy", TRUTH, MODEL, BASELINE, margin=0.005).difference.low < 0
    assert "Too close to call" in failure(
        assert_no_worse, "accuracy", TRUTH, BASELINE, MODEL, margin=0.03
    )


def test_the_rows_needed_would_settle_it_about_four_times_in_five():
    message = failure(assert_good_enough, "accuracy", TRUTH, MODEL, target=0.82)
    rows, rng = (
        int(re.search(r"about ([\d,]+) rows", message)[1].replace(",", "")),
        np.random.default_rng(0),
    )
    trials = [
        failure(
            assert_good_enough,
            "mean",
            None,
            rng.random(rows) < 0.85,
            target=0.82,
            greater_is_better=True,
        )
        for _ in range(400)
    ]
    assert 0.75 < trials.count(None) / 400 < 0.9


def test_what_is_undefined_does_not_pass():
    assert "Cannot check" in failure(assert_good_enough, "precision", [0, 1], [0, 0], target=0)


@pytest.mark.parametrize(
    ("arguments", "target", "message"),
    [
        (("accuracy", TRUTH, MODEL), 80, "outside the range"),
        (("mean", None, MODEL), 0.8, "greater_is_better"),
        (("accuracy", None, MODEL), 0.8, "ready-made"),
        (("bias", TRUTH, MODEL), 0.1, "best at 0"),
    ],
)
def test_a_bar_that_makes_no_sense_is_an_error_and_no_failure(arguments, target, message):
    with pytest.raises(hs.InputError, match=message):
        assert_good_enough(*arguments, target=target)


def test_rows_that_all_agree_need_only_as_many_as_the_rule_of_three():
    assert "about 410 in all" in failure(
        assert_good_enough, "accuracy", [1] * 20, [1] * 20, target=0.99
    )
    assert assert_good_enough("accuracy", [1] * 410, [1] * 410, target=0.99).low >= 0.99
    scores = [0.9, 0.5, 0.3]
    options = {"margin": 0.001, "greater_is_better": True, "bounds": (0, 1)}
    assert "in all" in failure(assert_no_worse, "mean", None, scores, scores, **options)
