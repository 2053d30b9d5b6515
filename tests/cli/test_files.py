"""However a table was saved or split, the numbers are those of the clean file."""

import re
from pathlib import Path

import polars as pl
import pytest

FLAGS = (
    "--id id --label late --model new --baseline old --slice city --group crew "
    "--metric accuracy --metric roc_auc --metric brier"
)


def numbers(report):
    """Without the names of columns, which follow the file's spelling."""
    fields = ("value", "low", "high", "n")
    return (
        [[each[field] for field in fields] for each in report["estimates"]],
        [each["p_adjusted"] for each in report["comparisons"] + report["slice_tests"]],
        [each["slice"][0]["value"] for each in report["slices"]],
    )


@pytest.fixture
def clean(rows, saved):
    return numbers(saved(f"test.csv {FLAGS}"))


def european(text):
    return text.replace(",", ";").replace(".", ",")


def in_percent(text):
    return re.sub(r"0\.(\d)", r"\g<1>0%", text)


SAVED_AS = {
    "semicolons and decimal commas": lambda text: european(text).encode(),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "cp1252 with CRLF": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "a title": lambda text: f"Results, May\n\n{text}".encode(),
    "empty rows": lambda text: text.replace("r050", "\n,,,,,\nr050").encode() + b"\n\n",
    "another case": lambda text: text.replace("late,new", " Late ,NEW").encode(),
    "percent signs": lambda text: in_percent(text).encode(),
    "true and false": lambda text: (
        text.replace(",1,0.", ",TRUE,0.").replace(",0,0.", ",FALSE,0.").encode()
    ),
    "all at once": lambda text: f"Résumé\n{european(in_percent(text))};;;;;\n".encode("cp1252"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it(clean, saved, way):
    Path("other.csv").write_bytes(SAVED_AS[way](Path("test.csv").read_text("utf-8")))
    assert numbers(saved(f"other.csv {FLAGS}")) == clean


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.parquet", pl.DataFrame.write_parquet),
        ("t.jsonl", pl.DataFrame.write_ndjson),
        ("t.json", pl.DataFrame.write_json),
        ("t.xlsx", pl.DataFrame.write_excel),
        ("t.tsv", lambda rows, name: rows.write_csv(name, separator="\t")),
    ],
)
def test_every_format_with_its_rows_in_another_order(clean, rows, saved, name, write):
    write(rows.reverse(), name)
    assert numbers(saved(f"{name} {FLAGS}")) == clean


@pytest.mark.parametrize("table", ["parts", "'parts/*.csv'"])
def test_a_table_in_parts(clean, rows, saved, table):
    Path("parts").mkdir()
    rows[:30].write_csv("parts/b.csv")
    rows[30:].write_csv("parts/a.csv")
    assert numbers(saved(f"{table} {FLAGS}")) == clean


def test_files_join_by_id_and_not_by_position(clean, rows, saved):
    rows.drop("new", "old").write_csv("truth.csv")
    rows.select("id", p="new").reverse().write_parquet("ours.parquet")
    rows.select("id", p="old").sample(fraction=1, shuffle=True, seed=0).write_ndjson("theirs.jsonl")
    flags = FLAGS.replace("new", "ours.p").replace("old", "theirs.p")
    assert numbers(saved(f"truth.csv ours.parquet theirs.jsonl {flags}")) == clean


def test_an_id_that_one_file_lacks_is_a_missing_prediction(rows, saved, refused):
    rows.select("id", "late").write_csv("truth.csv")
    rows.select("id", "new")[5:].write_csv("ours.csv")
    flags = "truth.csv ours.csv --label late --model new --metric accuracy"
    assert "--id" in refused(f"report {flags}")
    message = refused(f"report {flags} --id id")
    assert "5 of 100 rows" in message
    assert "--missing wrong" in message
    assert saved(f"{flags} --id id --missing wrong")["estimates"][0]["value"] == 0.8


def test_what_was_inferred_is_printed(rows, howsure):
    Path("other.csv").write_text(european(Path("test.csv").read_text("utf-8")), "utf-8")
    summary = " ".join(howsure(f"report other.csv {FLAGS} -o r.md").out.split())
    for inferred in ("Binary classification", "semicolons", "decimal commas"):
        assert inferred in summary


def test_one_files_copy_of_a_shared_column_can_be_used_alone(rows, saved):
    rows.select("id", "late", p="new").write_csv("a.csv")
    rows.select("id", p="old").write_csv("b.csv")
    report = saved("a.csv b.csv --id id --label late --model b.p --metric accuracy")
    assert report["estimates"][0]["value"] == 0.7
