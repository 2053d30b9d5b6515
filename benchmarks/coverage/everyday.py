"""The further metrics of each task, alone and as paired differences, on a few scenarios each.

True values come from scikit-learn, SciPy and NumPy on a very large sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.populations import Population, Regression, Rows
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._api.arrays import _measured
from howsure._array_options import inference_from
from howsure._core.inference.estimates import infer


@dataclass(frozen=True)
class Pair:
    """Hands a study the model and the baseline together, in place of the model."""

    both: Population

    def __str__(self) -> str:
        return str(self.both)

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        y, (model, baseline, _) = self.both.rows(latents, rng)
        return y, [np.stack([model, baseline])]


@dataclass(frozen=True)
class Amounts(Regression):
    """Positive and skewed, as prices are, with errors in proportion."""

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        y, systems = super().rows(latents, rng)
        return np.exp(y / 4), [np.exp(each / 4) for each in systems]


def study(name: str, references: dict[str, Callable[..., float]]) -> Study:
    metrics = {hs.metric(key): reference for key, reference in references.items()}

    def truths(whole: Sample, _: Pair) -> dict[str, float]:
        found = {}
        for metric, reference in metrics.items():
            own, other = (reference(whole.y, each) for each in whole.scores)
            found |= {metric.title: own, f"difference in {metric.title}": own - other}
        return found

    def ask(sample: Sample, pair: Pair, _: object) -> Findings:
        found: Findings = {}
        y, options = sample.y, sample.options | pair.both.options
        systems = dict(zip(("y_pred", "baseline"), sample.scores, strict=True))
        inference = inference_from(options)
        for metric in metrics:
            # As `hs.estimate` and `hs.compare` do it, but reading the rows once for both.
            measures = _measured(metric, y, systems, options)[1]
            own, gap = (infer(each, inference).estimate for each in (measures[:1], measures))
            found[metric.title] = own.low, own.high
            found[f"difference in {metric.title}"] = gap.low, gap.high
        return found

    return Study(name, truths, ask)


_ERRORS = {
    "median_absolute_error": sk.median_absolute_error,
    "mape": sk.mean_absolute_percentage_error,
    "smape": lambda y, p: np.mean(2 * abs(p - y) / (abs(p) + abs(y))),
    "wape": lambda y, p: abs(p - y).sum() / abs(y).sum(),
    "rmsle": sk.root_mean_squared_log_error,
    "pinball_0.9": partial(sk.mean_pinball_loss, alpha=0.9),
}
_AMOUNTS = Amounts("amounts, normal errors in the logs", "normal", (1.0, 1.15))
_CLOSE = replace(_AMOUNTS, name="amounts, tiny errors", scales=(0.1, 0.11), likeness=0.95)
_GROUPS, _WEIGHTS = Groups(20, 10, 0.3), Weights(200, DIFFICULTY, 0.1, 0.6)

METRICS = [hs.metric(name) for name in _ERRORS]
LAYOUT = {
    study("errors", _ERRORS): (
        (Pair(_AMOUNTS), Independent(30)),
        (Pair(_CLOSE), Independent(400)),
        (Pair(_AMOUNTS), _GROUPS),
        (Pair(_AMOUNTS), _WEIGHTS),
    ),
}
