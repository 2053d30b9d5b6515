"""How often the average over datasets is covered, and how often bold and marks are false.

python -m benchmarks.datasets [REPLICATIONS]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from howsure._core.data.design import Design
from howsure._core.data.labels import Classes
from howsure._core.data.predictions import Output, Truth
from howsure._core.inference.estimates import Inference
from howsure._datasets.average import average
from howsure._datasets.scoring import OnDataset, tabulated
from howsure._engine.adjusting import comparisons_of
from howsure._engine.plan import Plan
from howsure._tasks.catalogue import metric
from howsure._tasks.classification.task import Classification

PLAN, CLASSES = Plan(model="0", tables=()), Classes(("0", "1"))


@dataclass(frozen=True)
class Setting:
    """Two even classes. The `skills` are accuracies, which a gap lowers on the probit scale.

    With `groups`, all the datasets have the same ones, and some are harder for everyone.
    """

    name: str
    rows: tuple[int, ...]
    skills: tuple[float, ...]
    metric: str = "accuracy"
    groups: int = 0

    def truth(self, gap: float) -> float:
        # With even classes and equal errors, macro F1 is the accuracy.
        scale = 2**0.5 if self.metric == "roc_auc" else 1
        return float(ndtr((ndtri(self.skills) - gap) * scale).mean())

    def drawn(self, random: np.random.Generator, gaps: list[float]) -> list[OnDataset]:
        measure, parts = metric(self.metric), []
        effects = random.normal(size=(self.groups, 1)) + random.normal(
            size=(self.groups, len(gaps))
        )
        for at, (rows, skill) in enumerate(zip(self.rows, self.skills, strict=True)):
            noise = (random.normal(size=(rows, 1)) + random.normal(size=(rows, len(gaps)))) / 2**0.5
            design, labels = Design(rows), random.integers(2, size=rows)
            if self.groups:
                codes = np.arange(rows) % self.groups
                design = Design(rows, None, codes, self.groups)
                noise = 0.7**0.5 * noise + 0.15**0.5 * effects[codes]
            scores = (noise + ndtri(skill) - gaps) * (2 * labels[:, None] - 1)
            truth = Truth(Classification(), CLASSES, labels, positive=1)
            outputs = (Output("", decisions=(e > 0).astype(np.intp), scores=e) for e in scores.T)
            measures = {str(k): measure._over(truth, e, design) for k, e in enumerate(outputs)}
            shared = np.arange(self.groups) if self.groups else None
            parts.append(OnDataset(str(at), measure, measures, rows, Inference(), shared))
        return parts


FOUR = Setting("4 datasets of 90 to 1,000 rows", (340, 1000, 90, 110), (0.95, 0.96, 0.94, 0.98))
SMALL = Setting("12 of 30 rows", (30,) * 12, (0.5, 0.6, 0.7) * 4)
GROUPED = Setting("4 that share 40 groups", (200,) * 4, (0.8,) * 4, groups=40)
SETTINGS = (
    FOUR,
    Setting("2 of 20 and 2,000 rows", (20, 2000), (0.9, 0.7)),
    Setting("2 of 15 rows, nearly all right, and 300", (15, 300), (0.999, 0.7)),
    SMALL,
    Setting("20 of 30 rows, 95% right", (30,) * 20, (0.95,) * 20),
    GROUPED,
    Setting("6 of 100 rows, AUC", (100,) * 6, (0.7, 0.8, 0.9) * 2, "roc_auc"),
    Setting("6 of 60 rows, macro F1", (60,) * 6, (0.7, 0.8, 0.9) * 2, "f1_macro"),
)


def coverage(setting: Setting, times: int, gap: float = 0.2) -> tuple[float, float]:
    """Of one system's average, and of the difference between two."""
    random, hits = np.random.default_rng(0), []
    truths = setting.truth(0), setting.truth(0) - setting.truth(gap)
    for _ in range(times):
        parts = setting.drawn(random, [0, gap])
        found = (average([e.term(*own) for e in parts]).estimate for own in (["0"], ["0", "1"]))
        pairs = zip(found, truths, strict=True)
        hits.append([(e.low or 0) <= truth <= (e.high or 0) for e, truth in pairs])
    level, difference = np.mean(hits, axis=0)
    return float(level), float(difference)


def false_alarms(setting: Setting, times: int, systems: int = 5) -> list[float]:
    """With equal systems: any mark on a dataset, or on the average; any not bold in one of each."""
    random, names, alarms = np.random.default_rng(1), [*map(str, range(systems))], []
    for _ in range(times):
        parts = setting.drawn(random, [0.0] * systems)
        table, means = tabulated("dataset", parts, parts[0].metric, names, PLAN)
        marks = [e for each in table.results for e in each.comparisons]
        families = marks, comparisons_of([means], "0", None, PLAN)
        alarms.append(
            [
                *(any(e.verdict != "inconclusive" for e in each) for each in families),
                np.mean([len(each.best) < systems for each in table.results]),
                len(table.best) < systems,
            ]
        )
    return [*map(float, np.mean(alarms, axis=0))]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    for each in SETTINGS:
        print(each.name, *(f"{e:.1%}" for e in coverage(each, count)), sep=" | ", flush=True)
    for each in (FOUR, Setting("4 of 500 rows", (500,) * 4, (0.7,) * 4)):
        print(
            each.name, *(f"{e:.1%}" for e in false_alarms(each, count // 2)), sep=" | ", flush=True
        )
