import csv

import numpy as np
import pytest

from howsure._core.errors import InputError
from howsure._core.tables import limits, read_table

CLEAN = "y,p\nSüd,0.25\nNA,0.5\nNone,1\n"
SAVED_OTHERWISE = {
    "semicolons": ("y;p\nSüd;0,25\nNA;0,5\nNone;1\n", {"separator", "decimal_comma"}),
    "tabs": (CLEAN.replace(",", "\t"), {"separator"}),
    "bars": (CLEAN.replace(",", "|"), {"separator"}),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), {"separator", "header_row"}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding"}),
    "cp1252": (CLEAN.encode("cp1252"), {"encoding"}),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), set()),
    "crlf": (CLEAN.replace("\n", "\r\n"), set()),
    "mixed line ends": ("y,p\rSüd,0.25\r\nNA,0.5\nNone,1", set()),
    "title": ('Results, "final", v2\n\n' + CLEAN, {"header_row"}),
    "metadata": ("model,p\nrows,3\n" + CLEAN, {"header_row"}),
    "two-row header": ("truth,model\n" + CLEAN, {"header_row"}),
    "empty rows": ('y,p\n\nSüd,0.25\n,\n  \nNA,0.5\n"",""\nNone,1\n', {"empty_rows"}),
    "empty rows at the end": (CLEAN + "\n,\n\n", set()),
    "header again": (CLEAN.replace("NA,", "y,p\nNA,"), {"repeated_header"}),
    "trailing separators": (CLEAN.replace("\n", ",\n"), set()),
    "trailing on data only": ("y,p\nSüd,0.25,\nNA,0.5,\nNone,1,\n", set()),
    "trailing on one line": ("y,p\nSüd,0.25,,\nNA,0.5\nNone,1\n", set()),
    "trailing on the header": (CLEAN.replace("y,p", "y,p,"), set()),
    "header case": (CLEAN.replace("y,p", " Y ,P"), set()),
    "padded": ('p, y\n0.25, "Süd"\n0.5, NA\n1, None\n', set()),
    "all quoted": ('"y","p"\n"Süd","0.25"\n"NA","0.5"\n"None","1"\n', set()),
    "percent": ("y,p\nSüd,25%\nNA,50 %\nNone,100%\n", {"percent"}),
    "unnamed index": (",y,p\n0,Süd,0.25\n1,NA,0.5\n2,None,1\n", set()),
}


@pytest.mark.parametrize(("content", "codes"), SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, cells, content, codes):
    table = read(content)
    assert cells(table, "y") == ["Süd", "NA", "None"]
    assert table.column("p").numbers().tolist() == [0.25, 0.5, 1]
    assert {note.code for note in table.notes} == codes


def test_text_is_kept_as_written(read, cells):
    table = read('y,p\n007,1\n250.10,1\n a  B ,1\n"x, ""y""\nz",1\n ,1\n"",1\n')
    assert cells(table, "y") == ["007", "250.10", " a  B ", 'x, "y"\nz', None, None]
    assert table.column("y").texts().levels == (" a  B ", "007", "250.10", 'x, "y"\nz')


def test_lines_are_those_of_an_editor(read):
    table = read('Title\n\nid,y,p\n3,"two\nlines",1\n\n1,b,2\n2,c,3\n', id="id")
    column = table.column("y")
    assert [column.locate(np.array([row])) for row in range(3)] == ["line 7", "line 8", "line 4"]
    assert column.locate(np.arange(3)) == "lines 4, 7 and 8"
    assert column.describe() == 'column "y" of test.csv'


def test_long_lists_of_lines_are_cut(read):
    column = read("y,p\n" + "a,1\n" * 9).column("y")
    assert column.locate(np.arange(9)) == "lines 2, 3, 4, 5, 6 and 4 more"


def test_a_stray_quote_swallows_no_rows(read, cells):
    table = read('y,p\n5" disk,1\nb,2\n3" nail,3\n"Hi" she said,4\n')
    assert cells(table, "y") == ['5" disk', "b", '3" nail', '"Hi" she said']


@pytest.mark.parametrize("first", ["a", '"Hi" she said', '"a,\nb"', '5" disk'])
def test_a_last_field_may_break_its_line_after_a_separator(read, cells, first):
    table = read(f'y,p\n{first},"Dear Bo,\nhello"\nb,c\n')
    assert cells(table, "p") == ["Dear Bo,\nhello", "c"]


@pytest.mark.parametrize("last", ["c", 'c"'])
def test_a_tsv_file_may_be_written_without_quoting(read, cells, last):
    table = read(f'y\tp\n"a\t1\nb\t2\n{last}\t3\n', "test.tsv")
    assert cells(table, "y") == ['"a', "b", last]


