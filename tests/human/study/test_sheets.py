import csv
import zipfile
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from human.study.made_up import DATABASE, KINDS, OUTSIDE, SYSTEMS, assignments, item_table
from PIL import Image

from howsure.human._study.export import read_study

FIRST = "sheets/1-rater1.xlsx"


def sheet(path=FIRST):
    return fastexcel.read_excel(path).load_sheet("Items", dtypes="string").to_polars()


def unzipped(path=FIRST):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode("latin-1") for name in archive.namelist()}


def filled(path=FIRST):
    """By a rater who prefers the new system."""
    choice = pl.when(pl.col("A").str.contains("good")).then(pl.lit("A")).otherwise(pl.lit("B"))
    return sheet(path).with_columns(choice.alias("Your answer"))


def winners():
    columns = read_study(DATABASE)[1]
    return [columns.get(side, {row: side})[row] for row, side in enumerate(columns["winner"])]


@pytest.fixture
def sheets(howsure, created):
    def write(kind="pairwise", **changes):
        created(kind, **changes)
        assert howsure("study sheets study.toml").code == 0

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_a_sheet_has_one_raters_screens_and_nothing_secret(sheets, kind):
    sheets(kind)
    assert "secret" not in str(unzipped()).lower()
    assert "Take care." in str(unzipped())
    assert sheet()["Row code"].to_list() == [each.code for each in assignments() if each.rater == 1]


def test_text_stays_text(sheets):
    texts = ["=1+1", "{=A1}", "+1", "007", "http://127.0.0.1/", "<r><t>x</t></r>", "_x0041_"]
    sheets("rubric", table=item_table(7).with_columns(prompt=pl.Series(texts)), raters={"count": 2})
    assert set(sheet()["Prompt"]) == {*texts, "Prompt x"}
    assert not any("<f" in xml.replace("<formula1", "") or "<hyperlink" in xml
                   for name, xml in unzipped().items() if "worksheets" in name)  # fmt: skip


def test_images_are_placed_without_their_names(sheets):
    for name in SYSTEMS:
        Image.new("RGB", (9, 9), "red" if "old" in name else "blue").save(
            f"{name}.jpg", comment=name
        )
    table = item_table().with_columns(**{name: pl.lit(f"{name}.jpg") for name in SYSTEMS})
    sheets(table=table, items={"images": SYSTEMS}, checks=[])
    assert unzipped()["xl/drawings/drawing1.xml"].count("<xdr:pic>") == 8
    assert "secret" not in str(unzipped())


def test_sheets_wait_for_consent_and_overwrite_nothing(howsure, created, refused):
    created("pairwise", raters=OUTSIDE | {"count": None, "names": ["../a", "..:a"]})
    assert "then give --consented" in refused("study sheets study.db")
    assert howsure("study sheets study.db --consented").code == 0
    assert sorted(path.name for path in Path("sheets").iterdir()) == ["1-_a.xlsx", "2-_a.xlsx"]
    assert OUTSIDE["consent"] in str(unzipped("sheets/1-_a.xlsx"))
    assert "is not empty" in refused("study sheets study.db --consented")
    assert "Cannot write to the folder" in refused("study sheets study.db --consented -o items.csv")


def test_a_text_too_long_for_a_cell_is_refused_and_not_cut(created, refused):
    created("pairwise", table=item_table().with_columns(prompt=pl.lit("x" * 40_000)))
    assert "a spreadsheet's cell holds only 32,767" in refused("study sheets study.db")


def test_sheets_come_back_as_people_save_them_and_count_once(howsure, sheets):
    sheets()
    first, second, third = map(filled, sorted(Path("sheets").iterdir()))
    Path("back").mkdir()
    first.sort("Row code").write_excel("back/first.xlsx")
    second.select(pl.all().str.to_lowercase()).rename(str.upper).write_csv("back/second.csv")
    with Path("back/third.csv").open("w", encoding="utf-16", newline="") as file:
        rows = [(*row[::-1], "a remark") for row in third.rows()]
        header = [*third.columns[::-1], "Notes"]
        csv.writer(file, delimiter=";").writerows(
            [["Done!"], header, *rows[:2], [""] * 7, *rows[2:]]
        )
    files = "back/first.xlsx back/second.csv back/third.csv"
    assert (
        howsure(f"study import study.db {files} back/second.csv").out
        == "15 new answers, 5 known already.\n"
    )
    assert howsure("study import study.db back").out == "0 new answers, 15 known already.\n"
    assert howsure("study import study.db sheets").out == "0 new answers, 15 left blank.\n"
    protocol, columns = read_study(DATABASE)
    assert (winners(), columns["seconds"]) == (["secret_new"] * 12, [None] * 12)
    assert [each.passed for each in protocol.attention] == [1, 1, 1]


def test_ratings_come_back_as_numbers_and_a_row_needs_them_all(howsure, refused, sheets):
    sheets("rubric")
    truth = sheet().with_columns(pl.lit("\uff13").alias("Your rating: truth"))
    truth.write_excel("half.xlsx")
    assert '"Your rating: style" is missing on row 2' in refused("study import study.db half.xlsx")
    truth.with_columns(pl.lit("0,0").alias("Your rating: style")).write_csv("whole.csv")
    assert howsure("study import study.db whole.csv").code == 0
    assert read_study(DATABASE)[1]["rating"] == [3, 0] * 8


def test_a_task_takes_only_the_answers_that_its_arm_asks(howsure, refused, sheets):
    sheets("task")
    decided = sheet().with_columns(pl.lit(" late").alias("Your answer"))
    decided.with_columns(pl.lit("Fog").alias("Your answer 2")).write_csv("all.csv")
    assert '"Your answer 2" is not asked on line' in refused("study import study.db all.csv")
    aided = pl.when(pl.col("The model's advice").is_not_null()).then(pl.lit("Fog"))
    decided.with_columns(aided.alias("Your answer 2")).write_csv("asked.csv")
    assert howsure("study import study.db asked.csv").code == 0
    columns = read_study(DATABASE)[1]
    assert columns["answer"] == ["1"] * 6
    assert columns["understanding"] == [None if a == "secret_alone" else 1 for a in columns["arm"]]


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("Your answer", "A?", '"A?" on line 5 of back.csv. It must be "A", "Tie" or "B".'),
        ("Row code", None, "an answer but no row code on line 5 of back.csv"),
        ("Row code", "bcd", 'The row code "bcd" on line 5 of back.csv is not in this study'),
    ],
)
def test_one_bad_row_stops_the_whole_import(refused, sheets, column, text, message):
    sheets()
    filled().with_columns(filled()[column].scatter(3, text)).write_csv("back.csv")
    assert message in refused("study import study.db back.csv")


def test_other_answers_to_the_same_rows_are_never_taken_silently(howsure, refused, sheets):
    sheets()
    filled().write_csv("first.csv")
    filled().with_columns(pl.lit("tie").alias("Your answer")).write_csv("second.csv")
    filled().drop("Row code").write_csv("bare.csv")
    assert 'has no column "Row code"' in refused("study import study.db bare.csv")
    assert "answered differently" in refused("study import study.db first.csv second.csv --replace")
    assert howsure("study import study.db first.csv").code == 0
    assert "give --replace" in refused("study import study.db second.csv")
    assert "5 replaced" in howsure("study import study.db second.csv --replace").out
    assert winners() == ["tie"] * 4
    howsure("study withdraw study.db rater1")
    assert "or its rater was withdrawn" in refused("study import study.db first.csv")
