"""Each command that reads a table takes the files that programs save."""

import gzip
import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.fixture
def files(howsure, monkeypatch):
    rng = np.random.default_rng(0)
    label = rng.integers(0, 2, 80)
    prob = (0.3 * label + 0.7 * rng.random(80)).round(3)
    table = pl.DataFrame({"id": range(80), "label": label, "prob": prob, "extra": range(80, 160)})
    table.write_csv("t.csv")
    table.drop("prob").write_csv("truth.csv")
    table.write_ndjson("t.jsonl")
    table.write_ipc("t.feather", compression="zstd")
    table.to_pandas().to_json("t.json")
    np.savez("t.npz", **{each.name: each.to_numpy() for each in table})
    np.save("prob.npy", prob)
    Path("t.csv.gz").write_bytes(packed := gzip.compress(Path("t.csv").read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    return table


@pytest.mark.parametrize(
    "given", ["t.csv.gz", "-", "t.jsonl", "t.json", "t.feather", "t.npz", "truth.csv prob.npy"]
)
def test_the_commands_give_what_they_give_for_a_csv(howsure, saved, files, given):
    found = []
    for at, source in enumerate(("t.csv", given)):
        saved(source)
        for line in (
            f"calibrate {source} --label label --model prob --method platt -o c{at}.json",
            f"calibrate {source} --apply c{at}.json -o a{at}.csv",
            f"sample {source} --id id --budget 20 --sheet s{at}.csv --record s{at}.json",
        ):
            assert (result := howsure(line)).code == 0, result.err
        tables = [pl.read_csv(f"{each}{at}.csv").to_dict(as_series=False) for each in "as"]
        found.append((howsure("render saved.json").out.partition("AUC")[2], tables))
    assert found[0] == found[1]
    assert "95%" in found[0][0]


def test_training_rows_can_be_piped_in(saved, files):
    piped, stored = (
        saved(f"t.feather --id id --label label --model prob --train {each}")["leakage"]
        for each in ("-", "t.csv")
    )
    assert (piped["seen"], piped["checks"]) == (80, stored["checks"])


def test_ratings_can_be_piped_in(howsure, monkeypatch):
    rows = [f"{item},{rater},{item % 5 + 1}" for item in range(20) for rater in "abc"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["item,rater,rating", *rows])))
    result = howsure("study report - --item item --rater rater --rating rating --scale ordinal")
    assert "60 ratings by 3 people on 20 items" in result.out


def test_a_plan_cannot_read_standard_input(howsure, refused, files):
    assert "cannot read standard input" in refused("init -")
    assert howsure("init t.csv -o plan.toml").code == 0
    Path("plan.toml").write_text(Path("plan.toml").read_text().replace('"t.csv"', '"-"'))
    assert "must be on a local or mounted disk" in howsure("register plan.toml").err


def test_the_order_of_rows_beside_an_array_is_part_of_a_plan(howsure, files):
    assert howsure("init truth.csv prob.npy -o plan.toml").code == 0
    assert howsure("register plan.toml").code == 0
    files.drop("prob").reverse().write_csv("truth.csv")
    result = howsure("run plan.toml")
    assert (result.code, "departs from its" in result.out) == (5, True)
