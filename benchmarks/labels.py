"""Draw again and again from fully labelled pools, for docs/evidence/real-data.md.

    python -m benchmarks.labels FOLDER

The folder has cifar10_probs/predictions.parquet, clinc150/test.csv, compas/compas.csv and
hanna_ppi/coherence.csv. That page says where they come from.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import howsure as hs
from benchmarks import pages

BUDGET, LABELS = 400, 150
DESIGNS: dict[str, dict[str, Any]] = {
    "at random": {},
    "in proportion": {"stratify": "slice"},
    "with a minimum": {"stratify": "slice", "minimum": 25},
    "optimal": {"stratify": "slice", "allocation": "optimal", "model": "decision@confidence"},
    "oversampled": {"oversample": "critical"},
    "by uncertainty": {"uncertainty": "doubt"},
    "by uncertainty, in two rounds": {"uncertainty": "doubt", "rounds": 2},
    "by disagreement": {"model": ["decision", "rival"], "by": "disagreement"},
    "whole groups": {"group": "batch"},
}


def _pool(frame: pl.DataFrame, **columns: Any) -> pl.DataFrame:
    """Groups are runs of ten rows of one slice."""
    pool = frame.select(**columns).with_row_index("id")
    batch = pl.format("{} {}", "slice", pl.int_range(pl.len()).over("slice") // 10)
    return pool.with_columns(doubt=1 - pl.col("confidence"), batch=batch)


def pools(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Where there is no second model, the rival takes the runner-up, or gives up, when unsure."""
    cifar = pl.read_parquet(folder / "cifar10_probs/predictions.parquet")
    chances = cifar.select(pl.col("^p_.*$"))
    names = np.array([name[2:] for name in chances.columns])
    second, first = names[chances.to_numpy().argsort(axis=1)[:, -2:]].T
    top = chances.to_numpy().max(axis=1)
    common = {"decision": first, "confidence": top, "slice": first, "critical": first == "truck"}
    yield (
        "CIFAR-10",
        _pool(cifar, label="label", rival=np.where(top < 0.7, second, first), **common),
    )
    clinc = pl.read_csv(folder / "clinc150/test.csv")
    rival = pl.when(pl.col("confidence") < 0.2).then(pl.lit("oos")).otherwise("pred")
    common = {
        "confidence": "confidence",
        "slice": "domain",
        "critical": pl.col("domain") == "banking",
    }
    yield "CLINC150", _pool(clinc, label="label", decision="pred", rival=rival, **common)
    compas, score = pl.read_csv(folder / "compas/compas.csv"), pl.col("decile_score")
    common = {
        "confidence": 0.5 + (score - 4.5).abs() / 20,
        "slice": "race",
        "critical": score == 10,
    }
    rival = (pl.col("v_decile_score") >= 5).cast(int)
    yield (
        "COMPAS",
        _pool(compas, label="two_year_recid", decision="pred_high", rival=rival, **common),
    )


@dataclass(frozen=True)
class Outcome:
    """`bias_error` is the standard error of the `bias`, from the number of draws."""

    bias: float
    bias_error: float
    error: float
    covered: float
    width: float

    @classmethod
    def of(cls, found: list[hs.Estimate], truth: float) -> "Outcome":
        values, lows, highs = np.array([(e.value, e.low, e.high) for e in found]).T
        misses, covered = values - truth, np.mean((lows <= truth) & (truth <= highs))
        spread = misses.std() / np.sqrt(len(misses))
        return cls(
            misses.mean(), spread, np.sqrt(np.mean(misses**2)), covered, np.mean(highs - lows)
        )


