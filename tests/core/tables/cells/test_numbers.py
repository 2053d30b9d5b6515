from datetime import date

import numpy as np
import pytest
from core.tables.examples import INF, NAN, column_of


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
