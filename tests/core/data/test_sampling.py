"""From groups, strata, weights and times to a design, and the warnings that it earns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import codes, numbers, right_of
from scipy.signal import lfilter

import howsure as hs
from howsure._core.data.sampling import time_blocks

SCORES = np.random.default_rng(0).normal(size=60)
MONTHS = pd.date_range("2019-01-01", periods=60, freq="MS")


@pytest.mark.parametrize(
    "times",
    [
        MONTHS,
        MONTHS.tz_localize("Europe/Oslo"),
        MONTHS.date,
        MONTHS - MONTHS[0],
        MONTHS.to_period("M"),
        pl.Series(MONTHS.to_numpy()),
        MONTHS.strftime("%Y-%m-%d"),
        [f"{month.year}M{month.month}" for month in MONTHS],
        [str(number) for number in range(60)],
        np.arange(60.0) ** 3,
    ],
    ids=[
        *("moments", "zoned", "dates", "durations", "periods", "polars"),
        *("iso", "months as text", "digits", "uneven"),
    ],
)
def test_only_the_order_of_the_times_matters(times):
    expected = hs.estimate_mean(SCORES, time=range(60))
    assert numbers(hs.estimate_mean(SCORES, time=times)) == numbers(expected)


@given(st.lists(st.integers(0, 300), min_size=1, max_size=400))
def test_blocks_are_runs_that_keep_a_moment_together(moments):
    times = np.sort(moments).astype(float)
    steps = np.diff(time_blocks(times), prepend=0)
    assert set(steps) <= {0, 1}
    assert not steps[1:][np.diff(times) == 0].any()


def test_time_order_finds_the_error_of_a_correlated_series():
    series = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=20_000))
    result = hs.estimate_mean(series, time=range(20_000))
    assert (result.high - result.low) / 2 == pytest.approx(1.96 / 0.2 / np.sqrt(20_000), rel=0.2)
    assert "drift" not in codes(result)
    assert "drift" in codes(
        hs.estimate_mean(series + np.linspace(0, 9, 20_000), time=range(20_000))
    )


def test_rows_of_no_weight_are_left_out_and_counted():
    result = hs.estimate_mean(SCORES, sample_weight=[1] * 50 + [0] * 10)
    assert numbers(result) == numbers(hs.estimate_mean(SCORES[:50]))
    assert "10 of 60 rows" in str(result)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"groups": np.arange(200) % 5}, "very_few_groups"),
        ({"groups": np.arange(200) % 15}, "few_groups"),
        ({"groups": np.arange(200) // 8}, "concentrated_events"),
        ({"sample_weight": [500] + [1] * 199}, "unequal_weights"),
        ({"groups": np.arange(200) % 50, "strata": np.arange(200) // 100}, "strata_not_used"),
        ({"strata": [0] + [1] * 199}, "lonely_strata"),
        ({"groups": ["a", "A", *range(198)][:100] * 2}, "lookalike_values"),
    ],
)
def test_a_weak_design_earns_a_warning(options, code):
    assert codes(hs.estimate("accuracy", *right_of(180, 200))) == set()
    assert code in codes(hs.estimate("accuracy", *right_of(180, 200), **options))