def redrawn(
    pool: pl.DataFrame, design: dict[str, Any], draws: int, budget: int = BUDGET
) -> tuple[Outcome, Outcome]:
    """For the accuracy, and for its difference from the rival's."""
    options, found = {k: v for k, v in design.items() if k != "rounds"}, []
    right, rival = ((pool[name] == pool["label"]).to_numpy() for name in ("decision", "rival"))
    for seed in range(draws):
        drawn = hs.labels.sample(pool, budget // design.get("rounds", 1), seed=seed, **options)
        if "rounds" in design:
            drawn = hs.labels.sample(pool, budget // 2, seed=seed, extend=drawn)
        rows = drawn.rows
        how = {"sample_weight": rows["weight"], "strata": rows["stratum"]}
        how |= {"groups": rows["batch"]} if "group" in design else {}
        own, theirs = right[drawn.positions], rival[drawn.positions]
        found.append(
            (hs.estimate_mean(own, **how), hs.compare_means(own, theirs, **how).difference)
        )
    values, gaps = zip(*found, strict=True)
    return Outcome.of(list(values), right.mean()), Outcome.of(
        list(gaps), right.mean() - rival.mean()
    )


def judged(stories: pl.DataFrame, judge: np.ndarray | None, draws: int) -> Outcome:
    people, found = stories["human_mean"].to_numpy(), []
    for seed in range(draws):
        has_label = np.random.default_rng(seed).permutation(len(people)) < LABELS
        scores = np.where(has_label, people, np.nan)
        found.append(
            hs.estimate_mean(people[has_label])
            if judge is None
            else hs.labels.assisted_mean(scores, judge)
        )
    return Outcome.of(found, people.mean())


def _design_rows(folder: Path, draws: int) -> Iterator[tuple[str, ...]]:
    for name, pool in pools(folder):
        found = {title: redrawn(pool, design, draws) for title, design in DESIGNS.items()}
        for title, (own, gap) in found.items():
            plain, plain_gap = found["at random"]
            yield (
                *(name, title, f"{100 * own.bias:+.2f} ± {200 * own.bias_error:.2f}"),
                *(f"{100 * own.covered:.1f}", f"{100 * gap.covered:.1f}"),
                f"{(own.error / plain.error) ** 2:.2f}",
                *(f"{own.width / plain.width:.2f}", f"{gap.width / plain_gap.width:.2f}"),
            )


def _saving_rows(folder: Path, draws: int) -> Iterator[tuple[str, ...]]:
    """A random sample's error is known exactly, so only the design's is simulated."""
    _, pool = next(pools(folder))
    right = (pool["decision"] == pool["label"]).to_numpy()
    for budget in (100, 200, 400, 1000):
        own, plain = (
            redrawn(pool, DESIGNS[d], draws, budget)[0] for d in ("by uncertainty", "at random")
        )
        as_good = 1 / (own.error**2 / right.var(ddof=1) + 1 / len(right))
        widths = f"{100 * own.width:.1f}", f"{100 * plain.width:.1f}"
        yield (
            f"{budget:,}",
            f"{as_good:,.0f}",
            f"{budget / as_good:.0%}",
            *widths,
            f"{100 * own.covered:.1f}",
        )


def _judge_rows(folder: Path, draws: int) -> Iterator[tuple[str, ...]]:
    stories = pl.read_csv(folder / "hanna_ppi/coherence.csv")
    noise = np.random.default_rng(0).random(len(stories))
    judges = {"none": None, "ChatGPT": stories["chatgpt"].to_numpy()}
    for name, judge in (
        judges | {"Beluga-13B": stories["beluga13b"].to_numpy(), "noise": noise}
    ).items():
        own = judged(stories, judge, draws)
        bias = f"{own.bias:+.3f} ± {2 * own.bias_error:.3f}"
        yield name, bias, f"{100 * own.covered:.1f}", f"{own.width:.3f}"


_TABLES: dict[str, tuple[Callable[[Path, int], Iterator[tuple[str, ...]]], str]] = {
    "saving": (
        _saving_rows,
        "Labels|As good as, at random|Share needed|Width|Width at random|Coverage",
    ),
    "judges": (_judge_rows, "Judge|Bias|Coverage|Width"),
    "designs": (
        _design_rows,
        "Pool|Design|Bias|Coverage|Of a difference|Variance|Width|Of a difference",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=2000)
    given = parser.parse_args()
    for name, (rows, header) in _TABLES.items():
        text = pages.table(header.split("|"), rows(given.folder, given.draws))
        pages.fill("docs/evidence/real-data.md", name, text)
        print(text, flush=True)


if __name__ == "__main__":
    main()
