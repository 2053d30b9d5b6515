from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from howsure._core.tables import read_table

NAN, INF = float("nan"), float("inf")


def column_of(*values, dtype=None):
    series = pl.Series(values, dtype=dtype)
    return read_table([{"x": series}], names=["x"]).column("x")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1e-3", " 2 ", "+.5", "\u22124", "1.234"], [0.001, 2, 0.5, -4, 1.234]),
        (["0,5", "1,234", "7", "1,5E-1"], [0.5, 1.234, 7, 0.15]),
        (["0,5", "0.25"], [0.5, 0.25]),
        (["1,234.5", "1,234", "1,234,567", "12,34,567"], [1234.5, 1234, 1234567, 1234567]),
        (["1.234,5", "1.234", "3"], [1234.5, 1234, 3]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5"], [1234.5]),
        (["85%", "7%", "57.7 %", "0.9", "0"], [0.85, 0.07, 0.577, 0.9, 0]),
        (["0,7%", "1e1%"], [0.007, 0.1]),
        (["TRUE", "false"], [1, 0]),
        (["", "NA", "n/a", "NaN", "null", "None", None, "1"], [*[NAN] * 7, 1]),
        (["inf", "-Infinity", "0,5"], [INF, -INF, 0.5]),
    ],
)
def test_numbers_as_people_write_them(written, expected):
    column = column_of(*written)
    np.testing.assert_array_equal(column.numbers(), expected)
    assert column.numeric_share() == 1


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["1", "high", "low"], '"high" on row 2 is not a number (see also row 3). Write'),
        (["1", "#DIV/0!"], "spreadsheet's error"),
        (["1,234", "5,678", "12"], '"1,234" on row 1 could be 1.234 or 1234'),
        (["1.234", "0,5"], '"1.234" on row 1 could be 1.234 or 1234'),
        (["0.5", "0,5", "1,234"], '"1,234" on row 3 could be'),
        (["85%", "90"], '"90" on row 2 has no percent sign, unlike "85%"'),
        (["0.5%", "0.7"], '"0.7" on row 2 has no percent sign'),
        *(([odd], "is not a number") for odd in ["1,2,3", "1 2", "%", "5%%", "10²", "1_0", "-"]),
    ],
)
def test_what_is_not_plainly_a_number_is_refused(refusal, written, message):
    assert message in refusal(column_of(*written).numbers)


def test_the_rest_of_the_file_can_settle_or_unsettle_a_mark(read, refusal):
    assert read("y;p\n0,5;1,234\n").column("p").numbers().tolist() == [1.234]
    assert "could be" in refusal(read("y;p\n0,5;1.234\n").column("p").numbers)


def test_numeric_share_counts_only_present_values():
    assert column_of("1", "1,234", "x", "x", "NA", None).numeric_share() == 0.5
    assert column_of([1, 3], [2, 4]).numeric_share() == 0
    assert column_of(date(2024, 1, 1)).numeric_share() == 0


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


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["2024-01-31", None], ["2024-01-31", "NaT"]),
        (["2024-01-31 10:00:00.5"], ["2024-01-31T10:00:00.5"]),
        (["2024-01-31T10:00:00Z"], ["2024-01-31T10:00"]),
        (
            ["2024-01-31T01:00:00+05:30", "2024-01-31 10:00-0100"],
            ["2024-01-30T19:30", "2024-01-31T11"],
        ),
        (["2024/01/31", " 2024-1-2 ", "NA", ""], ["2024-01-31", "2024-01-02", "NaT", "NaT"]),
        (["01.02.2024"], ["2024-02-01"]),
        (["31 Jan 2024", "Jan 31, 2024", "31-JAN-24", "January 31st, 2024"], ["2024-01-31"] * 4),
        (["2024-01", "Feb 2024"], ["2024-01-01", "2024-02-01"]),
        (["01/02/2024", "13/02/2024 14:05"], ["2024-02-01", "2024-02-13T14:05"]),
        (["1/2/2024 12:05 AM", "1/13/24 1:00:09 pm"], ["2024-01-02T00:05", "2024-01-13T13:00:09"]),
        (["01/01/2024", "02/02/2024"], ["2024-01-01", "2024-02-02"]),
        ([date(2024, 1, 31)], ["2024-01-31"]),
        ([datetime(2024, 1, 1, 2, tzinfo=timezone(timedelta(hours=1)))], ["2024-01-01T01"]),
    ],
)
def test_dates(written, expected):
    expected = np.array(expected, dtype="datetime64[us]")
    np.testing.assert_array_equal(column_of(*written).dates(), expected)


def test_a_named_time_zone_becomes_utc():
    local = pl.Series([datetime(2024, 7, 1, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo")
    moments = read_table([{"x": local}], names=["x"]).column("x").dates()
    assert moments[0] == np.datetime64("2024-07-01")


@pytest.mark.parametrize(
    "written",
    [["20240131"], [2024], ["2013Q1"], ["May"], ["1.2.3"], ["10-20"], ["model 2024"], [None], [""]],
)
def test_what_is_no_date(written):
    assert column_of(*written).dates() is None


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["01/02/2024", "03/04/2024"], '"01/02/2024" on row 1 could have the day or the month'),
        (["13/01/2024", "14/01/2024", "01/15/2024"], '"01/15/2024" on row 3 has the month first'),
        (["2024-01-01", "2024-01-02", "soon"], '"soon" on row 3 is not a date'),
        (["2024-01-01", "2024-01-02", "2024-02-30"], '"2024-02-30" on row 3 is not a date'),
    ],
)
def test_unclear_dates_are_refused(refusal, written, message):
    assert message in refusal(column_of(*written).dates)
