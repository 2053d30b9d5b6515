"""The page of limits is true, and what lies past one is refused without being held in memory."""

import io
import json
import pkgutil
import re
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import howsure as hs
from howsure._core.logs.harnesses import streaming
from howsure._core.tables import limits

PAGE = (Path(__file__).parents[1] / "docs/reference/limits.md").read_text("utf-8")
TABLES = "_core.tables.limits"
CONSTANTS = {
    "One CSV, JSON, text, NumPy or workbook file": f"{TABLES}.TEXT_BYTES",
    "What a compressed file": f"{TABLES}.TEXT_BYTES",
    "Characters in a line of a CSV file": f"{TABLES}.LINE_CHARACTERS",
    "Columns": f"{TABLES}.COLUMNS",
    "Rows down to the header, empty ones aside": f"{TABLES}.HEADER_ROWS",
    "A workbook, unpacked": f"{TABLES}.WORKBOOK_BYTES",
    "Cells of a sheet, or of the named columns in JSON; rows of a NumPy array": f"{TABLES}.CELLS",
    "Depth of JSON objects in a table": f"{TABLES}.JSON_DEPTH",
    "Depth of a `.json` log": "_core.logs.harnesses.streaming.MOST_DEPTH",
    "One sample of a log": "_core.logs.harnesses.streaming.MOST_RECORD_BYTES",
    "A TOML file": "_core.data.toml_files.MOST_BYTES",
    "Parts of a dotted key": "_core.data.toml_files.MOST_KEY_PARTS",
    "A saved report": "_core.saved.MOST_BYTES",
    "Classes": "_tasks.classification.reading.truth.MOST_CLASSES",
    "Depth of an extracted record": "_tasks.fields.records.DEEPEST",
    "Pairs of unequal items": "_tasks.fields.matching.MOST_PAIRS",
    "Slices in a report": "_core.data.slices.MOST_SLICES",
    "Resamples": "_core.inference.estimates.MOST_RESAMPLES",
    "Size of a quantity": "_core.columns.column.LARGEST_VALUE",
    "Systems in a long table": "_core.logs.long_table.MOST_SYSTEMS",
    "Runs of a system": "retraining._reading.MOST_RUNS",
    "Candidates": "_candidates.picking.MOST_CANDIDATES",
    "Strata of a sample": "labels._sampling.strata.MOST_STRATA",
    "Different values in masks": "_tasks.segmentation.task.MOST_CLASSES",
    "Pixels in a mask": "_tasks.segmentation.masks.MOST_PIXELS",
    "Bins": "calibration._forecast.MOST_BINS",
    "Exact buckets": "calibration._assess.MOST_BUCKETS",
    "Detectors in a report": "abstention._analysis.MOST_DETECTORS",
    "Input columns": "_core.data.features.MOST_FEATURES",
    "Settings of a shift": "slices._shift.settings.MOST_SETTINGS",
    "Sets of edge cases": "_core.data.marked_rows.MOST_EDGE_SETS",
    "Targets in a plan": "_plans.plan_file.MOST_TARGETS",
    "Characters in a note": "_plans.registration.log.MOST_CHARACTERS",
    "Severities": "stress._perturbations.base.MOST_SEVERITIES",
    "Variants": "stress._running.schedule.MOST_VARIANTS",
    "Calls at once": "stress._models.calls.MOST_AT_ONCE",
    "Cases of a template": "stress._checks.MOST_CASES",
    "Queries of an attack": "stress._attack.MOST_QUERIES",
    "Probes of a kind": "stress._injection.MOST_TRIALS",
    "An endpoint's reply": "stress._models.endpoint.MOST_REPLY_BYTES",
    "Datasets in a table": "_datasets.splitting.MOST_DATASETS",
    "Screens in a study": "human._study.assignment.MOST_SCREENS",
    "Raters in a study": "human._study.toml_tables.MOST_RATERS",
    "Systems or arms in a study": "human._study.toml_tables.MOST_SYSTEMS",
    "Criteria, or questions": "human._study.toml_tables.MOST_QUESTIONS",
    "Points or choices": "human._study.toml_tables.MOST_OPTIONS",
    "Characters in a text": "human._study.items.MOST_CHARACTERS",
    "Characters in a spreadsheet's cell": "_core.tables.writing.MOST_CELL_CHARACTERS",
    "Bytes in a request": "human._study.server.app.MOST_REQUEST_BYTES",
    "Systems in an analysis": "human._reading.votes.MOST_SYSTEMS",
    "Systems in a rubric": "human._rubric.MOST_SYSTEMS_IN_PAIRS",
    "Criteria in an analysis": "human._rubric.MOST_CRITERIA",
    "Arms in an analysis": "human._task_study.MOST_ARMS",
    "Distinct ratings": "human._agreement.distances.MOST_RATIO_VALUES",
}
UNITS = {"": [1], "MB": [10**6, 2**20], "GB": [10**9]}
LOG = '{"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}, "samples": [%s]}'


