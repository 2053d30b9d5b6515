import json
from pathlib import Path

import pytest
from cli.conftest import howsure, refused, rows  # noqa: F401
from report.documents import shown

import howsure as hs
from howsure._report.compose import compose

PLAN = """format = 1
title = "Late arrivals"

[data]
test = "test.csv"
predictions = "predictions.csv"
id = "id"
label = "late"
slices = ["city"]

[systems]
model = "new"
baselines = ["old"]
threshold = 0.5

[model]
file = "model.bin"

[analysis]
metrics = ["accuracy"]
n_resamples = 100

[[targets]]
metric = "accuracy"
at_least = 0.7
"""


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), "utf-8")


def add(text):
    Path("plan.toml").write_text(Path("plan.toml").read_text("utf-8") + text, "utf-8")


def section(anchor):
    """The words of that section of the last run's page."""
    return shown(compose(hs.load("out.json")._evaluation), anchor)


@pytest.fixture
def plan(rows):  # noqa: F811
    """plan.toml, whose target is met, with its labels and predictions in two files."""
    rows.drop("new", "old").write_csv("test.csv")
    rows.select("id", "new", "old").write_csv("predictions.csv")
    Path("model.bin").write_bytes(b"weights")
    Path("plan.toml").write_text(PLAN, "utf-8")
    return rows


@pytest.fixture
def registered(plan, howsure):  # noqa: F811
    assert howsure("register").code == 0
    return plan


@pytest.fixture
def run(howsure):  # noqa: F811
    """Runs the plan, and gives the exit code, what the write-up adds, and the summary's words."""

    def go(flags=""):
        result = howsure(f"run {flags} -o out.json")
        assert result.code in (0, 3, 4, 5), result.err
        writeup = json.loads(Path("out.json").read_text("utf-8"))["writeup"]
        return result.code, writeup, " ".join(result.out.split())

    return go
