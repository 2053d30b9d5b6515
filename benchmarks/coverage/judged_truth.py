"""Classifiers scored against a simulated judge's labels on every row, and a few true ones.

True values come from scikit-learn on a very large sample.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.designs import Groups, Independent
from benchmarks.coverage.populations import Binary, Multiclass, Regression, Rows
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, predictions_from
from howsure._core.inference.comparisons import tested
from howsure._core.inference.estimates import infer
from howsure._core.inference.slice_gaps import from_intervals
from howsure.labels._judge.prediction_powered import assisted

LABELS = 100
_MACRO = {"average": "macro", "zero_division": 0}
# The first of each task is also estimated from the true labels alone, and tested against a twin.
_METRICS = {
    "binary": {
        "f1": lambda y, p: sk.f1_score(y, p >= 0.5),
        "precision": lambda y, p: sk.precision_score(y, p >= 0.5),
        "recall": lambda y, p: sk.recall_score(y, p >= 0.5),
        "accuracy": lambda y, p: sk.accuracy_score(y, p >= 0.5),
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
    },
    "multiclass": {
        "f1_macro": partial(sk.f1_score, **_MACRO),
        "precision_macro": partial(sk.precision_score, **_MACRO),
        "recall_macro": partial(sk.recall_score, **_MACRO),
    },
    "regression": {"rmse": sk.root_mean_squared_error, "r2": sk.r2_score},
}


@dataclass(frozen=True)
class Judged:
    """The judge gives a share of the rows the `first` class, another at `random`, or the `model`'s
    or the `baseline`'s answer. With `whole_groups`, it is those that are drawn for labelling.
    """

    judge: str
    systems: Binary | Multiclass | Regression
    first: float = 0
    random: float = 0
    model: float = 0
    baseline: float = 0
    whole_groups: bool = False
    # Whether the further metrics are simulated too. A slice is with those, and on groups.
    in_full: bool = False

    def __str__(self) -> str:
        return f"{self.systems}, {self.judge}" + ", labelled by group" * self.whole_groups

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        """The judge's labels go with the three systems' outputs. Its faults share the groups."""
        y, outputs = self.systems.rows(latents, rng)
        answers = outputs = [each.argmax(axis=1) if each.ndim > 1 else each for each in outputs]
        first, other = y + 2, y + 2 * rng.normal(size=len(y))
        if self.systems.task != "regression":
            first, other = 0 * y, (y + rng.integers(1, y.max() + 1, len(y))) % (y.max() + 1)
            answers = [each.round() for each in outputs]
        edges = np.cumsum([self.first, self.random, self.model, self.baseline])
        judge = np.choose(edges.searchsorted(ndtr(latents[:, 5])), [first, other, *answers[:2], y])
        return y, [np.stack([judge, *outputs])]


def _truths(sample: Sample, judged: Judged) -> dict[str, float]:
    found = {}
    for name, true in _METRICS[judged.systems.task].items():
        own, other = (true(sample.y, each) for each in sample.scores[1:3])
        title = hs.metric(name).title
        for how in ("with a judge", "by its labels alone", "with a judge, on a slice"):
            found |= {f"{title} {how}": own, f"difference in {title} {how}": own - other}
    return found


def _ask(sample: Sample, judged: Judged, _: object) -> Findings:
    """As `hs.estimate` and `hs.compare` with a `judge`, but the rows are read once for all."""
    rng, count = np.random.default_rng(sample.options["seed"]), len(sample.y)
    rows = np.sort(rng.choice(count, LABELS, replace=False))
    if judged.whole_groups:
        groups = sample.options["groups"]
        drawn = rng.choice(groups.max() + 1, LABELS * groups.max() // count, replace=False)
        rows = np.flatnonzero(np.isin(groups, drawn))
    metrics, (said, *outputs) = [*map(hs.metric, _METRICS[judged.systems.task])], sample.scores
    task, inference, found = metrics[0]._task, inference_from(sample.options), {}
    options = sample.options | judged.systems.options
    named = dict(zip("abc", outputs, strict=True))
    pool = predictions_from(task, sample.y, named, options)
    labels = {"codes": said.astype(np.intp)} if task.has_classes else {"values": said}
    pool = replace(pool, truth=replace(pool.truth, **labels))
    options |= {"groups": options["groups"][rows]} if "groups" in options else {}
    few = predictions_from(task, sample.y[rows], {k: v[rows] for k, v in named.items()}, options)

    def inferred(metric, systems, few=few, pool=pool):
        measures = (
            [metric._over(each.truth, each.systems[at], each.design) for at in systems]
            for each in (few, pool)
        )
        places = pool.positions.searchsorted(rows[few.positions])
        return assisted(*measures, places, task, inference)

    def note(name, result):
        found[name] = result.estimate.low, result.estimate.high

    for metric in metrics if judged.in_full else metrics[:1]:
        note(f"{metric.title} with a judge", inferred(metric, [0]))
        note(f"difference in {metric.title} with a judge", inferred(metric, [0, 1]))
    metric, title = metrics[0], metrics[0].title
    alone = [metric._over(few.truth, each, few.design) for each in few.systems[:2]]
    note(f"{title} by its labels alone", infer(alone[:1], inference))
    note(f"difference in {title} by its labels alone", infer(alone, inference))
    twin = tested(inferred(metric, [0, 2]), metric.direction).p_value
    found[f"difference in {title} with a judge: false alarm"] = (twin or 1) <= 0.05
    if not judged.in_full and (judged.whole_groups or "groups" not in options):
        return found
    inside = rng.random(count) < 0.5
    halves = [
        inferred(metric, [0], few.take(np.flatnonzero(each[rows])), pool.take(np.flatnonzero(each)))
        for each in (inside, ~inside)
    ]
    note(f"{title} with a judge, on a slice", halves[0])
    gap = from_intervals(*halves, None)
    found[f"{title} with a judge, on a slice: false alarm"] = gap <= 0.05
    return found


_TWO = Binary("40% positives", 0.4, (0.92, 0.87))
_RARE = Binary("15% positives", 0.15, (0.95, 0.9))
_FOUR = Multiclass("4 classes", (0.4, 0.3, 0.2, 0.1), (2.0, 1.6))
_TEN = Multiclass(
    "10 classes, some rare",
    (0.25, 0.2, 0.15, 0.1, 0.1, 0.06, 0.05, 0.04, 0.03, 0.02),
    (2.6, 2.2),
    0.3,
)
_NUMBERS = Regression("t5 errors", "t5", (1, 1.2))
_POOL, _COPIES = Independent(2000), "the judge copies the model on 30%"
LAYOUT = {
    Study("judged truth", _truths, _ask): (
        (Judged(_COPIES, _TWO, random=0.02, model=0.3, in_full=True), _POOL),
        (Judged("the judge copies the baseline on 15%", _TWO, baseline=0.15), _POOL),
        (Judged("the judge misses 15% of positives", _TWO, first=0.15), _POOL),
        (Judged("the judge errs on 10%", _TWO, random=0.1), _POOL),
        (Judged("the judge errs on 1%", _TWO, random=0.01), Independent(5000)),
        (Judged("the judge guesses", _TWO, random=0.5), _POOL),
        (Judged(_COPIES, _RARE, random=0.01, model=0.3), _POOL),
        (Judged(_COPIES, _FOUR, first=0.05, model=0.3, in_full=True), _POOL),
        (Judged("the judge errs on 1%", _TEN, random=0.01), _POOL),
        (Judged(_COPIES, _NUMBERS, first=0.1, model=0.3, in_full=True), _POOL),
        (Judged(_COPIES, _TWO, first=0.05, model=0.3), Groups(40, 50, 0.3)),
        (Judged(_COPIES, _TWO, first=0.05, model=0.3, whole_groups=True), Groups(500, 4, 0.3)),
    )
}
