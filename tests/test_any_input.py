"""Whatever a file holds, reading and then using it gives a result or an `InputError`.

Each trial takes a seed. For a longer search, from the checkout:
PYTHONPATH=. python tests/test_any_input.py TRIAL FIRST_SEED COUNT
"""

import csv
import io
import json
import shutil
import sqlite3
import sys
import tempfile
import tomllib
import zipfile
from contextlib import chdir, closing, suppress
from functools import cache
from pathlib import Path
from random import Random

import polars as pl
import pytest
from human.study.made_up import KINDS, described, item_table
from human.test_label_studio import tasks
from logs.test_logs import WRITTEN, as_archive
from mutations import as_toml, mutated, scratched

import howsure as hs
from howsure._api.saved_pages import opened
from howsure._cli import main
from howsure.human._study import store

SAVED = Path(__file__).parent / "formats"
# Charts take most of the time.
CHARTED, SHARE_CHARTED = ("page.html", "page.md", "page.pdf"), 0.1
ROWS = {"id": [f"r{at}" for at in range(200)], "y": [0, 1] * 100}
ROWS["p"] = [0.1 + 0.7 * (y if at % 5 else 1 - y) for at, y in enumerate(ROWS["y"])]


def howsure(line):
    """Only a bug ends in another way than these."""
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    assert stop.value.code in (0, 2)
    if stop.value.code:
        raise hs.InputError


def damaged_json(path, random):
    """JSON Lines too."""
    text = path.read_text("utf-8")
    if random.random() < 0.1:
        return scratched(text.encode(), random)
    if path.suffix == ".json":
        return json.dumps(mutated(json.loads(text), random)).encode()
    rows = mutated([*map(json.loads, text.splitlines())], random)
    return "\n".join(map(json.dumps, rows if isinstance(rows, list) else [rows])).encode()


def damaged_copy(pattern, random):
    Path("saved.json").write_bytes(damaged_json(random.choice(sorted(SAVED.glob(pattern))), random))
    return "saved.json"


def shown(page, random):
    page._summary(80, colour=False)
    for name in (
        "page.tex",
        "page.json",
        *random.choices(CHARTED, k=random.random() < SHARE_CHARTED),
    ):
        page.save(name)


def saved_report(random):
    report = hs.load(damaged_copy("report-*.json", random))
    shown(report, random)
    report.to_dataframe()
    metric = report.to_dict()["metrics"][0]["name"]
    str(report.estimate(metric))
    str(report.comparison(metric))


def saved_stress_run(random):
    str(hs.stress.load(path := damaged_copy("stress-*.json", random)))
    shown(opened(path), random)


def saved_analysis(random):
    shown(opened(damaged_copy("analysis-*.json", random)), random)


def saved_part_of_a_report(random):
    role, pattern = random.choice((("stress", "stress-*.json"), ("study", "analysis-*.json")))
    given = {role: damaged_copy(pattern, random)}
    shown(hs.evaluate(ROWS, label="y", model="p", metrics="accuracy", **given), random)


def saved_calibrator(random):
    calibrator = hs.calibration.load(damaged_copy("calibrator-*.json", random))
    for scores in ([0, 0.3, 1], [[0.2, 0.8], [1, 0]]):
        found = calibrator.transform(scores)
        assert ((found >= 0) & (found <= 1)).all()


def saved_sample(random):
    path = damaged_copy("sample-*.json", random)
    with suppress(hs.InputError):
        str(hs.labels.sample(ROWS, 30, extend=path))
    repr(hs.evaluate(ROWS, label="y", model="p", metrics="accuracy", sample=path))


def saved_study(random):
    content = random.choice(sorted(SAVED.glob("study-*.db"))).read_bytes()
    if random.random() < 0.3:
        Path("study.db").write_bytes(scratched(content, random))
    else:
        Path("study.db").write_bytes(content)
        _edit_a_cell(random)
    for line in ("status study.db", "export study.db", "sheets study.db --consented"):
        with suppress(hs.InputError):
            howsure(f"study {line}")
    howsure("study report study.db -o page.tex")


