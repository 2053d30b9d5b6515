"""The further metrics of each task, alone and as paired differences, on a few scenarios each.

True values come from scikit-learn, SciPy and NumPy on a very large sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, LABEL, Groups, Independent, Weights
from benchmarks.coverage.populations import Binary, Multiclass, Population, Regression, Rows, Scores
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import adapted, inference_from, predictions_from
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


def intervals_of(metrics: list[hs.Metric], y: Any, systems: Any, options: Any) -> Findings:
    """Those of `hs.estimate` and `hs.compare`, with the rows read once for all."""
    named = dict(zip(("y_pred", "baseline"), systems, strict=True))
    rows, inference = predictions_from(metrics[0]._task, y, named, options), inference_from(options)
    found, known = {}, {}
    for metric in (adapted(each, rows, options) for each in metrics):
        # Several names, such as f1_micro and recall_micro, stand for one calculation.
        if (key := (metric._measure, *metric._settings.values())) not in known:
            pair = [metric._over(rows.truth, each, rows.design) for each in rows.systems]
            known[key] = [infer(each, inference).estimate for each in (pair[:1], pair)]
        own, gap = known[key]
        found[metric.title] = own.low, own.high
        found[f"difference in {metric.title}"] = gap.low, gap.high
    return found


def study(name: str, references: dict[str, Callable[..., float]]) -> Study:
    metrics = {hs.metric(key): reference for key, reference in references.items()}

    def truths(whole: Sample, _: Pair) -> dict[str, float]:
        found = {}
        for metric, reference in metrics.items():
            own, other = (reference(whole.y, each) for each in whole.scores)
            found |= {metric.title: own, f"difference in {metric.title}": own - other}
        return found

    def ask(sample: Sample, pair: Pair, _: object) -> Findings:
        options = sample.options | pair.both.options
        if isinstance(pair.both, Binary):
            # With few negatives, no score may be under 0.5, which is otherwise taken for a slip.
            options["labels"] = {"y_pred": "1", "baseline": "1"}
        return intervals_of([*metrics], sample.y, sample.scores, options)

    return Study(name, truths, ask)


_ERRORS = {
    "median_absolute_error": sk.median_absolute_error,
    "mape": sk.mean_absolute_percentage_error,
    "smape": lambda y, p: np.mean(2 * abs(p - y) / (abs(p) + abs(y))),
    "wape": lambda y, p: abs(p - y).sum() / abs(y).sum(),
    "rmsle": sk.root_mean_squared_log_error,
    "pinball_0.9": partial(sk.mean_pinball_loss, alpha=0.9),
}
_CORRELATIONS = {
    "pearson": lambda y, p: stats.pearsonr(y, p).statistic,
    "spearman": lambda y, p: stats.spearmanr(y, p).statistic,
    "kendall": lambda y, p: stats.kendalltau(y, p).statistic,
}
_PERCENTILES = {
    "median": lambda _, scores: np.median(scores),
    "p90": lambda _, scores: np.percentile(scores, 90),
}


def _of_labels(score: Callable[..., float], **settings: object) -> Callable[..., float]:
    return lambda y, p: score(y, (p >= 0.5) * 1 if p.ndim == 1 else p.argmax(axis=1), **settings)


def recall_at_precision(y: np.ndarray, p: np.ndarray, at_least: float, **weights: object) -> float:
    precision, recall, _ = sk.precision_recall_curve(y, p, **weights)
    return recall[precision >= at_least - 1e-12].max()


def recall_at_specificity(
    y: np.ndarray, p: np.ndarray, at_least: float, **weights: object
) -> float:
    alarms, recall, _ = sk.roc_curve(y, p, drop_intermediate=False, **weights)
    return recall[1 - alarms >= at_least - 1e-12].max()


_AVERAGES = {
    f"{name}_{average}": _of_labels(getattr(sk, f"{name}_score"), average=average)
    for name in ("precision", "recall", "f1")
    for average in ("macro", "micro", "weighted")
    if (name, average) != ("f1", "macro")
} | {
    "cohen_kappa": _of_labels(sk.cohen_kappa_score),
    "cohen_kappa_quadratic": _of_labels(sk.cohen_kappa_score, weights="quadratic"),
}
_OF_TWO_CLASSES = {
    "f2": _of_labels(sk.fbeta_score, beta=2),
    "positive_likelihood_ratio": _of_labels(lambda y, p: sk.class_likelihood_ratios(y, p)[0]),
    "negative_likelihood_ratio": _of_labels(lambda y, p: sk.class_likelihood_ratios(y, p)[1]),
    "recall_at_precision_0.8": partial(recall_at_precision, at_least=0.8),
    "recall_at_specificity_0.9": partial(recall_at_specificity, at_least=0.9),
}
_SELECTION = {"selection_rate": _of_labels(lambda _, decisions: decisions.mean())}
_AMOUNTS = Amounts("amounts, normal errors in the logs", "normal", (1.0, 1.15))
_CLOSE = replace(_AMOUNTS, name="amounts, tiny errors", scales=(0.1, 0.11), likeness=0.95)
_GROUPS, _WEIGHTS = Groups(20, 10, 0.3), Weights(200, DIFFICULTY, 0.1, 0.6)

_SKEWED = Regression("lognormal errors", "lognormal", (1.0, 1.15))
_COSTS = Scores("lognormal costs", (), 0.15)
_FIVE = Multiclass("5 classes", (0.4, 0.3, 0.15, 0.1, 0.05), (2.0, 1.7))
_TWO = Binary("AUC 0.85", 0.4, (0.85, 0.8))
_RARE = Binary("10% positives of wider spread", 0.1, (0.93, 0.9), positive_sd=1.6)

METRICS = [*map(hs.metric, _ERRORS | _CORRELATIONS | _PERCENTILES | _AVERAGES | _OF_TWO_CLASSES)]
METRICS += map(hs.metric, _SELECTION)
LAYOUT = {
    study("errors", _ERRORS): (
        (Pair(_AMOUNTS), Independent(30)),
        (Pair(_CLOSE), Independent(400)),
        (Pair(_AMOUNTS), _GROUPS),
        (Pair(_AMOUNTS), _WEIGHTS),
    ),
    study("correlations", _CORRELATIONS): (
        (Pair(_SKEWED), Independent(20)),
        (Pair(_AMOUNTS), Independent(100)),
        (Pair(_CLOSE), Independent(400)),
        (Pair(_SKEWED), _GROUPS),
        (Pair(_SKEWED), _WEIGHTS),
    ),
    study("percentiles", _PERCENTILES): (
        (Pair(_COSTS), Independent(50)),
        (Pair(_COSTS), Independent(1000)),
        (Pair(Scores("ratings 1-5", (0.2, 0.48, 0.8, 0.93), 0.2)), Independent(200)),
        (Pair(_COSTS), Groups(50, 8, 0.3)),
        (Pair(_COSTS), _WEIGHTS),
    ),
    study("averages over classes", _AVERAGES): (
        (Pair(_FIVE), Independent(40)),
        (Pair(_FIVE), Independent(400)),
        (Pair(_FIVE), _GROUPS),
    ),
    study("selection", _SELECTION): ((Pair(_TWO), Independent(100)), (Pair(_TWO), _GROUPS)),
    study("two classes", _OF_TWO_CLASSES): (
        (Pair(_TWO), Independent(50)),
        (Pair(_TWO), Independent(1000)),
        (Pair(replace(_TWO, name="ten tied scores", steps=10)), Independent(300)),
        (Pair(_TWO), _GROUPS),
        (Pair(_RARE), Weights(400, LABEL, 0.1, 0.5)),
    ),
}
