"""Case 44: rows of one patient are not taken as independent in silence."""

import numpy as np
import polars as pl
import pytest

import howsure as hs
from howsure._related_rows import err_alike


def patients(column="patient_id", alike=True):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(300), 5)
    y, wrong = rng.integers(2, size=300)[patient], rng.random(1500) < 0.23
    return {column: patient, "y": y, "pred": y ^ (wrong[patient] if alike else wrong)}


@pytest.mark.parametrize("column", ["patient_id", "subject", "UserID", "question"])
def test_the_first_screen_gives_the_interval_that_allows_for_them(howsure, column):
    pl.DataFrame(patients(column)).write_csv("t.csv")
    said = " ".join(howsure("report t.csv --label y --model pred").out.split())
    grouped = hs.evaluate("t.csv", group=column).estimate("accuracy")
    assert f"Rows with the same {column} tend to have similar errors" in said[:600]
    assert f"--group {column}" in said
    assert f"{grouped.low:.3f} to {grouped.high:.3f}" in said
    assert "similar errors" not in howsure(f"report t.csv --group {column}").out


def test_a_column_whose_rows_do_not_err_alike_gets_no_mention():
    assert "patient_id" not in str(hs.evaluate(patients(alike=False)))


@pytest.mark.parametrize(("count", "size"), [(5, 200), (20, 10), (300, 5), (50, 2)])
@pytest.mark.parametrize("rate", [0.03, 0.3])
def test_independent_rows_seldom_seem_related(count, size, rate):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(count), size)
    errors = (rng.random((1000, count * size)) < rate) * 1.0
    assert np.mean([err_alike(each - each.mean(), groups) for each in errors]) <= 0.005


def test_rows_that_double_the_variance_are_found():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    values = 0.5 * rng.normal(size=(200, 100))[:, groups] + 0.87 * rng.normal(size=(200, 500))
    assert np.mean([err_alike(each - each.mean(), groups) for each in values]) > 0.95
