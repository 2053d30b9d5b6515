"""How often a cluster's intervals hold the truth once it merges groups.

python -m benchmarks.merged_groups [RUNS]
"""

import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from scipy.special import expit

import howsure as hs
from benchmarks import pages
from benchmarks.in_process import without_workers
from howsure._engine import run

GROUPS = 24_000
RUNS = 400
METRICS = ("accuracy", "f1", "roc_auc", "log_loss")


def made_up(seed: int, groups: int) -> pl.DataFrame:
    """Groups of unequal size, whose rows share their luck and much of their weight."""
    rng = np.random.default_rng([2, seed])
    group = np.arange(groups).repeat(np.ceil(rng.lognormal(0.2, 0.8, groups)).astype(int))

    def shared(spread: float) -> np.ndarray:
        return spread * rng.normal(size=groups)[group] + 0.5 * rng.normal(size=len(group))

    signal = shared(1.5) - 1
    return pl.DataFrame(
        {
            "group": group + seed * groups,
            "weight": np.exp(shared(0.5) / 2),
            "y": (signal + 1.5 * shared(1) > 0).astype(int),
            "new": expit(signal),
            "old": expit(signal + shared(0.5)),
        }
    )


def _local(rows: pl.DataFrame, **design: object) -> list[hs.Estimate]:
    y, new, old, weights = (rows[name].to_numpy() for name in ("y", "new", "old", "weight"))
    design["sample_weight"] = weights
    estimates = [hs.estimate(each, y, new, **design) for each in METRICS]
    return estimates + [hs.compare(each, y, new, old, **design).difference for each in METRICS]


def _on_cluster(rows: pl.DataFrame, path: Path) -> list[hs.Estimate]:
    rows.write_parquet(path)
    roles = {"label": "y", "model": "new", "baselines": "old", "group": "group", "weight": "weight"}
    with without_workers(), mock.patch.object(run, "_analyse", return_value=[]):  # Scores only.
        report = hs.evaluate(path, **roles, metrics=METRICS, scheduler="here")
    assert report.to_dict()["cluster"]["group_units"]
    return [*map(report.estimate, METRICS), *(report.comparison(e).difference for e in METRICS)]


def main(runs: int) -> None:
    # With 400 times the groups, the truth's own error is a twentieth of an estimate's.
    large = [_local(made_up(10**6 + at, 20 * GROUPS)) for at in range(20)]
    truth = np.mean([[each.value for each in one] for one in large], axis=0)
    limits = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(runs):
            rows = made_up(seed, GROUPS)
            local = _local(rows, groups=rows["group"].to_numpy())
            both = local, _on_cluster(rows, Path(folder, "rows.parquet"))
            limits.append([[(each.low, each.high) for each in one] for one in both])
    low, high = np.moveaxis(np.array(limits), -1, 0)
    covered = ((low <= truth) & (truth <= high)).mean(axis=0)
    ratios = (high - low)[:, 1] / (high - low)[:, 0]
    names = [*(f"`{each}`" for each in METRICS), *(f"`{each}`, difference" for each in METRICS)]
    lines = [
        (name, f"{own:.1%}", f"{merged:.1%}", f"{r.mean():.3f}", f"{r.min():.3f} to {r.max():.3f}")
        for name, own, merged, r in zip(names, *covered, ratios.T, strict=True)
    ]
    header = ("Figure", "Covered, locally", "Covered, merged", "Mean ratio of widths", "Its range")
    about = f"{runs} weighted test sets of {GROUPS:,} groups of unequal size; 95% intervals."
    print(text := f"{pages.table(header, lines)}\n\n{about}")
    if runs == RUNS:
        pages.fill("docs/evidence/coverage.md", "merged", text)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else RUNS)
