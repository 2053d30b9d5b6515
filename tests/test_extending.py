"""A new task, analysis or metric is one file in toys/, and one line in toys/with_toys.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import howsure as hs

SCORES = [0.95, 0.9, 0.6, 0.3, 0.1] * 8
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
