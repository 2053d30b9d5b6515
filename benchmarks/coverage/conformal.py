"""Prediction sets at 95%, sized on each sample: how many of the population's rows they miss."""

from contextlib import suppress

import numpy as np

import howsure as hs
from benchmarks.coverage.designs import (
    DIFFICULTY,
    Groups,
    Independent,
    Series,
    WeightedGroups,
    Weights,
)
from benchmarks.coverage.populations import Multiclass, Population, Regression
from benchmarks.coverage.topics import Findings, Sample, Study

MISSED = "the truth is outside a 95% prediction set"
IGNORED = "design ignored"


def _truths(whole: Sample, population: Population) -> dict[str, np.ndarray]:
    """How badly each row fits, in order."""
    if population.task == "regression":
        return {"scores": np.sort(np.abs(whole.y - whole.scores))}
    return {"scores": np.sort(-whole.scores[np.arange(len(whole.y)), whole.y])}


def _ask(sample: Sample, population: Population, truths: dict[str, np.ndarray]) -> Findings:
    def missed(**design: object) -> float:
        if population.task == "regression":
            fit = hs.calibration.ConformalIntervals(0.95).fit(sample.scores, sample.y, **design)
            cut = fit.half_width_
        else:
            fit = hs.calibration.ConformalSets(0.95)
            cut = -fit.fit(sample.scores, sample.y, **design, **population.options).threshold_
        return 1 - truths["scores"].searchsorted(cut, "right") / len(truths["scores"])

    found = {f"{MISSED}: {IGNORED}": missed()}
    with suppress(hs.InputError):  # Rows that count for too few give no sets.
        design = {name: each for name, each in sample.options.items() if name != "seed"}
        found[f"{MISSED}: false alarm"] = missed(**design)
    return found


_CLASSES = Multiclass("4 classes", (0.4, 0.3, 0.2, 0.1), (2.0, 1.7))
_NUMBERS = Regression("lognormal errors", "lognormal", (1, 1.2), likeness=0.95)
LAYOUT = {
    Study("prediction sets", _truths, _ask): (
        (_CLASSES, Independent(39)),
        (_NUMBERS, Independent(500)),
        (_CLASSES, Groups(40, 15, 0.3)),
        (_NUMBERS, Groups(15, 40, 0.5)),
        (_NUMBERS, Groups(60, 10, 0.95, link=0.5)),
        (_NUMBERS, Weights(300, DIFFICULTY, 0.5, 0.15)),
        (_NUMBERS, WeightedGroups(Groups(80, 8, 0.3), DIFFICULTY, 0.2, 0.5)),
        (_NUMBERS, Series(1500, 0.95, 0.6)),
    )
}
