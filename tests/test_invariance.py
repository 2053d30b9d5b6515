"""What carries no information changes no number of a whole report.

For a longer search: PYTHONPATH=. python tests/test_invariance.py FIRST_SEED COUNT
"""

import sys
from collections import defaultdict
from unittest import mock

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from test_formats import leaves

import howsure as hs
from howsure._core import kernels
from howsure._engine import rows

TASKS = ("binary", "multiclass", "regression", "scores")
DESIGNS = {"group": "g", "stratum": "site", "weight": "w", "time": "t"}


def made_up(seed):
    """A table with ties, and the settings of a report on it. The seeds take the tasks in turn."""
    rng, task = np.random.default_rng(seed), TASKS[seed % len(TASKS)]
    n = 2 * int(rng.integers(30, 100))
    groups = rng.integers(n // 3, size=n)
    columns = {"id": [f"r{at}" for at in range(n)], "g": groups, "site": groups % 2, "t": groups}
    columns |= {"w": rng.integers(1, 5, n) / 3, "x": rng.normal(size=n).round(1)}
    settings = {"id": "id", "slices": ["site"], "model": "new", "baselines": "old"}
    settings |= {role: column for role, column in DESIGNS.items() if rng.random() < 0.4}
    settings |= {"find_slices": True, "inputs": ["x"], "n_resamples": 200, "label": "y"}
    if task in ("regression", "scores"):
        columns["y"] = rng.normal(size=n).round(1)
        columns |= {name: (columns["y"] + rng.normal(size=n)).round(1) for name in ("new", "old")}
        settings["task"] = task
        if task == "scores":
            settings |= {"label": None, "metrics": "mean", "better": "higher"}
        return pl.DataFrame(columns), settings
    names = np.array(["ant", "bee", "cat"][: 2 + (task == "multiclass")])
    # Two classes are equally common, so that the naive baseline has a tie to settle.
    truth = rng.permutation(n) % 2 if task == "binary" else rng.choice(3, n, p=[0.2, 0.6, 0.2])
    if task == "multiclass" and seed % 8 == 1:
        truth = rng.permutation([0, 2] * (n // 2 - 5) + [1] * 10)
    columns["y"] = names[truth]
    for system in ("new", "old"):
        odds = np.exp(rng.normal(size=(n, len(names))) + np.eye(len(names))[truth])
        chances = odds / odds.sum(axis=1, keepdims=True)
        columns[system] = chances[:, 1].round(2)
        columns |= {f"{system}_{name}": own for name, own in zip(names, chances.T, strict=True)}
    settings |= {"calibrate": "temperature", "min_accuracy": 0.7}
    if task == "binary":
        return pl.DataFrame(columns), settings | {"positive": "bee"}
    return pl.DataFrame(columns), settings | {"model": "new=new_*", "baselines": "old=old_*"}


def numbers(table, settings):
    """Those of each field in rising order, since classes are listed by name."""
    found = defaultdict(list)
    for place, value in leaves(hs.evaluate(table, **settings).to_dict()):
        if isinstance(value, int | float):
            found[".".join(step for step in place if isinstance(step, str))].append(value)
    return {field: sorted(values) for field, values in found.items()}


def shuffled(table, settings, seed):
    return numbers(table.sample(fraction=1, shuffle=True, seed=seed), settings)


def rescaled(table, settings, seed):
    return numbers(table.with_columns(pl.col("w") * (1e-9, 7, 1e9)[seed % 3]), settings)


def threaded(table, settings, seed):
    with (
        mock.patch.object(rows, "_ROWS_WORTH_THREADS", 0),
        mock.patch.object(kernels, "_WORTH_THREADS", 0),
        mock.patch.object(kernels, "_cores", return_value=3),
    ):
        return numbers(table, settings)


def renamed(table, settings, seed):
    """The classes come to be sorted the other way round."""
    names = {"ant": "zebra", "bee": "yak", "cat": "wolf"}
    if table["y"].dtype == pl.String:
        table = table.with_columns(pl.col("y").replace(names))
        table = table.rename(lambda each: each[:4] + names.get(each[4:], each[4:]))
    return numbers(table, settings | ({"positive": "yak"} if "positive" in settings else {}))


def differences(seed):
    table, settings = made_up(seed)
    expected = numbers(table, settings)
    for change in (shuffled, threaded, rescaled, renamed):
        found = change(table, settings, seed)
        # Sums in another order or unit round differently.
        rel, least = (0, 0) if change in (shuffled, threaded) else (1e-6, 1e-9)
        for field in {*expected, *found}:
            if found.get(field) != approx(expected.get(field), rel=rel, abs=least):
                yield seed, change.__name__, field


@pytest.mark.parametrize("seed", [3, 4, 5, 17, 150])
def test_order_threads_scale_and_names_change_nothing(seed):
    assert not list(differences(seed))


def test_a_slice_of_neighbouring_groups_among_many_is_judged_as_under_other_names():
    rng, n = np.random.default_rng(0), 9000
    site = np.repeat(["bulk", "north", "south"], [n - 600, 300, 300])
    groups = np.append(np.arange(n - 600), n + np.arange(600) // 30)
    p = rng.uniform(0.3, 0.9, n).round(1)
    y = rng.random(n) < p - 0.25 * (site == "north")
    table = pl.DataFrame({"y": y, "p": p, "site": site, "g": groups})

    def figures(table):
        settings = {"group": "g", "slices": "site", "metrics": "accuracy", "n_resamples": 500}
        report = hs.evaluate(table, label="y", model="p", **settings).to_dict()
        gaps = [value for _, value in leaves(report["gaps"]) if isinstance(value, float)]
        return report["calibration"][0]["slices"][1]["result"], gaps

    (north, gaps), (scattered, same) = map(figures, (table, table.with_columns(pl.col("g").hash())))
    assert max(north["p_value"], scattered["p_value"]) < 0.01
    assert north["debiased"]["low"] == approx(scattered["debiased"]["low"], abs=0.02)
    assert gaps == approx(same)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        for each in differences(seed):
            print(*each)
