"""Cases 45 and 54, and what a reader's warning once stood beside: cells are what they show."""

from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from cli.conftest import howsure, refused, saved  # noqa: F401

from howsure._core.errors import InputError
from howsure._core.tables import read_table

# ruff: noqa: F811

pytestmark = pytest.mark.usefixtures("howsure")


def column(file, name):
    return read_table([file], names=["y", name]).column(name)


def in_csv(*cells):
    Path("t.csv").write_text("y,x\n" + "".join(f'1,"{each}"\n' for each in cells), "utf-8")
    return column("t.csv", "x")


def shown(column):
    texts = column.texts()
    return [texts.levels[code] if code >= 0 else None for code in texts.codes]


@pytest.mark.parametrize(
    ("most", "last", "message"),
    [("utf-8", "cp1252", "line 302 is not UTF-8"), ("cp1252", "utf-8", "though line 302 is")],
)
@pytest.mark.parametrize("row", ["1,{}\n", '{{"y": 1, "city": "{}"}}\n'])
def test_45_one_line_in_another_encoding_is_named(most, last, message, row):
    first, name = ("y,city\n", "t.csv") if row[0] == "1" else (row.format("Bern"), "t.jsonl")
    text = first + (row.format("Zürich") + row.format("Köln")) * 150
    Path(name).write_bytes(text.encode(most) + row.format("Köln").encode(last))
    with pytest.raises(InputError, match=message):
        column(name, "city")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_45_one_encoding_is_spelled_properly(encoding):
    cities = ["Zürich", "Köln", "„Fuß“", "CAFÉ”"]
    Path("t.csv").write_text("y,city\n" + "".join(f"1,{each}\n" for each in cities), encoding)
    assert shown(column("t.csv", "city")) == cities


def test_45_no_detector_is_asked():
    Path("t.csv").write_bytes("y,city\n1,Bern\n1,東京、大阪\n".encode("shift-jis"))
    with pytest.raises(InputError, match=r"neither UTF-8 nor Windows-1252 \(see line 3\)"):
        column("t.csv", "city")


def with_formulas(values):
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("R&D")
        sheet.write_row(1, 2, ["y", "p", "x"])
        for row, value in enumerate(values, 2):
            sheet.write_row(row, 2, [row % 2, 0.5])
            sheet.write_formula(row, 4, f"=C{row + 1}>0", None, value)
    return "t.xlsx"


@pytest.mark.parametrize("stored", [0, ""])
def test_54_formulas_that_were_never_calculated_stop_the_run(refused, stored):
    message = refused(f"report {with_formulas([stored] * 3)} --label y --model x")
    assert 'never calculated in column "x" (rows 3, 4 and 5)' in message
    assert list(column("t.xlsx", "p").numbers()) == [0.5] * 3


def test_54_formulas_with_results_are_read():
    assert list(column(with_formulas([0, 1, 0]), "x").numbers()) == [0, 1, 0]


def test_54_a_merged_value_stands_on_each_of_its_rows():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:C2", "A title")
        sheet.write_row("B3", ["y", "site"])
        sheet.write_column("B4", [1, 0, 1, None, 0, 1, 0, 1])
        sheet.merge_range("C4:C5", "north")
        sheet.merge_range("C6:C9", "south")
        sheet.write("C11", "west")
    assert shown(column("t.xlsx", "site")) == [*["north"] * 2, *["south"] * 3, None, "west"]


def test_54_a_pandas_index_of_two_levels_is_merged_too():
    frame = pd.DataFrame({"site": [*"aaabb"], "id": range(5), "y": [1, 0, 1, 0, 1]})
    frame.set_index(["site", "id"]).to_excel("t.xlsx", engine="xlsxwriter")
    assert shown(column("t.xlsx", "site")) == [*"aaabb"]


SECONDS = [5400, 90.5, 0, 129_600, 70 * 86_400]


