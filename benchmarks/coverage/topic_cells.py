"""The scenarios in which the topics are simulated, and the simulation itself."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from benchmarks.coverage import (
    conformal,
    detection,
    everyday,
    fairness,
    forecasts,
    human_cells,
    judged_truth,
    labels,
    ratios,
    regions,
    searches,
    stress,
    survival,
    texts,
    things,
    topics,
    weaknesses,
)
from benchmarks.coverage.designs import (
    DIFFICULTY,
    LABEL,
    Groups,
    Independent,
    Series,
    Strata,
    WeightedGroups,
    Weights,
)
from benchmarks.coverage.populations import Binary, Multiclass, Population
from benchmarks.coverage.scenarios import Scenario
from benchmarks.coverage.simulate import generator_for
from benchmarks.coverage.store import Row
from benchmarks.coverage.topics import Findings, Sample, Study
from benchmarks.coverage.truth import POPULATION_ROWS, large_latents

_CALIBRATED = Binary("calibrated, AUC 0.85", 0.4, (0.85, 0.8))
_RARE = Binary("calibrated, 5% positives", 0.05, (0.9, 0.85))
_SHARP = Binary("calibrated, AUC 0.995", 0.3, (0.995, 0.99))
_OVERCONFIDENT = Binary("twice overconfident", 0.4, (0.85, 0.8), sharpness=2)
_SLIGHTLY = Binary("20% overconfident, equal mass", 0.3, (0.8, 0.75), sharpness=1.2)
_HARD = Binary("hard positives", 0.2, (0.98, 0.95), hard=0.1)
_TIED = Binary("five tied scores, overconfident", 0.5, (0.8, 0.75), sharpness=2, steps=5)
_CLASSES = Multiclass("calibrated, 4 classes", (0.25,) * 4, (2.0, 1.7))

_GROUPS, _FEW_GROUPS = Groups(60, 15, 0.3), Groups(12, 30, 0.3)
_CASE_CONTROL, _HARD_FIRST = Weights(500, LABEL, 0.1, 0.5, 0.95), Weights(400, DIFFICULTY, 0.1, 0.6)
_BOTH = WeightedGroups(Groups(80, 8, 0.3), DIFFICULTY, 0.2, 0.5)
_SERIES, _STRATA = Series(1500, 0.8, 0.6), Strata(400, LABEL, 0.2, 0.5)

_LAYOUT = {
    topics.CALIBRATION: (
        (_CALIBRATED, Independent(50)),
        (_CALIBRATED, Independent(2000)),
        (_RARE, Independent(400)),
        (_SHARP, Independent(300)),
        (_CLASSES, Independent(400)),
        (_CALIBRATED, _GROUPS),
        (_CALIBRATED, _FEW_GROUPS),
        (_RARE, _CASE_CONTROL),
        (_CALIBRATED, _HARD_FIRST),
        (_CALIBRATED, _SERIES),
        (_OVERCONFIDENT, Independent(100)),
        (_SLIGHTLY, Independent(2000)),
        (_HARD, Independent(400)),
        (_TIED, _FEW_GROUPS),
        (_OVERCONFIDENT, _BOTH),
        (_TIED, _STRATA),
    ),
    topics.RECALIBRATION: ((_CALIBRATED, Independent(300)), (_OVERCONFIDENT, _GROUPS)),
    topics.ABSTENTION: (
        (_CALIBRATED, Independent(60)),
        (_CALIBRATED, Independent(3000)),
        (_HARD, Independent(400)),
        (_TIED, Independent(400)),
        (_CALIBRATED, _GROUPS),
        (_HARD, _FEW_GROUPS),
        (_CALIBRATED, _HARD_FIRST),
        (_HARD, _BOTH),
        (_CALIBRATED, _SERIES),
    ),
    topics.DETECTION: (
        (_CALIBRATED, Independent(100)),
        (_CALIBRATED, Independent(2000)),
        (_HARD, Independent(400)),
        (_RARE, _CASE_CONTROL),
        (_CALIBRATED, _GROUPS),
        (_CALIBRATED, _SERIES),
    ),
    topics.FEW_PEOPLE: ((_CALIBRATED, Independent(100)),),
    topics.MANY_PEOPLE: ((_CALIBRATED, Independent(300)),),
    topics.ONE_EACH: ((_CALIBRATED, Independent(300)),),
    weaknesses.SEARCH: ((_CALIBRATED, Independent(5000)), (_CALIBRATED, Groups(250, 20, 0.3))),
    weaknesses.NOISE: (
        (_CALIBRATED, Independent(300)),
        (_CALIBRATED, Groups(30, 60, 0.3)),
        (_CALIBRATED, Weights(2000, DIFFICULTY, 0.1, 0.6)),
        (_CALIBRATED, Series(3000, 0.9, 0.5)),
    ),
    weaknesses.GAPS: (
        (_CALIBRATED, Independent(1000)),
        (_CALIBRATED, _GROUPS),
        (_CALIBRATED, _HARD_FIRST),
        (_CALIBRATED, _SERIES),
    ),
    weaknesses.SHIFT: (
        (_CALIBRATED, Independent(150)),
        (_HARD, Independent(1500)),
        (_CALIBRATED, _GROUPS),
        (_CALIBRATED, _HARD_FIRST),
        (_CALIBRATED, _STRATA),
        (_CALIBRATED, _BOTH),
        (_CALIBRATED, _SERIES),
    ),
    stress.EFFECTS: (
        (_CALIBRATED, Independent(30)),
        (_CALIBRATED, Independent(200)),
        (_CALIBRATED, Groups(20, 8, 0.3)),
        (_CALIBRATED, Weights(150, DIFFICULTY, 0.1, 0.6)),
    ),
    stress.CHECKS: tuple((_CALIBRATED, Independent(templates)) for templates in (3, 6, 25)),
    **human_cells.LAYOUT,
    **conformal.LAYOUT,
    **labels.LAYOUT,
    **judged_truth.LAYOUT,
    **texts.LAYOUT,
    **detection.LAYOUT,
    **searches.LAYOUT,
    **regions.LAYOUT,
    **things.LAYOUT,
    **forecasts.LAYOUT,
    **survival.LAYOUT,
    **everyday.LAYOUT,
    **ratios.LAYOUT,
    **fairness.LAYOUT,
}
TOPIC_CASES = tuple((study, Scenario(*case)) for study, cases in _LAYOUT.items() for case in cases)


def name_of(study: Study, scenario: Scenario) -> str:
    return f"{study.name}: {scenario}"


@lru_cache(1)
def _truths(study: Study, population: Population, rows: int) -> dict[str, Any]:
    latents = large_latents(rows)
    y, (scores, *_) = population.rows(latents, np.random.default_rng(1))
    return study.truths(Sample(y, scores, latents[:, 4], {}), population)


def findings(
    study: Study, scenario: Scenario, sets: int, population_rows: int = POPULATION_ROWS
) -> tuple[list[Findings], dict[str, Any]]:
    rng, found = generator_for(scenario), []
    truths = _truths(study, scenario.population, population_rows)
    for seed in range(sets):
        latents, design = scenario.design.draw(rng)
        y, (scores, *_) = scenario.population.rows(latents, rng)
        # The twin's own error is the spare: the model's scores owe nothing to it.
        sample = Sample(y, scores, latents[:, 4], design | {"seed": seed})
        found.append(study.ask(sample, scenario.population, truths))
    return found, truths


def probe_of(found: list[Findings]) -> float:
    """The summed width of the first test set's intervals, which changes if a method does."""
    intervals = [each for each in found[0].values() if isinstance(each, tuple) and None not in each]
    return float(sum(high - low for low, high in intervals))


def simulate_topic(place: int, sets: int, population_rows: int = POPULATION_ROWS) -> list[Row]:
    study, scenario = TOPIC_CASES[place]
    found, truths = findings(study, scenario, sets, population_rows)
    by_name = defaultdict(list)
    for each in found:
        for name, finding in each.items():
            by_name[name].append(finding)
    where = study.name, scenario.design.family, name_of(study, scenario), scenario.level
    rows, mark = [], probe_of(found)
    for name, results in by_name.items():
        figure, _, question = name.partition(": ")
        if question:
            rows.append(
                Row(*where, figure, question, "auto", sets, rejected=np.mean(results), probe=mark)
            )
            continue
        low, high = np.array([each for each in results if None not in each]).T
        covered = np.mean((low <= truths[name]) & (truths[name] <= high))
        outcome = len(low) / sets, covered, np.median(high - low)
        rows.append(Row(*where, figure, "figure", "auto", sets, *map(float, outcome), probe=mark))
    return rows
