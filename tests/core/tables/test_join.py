import numpy as np
import polars as pl
import pytest

from howsure._core.tables import read_table


@pytest.fixture
def joined(write):
    """Joins files, given as their stems and text, on `id`."""

    def joined(*names, **files):
        paths = [write(text, f"{stem}.csv") for stem, text in files.items()]
        return read_table(paths, names=names, id="id")

    return joined


def test_rows_meet_by_id_not_by_position(joined, cells):
    table = joined(
        "y", "p", truth="id,y\na,1\nb,0\nc,1\nd,0\n", pred="ID,p\nb,0\n a ,1\nd,0\nc,1\n"
    )
    assert cells(table, "y") == cells(table, "p") == ["1", "0", "1", "0"]
    assert (table.names, table.notes) == (("id", "y", "p"), ())


def test_several_tables_need_an_id(refusal):
    assert "with --id" in refusal(read_table, [{"y": [1]}, {"p": [1]}], names=["y", "p"])


def test_repeated_ids_are_named_with_their_lines(joined, refusal):
    message = refusal(joined, "p", pred="id,p\na,1\nb,0\nc,0\nd,1\na,1\nb,0\n")
    assert 'pred.csv repeats the ids "a" (lines 2 and 6) and "b" (lines 3 and 7)' in message
    assert "--group" in message


def test_empty_ids_are_refused(joined, refusal):
    assert "for 1 of 2 rows (line 3)" in refusal(joined, "p", pred="id,p\na,1\n ,0\n")


def test_ids_in_one_file_only_give_missing_cells(joined, cells):
    table = joined("y", "p", truth="id,y\n7,a\n1,b\n2,c\n", pred="id,p\n007,1\n1,2\n2,\n")
    assert cells(table, "id") == ["007", "1", "2", "7"]
    assert cells(table, "y") == [None, "b", "c", "a"]
    assert cells(table, "p") == ["1", "2", None, None]
    assert table.column("p").locate(np.array([2, 3])) == 'line 4, and id "7", which it lacks'
    assert (
        table.notes[0].message == 'truth.csv lacks 1 of the 4 ids in the joined files (id "007").'
    )


def test_files_with_no_id_in_common_are_refused(joined, refusal):
    message = refusal(joined, "y", "p", truth="id,y\n1,a\n", pred="id,p\nq1,1\n")
    assert 'truth.csv has id "1"; pred.csv has id "q1"' in message


@pytest.mark.parametrize("ids", [[10, 9], [10.0, 9.0], ["10", "9"], ["10.0", "9.0"]])
def test_whole_numbers_are_the_same_ids_in_any_type(write, cells, ids):
    sources = [write("id,y\n9,a\n10,b\n"), {"id": ids, "p": [2, 1]}]
    table = read_table(sources, names=["y", "p"], id="id")
    assert [cells(table, name) for name in ("id", "y", "p")] == [
        ["9", "10"],
        ["a", "b"],
        ["1", "2"],
    ]


def test_float_ids_that_have_lost_digits_are_refused(refusal):
    assert "too large" in refusal(read_table, [{"id": [1e18]}], names=[], id="id")


def test_a_column_in_two_files_takes_its_stem(joined, refusal, cells):
    table = joined("p", "new.p", "old.p", new="id,p\na,1\nb,2\n", old="id,p\na,1\nb,3\n")
    assert table.names == ("id", "new.p", "old.p")
    assert (cells(table, "old.p"), table.column("old.p").name) == (["1", "3"], "old.p")
    assert table.has("p")
    assert 'differ (id "b"). Say which is meant: "new.p" or "old.p".' in refusal(table.column, "p")


def test_a_column_that_agrees_needs_no_stem(joined, cells):
    table = joined("y", new="id,y\na,1\nb,0\n", old="id,y\nb,False\nc,1\n")
    assert cells(table, "y") == ["1", "0", "1"]
    assert table.column("y").locate(np.array([0, 2])) == "line 2 of new.csv, and line 3 of old.csv"


def test_equal_stems_give_way_to_folders_and_frames_are_numbered(write):
    paths = [write("id,p\na,1\n", f"{run}/pred.csv") for run in ("new", "old")]
    table = read_table([*paths, pl.DataFrame({"id": ["a"], "p": [1]})], names=["p"], id="id")
    assert table.names == ("id", "new.p", "old.p", "table3.p")


def test_patterns(joined, refusal):
    text = "id,p_dog,P_Cat,q\na,{},0.5,1\n"
    table = joined("p_*", new=text.format(0.5))
    assert {star: each.name for star, each in table.expand("p_*").items()} == {
        "dog": "p_dog",
        "Cat": "P_Cat",
    }
    assert 'no column that matches "z_*"' in refusal(table.expand, "z_*")
    both = joined("old.p_*", "p_*", new=text.format(0.5), old=text.format(0.25))
    assert both.expand("old.p_*")["dog"].numbers().tolist() == [0.25]
    assert '"new.p_dog" or "old.p_dog"' in refusal(both.expand, "p_*")


def test_an_exact_header_wins_and_unclear_ones_are_refused(read, refusal, cells):
    table = read("Ab,aB,y,y,cafe\u0301\n1,2,3,4,5\n", names=["ab", "y", "CAFÉ"])
    assert (cells(table, "aB"), cells(table, "CAFÉ")) == (["2"], ["5"])
    assert '"Ab" (column 1) and "aB" (column 2)' in refusal(table.column, "ab")
    assert "Rename all but one." in refusal(table.column, "y")
    assert not table.has("z")
