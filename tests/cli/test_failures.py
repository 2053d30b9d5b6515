"""Error analysis, its export, and the switch that withholds row content."""

import base64
import csv
import io
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import howsure as hs
from howsure._core.task import Task

BASIC = "test.csv --label late --model new --baseline old --id id"


def ids(examples):
    return [each["row"] for each in examples]


def exported(path="failures.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_failures_and_what_was_fixed_and_broken(saved, rows):
    rows.with_columns(
        old=pl.when(pl.col("id") == "r039").then(0.7).otherwise("old"),
        new=pl.when(pl.col("id") == "r035").then(0.01).otherwise("new"),
    ).write_csv("test.csv")
    found = saved(BASIC)["failures"]
    wrong = {f"r{i:03}" for i in range(30, 45)}
    assert (found["all"]["rows"], found["all"]["share"]["value"]) == (15, 0.15)
    assert set(ids(found["all"]["examples"])) < wrong
    first = found["extreme"][0]
    assert [first[k] for k in ("row", "truth", "prediction", "confidence")] == [
        "r035",
        "1",
        "0",
        0.99,
    ]
    (turnover,) = found["turnover"]
    assert (turnover["fixed"]["rows"], ids(turnover["broken"]["examples"])) == (15, ["r039"])
    assert turnover["broken"]["examples"][0]["baseline"] == "1"
    assert (found["everyone"]["rows"], ids(found["everyone"]["examples"])[0]) == (14, "r035")


def test_typical_failures_follow_the_weights():
    table = {"y": [1] * 2000, "p": [0] * 2000, "w": [1] * 1900 + [2000] * 100}
    found = hs.evaluate(table, label="y", model="p", weight="w", metrics="accuracy").to_dict()
    assert min(map(int, ids(found["failures"]["all"]["examples"]))) > 1900


@pytest.mark.parametrize(
    ("roles", "kind", "count", "worst"),
    [
        ({"label": "zero", "model": "size", "task": "regression"}, "worst", 10, "100"),
        ({"model": "size", "task": "scores", "better": "higher"}, "worst", 10, "1"),
        ({"model": "stars", "task": "scores", "better": "lower"}, "worst", 20, "5"),
        ({"model": "even", "task": "scores", "better": "higher"}, "wrong", 50, None),
        ({"label": "even", "model": "rank"}, "worst", 1, "1"),
    ],
)
def test_what_a_failure_is_in_each_task(roles, kind, count, worst):
    size = np.arange(1, 101)
    table = {"zero": size * 0, "size": size, "even": 1 - size % 2, "stars": (size - 1) % 5 + 1}
    table["rank"] = np.where(size == 1, 999, np.where(size % 2, -1, 5))
    found = hs.evaluate(table, **roles).to_dict()["failures"]
    assert (found["kind"], found["all"]["rows"]) == (kind, count)
    assert (ids(found["extreme"]) or [None])[0] == worst


def test_scores_without_a_direction_have_no_failures(refused, rows):
    line = "report test.csv --model new --task scores"
    assert "higher or lower scores are better" in refused(f"{line} --failures f.csv")
    assert "--better" in refused(f"{line} --find-slices")
    assert "--better" in refused(f"{line} --error-category city")


def test_error_categories_get_shares_of_those_that_have_one(saved, howsure, rows):
    why = ["ignored"] + [None] * 29 + ["Fog", "fog ", "fog"] * 2 + ["crew"] * 4 + [None] * 60
    rows.with_columns(why=pl.Series(why)).write_csv("test.csv")
    fog, crew = saved(f"{BASIC} --error-category why -o page.md")["failures"]["categories"]
    assert (fog["name"].lower(), fog["rows"], crew["name"]) == ("fog", 6, "crew")
    expected = hs.estimate_mean([1] * 6 + [0] * 4)
    assert (fog["share"]["low"], fog["share"]["high"]) == (expected.low, expected.high)
    assert "10 of the 15 failures have a category" in Path("page.md").read_text()


def test_ids_that_get_an_apostrophe_are_told_of_and_kept_in_parquet(howsure, rows):
    rows.with_columns(id="-" + pl.col("id")).write_csv("test.csv")
    assert "An apostrophe now starts 15 cells" in howsure(f"report {BASIC} --failures f.csv").err
    assert "apostrophe" not in howsure(f"report {BASIC} --failures f.parquet").err
    assert sorted(pl.read_parquet("f.parquet")["id"]) == [f"-r{i:03}" for i in range(30, 45)]


def test_the_export_has_every_failure_and_no_formula(howsure, rows):
    traps = [
        "=1+1",
        "+cmd|x",
        "-2+3",
        "@SUM(A1)",
        "\t=1",
        " =1",
        "a;=1",
        "-5",
        'é "x",\n=1',
        "\uff1d1",
    ]
    rows.with_columns(pl.Series("=note", traps * 10)).write_csv("test.csv")
    result = howsure(f"report {BASIC} --text =note --failures failures.csv")
    assert "and failures.csv" in result.out
    found = exported()
    assert sorted(each["id"] for each in found) == [f"r{i:03}" for i in range(30, 45)]
    assert [found[0][name] for name in ("predicted", "confidence", "old fails too")] == [
        "0",
        "0.6",
        "true",
    ]
    assert [each["'=note"] for each in found[:10]] == [
        *("'" + each for each in traps[:6]),
        *traps[6:9],
        "'\uff1d1",
    ]
    # A spreadsheet that splits at semicolons has to find that one inside quotes.
    assert '"a;=1"' in Path("failures.csv").read_text("utf-8")


def test_the_export_never_replaces_an_input_and_needs_the_rows(refused, saved, rows):
    assert "is an input" in refused(f"report {BASIC} --failures test.csv")
    assert "End the name in .csv" in refused(f"report {BASIC} --failures f.xlsx")
    assert "Keep one" in refused(f"report {BASIC} --failures f.csv --redact")
    rows.tail(5).write_csv("train.csv")
    assert "an input" in refused(f"report {BASIC} --train train.csv --failures train.csv")
    saved(BASIC)
    with pytest.raises(hs.InputError, match="loaded report has no rows"):
        hs.load("saved.json").save_failures("f.csv")


@pytest.fixture
def pictures(rows):
    Path("data").mkdir()
    Image.new("RGB", (600, 300), "red").save("data/wide.jpg", comment="SECRET")
    Image.fromarray(np.arange(400, dtype=np.uint16).reshape(20, 20) * 100).save("data/deep.png")
    Path("data/text.png").write_text("no image")
    files = ["wide.jpg", "deep.png", "text.png", "gone.png", None] * 20
    rows.with_columns(file=pl.Series(files)).write_csv("data/test.csv")
    return BASIC.replace("test.csv", "data/test.csv") + " --image file"


def test_examples_get_thumbnails_where_the_file_is_an_image(saved, pictures):
    examples = saved(f"{pictures} -o page.html")["failures"]["extreme"]
    assert [each["thumbnail"] is None for each in examples] == [False, False, True, True, True]
    wide, deep = (base64.b64decode(each["thumbnail"]) for each in examples[:2])
    assert (Image.open(io.BytesIO(wide)).size, b"SECRET" in wide) == ((128, 64), False)
    assert 100 < np.mean(Image.open(io.BytesIO(deep))) < 155
    page = Path("page.html").read_text()
    assert f'src="data:image/jpeg;base64,{examples[0]["thumbnail"]}"' in page
    assert "(not readable)" in page


def test_a_task_can_draw_on_its_examples_unless_they_are_withheld(saved, pictures, monkeypatch):
    monkeypatch.setattr(Task, "legend", "Blue is the truth.")
    monkeypatch.setattr(Task, "drawn", lambda *e: e[-1] and Image.new("RGB", e[-1].size, "blue"))
    wide = saved(f"{pictures} -o page.html -o page.pdf")["failures"]["extreme"][0]["thumbnail"]
    picture = Image.open(io.BytesIO(base64.b64decode(wide)))
    assert (picture.size, np.argmax(picture.getpixel((9, 9)))) == ((400, 200), 2)
    assert "Blue is the truth." in Path("page.html").read_text()
    saved(f"{pictures} -o page.html --redact")
    assert "<img" not in Path("page.html").read_text()


def test_without_pillow_the_extra_is_named(refused, pictures, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert "pip install pillow" in refused(f"report {pictures}")


def test_a_saved_thumbnail_can_only_be_base64(refused, saved, pictures):
    thumbnail = saved(pictures)["failures"]["extreme"][0]["thumbnail"]
    Path("saved.json").write_text(Path("saved.json").read_text().replace(thumbnail, "x onerror=1"))
    assert "damaged" in refused("render saved.json")


@pytest.fixture
def secrets(howsure):
    """Every cell that is no class, slice or setting holds the word."""
    rng, n = np.random.default_rng(0), 1200
    ward, truth = rng.choice(["SECRET-a", "SECRET-b", "SECRET-c"], n), rng.choice(["cat", "dog"], n)
    table = pl.DataFrame(
        {
            "id": [f"SECRET{i}" for i in range(n)],
            "y": truth,
            "p": np.where(
                rng.random(n) < np.where(ward == "SECRET-a", 0.5, 0.02), "SECRET?", truth
            ),
            "note": [f"SECRET note {i % 1100} of a patient" for i in range(n)],
            "ward": ward,
            "who": [f"{'SECRET' if i % 7 else 'secret'} {i // 4}" for i in range(n)],
            "site": np.where(ward == "SECRET-b", "north", rng.choice(["north", "south"], n)),
            "why": [f"SECRET reason {i}" for i in range(n)],
            "file": ["SECRET.png"] * n,
        }
    )
    Image.new("RGB", (8, 8)).save("SECRET.png")
    table.write_csv("test.csv")
    table.head(50).write_csv("train.csv")
    table.select("id", more="ward").head(1190).write_csv("more.csv")
    return (
        "report test.csv more.csv --label y --model p --id id --group who --text note --image file "
        "--find-slices --shift site --train train.csv --error-category why"
    )


def test_one_switch_keeps_row_content_out_of_every_output(howsure, secrets):
    def outputs(flag):
        result = howsure(f"{secrets} {flag} -o r.html -o r.md -o r.json")
        assert result.code == 0, result.err
        return [
            result.out,
            result.err,
            *(Path(f"r.{e}").read_text() for e in ("html", "md", "json")),
        ]

    assert all("secret" in each.lower() for each in outputs(""))
    shown = hs.load("r.json")
    withheld = outputs("--redact")
    assert not any("secret" in each.lower() or "base64" in each for each in withheld)
    assert "ward = (value 1)" in withheld[0]
    assert hs.load("r.json").to_dict()["estimates"] == shown.to_dict()["estimates"]


def test_nor_does_an_error_show_any(refused, secrets):
    assert "SECRET" in refused(f"{secrets} --weight ward")
    message = refused(f"{secrets} --weight ward --redact")
    assert "SECRET" not in message
    assert 'column "ward"' in message
    assert "SECRET" not in refused(f"{secrets} --out-of-scope ward --redact")


def test_a_row_without_an_answer_is_exported_without_a_confidence(howsure):
    table = {"y": [1, 1, 0], "p": [0.2, None, 0.1]}
    hs.evaluate(table, label="y", model="p", missing="wrong").save_failures("failures.csv")
    assert [(each["predicted"], each["confidence"]) for each in exported()] == [
        ("0", "0.8"),
        ("", ""),
    ]