def test_every_figure_on_the_page_is_the_codes():
    rows = re.findall(r"(?m)^\| ([^|]+) \| (\d[\d,e+]*) ?(\w*) \|$", PAGE)
    assert len(rows) == len(CONSTANTS)
    for opening, constant in CONSTANTS.items():
        ((_, number, unit),) = [row for row in rows if row[0].startswith(opening)]
        stated = [float(number.replace(",", "")) * each for each in UNITS[unit]]
        assert pkgutil.resolve_name(f"howsure.{constant}") in stated, opening
    fewest = pkgutil.resolve_name("howsure._core.inference.estimates.FEWEST_RESAMPLES")
    assert f"Resamples, from {fewest} " in PAGE


def hollow(path):
    with path.open("wb") as file:
        file.truncate(limits.TEXT_BYTES + 1)


def archive(member):
    """Its directory says that it is vast, as that of a real one would."""

    def write(path):
        with zipfile.ZipFile(path, "w") as file:
            file.writestr("header.json", '{"eval": {"task": "t", "model": "m"}}')
            file.writestr(member, "{}")
            file.filelist[-1].file_size = 2 * 10**9

    return write


def too_wide(path):
    pl.DataFrame({"p": [0.5]}).write_excel(whole := io.BytesIO())
    with zipfile.ZipFile(whole) as book, zipfile.ZipFile(path, "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(b'<c r="A2"', b'<c r="XFE2"'))


@pytest.mark.parametrize(
    ("name", "write", "expected"),
    [
        ("a.csv", hollow, "larger than 2 GB"),
        ("a.xlsx", archive("xl/worksheets/sheet1.xml"), "unpacks to more than 1 GB"),
        ("a.xlsx", too_wide, "damaged"),
        ("a.eval", archive("samples/1_epoch_1.json"), "over 256 MB"),
        ("a.json", lambda path: path.write_text("[" * 10**5), "50 levels deep"),
        ("a.json", lambda path: path.write_text(LOG % ("[" * 20_000)), "200 levels deep"),
    ],
    ids=["size", "workbook", "width", "archive", "depth", "depth of a log"],
)
def test_a_refusal_takes_little_memory(name, write, expected, tmp_path):
    write(path := tmp_path / name)
    with pytest.raises(hs.InputError):
        hs.evaluate(path, model="p")  # Imports take memory too.
    tracemalloc.start()
    try:
        with pytest.raises(hs.InputError, match=expected):
            hs.evaluate(path, model="p")
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_a_line_may_reach_its_limit_and_no_further(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 10)
    (path := tmp_path / "a.csv").write_text("y,p,t\n1,1,xxxxxx\n0,0,x\n0,1,xxxxxx")
    assert hs.evaluate(path, label="y", model="p").estimate("accuracy").n == 3
    path.write_text("y,p,t\n1,1,xxxxxx\n0,0,xxxxxxx\n")
    with pytest.raises(hs.InputError, match="over 10 characters on line 3"):
        hs.evaluate(path, label="y", model="p")


def test_a_long_text_of_a_log_is_read_in_few_steps_up_to_its_limit(tmp_path, monkeypatch):
    text = '[{\\"' * 200_000
    sample = {"id": 1, "input": text, "scores": {"match": {"value": "C"}}}
    (path := tmp_path / "a.json").write_text(LOG % json.dumps(sample))
    with path.open("rb") as file:
        strict = streaming._Strict(file)
        assert len(list(iter(lambda: strict.read(100), b""))) < 20
    assert hs.evaluate(path).estimate("mean").value == 1
    monkeypatch.setattr(streaming, "MOST_RECORD_BYTES", 2**20)
    with pytest.raises(hs.InputError, match="over 1 MB"):
        hs.evaluate(path)


def test_an_id_in_another_role_is_called_one():
    numbers = np.arange(60)
    rows = {"id": [f"r{n}" for n in numbers], "n": numbers, "y": numbers % 2, "p": numbers / 60}
    rows["guess"] = ["a", "b"] * 30
    for roles in (
        {"label": "y", "model": "p", "slices": "id"},
        {"label": "id", "model": "p"},
        {"label": "id", "model": "guess"},
    ):
        with pytest.raises(hs.InputError, match="an id"):
            hs.evaluate(rows, **roles)
    for label, expected in (("n", ["labels_like_ids"]), ("y", [])):
        warnings = hs.evaluate(rows, label=label, model="p", metrics="mae").to_dict()["warnings"]
        assert [each["code"] for each in warnings] == expected


@pytest.mark.parametrize(("among", "is_doubted"), [(1000, True), (1_000_000, False)])
def test_ids_with_gaps_are_doubted_where_a_quantity_would_have_ties(among, is_doubted):
    rows = {
        "y": np.random.default_rng(0).choice(among, 200, replace=False),
        "p": np.arange(200) / 7,
    }
    warnings = hs.evaluate(rows, label="y", model="p", metrics="mae").to_dict()["warnings"]
    assert ("labels_like_ids" in [each["code"] for each in warnings]) == is_doubted
