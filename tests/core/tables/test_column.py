from datetime import datetime
from decimal import Decimal

import numpy as np
import polars as pl
from core.tables.examples import NAN, column_of


def test_typed_values():
    narrow = column_of(0.7, NAN, None, dtype=pl.Float32)
    assert narrow.texts().levels == ("0.7",)
    assert narrow.texts().codes.tolist() == [0, -1, -1]
    assert narrow.numbers()[0] == float(np.float32(0.7))
    assert column_of(True, False).texts().levels == ("False", "True")
    assert column_of(Decimal("250.10")).texts().levels == ("250.10",)
    assert column_of(Decimal("250.10")).numbers().tolist() == [250.1]
    assert column_of(datetime(2024, 1, 31)).texts().levels == ("2024-01-31",)
    assert column_of(None, None).texts().codes.tolist() == [-1, -1]


def test_nested_values_are_refused(refusal):
    assert "holds lists or other nested values (row 2)" in refusal(column_of(None, [1, 2]).texts)


def test_results_are_cached_and_cannot_be_changed():
    column = column_of("1", "2")
    assert column.numbers() is column.numbers()
    assert not column.numbers().flags.writeable
    assert not column.texts().codes.flags.writeable
