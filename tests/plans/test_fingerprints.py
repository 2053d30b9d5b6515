from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howsure._core.tables.fingerprints import Digests


def digest(source, id=None, verbatim=()):
    found = Digests(source, ["id", "x"], id, verbatim)
    return found.of_rows(found.columns), found.columns


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["0.5", "1"], [0.50, 1.0]),
        (["0,5", "1,25"], [0.5, 1.25]),
        (["50%", "NA"], [0.5, None]),
        (["TRUE", "false"], [1, 0]),
        ([-0.0, 1e300], [0, 1e300]),
        (["13/01/2024", "02/03/2024"], [date(2024, 1, 13), date(2024, 3, 2)]),
        (["a\r\nb", " "], ["a\nb", None]),
        (["e\u0301", "x"], ["\u00e9", "x"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (pl.Series([0.1, 123456.7], dtype=pl.Float32), ["0.1", "123456.7"]),
    ],
)
def test_other_spellings_of_the_same_values_have_the_same_digest(one, other):
    assert digest({"x": one}) == digest({"x": other})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["007", "8"], ["7", "8"]),
        ([9007199254740993, 1], [9007199254740992, 1]),
        ([1234567.89, 1], [1234567.88, 1]),
        ([0.5, 1], [0.5000005, 1]),
        ([1 - 1e-10, 1 - 2e-10], [1 - 1e-10, 1 - 1e-10]),
        ([1e-30, 1], [2e-30, 1]),
        (["NA", "a"], [None, "a"]),
        (["ab", "c"], ["a", "bc"]),
        (["cat", "dog"], ["Cat", "dog"]),
        ([[1.0, 2.0], [3.0, 4.0]], [[1.0, 2.0], [3.0, 5.0]]),
        (["a", "a", "b"], ["a", "b", "b"]),
    ],
)
def test_other_values_have_another(one, other):
    assert digest({"x": one})[0] != digest({"x": other})[0]


def test_labels_count_as_they_are_typed():
    codes = [digest({"x": [each, "1.0"]}, verbatim=["x"]) for each in ("250.10", "250.1")]
    assert codes[0] != codes[1] == digest({"x": ["250.1", "True"]}, verbatim=["x"])


def test_losing_a_numbers_last_digits_changes_nothing(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"id": range(5000), "x": rng.random(5000) ** 4, "y": rng.normal(2e5, 1e5, 5000)}
    )
    shuffled = table.to_pandas().sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "b.csv", float_format="%.15g")
    table.write_excel(tmp_path / "c.xlsx")
    assert (
        digest(table, "id") == digest(tmp_path / "b.csv", "id") == digest(tmp_path / "c.xlsx", "id")
    )


CELLS = st.sampled_from(["a", "b", "c", "", "0.25", "7"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.randoms(), st.data())
def test_tables_have_one_digest_just_if_they_have_the_same_rows(rows, random, data):
    def of(rows):
        return digest(
            {"id": ["k"] * len(rows), "x": [x for x, _ in rows], "y": [y for _, y in rows]}
        )[0]

    assert of(random.sample(rows, len(rows))) == of(rows)
    other = list(
        zip([x for x, _ in rows], data.draw(st.permutations([y for _, y in rows])), strict=True)
    )
    assert (of(other) == of(rows)) == (sorted(other) == sorted(rows))


def test_scores_that_differ_only_in_far_digits_keep_their_order():
    scores = [1 - 1e-10, 1 - 2e-10]
    assert digest({"id": [1, 2], "x": scores}, "id") != digest(
        {"id": [1, 2], "x": scores[::-1]}, "id"
    )
