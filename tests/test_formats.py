"""Saved reports: those of earlier versions still open, and the published schema is true.

The files in formats/ stand for reports on users' disks. Add to them; never regenerate them.
Run this file as a script to write the schema again.
"""

import json
import re
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from bs4 import BeautifulSoup
from report.documents import pages, shown

import howsure as hs
from howsure._api.saved_pages import opened
from howsure._engine.page.questions import FIVE
from howsure._engine.record.evaluation import FORMAT
from howsure._registry.running import report_type
from howsure._report.compose import compose

SAVED = Path(__file__).parent / "formats"
DOCS = Path(__file__).parents[1] / "docs"
SCHEMA = DOCS / "report.schema.json"
every_file = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("report-*.json")), ids=lambda p: p.name
)


def read(path):
    return json.loads(path.read_text("utf-8"))


def current_schema():
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | report_type().model_json_schema(mode="serialization")


def assert_fits_the_schema(report):
    jsonschema.Draft202012Validator(read(SCHEMA)).validate(report)


def leaves(value, place=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*place, key))
    else:
        yield place, value


def test_the_current_format_has_a_saved_example():
    assert read(SAVED / f"report-{FORMAT}.json")["format"] == FORMAT


@every_file
def test_a_saved_report_opens_whole(path):
    assert set(leaves(read(path))) <= set(leaves(hs.load(path).to_dict()))


@every_file
@pytest.mark.parametrize("ending", [".html", ".md"])
def test_a_saved_report_is_drawn(path, ending, tmp_path):
    report, page = hs.load(path), tmp_path / f"page{ending}"
    report.save(page)
    saved = read(path)
    # A plan leads with its targets.
    targets = (saved.get("writeup") or {}).get("targets")
    first = targets[0]["found"] if targets else saved["estimates"][0]
    value = first.get("estimate", first)["value"]
    [is_share] = [each["share"] for each in saved["metrics"] if each["name"] == first["metric"]]
    digits = [f"{value:.1%}"] if is_share else [f"{value:.2f}", f"{value:.3f}"]
    for text in (page.read_text("utf-8"), repr(report)):
        assert saved["title"] in text
        assert any(each in text for each in digits)
    assert all(each.text in page.read_text("utf-8") for each in FIVE)


@pytest.mark.parametrize(
    "path",
    [each for kind in ("report", "analysis", "stress") for each in sorted(SAVED.glob(f"{kind}-*"))],
    ids=lambda p: p.name,
)
def test_every_saved_page_is_redrawn_in_every_format(path, tmp_path):
    saved = opened(str(path))
    for ending in ("html", "md", "tex", "pdf"):
        saved.save(tmp_path / f"page.{ending}")
    headline = BeautifulSoup((tmp_path / "page.html").read_text("utf-8"), "html.parser").h2.text
    for text in (saved._summary(200, False), pages(tmp_path / "page.pdf")[0]):
        assert re.sub(r"\W", "", headline) in re.sub(r"\W", "", text)
    assert "<details>" in (tmp_path / "page.md").read_text("utf-8")
    assert r"\begin{table}" in (tmp_path / "page.tex").read_text("utf-8")


def test_a_saved_binary_report_gives_its_numbers():
    report = hs.load(SAVED / "report-1.json")
    accuracy = report.estimate("accuracy")
    assert (accuracy.value, accuracy.n, accuracy.n_groups) == (0.85, 120, 40)
    assert report.estimate("accuracy", system="old").value == 0.7
    assert report.estimate("accuracy", slice="site=south").value == 0.75
    comparison = report.comparison("accuracy")
    assert comparison.difference.value == pytest.approx(0.15)
    assert (comparison.verdict, comparison.margin) == ("better", 0.02)


def test_saved_harder_rows_and_names_of_runs_reach_the_page():
    report = hs.load(SAVED / "report-1-harder-rows.json")
    assert all("harder" in shown(compose(report._evaluation), e) for e in ("slices", "search"))
    assert "mockllm/model" in repr(hs.load(SAVED / "report-1-logs-named.json"))


def test_a_saved_regression_report_gives_its_numbers():
    report = hs.load(SAVED / "report-1-regression.json")
    assert report.estimate("mae").value == 1.25
    assert report.estimate("bias").value == 0.25


@pytest.mark.parametrize("path", sorted(SAVED.glob("analysis-*.json")), ids=lambda p: p.name)
def test_a_saved_analysis_of_a_study_opens_whole_and_is_drawn(path, tmp_path):
    for name in ("again.json", "page.md"):
        opened(str(path)).save(tmp_path / name)
    assert set(leaves(read(path))) <= set(leaves(read(tmp_path / "again.json")))
    assert read(path)["result"]["title"] in (tmp_path / "page.md").read_text("utf-8")


def test_a_saved_sample_gives_its_estimate_and_can_be_extended():
    pool = {"id": [f"r{at}" for at in range(200)], "y": [0, 1] * 100}
    pool["p"] = [y if at % 5 else 1 - y for at, y in enumerate(pool["y"])]
    report = hs.evaluate(pool, label="y", model="p", sample=SAVED / "sample-1.json")
    assert report.estimate("accuracy").value == pytest.approx(0.7375)
    assert hs.labels.sample(pool, 60, extend=SAVED / "sample-1.json").strata["drawn"].to_list() == [
        75,
        25,
    ]


@pytest.mark.parametrize("path", sorted(SAVED.glob("stress-*.json")), ids=lambda p: p.name)
def test_a_saved_stress_run_opens_whole_and_is_drawn(path, tmp_path):
    run = hs.stress.load(path)
    assert set(leaves(read(path))) <= set(leaves(run.to_dict()))
    opened(str(path)).save(tmp_path / "page.md")
    assert run.tests[0].name in (tmp_path / "page.md").read_text("utf-8")


def test_the_published_schema_is_the_records():
    jsonschema.Draft202012Validator.check_schema(read(SCHEMA))
    assert read(SCHEMA) == current_schema(), "Write it again: python tests/test_formats.py"


def test_the_manual_names_every_key_of_a_report():
    named = set(re.findall(r"`(\w+)`", (DOCS / "reference/report-format.md").read_text("utf-8")))
    assert set(report_type().model_fields) <= named


@every_file
def test_a_saved_report_fits_the_schema(path):
    assert_fits_the_schema(read(path))


@pytest.mark.parametrize(
    "roles",
    [
        {"label": "y", "model": "p", "baselines": "hard", "group": "g", "weight": "w"},
        {"label": "kind", "model": "guess", "stratum": "site"},
        {"label": "w", "model": "p", "time": "g"},
        {"model": "p", "baselines": "hard", "task": "scores", "margin": 0.1},
    ],
    ids=["binary", "multiclass", "regression", "scores"],
)
def test_a_new_report_is_strict_json_that_fits_the_schema(roles, tmp_path):
    random = np.random.default_rng(0)
    table = {
        "y": random.integers(2, size=60),
        "hard": np.zeros(60, int),  # Its precision is undefined, and its log loss infinite.
        "p": random.random(60),
        "w": 1 + random.random(60),
        "g": np.arange(60) // 2,
        "site": ["a", "b"] * 30,
        "kind": random.choice(list("xyz"), 60),
        "guess": random.choice(list("xyz?"), 60),
    }
    report, path = hs.evaluate(table, slices="site", **roles), tmp_path / "report.json"
    report.save(path)
    saved = json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)
    assert_fits_the_schema(saved)
    assert saved == report.to_dict() == hs.load(path).to_dict()


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(current_schema(), indent=1) + "\n", "utf-8")
