"""The figures of fairness between eight groups, and a target of four-fifths on the impact ratio.

A row is selected where its spare latent is lowest, so decisions follow the design. In every other
test set, each of the design's units lies within one of the eight groups.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.populations import Binary
from benchmarks.coverage.topics import Findings, Sample, Study
from benchmarks.coverage.weaknesses import _around, _generator, _uniform, _Zeros
from howsure._plans.plan_file import PlanFile
from howsure._plans.targets.judging import judged_targets

EVEN, UNEVEN = (0.125,) * 8, (0.5, 0.2, 0.1, 0.08, 0.05, 0.04, 0.02, 0.01)
# The hardest cases for a target of 0.8: many pairs are right at it, or one group alone is.
HALF_AT_TARGET, ONE_AT_TARGET = np.array([0.5, 0.4] * 4), np.array([0.5, 0.4, *[0.5] * 6])
_DIFFERENCES = ("demographic parity", "equal opportunity", "equalized odds")


def _ask(shares: tuple[float, ...], sample: Sample, *_: object) -> Findings:
    seed, luck = sample.options["seed"], ndtr(sample.spare)
    chance = _uniform(sample, _generator(sample, 0), whole_units=seed % 2 == 0)
    by = np.searchsorted(np.cumsum(shares)[:-1], chance)
    if not {0, 1} <= set(by):
        return {}
    rates = (HALF_AT_TARGET, ONE_AT_TARGET)[seed // 2 % 2]
    reference = (None, 0)[seed // 4 % 2]
    equal = hs.slices.fairness(None, luck < 0.5, by, **sample.options)
    near = hs.slices.fairness(sample.y, luck < rates[by], by, reference=reference, **sample.options)
    findings: Findings = {
        "impact ratio": _around(near.impact_ratio, 0.8),
        "impact ratio of equal groups": _around(equal.impact_ratio, 1),
        "impact ratio of 1 misses 0.8: false alarm": (equal.impact_ratio.high or 0) < 0.8,
        "impact ratio of 0.8 misses it: false alarm": (near.impact_ratio.high or 1) < 0.8,
        "impact ratio of 0.8 meets it: false alarm": (near.impact_ratio.low or 0) >= 0.8,
    }
    for name in _DIFFERENCES:
        found = getattr(near, f"{name.replace(' ', '_')}_difference")
        findings[f"{name.replace('iz', 'is')} difference"] = _around(found, 0.1)
    return findings


def on_every_slice(sizes: Sequence[int], sets: int) -> list[float]:
    """How often a target on every slice is missed where each is right at it: alone, and paired."""
    bars = [{"at_least": 0.9}, {"versus": "old", "at_least": -0.05}]
    targets = [{"metric": "mean", "slice": "by"} | each for each in bars]
    plan = PlanFile(format=1, data={"test": "none"}, targets=targets)
    rng, by, missed = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), []
    for _ in range(sets):
        table = {"by": by, "new": rng.random(len(by)) < 0.9, "old": rng.random(len(by)) < 0.95}
        report = hs.evaluate(table, model="new", baselines="old", task="scores", slices="by")
        missed.append(
            [e.outcome == "missed" for e in judged_targets(plan, report._evaluation, None)]
        )
    return np.mean(missed, axis=0).tolist()


_POPULATION = Binary("calibrated, AUC 0.85", 0.4, (0.85, 0.8))
_DESIGNS = {
    ("even", EVEN): (Independent(4000), Groups(120, 15, 0.3)),
    ("uneven", UNEVEN): (
        Independent(400),
        Groups(60, 15, 0.3),
        Weights(2000, DIFFICULTY, 0.1, 0.6),
    ),
}
LAYOUT = {
    Study(f"fairness, {name} sizes", lambda *_: _Zeros(), partial(_ask, shares)): tuple(
        (_POPULATION, each) for each in designs
    )
    for (name, shares), designs in _DESIGNS.items()
}