def _edit_a_cell(random):
    with closing(sqlite3.connect("study.db")) as db, db, suppress(sqlite3.Error, OverflowError):
        table = random.choice(("study", "contents", "raters", "screens", "screens", "answers"))
        rows = db.execute(f"SELECT * FROM {table}")
        at = random.randrange(len(rows.description))
        column, old = rows.description[at][0], random.choice(rows.fetchall())[at]
        if random.random() < 0.1:
            db.execute(f"DELETE FROM {table} WHERE {column} IS ?", [old])
            return
        is_json = isinstance(old, str) and old.startswith(("[", "{"))
        new = mutated(json.loads(old) if is_json else 0 if isinstance(old, bytes) else old, random)
        new = json.dumps(new) if is_json else new
        db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} IS ?", [new, old])


def harness_log(random):
    shutil.copytree(WRITTEN, "logs")
    file = random.choice(sorted(Path("logs").rglob("*.json*")))
    given = Path("logs/lm-eval") if "lm-eval" in file.parts else file
    if file.name == "inspect.json" and random.random() < 0.4:
        given = as_archive(file, Path("log.eval"), random.choice((0, 8, 93)))
        given.write_bytes(scratched(given.read_bytes(), random))
    else:
        file.write_bytes(damaged_json(file, random))
    logs = (
        [given, WRITTEN / given.relative_to("logs")]
        if random.random() < 0.3 and given.parts[0] == "logs"
        else [given]
    )
    repr(hs.evaluate(logs, missing=random.choice(("drop", "wrong"))))


def label_studio_export(random):
    flat = [
        {"id": item, "annotator": rater, "annotation_id": 2 * item + rater}
        | {"stars": [{"rating": 1 + (item + rater) % 5}], "topics": "a", "text": "Four."}
        for item in range(4)
        for rater in range(2)
    ]
    Path("export.json").write_text(json.dumps(mutated(random.choice((tasks(), flat)), random)))
    rating, scale = random.choice((("stars", "interval"), ("topics", "nominal")))
    str(hs.human.agreement("export.json", rating=rating, scale=scale))


def study_description(random):
    item_table().write_csv("items.csv")
    text = as_toml(mutated(described(random.choice(KINDS)), random)).encode()
    Path("study.toml").write_bytes(scratched(text, random) if random.random() < 0.1 else text)
    howsure("study create study.toml")
    howsure("study sheets study.toml")


def checklist(random):
    example = (SAVED.parents[1] / "examples/sentiment-checklist.toml").read_text("utf-8")
    content = tomllib.loads(example)
    content["checks"] = [
        random.choice(content["checks"]) | {"cases": 2},
        {"kind": "direction", "templates": ["A {good} one."], "becomes": ["A {bad} one."]}
        | {"cases": 2, "falls": 1, "words": {"bad": ["dull"]}},
    ]
    text = as_toml(mutated(content, random)).encode()
    Path("checks.toml").write_bytes(scratched(text, random) if random.random() < 0.1 else text)
    run = hs.stress.run(
        lambda texts: [0.9 - 0.8 * ("dull" in t) for t in texts], tests=["checks.toml"]
    )
    str(run)


@cache
def _filled(kind):
    with store.opened(SAVED / f"study-1-{kind}.db") as study:
        return [
            {"Row code": each.code}
            | {q.column: q.options[0].mark for q in study.description.questions(each.screen.arm)}
            for each in study.assignments()[:6]
        ]


