from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from core.tables.examples import one

from howsure._core.tables import limits


def test_a_sheet_keeps_every_digit_and_every_type(workbook, cells):
    rows = [
        [12, 0.1234567890123456, date(2024, 1, 31)],
        ["007", 1e-12],
        [],
        [True, "0,5"],
        ["NA", 1],
    ]
    titled = [[], ["Results"], *([None, *row] for row in [["y", "p", "day"], *rows])]
    table = one(workbook(notes=[["Read me"]], data=titled), ["y", "p", "day"])
    assert cells(table, "y") == ["12", "007", "True", "NA"]
    assert table.column("p").numbers().tolist() == [0.1234567890123456, 1e-12, 0.5, 1]
    assert table.column("day").dates().tolist() == [datetime(2024, 1, 31), None, None, None]
    assert table.column("p").locate(np.array([0, 2])) == "rows 4 and 7"
    assert {"sheet", "header_row", "empty_rows"} <= {note.code for note in table.notes}


def test_an_error_cell_is_no_missing_value(workbook, refusal):
    table = one(workbook(data=[["y", "p"], ["a", 1], ["b", "#N/A"]]))
    assert '"#N/A" on row 3 is not a number' in refusal(table.column("p").numbers)


def test_the_user_chooses_among_matching_sheets(workbook, refusal, cells):
    book = workbook(val=[["y", "p"], ["a", 1]], test=[["y", "p"], ["b", 1]])
    assert 'sheets "val" and "test". Choose one by giving the file as "book.xlsx#val"' in refusal(
        one, book
    )
    assert cells(one("book.xlsx#Test"), "y") == ["b"]
    assert one("book.xlsx#test").sources[0].paths == (Path("book.xlsx"),)
    assert 'Did you mean "test"?' in refusal(one, "book.xlsx#tset")


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(refusal):
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1048576", 1)
    assert "column XFD and row 1048576" in refusal(one, "book.xlsx")


@pytest.mark.parametrize("limit", ["TEXT_BYTES", "WORKBOOK_BYTES", "CELLS"])
def test_limits(workbook, refusal, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    assert "limit" in refusal(one, workbook(data=[["y", "p"], ["a", 1]]))


def test_a_point_in_a_sheet_with_decimal_commas_is_not_guessed(workbook, refusal):
    table = one(workbook(data=[["y", "p"], ["0,5", "1.200"], [1.234, "900"]]))
    assert "could be 1.2 or 1200" in refusal(table.column("p").numbers)
    assert "could be 1.234 or 1234" in refusal(table.column("y").numbers)
