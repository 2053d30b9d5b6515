from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from core.tables.examples import column_of, one

from howsure._core.tables import read_table


def test_dates_made_with_the_wrong_unit(refusal):
    frame = {"y": pl.Series([0, 1_700_000_000]).cast(pl.Date)}
    assert 'thousands of years away in column "y" (row 2)' in refusal(one, frame)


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
