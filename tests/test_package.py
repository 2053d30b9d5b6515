"""What an installed copy needs beside its code."""

import subprocess
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

import howsure as hs


@pytest.mark.parametrize(
    "resource",
    [
        "py.typed",
        "_writers/page.html.jinja",
        "_writers/page.css",
        "_writers/pdf/report.typ",
        "_cli/flights/flights.parquet",
        "_cli/flights/README.md",
    ],
)
def test_a_resource_is_inside_the_package(resource):
    assert files("howsure").joinpath(resource).is_file()


def test_the_demo_data_is_under_a_megabyte_and_credited():
    folder = files("howsure").joinpath("_cli/flights")
    assert len(folder.joinpath("flights.parquet").read_bytes()) < 1_000_000
    credit = folder.joinpath("README.md").read_text("utf-8")
    assert "nycflights13" in credit
    assert "CC0" in credit


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert hs.__version__ == project["project"]["version"]


@pytest.mark.parametrize("name", hs.__all__)
def test_every_public_name_loads_and_has_a_docstring(name):
    assert getattr(hs, name).__doc__


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(hs, "estimates")


def test_a_detector_on_embeddings_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.neighbors", None)
    with pytest.raises(hs.InputError, match="pip install scikit-learn"):
        hs.abstention.DistanceDetector("mahalanobis").fit([[0, 1], [1, 0], [2, 2]])


def test_calls_on_arrays_do_without_polars():
    call = "import sys, howsure; howsure.estimate('chrf', ['ab', 'cd'], ['ab', 'ce'])"
    check = [sys.executable, "-c", f"{call}; print('polars' in sys.modules)"]
    assert subprocess.check_output(check, text=True).strip() == "False"


def test_a_plain_report_loads_nothing_that_is_slow_and_that_it_does_not_need(tmp_path):
    script = """
import sys, howsure
rows = {"y": [0, 1, 1, 0] * 50, "p": [0.2, 0.7, 0.4, 0.5] * 50, "site": ["a"] * 99 + ["b"] * 101}
howsure.evaluate(rows, label="y", model="p", slices="site").save(sys.argv[1])
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "r.html"], text=True)
    slow = {"numba", "sklearn", "pandas", "rich", "sqlite3", "howsure._plans.plan_file"}
    slow |= {f"scipy.{each}" for each in ("stats", "optimize", "sparse", "linalg")}
    assert not slow & set(loaded.split())
