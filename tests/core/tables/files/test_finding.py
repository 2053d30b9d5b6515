import errno
import gzip
from pathlib import Path

import numpy as np
import pytest
from core.tables.examples import CSV, one, values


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


@pytest.mark.parametrize(
    ("other", "message"), [("part-1.csv.gz", "copies of one table"), ("part-2.xls", "named like")]
)
def test_a_folder_neither_doubles_nor_drops_a_part(write, refusal, other, message):
    write(CSV, "parts/part-1.csv")
    write(gzip.compress(CSV), f"parts/{other}")
    assert message in refusal(values, "parts")
