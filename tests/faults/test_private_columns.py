"""A report shows a row's content only from columns that the user named."""

import inspect
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cli.conftest import howsure  # noqa: F401

import howsure as hs
from howsure._report.compose import compose
from howsure._writers.pdf.content import content_of

# ruff: noqa: F811

OUTPUTS = "".join(f" -o out/r.{ending}" for ending in ("html", "json", "md", "tex", "yaml"))
BASE = "report t.csv --label y --model p --baseline old --metric accuracy"


def people(rows, sharing, seed=0):
    """Each person has `sharing` rows. The model fails in the north, and on every third person."""
    rng, person = np.random.default_rng(seed), np.arange(rows) // sharing + 1000 * seed
    north = np.arange(rows) % 2 == 0
    y = rng.integers(2, size=rows)
    wrong = (north & (rng.random(rows) < 0.7)) | (person % 3 == 0)
    return pl.DataFrame(
        {
            "email": [f"secret{each}@example.org" for each in person],
            "notes": [f"SECRET {each} owes rent" for each in person],
            "ward": np.where(north, "north", "south"),
            "y": y,
            "p": y ^ wrong,
            "old": y,
            "site": np.where(np.arange(rows) < rows // 2, "here", "there"),
        }
    )


def everything(howsure, line):
    Path("out").mkdir()
    result = howsure(line)
    assert result.code in (0, 3, 4), result.err
    files = [each.read_text("utf-8") for each in Path("out").rglob("*") if each.is_file()]
    return "\n".join([result.out, result.err, *files])


@pytest.mark.parametrize(("rows", "sharing"), [(12, 1), (40, 1), (120, 4), (570, 19), (600, 1)])
@pytest.mark.parametrize(
    "flags", ["--find-slices --shift site", "--shift other.csv --train seen.csv"]
)
def test_no_address_or_note_is_in_any_output(howsure, rows, sharing, flags):
    (table := people(rows, sharing)).write_csv("t.csv")
    people(rows, sharing, seed=1).write_csv("other.csv")
    table.head(rows // 2).write_csv("seen.csv")
    shown = everything(howsure, f"{BASE} {flags} {OUTPUTS} --failures out/f.csv")
    shown += str(content_of(compose(hs.load("out/r.json")._evaluation)))
    assert "secret" not in shown.lower()
    if rows == 600:
        assert "ward = " in shown


def test_an_address_stays_out_however_many_rows_have_it(howsure):
    people(600, 100).drop("notes").write_csv("t.csv")
    assert "secret" not in everything(howsure, f"{BASE} --find-slices --shift site {OUTPUTS}")


@pytest.mark.parametrize("named", ["--input notes --input '*'", "--input 'not*'", "--text notes"])
def test_a_named_column_is_shown_and_only_that(howsure, named):
    people(120, 4).write_csv("t.csv")
    shown = everything(howsure, f"{BASE} --find-slices {named} {OUTPUTS} --failures out/f.csv")
    assert "owes rent" in Path("out/r.html").read_text("utf-8")
    assert "owes rent" in Path("out/f.csv").read_text("utf-8")
    assert "example.org" not in shown


def test_a_column_that_differs_between_files_is_not_quoted(howsure):
    people(100, 1).with_columns(fee=pl.int_range(100) * 1.5).write_csv("t.csv")
    people(100, 1, seed=1).with_columns(fee=pl.lit("secret")).write_csv("other.csv")
    shown = everything(howsure, f"{BASE} --shift other.csv {OUTPUTS}")
    assert '"fee" is not compared' in shown
    assert "secret" not in shown.lower()


def test_a_plan_keeps_them_out_too(howsure):
    people(120, 4).write_csv("t.csv")
    Path("plan.toml").write_text(
        'format = 1\n[data]\ntest = "t.csv"\nlabel = "y"\nshift = "site"\n[systems]\nmodel = "p"\n'
        '[analysis]\nfind_slices = true\n[[targets]]\nmetric = "accuracy"\nat_least = 0.2\n'
    )
    assert (done := howsure("register")).code == 0, done.err
    shown = everything(howsure, f"run {OUTPUTS} --summary out/s.md --failures out/f.csv")
    assert "secret" not in (shown + Path("plan.log.jsonl").read_text()).lower()


def test_python_calls_name_only_common_categories_unless_asked():
    table = people(570, 19)
    inputs, loss = table.select("email", "notes", "ward"), (table["y"] != table["p"]).cast(int)
    report = hs.evaluate(table, label="y", model="p", find_slices=True, shift="site")
    results = [
        *(report.to_dict(), report._repr_html_(), hs.slices.find(inputs, loss)),
        hs.slices.shift("accuracy", table["y"], table["p"], table["site"], inputs=inputs),
        hs.leakage.check(table.head(50), table, label="y"),
    ]
    assert "secret" not in repr(results).lower()
    assert results[2].findings[0].rule.startswith("ward ")
    asked = hs.slices.shift(
        "accuracy", table["y"], table["p"], table["site"], inputs=inputs, slices="notes"
    )
    assert "owes rent" in repr(asked)
    assert "owes rent" in repr(hs.slices.find(inputs, loss, inputs="notes"))


def test_a_logs_failures_keep_the_texts_that_were_scored(howsure):
    log = Path(__file__).parents[1] / "logs" / "written" / "inspect.json"
    for name, flag in (("plain.csv", ""), ("searched.csv", "--find-slices")):
        assert howsure(f"report {log} --missing wrong {flag} --failures {name}").code == 0
    assert "prompt" in pl.read_csv("plain.csv").columns
    assert pl.read_csv("searched.csv").equals(pl.read_csv("plain.csv"))


def test_a_column_that_cannot_be_read_is_not_quoted(howsure):
    born = ["secret", *(f"1980-03-{1 + day % 28:02}" for day in range(99))]
    people(100, 1).with_columns(born=pl.Series(born), pay=pl.lit("98,765")).write_csv("t.csv")
    shown = everything(howsure, f"{BASE} --find-slices {OUTPUTS}")
    assert '"born" is not used' in shown
    assert "secret" not in shown.lower()
    assert "98,765" not in shown


def fragile(rows):
    return (rows["email"].is_null() | rows["notes"].is_null()).cast(int).to_list()


@pytest.mark.parametrize(
    "named", ["", "--input notes --input '*'", "--perturb notes --test table.missing"]
)
def test_a_stress_run_shows_only_named_columns(howsure, named):
    people(40, 1).write_csv("t.csv")
    Path("fragile_model.py").write_text(inspect.getsource(fragile))
    line = f"stress t.csv --label y --model fragile_model:fragile --cache off {named}"
    shown = everything(howsure, f"{line} -o out/s.html -o out/s.json -o out/s.md -o out/s.tex")
    assert "example.org" not in shown
    assert ("owes rent" in shown) == bool(named)


def test_a_stress_example_gives_its_rows_number():
    table = people(40, 1).select("email", "notes")
    options = {"tests": "table.missing", "ids": np.arange(40)[::-1]}
    assert "secret" not in repr(hs.stress.run(fragile, table, **options)).lower()
    examples = hs.stress.run(fragile, table, show="notes", **options).tests[-1].examples
    numbers = [re.findall(r"\d+", each.before.input) for each in examples]
    assert {int(each[0]) - int(each[1]) for each in numbers if each[1:]} == {1}


@pytest.mark.parametrize("sharing", [1, 40])
@pytest.mark.parametrize(
    "line",
    [
        f"report t.csv {OUTPUTS} --failures out/f.csv",
        f"report t.csv --label y --model p --slice ward {OUTPUTS} --failures out/f.csv",
        "init t.csv -o out/plan.toml",
        "calibrate t.csv --label y --model score -o out/c.json",
        "sample t.csv --id row --budget 50 --stratify ward --sheet out/s.csv --record out/s.json",
        "study report t.csv --item row --rating y --rating p -o out/r.html -o out/r.json",
    ],
)
def test_no_other_command_shows_them(howsure, line, sharing):
    # A model that is mostly right, or else the command would ask which column is the truth.
    table = (
        people(200, sharing).drop("old").with_columns(p=pl.col("y") ^ (pl.int_range(200) // 170))
    )
    if "row" in line:
        table = table.with_row_index("row")
    if "score" in line:
        table = table.with_columns(score=0.1 + 0.2 * pl.col("y") + pl.int_range(200) / 400)
    table.write_csv("t.csv")
    assert "secret" not in everything(howsure, line).lower()


@pytest.mark.parametrize("line", ["report t.csv", "report t.csv --label y --model nothing"])
def test_nor_does_a_refusal(howsure, line):
    people(200, 100).rename({"y": "u", "p": "v"}).write_csv("t.csv")
    result = howsure(line)
    assert result.code == 2
    assert "secret" not in result.err.lower()
