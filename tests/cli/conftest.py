import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from howsure._cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def howsure(tmp_path, monkeypatch, capsys):
    """Runs a command line, without the program's name, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(line):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def saved(howsure):
    """Runs `howsure report`, and gives the JSON that it saves."""

    def run(arguments):
        result = howsure(f"report {arguments} -o saved.json")
        assert result.code == 0, result.err
        return json.loads(Path("saved.json").read_text("utf-8"))

    return run


@pytest.fixture
def refused(howsure):
    """Runs a command that must be refused and write nothing, and gives its message."""

    def run(line):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        result = howsure(line)
        assert (result.code, result.out) == (2, "")
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        return " ".join(result.err.split())

    return run


@pytest.fixture
def rows(howsure):
    """The 100 rows of test.csv, of which 40 are late.

    `new` finds 30 of those and raises 5 false alarms; `old` finds 20 and raises 10.
    """
    table = pl.DataFrame(
        {
            "id": [f"r{i:03}" for i in range(100)],
            "late": [1] * 40 + [0] * 60,
            "new": [0.9] * 30 + [0.4] * 10 + [0.6] * 5 + [0.1] * 55,
            "old": [0.7] * 20 + [0.2] * 20 + [0.7] * 10 + [0.2] * 50,
            "city": ["Zürich", "São Paulo"] * 50,
            "crew": [i % 25 for i in range(100)],
        }
    )
    table.write_csv("test.csv")
    return table
