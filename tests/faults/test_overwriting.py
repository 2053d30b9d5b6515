"""A rerun destroys nothing that a user wrote."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from cli.conftest import howsure, refused, rows  # noqa: F401
from human.study.made_up import answer_all, write_study

import howsure as hs
from howsure._core.outputs import checked_output

pytestmark = pytest.mark.usefixtures("rows")
# ruff: noqa: F811

FORMATS = Path(__file__).parents[1] / "formats"
REPORT = "report test.csv --label late --model new --metric accuracy"
STRESS = "stress test.csv --text city --test text.typos"
CALIBRATE = "calibrate test.csv --label late --model new"
APPLY = f"calibrate test.csv --apply {FORMATS}/calibrator-1-platt.json"
# A command, the file that it writes, and flags that change what it writes.
EDITABLE = [
    (f"{STRESS} --write", "in.csv", "--seed 1"),
    (f"{STRESS} --write", "in.jsonl", "--seed 1"),
    (f"{REPORT} --failures", "wrong.csv", "--threshold 0.3"),
    (f"{REPORT} --failures", "wrong.parquet", "--threshold 0.3"),
    (f"{APPLY} --model new -o", "new.csv", "more.csv --id id"),
    *[(f"{REPORT} -o", name, "--threshold 0.3") for name in ("README.md", "t.tex", "card.yaml")],
]


def add_to(name):
    if name.endswith(".parquet"):
        pl.read_parquet(name).with_columns(note=pl.lit("mine")).write_parquet(name)
    else:
        Path(name).write_text(Path(name).read_text("utf-8").replace("\n", " mine\n", 1), "utf-8")


@pytest.fixture
def no_work(monkeypatch):
    def forbid():
        for step in (
            "_api.evaluate.report_for",
            "stress._running.run.Schedule",
            "_plans.running.outcome_of",
        ):
            monkeypatch.setattr(f"howsure.{step}", lambda *_, **__: pytest.fail("It ran."))

    return forbid


@pytest.mark.parametrize(("command", "name", "change"), EDITABLE)
def test_our_file_is_replaced_until_someone_adds_to_it(
    howsure, refused, no_work, command, name, change
):
    pl.read_csv("test.csv").select("id", more=1).write_csv("more.csv")
    assert howsure(f"{command} {name}").code == 0
    first = Path(name).read_bytes()
    assert howsure(f"{command} {name} {change}").code == 0
    assert Path(name).read_bytes() != first
    add_to(name)
    no_work()
    assert f"{name} has changed since howsure wrote it" in refused(f"{command} {name}")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *[each[:2] for each in EDITABLE],
        *[(f"{REPORT} -o", name) for name in ("index.html", "paper.pdf", "data.json")],
        (f"{CALIBRATE} -o", "data.json"),
        (f"render {FORMATS}/report-1.json -o", "README.md"),
        (f"study report {FORMATS}/study-1-rubric.csv -o", "paper.tex"),
    ],
)
def test_a_users_own_file_is_kept_and_an_empty_one_filled(howsure, refused, no_work, command, name):
    Path(name).touch()
    assert howsure(f"{command} {name}").code == 0
    Path(name).write_text('{"format": 1, "title": "Mine, about howsure"}')
    no_work()
    assert "not overwritten" in refused(f"{command} {name}")


@pytest.mark.parametrize("file", sorted(FORMATS.glob("*.json")), ids=lambda each: each.stem)
def test_saved_json_gives_way_only_to_its_own_kind(file):
    kinds = {"analysis": "study analysis", "stress": "stress run"}
    own = kinds.get(start := file.name.partition("-")[0], start)
    checked_output(shutil.copy(file, "saved.json"), [], [".json"], own)
    for kind in {"report", "calibrator", *kinds.values()} - {own}:
        with pytest.raises(hs.InputError, match=f"holds a {own} and not a {kind}"):
            checked_output("saved.json", [], [".json"], kind)


def test_every_way_to_save_json_knows_its_kind(refused, no_work, rows):
    shutil.copy(FORMATS / "sample-1.json", "saved.json")
    for saved in (
        hs.evaluate(rows, label="late", model="new"),
        hs.stress.load(FORMATS / "stress-1.json"),
        hs.calibration.load(FORMATS / "calibrator-1-platt.json"),
    ):
        with pytest.raises(hs.InputError, match="holds a sample"):
            saved.save("saved.json")
    no_work()
    for line in (
        *(REPORT, CALIBRATE, f"{STRESS} --model a:b", f"render {FORMATS}/stress-1.json"),
        f"study report {FORMATS}/study-1-rubric.csv",
    ):
        assert "holds a sample" in refused(f"{line} -o saved.json")


def test_a_report_replaces_a_report_also_in_another_checkout(howsure):
    names = ["r.html", "r.pdf", "r.json", "r.md"]
    line = REPORT + "".join(f" -o {name}" for name in names)
    assert howsure(f"""{line} --title 'A "b", c' --about 'd\\'""").code == 0
    Path("r.md").write_bytes(Path("r.md").read_bytes().replace(b"\n", b"\r\n"))
    assert howsure(line).code == 0
    with Path("r.pdf").open("ab") as file:
        file.write(b"\n9 0 obj <</Subtype/Text/Contents(Why?)>> endobj\n%%EOF")
    assert "r.pdf has changed" in howsure(line).err


def test_python_calls_keep_what_was_added(rows):
    report, texts = hs.evaluate(rows, label="late", model="new"), rows["city"].to_list()
    for save in (report.save_failures, lambda name: hs.stress.write(name, texts)):
        Path("out.csv").unlink(missing_ok=True)
        save("out.csv")
        save("out.csv")
        add_to("out.csv")
        with pytest.raises(hs.InputError, match="has changed"):
            save("out.csv")


def test_notes_added_during_the_run_are_kept(howsure, monkeypatch):
    from howsure._api import evaluate

    howsure(f"{REPORT} -o r.md")
    run = evaluate.report_for
    monkeypatch.setattr(evaluate, "report_for", lambda plan: add_to("r.md") or run(plan))
    assert howsure(f"{REPORT} -o r.md").code == 2
    assert "mine" in Path("r.md").read_text("utf-8")


def test_a_plans_summary_costs_no_look_and_no_readme(howsure, refused, no_work):
    shutil.copytree(FORMATS / "plan-1", ".", dirs_exist_ok=True)
    for _ in range(2):
        assert howsure("run --exploratory --summary verdict.md").code != 2
    Path("README.md").write_text("Mine.")
    no_work()
    assert "not overwritten" in refused("run --exploratory --summary README.md")


def test_the_demo_keeps_a_file_of_its_name(refused, rows):
    Path("howsure-demo").mkdir()
    rows.write_parquet("howsure-demo/train.parquet")
    assert "not overwritten" in refused("demo")


def test_a_studys_sheets_and_export_after_a_killed_run(howsure, refused):
    write_study("rubric")
    howsure("study create study.toml")
    Path("sheets").mkdir()
    for folder in (".", "sheets"):
        Path(folder, ".howsure-0123456789abcdef.tmp").write_text("Half a shee")
    assert howsure("study sheets study.db").code == 0
    assert "may hold answers" in refused("study sheets study.db")
    imported = howsure("study import study.db sheets")
    assert (imported.code, imported.err) == (0, "")
    answer_all()
    assert howsure("study export study.db").code == 0
    howsure("study withdraw study.db rater1")
    assert howsure("study export study.db").code == 0
    assert "rater1" not in Path("answers.csv").read_text("utf-8")
    add_to("answers.csv")
    assert "has changed" in refused("study export study.db")
