import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cli.conftest import howsure, refused, rows  # noqa: F401

SYSTEMS = {"new": (1.0, 0.005, 1.6), "old": (0.4, 0.002, 1.2), "dear": (0.3, 0.006, 2.5)}
LONG = {"id": "item", "system": "model", "model": "new"}
SCORES = ["judge:higher", "cost_usd:lower", "latency_s:lower:p95"]


def long_table(*names, n=200, seed=0):
    rng = np.random.default_rng(seed)
    size, ease = rng.lognormal(0, 0.7, n), rng.normal(size=n)
    parts = [
        {
            "item": np.arange(n),
            "model": [name] * n,
            "topic": np.arange(n) % 20,
            "judge": (ease + 0.6 * rng.normal(size=n) + skill > 0).astype(int),
            "cost_usd": price * size * rng.lognormal(0, 0.2, n),
            "latency_s": time * size**0.5 * rng.lognormal(0, 0.3, n),
        }
        for name in names
        for skill, price, time in [SYSTEMS[name]]
    ]
    return pl.concat(map(pl.DataFrame, parts))


def promptfoo_log(name, template="Answer: {{q}}", change=lambda row: None, path=None):
    """A file of one system of the long table, as promptfoo lays it out."""
    results = [
        {
            "promptIdx": 0,
            "provider": {"id": name},
            "prompt": {"raw": f"Answer: {each['item']}", "label": "ask"},
            "vars": {"q": each["item"]},
            "response": {"output": "yes"},
            "success": bool(each["judge"]),
            "score": each["judge"],
            "namedScores": {"polite": int(name == "old" or each["item"] % 3 > 0)},
            "cost": each["cost_usd"],
            "latencyMs": 1000 * each["latency_s"],
        }
        for each in long_table(*SYSTEMS).filter(model=name).to_dicts()
    ]
    for each in results:
        change(each)
    content = {"results": {"version": 3, "prompts": [{"raw": template}], "results": results}}
    Path(path := path or f"{name}.json").write_text(json.dumps(content), "utf-8")
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
