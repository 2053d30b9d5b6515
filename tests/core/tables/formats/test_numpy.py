from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from core.tables.examples import CSV, P, Y, values

from howsure._core.tables import read_table


@pytest.mark.parametrize("dtype", ["<f2", ">f4", ">f8"])
def test_arrays_are_columns_named_for_their_files(refusal, dtype):
    Path("run").mkdir()
    np.save("run/y.npy", Y)
    np.save("run/p.npy", np.array(P, dtype)[:, None])
    assert values("run/y.npy", "run/p.npy") == values("run") == [Y, P]
    np.save("p.npy", P[1:])
    assert "matched by position" in refusal(values, "run/y.npy", "p.npy")


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_a_vector_in_each_row(order):
    np.save("p.npy", matrix := np.arange(12.0).reshape(4, 3).copy(order))
    assert (read_table(["p.npy"], names=["p"]).column("p").containers() == matrix).all()


def test_an_array_follows_the_rows_of_a_table_that_is_sorted_by_id():
    pd.DataFrame({"id": range(12, 0, -1), "y": Y}).to_csv("t.csv", index=False)
    np.save("p.npy", P)
    assert values("p.npy", "t.csv", id="id") == [Y[::-1], P[::-1]]


def test_an_array_and_a_column_of_one_name_must_agree(write, refusal):
    np.save("y.npy", Y)
    assert values(write(CSV), "y.npy") == [Y, P]
    np.save("y.npy", [0, *Y[1:]])
    assert "they differ (line 2)" in refusal(values, "test.csv", "y.npy")
