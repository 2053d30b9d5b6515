"""The change in a cost or a latency, as a share of the baseline's."""

from dataclasses import dataclass

import numpy as np

from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.everyday import Pair
from benchmarks.coverage.populations import Rows, Scores
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, predictions_from
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.measures.quantiles import Quantile
from howsure._tasks import task_named
from howsure._tradeoffs.ratios import relative_change

_MEAN, _TAIL = "relative change in the mean", "relative change in the 90th percentile"


@dataclass(frozen=True)
class RarelyDearer(Scores):
    """The systems cost the same, but on one item in twenty the model costs four times as much."""

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        _, (cost, *_) = super().rows(latents, rng)
        return None, [cost * np.where(rng.random(len(cost)) < 0.05, 4, 1), cost, cost]


def _truths(whole: Sample, _: object) -> dict[str, float]:
    figures = {_MEAN: whole.scores.mean(axis=1), _TAIL: np.quantile(whole.scores, 0.9, axis=1)}
    return {name: own / other - 1 for name, (own, other) in figures.items()}


def _ask(sample: Sample, *_: object) -> Findings:
    named = dict(zip(("y_pred", "baseline"), sample.scores, strict=True))
    design = predictions_from(task_named("scores"), None, named, sample.options).design
    pairs = {_MEAN: [Mean(design, e, bounds=FROM_ZERO, is_loss=True) for e in sample.scores]}
    if design.is_plain and design.n >= 200:
        pairs[_TAIL] = [Quantile(design, e, level=0.9, bounds=FROM_ZERO) for e in sample.scores]
    found = {k: relative_change(*pair, inference_from(sample.options)) for k, pair in pairs.items()}
    return {name: (each.low, each.high) for name, each in found.items()}


_COSTS = Pair(Scores("lognormal costs, 2.5 times apart", (), -0.92, log_sd=1.0))
LAYOUT = {
    Study("relative changes", _truths, _ask): (
        (Pair(Scores("mildly skewed costs", (), 0.2, log_sd=0.5)), Independent(20)),
        (_COSTS, Independent(200)),
        (Pair(RarelyDearer("costs that seldom differ", (), 0, log_sd=0.5)), Independent(100)),
        (_COSTS, Groups(30, 5, 0.3)),
        (_COSTS, Weights(150, DIFFICULTY, 0.1, 0.6)),
    )
}
