import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.made_up import ACCURACY, LOSS, estimate

from howsure._report.drawing.scale import Scale
from howsure._report.numbers import share_text, written, written_difference
from howsure._report.text import plain

any_number = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ((0.85, 0.8117, 0.8817), "0.850 (95% CI 0.812 to 0.882)"),
        ((0.5, 0.1, 0.9), "0.500 (95% CI 0.100 to 0.900)"),
        ((0.85012, 0.84941, 0.85083), "0.8501 (95% CI 0.8494 to 0.8508)"),
        ((41.237, 38.91, 44.02), "41.2 (95% CI 38.9 to 44.0)"),
        ((1234567.8, 1101234.5, 1398765.4), "1,235,000 (95% CI 1,101,000 to 1,399,000)"),
        ((3.21e-9, 2.87e-9, 3.62e-9), "3.21e-9 (95% CI 2.87e-9 to 3.62e-9)"),
        ((3.21e15, 2.87e15, 3.62e15), "3.210e15 (95% CI 2.870e15 to 3.620e15)"),
        ((-0.00001, -0.2, 0.2), "0.000 (95% CI -0.200 to 0.200)"),
        ((41.237, 0, 7.93e32), "41.2 (95% CI 0 to 7.93e32)"),
        ((-1.234, -70123.4, 0.91), "-1.23 (95% CI -70,123 to 0.910)"),
        ((0.7, None, None), "0.700 (no interval)"),
    ],
)
def test_digits_follow_the_interval(numbers, expected):
    assert plain(written(estimate(*numbers)).in_full()) == expected


def test_any_confidence_level_is_named():
    assert "(99.9% CI" in plain(written(estimate(confidence_level=0.999)).in_full())


def test_what_is_true_by_construction_has_no_interval():
    assert plain(written(estimate(0.5, 0.5, 0.5, method="exact")).in_full()) == "0.500 (exact)"


@pytest.mark.parametrize(
    ("numbers", "metric", "expected"),
    [
        ((0.06, -0.002, 0.134), ACCURACY, "+6.0 points (95% CI -0.2 to +13.4)"),
        ((0.06, -0.002, 0.134), LOSS, "+0.060 (95% CI -0.002 to +0.134)"),
        ((0, 0, 0), ACCURACY, "0.0 points (95% CI 0.0 to 0.0)"),
        ((0.06, 0.0002, 0.134), ACCURACY, "+6.00 points (95% CI +0.02 to +13.40)"),
    ],
)
def test_differences_are_signed_and_shares_are_in_points(numbers, metric, expected):
    assert plain(written_difference(estimate(*numbers), metric).in_full()) == expected


@given(st.lists(any_number, min_size=3, max_size=3).map(sorted))
def test_any_interval_is_short_ordered_and_free_of_negative_zero(numbers):
    low, value, high = numbers
    digits = written(estimate(value, low, high))
    start, end = digits.interval.split(" to ")
    shown = [float(each.replace(",", "")) for each in (start, digits.value, end)]
    assert shown == sorted(shown)
    for text in (start, digits.value, end):
        assert len(text) <= 24
        assert not re.fullmatch(r"-0(\.0*)?(e.*)?", text)


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 0.0001, 0.125, 0.9999, 1]
    assert [*map(share_text, shares)] == ["0.0%", "under 0.1%", "12.5%", "over 99.9%", "100.0%"]


def test_ticks_are_round_and_stand_at_their_values():
    assert Scale(0, 1, 100, 300).ticks(90) == [(100, "0"), (200, "0.5"), (300, "1.0")]


@given(st.lists(any_number, max_size=3))
def test_any_values_make_an_axis_with_distinct_ticks(values):
    scale = Scale.around(values, 50, 250)
    labels = [label for _, label in scale.ticks(34)]
    assert len(set(labels)) == len(labels) > 0
    assert all(50 <= scale(value) <= 250 for value in values)
