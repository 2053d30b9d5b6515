"""A new task, analysis or metric is one file in toys/, and one line in toys/with_toys.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import howsure as hs

SCORES = [0.95, 0.9, 0.6, 0.3, 0.1] * 8
TAGS = "y,p,old,site\n" + "cat|dog,dog|cat,cat,north\ncat|dog,cat,owl,south\n" * 20
PLAN = """
format = 1
[data]
test = "t.csv"
label = "y"
[systems]
model = "p"
[analysis]
bold_from = 0.5
"""


@pytest.fixture
def howsure(tmp_path):
    def run(command, code=0):
        paths = [str(Path(__file__).parent), *sys.path]
        done = subprocess.run(
            [sys.executable, "-m", "toys.with_toys", *command.split()],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), "COLUMNS": "200"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == code, done.stderr
        return " ".join((done.stdout + done.stderr).split())

    rows = "".join(f"{int(score > 0.5)},{score}\n" for score in SCORES)
    (tmp_path / "t.csv").write_text(f"y,p\n{rows}")
    return run


def test_an_analysis_gets_its_flag_its_help_its_field_and_its_section(howsure, tmp_path):
    assert "--bold-from X Count the scores that are at least this high." in howsure("report -h")
    assert "It is bold on 16 rows." in howsure("report t.csv --bold-from 0.9 -o r.json")
    assert json.loads((tmp_path / "r.json").read_text())["bold_rows"] == 16
    howsure("render r.json -o r.html")
    assert "<h2>It is bold on 16 rows</h2>" in (tmp_path / "r.html").read_text()
    assert "--bold-from must lie between 0 and 1" in howsure("report t.csv --bold-from 9", 2)


def test_an_analysis_gets_its_key_in_a_plan_and_that_is_registered(howsure, tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    howsure("register")
    assert "It is bold on 24 rows." in howsure("run")
    (tmp_path / "plan.toml").write_text(PLAN.replace("0.5", "0.2"))
    assert "bold_from" in howsure("run", 5)


def test_a_misspelt_keyword_is_refused_with_a_suggestion():
    with pytest.raises(hs.InputError, match=r'no option "baseline". Did you mean "baselines"'):
        hs.evaluate({"y": [0, 1], "p": [0, 1]}, baseline="p")


def saved(tmp_path):
    report = json.loads((tmp_path / "r.json").read_text())
    return report, report["estimates"][0]


def test_a_task_gets_its_flag_its_help_comparisons_slices_and_examples(howsure, tmp_path):
    (tmp_path / "t.csv").write_text(TAGS)
    assert " or tags." in howsure("report -h")
    columns = "--label y --model p --baseline old --slice site"
    howsure(f"report t.csv {columns} --task tags --metric f1 -o r.json")
    report, first = saved(tmp_path)
    assert (report["task"], first["metric"]) == ("tags", "f1")
    assert first["value"] == pytest.approx(5 / 6)
    assert first["low"] < 5 / 6 < first["high"]
    assert report["comparisons"][0]["verdict"] == "better"
    assert [each["verdict"] for each in report["slice_tests"]] == ["inconclusive", "weaker"]
    howsure("render r.json -o r.html")
    page = (tmp_path / "r.html").read_text()
    assert "Tagging of" in page
    assert "cat + dog" in page


def test_a_report_of_a_task_that_is_not_listed_is_refused(tmp_path):
    report = hs.evaluate({"y": [0, 1], "p": [0, 1]}, label="y", model="p").to_dict()
    (tmp_path / "r.json").write_text(json.dumps(report | {"task": "tags"}))
    with pytest.raises(hs.InputError, match="does not know its task"):
        hs.load(tmp_path / "r.json")


def test_a_task_is_recognised_or_named_in_a_plan(howsure, tmp_path):
    (tmp_path / "t.csv").write_text(TAGS)
    assert "tag F1" in howsure("report t.csv --label y --model p")
    plan = PLAN.replace("[systems]", 'task = "tags"\n[systems]').replace("bold_from = 0.5", "")
    (tmp_path / "plan.toml").write_text(plan.replace("tags", "tag"))
    assert "tags" in howsure("register", 2)
    (tmp_path / "plan.toml").write_text(plan)
    howsure("register")
    assert "tag F1" in howsure("run")


def test_a_metric_gets_its_interval_its_baseline_and_its_target(howsure, tmp_path):
    assert '"near"' in howsure("report t.csv --metric naer", 2)
    howsure("report t.csv --label y --model p --metric near -o r.json -o r.html")
    report, first = saved(tmp_path)
    assert (report["task"], first["metric"]) == ("regression", "near")
    assert first["low"] < first["value"] == 0.6 < first["high"]
    assert report["comparisons"][0]["baseline"] == "naive"
    assert "The share that is off by under 0.2." in (tmp_path / "r.html").read_text()
    target = '[[targets]]\nmetric = "near"\nat_least = 0.3'
    (tmp_path / "plan.toml").write_text(PLAN.replace("bold_from = 0.5", target))
    howsure("register")
    assert "near hits" in howsure("run").lower()


def test_a_task_gets_files_of_its_own_with_a_further_table_and_a_plan(howsure, tmp_path):
    def write(name, tags):
        (tmp_path / name).write_text("".join(f"{at} {tags}\n" for at in range(40)))

    write("gold.tags", "a|b")
    write("x.tags", "a")
    (tmp_path / "t.csv").write_text("id,site\n" + "".join(f"{k},s{k % 2}\n" for k in range(40)))
    howsure("init gold.tags new=x.tags old.tags t.csv")
    assert "Registered" in howsure("register")
    write("old.tags", "c")
    with (tmp_path / "plan.toml").open("a") as plan:
        plan.write('summary = "Our rows are new."\n')
    assert "on 40 items" in howsure("run -o r.json -o r.md")
    page = (tmp_path / "r.md").read_text()
    assert "All 40 items were used" in page
    assert "Our rows are new." in page
    saved = json.loads((tmp_path / "r.json").read_text())
    assert [each["name"] for each in saved["systems"]] == ["new", "old"]
    assert saved["comparisons"][0]["difference"]["value"] == pytest.approx(2 / 3)
    sources = saved["provenance"]["sources"]
    assert " ".join(e["name"] for e in sources if e["sha256"]) == "gold.tags x.tags old.tags t.csv"
