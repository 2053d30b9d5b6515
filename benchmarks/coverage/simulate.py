"""One cell: many test sets from one scenario, each put through howsure's public functions."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import howsure as hs
from benchmarks.coverage.scenarios import Scenario
from benchmarks.coverage.truth import correlation

# The model's value; the model minus the baseline; the model minus its twin, which is truly 0.
Question = Literal["estimate", "difference", "null"]

# A user's function is called once per resample, so its cells would take hours at the default.
FUNCTION_RESAMPLES = 200
BOOTSTRAP_RESAMPLES = 500


@dataclass(frozen=True)
class Cell:
    scenario: Scenario
    metric: str
    question: Question
    method: str = "auto"


@dataclass(frozen=True)
class Outcome:
    """Shares are of the test sets that got an interval; `answered` is the share that did."""

    sets: int
    answered: float
    covered: float
    width: float
    rejected: float
    warned: float


def simulate(cell: Cell, truths: tuple[float, float], sets: int) -> Outcome:
    truth = {"estimate": truths[0], "difference": truths[0] - truths[1], "null": 0}[cell.question]
    rows = []
    for estimate, p_value in _results(cell, sets):
        if estimate.low is not None and estimate.high is not None:
            covered = estimate.low <= truth <= estimate.high
            rejected = p_value <= 1 - cell.scenario.level
            rows.append((covered, estimate.high - estimate.low, rejected, bool(estimate.warnings)))
    covered, widths, rejected, warned = np.array(rows).T
    shares = (len(rows) / sets, covered.mean(), np.median(widths), rejected.mean(), warned.mean())
    return Outcome(sets, *map(float, shares))


def _results(cell: Cell, sets: int) -> Iterator[tuple[hs.Estimate, float]]:
    """Every method and metric of a scenario sees the same test sets."""
    scenario = cell.scenario
    rng = np.random.default_rng(zlib.crc32(f"{scenario} {scenario.level}".encode()))
    options: dict[str, Any] = {"method": cell.method, "confidence_level": scenario.level}
    options |= scenario.population.options
    if cell.metric == "function":
        options["n_resamples"] = FUNCTION_RESAMPLES
    elif cell.method == "bootstrap":
        options["n_resamples"] = BOOTSTRAP_RESAMPLES
    metric = correlation if cell.metric == "function" else cell.metric
    for seed in range(sets):
        latents, design = scenario.design.draw(rng)
        y, (model, baseline, twin) = scenario.population.rows(latents, rng)
        given = options | design | {"seed": seed}
        if cell.question == "estimate":
            yield (
                (
                    hs.estimate_mean(model, **given)
                    if y is None
                    else hs.estimate(metric, y, model, **given)
                ),
                1,
            )
            continue
        other = twin if cell.question == "null" else baseline
        if y is None:
            result = hs.compare_means(model, other, **given)
        else:
            result = hs.compare(metric, y, model, other, **given)
        yield result.difference, 1 if result.p_value is None else result.p_value