def test_a_tsv_file_may_be_quoted(read, cells):
    assert cells(read('y\tp\n"a\nb"\t1\n"c"\t2\n', "test.TSV"), "y") == ["a\nb", "c"]


def test_a_single_column_keeps_its_missing_value(read, cells):
    assert cells(read('y\na\n""\ny\n'), "y") == ["a", None, "y"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,p\na,1\nb\nc,3\n", "test.csv has 1 field on line 3, but its header has 2. Give"),
        ("y,p\na,1\nb,0,5\n", "test.csv has 3 fields on line 3, but its header has 2. Put quotes"),
        ("y,p,note\na,1,\nb,0,5,\nc,1,\n", "4 fields on line 3"),
        ("y,p,\na,1,\nb,\nc,1,\n", "2 fields on line 3"),
        ("y,p\na,1\n#end\n", "1 field on line 3"),
        ('y,p\na,1\n"b,2\nc,3\n', "quote that is never closed on line 3"),
        ('y,p\na,"1\nb,2\n"c",3\n', "quote that is never closed on line 2"),
        ("", "test.csv is empty"),
        ("\n,,\n", "test.csv is empty"),
        (b"\xef\xbb\xbf", "test.csv is empty"),
        ("y,p\n", "test.csv has no rows of data"),
        ("y,p\na,1\nb\0,2\n", "NUL byte on line 3"),
        ("y,p\n,(%)\na,1\nb,2\n", "units or a second header on line 2"),
        ("y,p\nclass,score\n0,1\n1,2\n", "units or a second header on line 2"),
        ("y,p\na,1\nb,2\nTotal,3\n", "row of totals on line 4"),
        ("y,p\n0,1\n1,2\nMean,1.5\n", "row of totals on line 4"),
        ("y,q,p\na,x,1\nb,x,2\nAverage,,1.5\n", "row of totals on line 4"),
        ("y,p\na,1\nb,2\nc,4\n,7\n", "row of totals on line 5"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(read, refusal, content, message):
    assert message in refusal(read, content)


@pytest.mark.parametrize(
    "content",
    [
        "y,p\ngood,0.1\npoor,0.3\naverage,0.2\n",
        "y,p\ntotal,1\npartial,2\ntotal,3\n",
        "y,p\na,error\nb,2\nc,3\n",
        "y,p\na,1\nb,2\n,2\n",
    ],
)
def test_rows_that_only_resemble_totals_or_units_are_kept(read, content):
    assert read(content).rows == 3


def test_an_unknown_column_is_told_the_real_ones(read, refusal):
    table = read("My results\nlabel;p_new;p_old\na;0,5;1\nb;1;1\n", names=["p_nwe"])
    assert refusal(table.column, "p_nwe") == (
        'test.csv has no column "p_nwe". Did you mean "p_new"? '
        'Its columns are "label", "p_new" and "p_old".'
    )


def test_a_value_that_equals_a_name_is_no_header(read):
    table = read("a,b,c\n1,x,2\n2,x,2\n3,new,2\n4,x,2\n", names=["new"])
    assert (table.names, table.rows) == (("a", "b", "c"), 4)


def test_a_line_of_metadata_that_holds_the_one_name_is_no_header(read):
    assert read("metric,p\nid,y,q,p\n1,a,0,1\n2,b,0,1\n", names=["p"]).rows == 2


def test_real_files(real_data, cells):
    for path in sorted(real_data.glob("*/*.csv"))[:6]:
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        table = read_table([path], names=["*"])
        assert cells(table, header[-1]) == [row[-1] or None for row in rows]


def test_too_many_columns(read, refusal, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 2)
    assert "more than 2 columns" in refusal(read, "y,p,q\n1,2,3\n")


def test_points_before_three_digits_are_ambiguous_between_semicolons(tmp_path):
    path = tmp_path / "de.csv"
    path.write_text("y;p\n3.932;4.101\n850;1.020\n")
    with pytest.raises(InputError, match=r"could be 3\.932 or 3932"):
        read_table([path], names=["y"]).column("y").numbers()
    path.write_text("y;p\n3.932;4.1\n850;1.020\n")
    assert read_table([path], names=["y"]).column("y").numbers().tolist() == [3.932, 850]


@pytest.mark.parametrize("headers", [("y,p", "p,y"), ('"y";"p";"z"', '"z";"y";"p"')])
def test_joined_files_whose_columns_differ_in_order_are_refused(read, headers):
    row = "1,0" if "," in headers[0] else "1;0;1"
    with pytest.raises(InputError, match="header again on line 4, with the columns in another"):
        read("".join(f"{header}\n{row}\n{row}\n" for header in headers))
