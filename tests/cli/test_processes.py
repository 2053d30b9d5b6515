"""The command in a process of its own."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import howsure as hs

HEAVY = {"numpy", "polars", "scipy", "numba", "jinja2"}


def run(*command, **environment):
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=300
    )


@pytest.mark.parametrize(
    "arguments", ["-c|import howsure", "-m|howsure|--help", "-m|howsure|report|--help"]
)
def test_importing_and_asking_for_help_load_no_heavy_library(arguments):
    result = run(sys.executable, "-X", "importtime", *arguments.split("|"))
    assert result.returncode == 0
    loaded = {line.rpartition("|")[2].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert "howsure" in loaded
    assert not loaded & HEAVY


def test_the_installed_command_tells_its_version():
    result = run(shutil.which("howsure", path=sysconfig.get_path("scripts")), "--version")
    assert (result.returncode, result.stdout) == (0, f"howsure {hs.__version__}\n")


@pytest.mark.usefixtures("rows")
def test_a_report_on_a_terminal_that_shows_only_ascii():
    flags = ["test.csv", "--label", "late", "--model", "new", "--critical", "city"]
    result = run(sys.executable, "-m", "howsure", "report", *flags, PYTHONIOENCODING="ascii")
    assert result.returncode == 0, result.stderr
    assert "85.0%" in result.stdout
    assert "Zürich" in Path("howsure-report.html").read_text("utf-8")


@pytest.mark.usefixtures("rows")
def test_bad_input_exits_with_2_and_no_traceback():
    result = run(sys.executable, "-m", "howsure", "report", "test.csv", "--model", "nwe")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith('Error: test.csv has no column "nwe".')
