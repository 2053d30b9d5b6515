import errno
import hashlib
import subprocess
import sys
import uuid
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from howsure._core.tables import limits, read_table

COLUMNS = {"y": ["b", None, "NA"], "p": [0.25, 0.5, None], "other": [1, 2, 3]}
FRAMES = {
    "dict": dict,
    "dict of arrays": lambda columns: {key: np.array(each) for key, each in columns.items()},
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categories": lambda columns: pd.DataFrame(columns, dtype="category"),
    "pandas index": lambda columns: pd.DataFrame(columns).set_index(["y", "p"]),
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
}


def one(source, names=("y", "p"), id=None):
    return read_table([source], names=names, id=id)


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_frames(make, cells):
    table = one(make(COLUMNS))
    assert table.names == ("y", "p", "other")
    assert cells(table, "y") == ["b", None, "NA"]
    np.testing.assert_array_equal(table.column("p").numbers(), [0.25, 0.5, np.nan])
    assert (table.sources[0].sha256, table.sources[0].paths) == (None, ())


def test_pandas_frames_and_workbooks_need_no_pyarrow(workbook):
    workbook(data=[["y", "p"], ["a", "#DIV/0!"]])
    script = """
import sys
sys.modules["pyarrow"] = None
from howsure._core.tables import read_table
assert read_table(["book.xlsx"], names=["p"]).column("p").spelled([0]) == ["#DIV/0!"]
assert "pandas" not in sys.modules
import pandas as pd
frame = pd.DataFrame({
    "text": ["a", None],
    "count": pd.array([2**60 + 1, None], dtype="Int64"),
    "kind": pd.Categorical(["x", None]),
    "at": pd.to_datetime(["2024-01-01T01:30+01:00", None]),
})
table = read_table([frame], names=["*"])
levels = [table.column(name).texts().levels for name in frame]
assert levels == [("a",), (str(2**60 + 1),), ("x",), ("2024-01-01 00:30:00",)], levels
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "of type list, which is not a table"),
        (pd.Series([1]), "not a table"),
        (pa.array([1]), "not a table"),
        ({"y": [1], "p": [1, 2]}, '2 values under "p", but 1 under "y"'),
        ({"y": "abc"}, 'no list of values under "y"'),
        ({}, "no rows"),
        (pl.LazyFrame({"y": ["a"]}).cast(pl.Int64), "cannot be read"),
    ],
)
def test_what_is_no_frame(refusal, source, message):
    assert message in refusal(one, source)


def test_parquet_with_odd_names_and_structs(cells):
    frame = pl.DataFrame({"^y.*$": [1], "*": [2], "meta": [{"topic": "law"}]})
    with Path("a[1].PARQUET").open("wb") as file:
        frame.write_parquet(file)
    table = one("a[1].PARQUET", ["^y.*$", "meta.topic"])
    assert (cells(table, "^y.*$"), cells(table, "meta.topic")) == (["1"], ["law"])
    assert table.sources[0].sha256 == hashlib.sha256(Path("a[1].PARQUET").read_bytes()).hexdigest()


def test_json_keeps_numbers_as_written(read, cells):
    lines = '{"y": 250.10, "m": {"p": 1}}\n\n{"y": 12345678901234567890}\n{"y": true}\n{"y": NaN}\n'
    table = read(lines, "test.jsonl", names=["y", "m.p"])
    assert cells(table, "y") == ["250.10", "12345678901234567890", "True", None]
    assert cells(table, "m.p") == ["1", None, None, None]
    assert table.column("y").locate(np.array([1])) == "line 3"


@pytest.mark.parametrize("shape", ["{}", '{{"version": 1, "rows": {}}}'])
def test_json_records(read, cells, shape):
    table = read(shape.format('[{"y": "a"},\n {"p": 1, "y": "\\ud800"}]'), "test.json")
    assert cells(table, "y") == ["a", "\\ud800"]
    assert table.column("p").locate(np.array([1])) == "record 2"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"y": 1}\n{"y": }\n', "not valid JSON at line 2, column 7"),
        ('{"y": 1}\n{"y": 1\n{"y": 1}\n', "starts on line 2"),
        ('{"y": 1}\n[1]\n', "no JSON object as line 2"),
        ('{"y": 1, "y": 2}', 'key "y" twice'),
        ("[1, 2]", 'orient="records"'),
        ("[]", "no rows"),
        ("[" * 100_000, "levels deep"),
        ("[" + '{"a":' * 60 + "1" + "}" * 60 + "]", "levels deep"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_json(read, refusal, content, message):
    assert message in refusal(read, content, "test.json")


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


@pytest.mark.parametrize("given", ["parts", "parts/*.csv"])
def test_parts_stack_in_sorted_order(write, cells, given):
    write("P,y\n3,c\n4,d\n", "parts/b.csv")
    write("y,p\na,1\nb,2\n", "parts/a.csv")
    write("y,p\n", "parts/c.csv")
    write("", "parts/_SUCCESS")
    table = one(given)
    assert cells(table, "y") == ["a", "b", "c", "d"]
    assert table.column("p").numbers().tolist() == [1, 2, 3, 4]
    located = table.column("p").locate(np.array([1, 2, 3]))
    assert located == f"line 3 of {Path('parts/a.csv')} and lines 2 and 3 of {Path('parts/b.csv')}"
    assert (table.sources[0].format, len(table.sources[0].paths)) == ("CSV, in 3 parts", 3)


def test_partition_folders_are_columns(write, cells):
    write("y\na\n", "logs/day=1/part.csv")
    write("y\nb\n", "logs/day=2/part.csv")
    assert cells(one("logs", ["day", "y"]), "day") == ["1", "2"]


def test_parts_need_the_same_columns(write, refusal):
    write("y,p\na,1\n", "parts/a.csv")
    write("y\nb\n", "parts/b.csv")
    assert 'a.csv has the column "p", which' in refusal(one, "parts")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("tset.csv", 'tset.csv does not exist. Did you mean "test.csv"?'),
        ("*.tsv", "No file matches *.tsv"),
        ("docs", "docs holds no table"),
        ("docs/a.pdf", "not in a format that can be read"),
        ("bad.parquet", "cannot be read as Parquet"),
        ("bad.xlsx", "cannot be read as an Excel workbook"),
        ("a\0.csv", "a\\x00.csv"),
        ("", "file name is empty"),
    ],
)
def test_files_that_cannot_be_read(write, refusal, given, message):
    for name in ["test.csv", "docs/a.pdf", "bad.parquet", "bad.xlsx"]:
        write("y,p\na,1\n", name)
    assert message in refusal(one, given)


def test_a_file_without_permission(write, refusal, monkeypatch):
    def deny(path):  # no file mode would stop tests that run as root
        raise PermissionError(errno.EACCES, "Permission denied")

    write("y\na\n")
    monkeypatch.setattr(Path, "read_bytes", deny)
    assert "cannot be opened (Permission denied)" in refusal(one, "test.csv")


def test_a_point_in_a_sheet_with_decimal_commas_is_not_guessed(workbook, refusal):
    table = one(workbook(data=[["y", "p"], ["0,5", "1.200"], [1.234, "900"]]))
    assert "could be 1.2 or 1200" in refusal(table.column("p").numbers)
    assert "could be 1.234 or 1234" in refusal(table.column("y").numbers)


def test_a_stored_uuid_joins_with_its_text(write):
    id = uuid.UUID(int=2**127 + 5)
    sources = [pa.table({"id": pa.array([id.bytes], pa.uuid())}), write(f"id,y\n{id},a\n")]
    assert read_table(sources, names=["y"], id="id").rows == 1


def test_dates_made_with_the_wrong_unit(refusal):
    frame = {"y": pl.Series([0, 1_700_000_000]).cast(pl.Date)}
    assert 'thousands of years away in column "y" (row 2)' in refusal(one, frame)