def filled_sheet(random):
    shutil.copyfile(SAVED / f"study-1-{(kind := random.choice(KINDS))}.db", "study.db")
    rows = mutated(_filled(kind), random)
    rows = [each for each in rows if isinstance(each, dict)] if isinstance(rows, list) else []
    writer = csv.DictWriter(text := io.StringIO(), list({key: 0 for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    content = text.getvalue().encode()
    Path("sheet.csv").write_bytes(scratched(content, random) if random.random() < 0.3 else content)
    howsure("study import study.db sheet.csv --replace")
    howsure("study export study.db")


def table(random):
    rows = [
        {"id": f"r{at}", "y": at % 2, "p": at % 7 / 8, "q": at % 3 / 4, "w": 1 + at % 3}
        | {"g": at // 2, "s": "ab"[at % 3 > 0], "t": f"2024-01-{1 + at:02}"}
        for at in range(16)
    ]
    name = f"table.{random.choice(('json', 'json', 'csv', 'tsv', 'xlsx', 'parquet'))}"
    frame, file = pl.DataFrame(rows), Path(name)
    if name.endswith("json"):
        file.write_text(json.dumps(mutated(rows, random)))
    elif name.endswith("xlsx"):
        frame.write_excel(book := io.BytesIO())
        with zipfile.ZipFile(book) as whole, zipfile.ZipFile(file, "w") as copy:
            hit = random.choice([*whole.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
            for each in whole.namelist():
                part = whole.read(each)
                copy.writestr(each, scratched(part, random) if each == hit else part)
    else:
        separator = "\t" if name.endswith("tsv") else ","
        frame.write_parquet(file) if "parquet" in name else frame.write_csv(
            file, separator=separator
        )
        file.write_bytes(scratched(file.read_bytes(), random))
    roles = {"id": "id", "baselines": "q", "weight": "w", "group": "g", "slices": "s", "time": "t"}
    roles = dict(random.sample(sorted(roles.items()), 3))
    label, metric = random.choice((("y", "roc_auc"), ("y", "f1"), ("w", "mae")))
    repr(hs.evaluate(file, label=label, model="p", metrics=metric, missing="drop", **roles))


TRIALS = {
    saved_report: 60,
    saved_stress_run: 25,
    saved_analysis: 25,
    saved_part_of_a_report: 10,
    saved_calibrator: 100,
    saved_sample: 30,
    saved_study: 20,
    harness_log: 25,
    label_studio_export: 40,
    study_description: 30,
    checklist: 30,
    filled_sheet: 25,
    table: 25,
}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("analysis-1-rubric.json", '"raw"', '"other"'),
        ("analysis-1-task.json", '"score"', '"other"'),
        ("report-1-study.json", '"raw"', '"other"'),
        ("report-1-regression.json", '"n": ', '"n": 1' + "0" * 30),
    ],
)
def test_a_saved_file_whose_parts_do_not_fit_is_damaged(name, old, new, tmp_path):
    (path := tmp_path / name).write_text(
        (SAVED / name).read_text("utf-8").replace(old, new), "utf-8"
    )
    with pytest.raises(hs.InputError, match="is a damaged"):
        opened(str(path))


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM raters WHERE id = 1",
        "DELETE FROM study",
        "DELETE FROM contents WHERE id = 1",
        "UPDATE answers SET choices = '[\"1\"]'",
        "UPDATE screens SET systems = '[]'",
    ],
)
def test_so_is_a_study_that_was_edited_out_of_shape(edit, tmp_path):
    path = shutil.copyfile(SAVED / "study-1-rubric.db", tmp_path / "study.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(edit)
    with pytest.raises(hs.InputError, match="edited by hand"), store.opened(path):
        pass


@pytest.mark.parametrize(
    "name", ["", "~nobody-here/a", "a\0", "\ud800", "x" * 300, ".", 3.5], ids=lambda e: ascii(e)[:9]
)
def test_any_name_of_a_file_gives_an_input_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for call in (
        hs.load,
        hs.evaluate,
        hs.calibration.load,
        hs.stress.load,
        hs.stress.checklist,
        hs.load(SAVED / "report-1-regression.json").save,
        lambda path: hs.evaluate(ROWS, label="y", model="p", train=path),
        lambda path: hs.evaluate(ROWS, label="y", model="p", study=path),
    ):
        with pytest.raises(hs.InputError):
            call(name)


def outcomes(trial, seeds, folder):
    """Whether each gave a result."""
    for seed in seeds:
        (own := folder / str(seed)).mkdir()
        with chdir(own):
            try:
                trial(Random(seed))
                yield True
            except hs.InputError:
                yield False
            except BaseException as error:
                error.add_note(f"The seed is {seed}.")
                raise
        shutil.rmtree(own)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("trial", TRIALS, ids=lambda each: each.__name__)
def test_a_damaged_file_gives_a_result_or_an_input_error(trial, tmp_path):
    assert set(outcomes(trial, range(TRIALS[trial]), tmp_path)) == {True, False}


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    with tempfile.TemporaryDirectory() as scratch:
        found = sum(outcomes(globals()[sys.argv[1]], range(first, first + count), Path(scratch)))
    print(f"{found} results, and {count - found} refusals.")