@pytest.mark.parametrize("format", ["[h]:mm:ss", "h:mm:ss", "mm:ss.0"])
def test_54_excel_durations_are_seconds(saved, format):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": format})
        sheet.write_row("A1", ["y", "p"])
        sheet.write_column("A2", [each / 86_400 for each in SECONDS], style)
        sheet.write_column("B2", [(each + 60) / 86_400 for each in SECONDS], style)
    assert list(column("t.xlsx", "y").numbers()) == SECONDS
    assert "read as seconds" in str(saved("t.xlsx --label y --model p --task regression"))


def test_54_so_are_other_durations():
    frame = pd.DataFrame({"y": 1, "x": pd.to_timedelta(SECONDS, "s")})
    frame.to_parquet("t.parquet")
    frame.to_csv("p.csv")
    assert list(column("t.parquet", "x").numbers()) == SECONDS
    assert list(column("p.csv", "x").numbers()) == SECONDS
    assert list(in_csv(*(timedelta(seconds=each) for each in SECONDS)).numbers()) == SECONDS
    with pytest.raises(InputError, match="is not a number"):
        in_csv("1:30").numbers()


def test_54_early_dates_are_no_durations():
    days = [datetime(1901, 5, 1), datetime(1903, 2, 1)]
    pd.DataFrame({"y": 1, "x": days}).to_excel("t.xlsx", engine="xlsxwriter", index=False)
    assert column("t.xlsx", "x").dates().tolist() == days


@pytest.mark.parametrize("frequency", ["M", "Q", "Q-MAR", "Y", "W", "W-WED", "D", "h", "min"])
@pytest.mark.parametrize("format", ["parquet", "feather"])
def test_54_periods_are_spelled_as_pandas_does(frequency, format):
    periods = pd.period_range("2024-01-31", periods=7, freq=frequency)
    getattr(pd.DataFrame({"y": 1, "x": [*periods, pd.NaT]}), f"to_{format}")(f"t.{format}")
    assert shown(column(f"t.{format}", "x")) == [*map(str, periods), None]


@pytest.mark.parametrize(
    "dates",
    [
        ["24-01-31", "24-02-01", "24-03-15"],
        ["24/01/31 09:00", "24/02/01 10:00"],
        ["22.01.01", "23.02.01"],
    ],
)
def test_54_a_short_year_that_could_be_first_stops_the_run(dates):
    with pytest.raises(InputError, match="on line 2 could have the year first or last"):
        in_csv(*dates).dates()


@pytest.mark.parametrize("dates", [["01/31/24", "02/01/24"], ["31/1/24", "1/2/24"]])
def test_54_one_that_can_only_be_last_is_read(dates):
    assert in_csv(*dates).dates().tolist() == [datetime(2024, 1, 31), datetime(2024, 2, 1)]


def test_a_time_without_a_zone_is_not_utc_among_local_times():
    with pytest.raises(InputError, match="on line 3 has no time zone"):
        in_csv("2024-01-31 23:00-08:00", "2024-01-31 23:30").dates()
    assert in_csv("2024-01-31 23:00Z", "2024-01-31 23:30").dates()[1] == datetime(
        2024, 1, 31, 23, 30
    )


def test_a_failed_lookup_is_no_class(refused):
    Path("t.csv").write_text("y,p\n" + "cat,cat\ndog,dog\n" * 5 + "#N/A,#N/A\n")
    assert "--missing" in refused("report t.csv --label y --model p")
    assert shown(in_csv("a", "#REF!", "NA")) == ["a", None, "NA"]


@pytest.mark.parametrize("rows", [["0,0.2", "1,0.7"], ["cat,dog", "dog,dog"]])
def test_rows_above_the_header_are_not_lost(refused, rows):
    Path("t.csv").write_text("\n".join([*rows * 3, "y,p", *rows * 3]))
    assert "data above its header" in refused("report t.csv --label y --model p")
    Path("t.csv").write_text("\n".join(["Version,3", "y,p", *rows * 3]))
    assert len(column("t.csv", "p")) == 6


def test_an_empty_line_of_a_lone_column_is_not_lost(refused):
    Path("t.csv").write_text("right\n1\n0\n\n1\n")
    assert "nothing on line 4" in refused("report t.csv --model right --task scores")
