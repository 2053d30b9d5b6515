"""True values, worked out on a very large sample by scikit-learn and NumPy, not by howsure."""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from scipy.stats import norm, qmc
from sklearn import metrics as sk

from benchmarks.coverage.designs import LATENTS
from benchmarks.coverage.populations import Population, Regression

# Quasi-random, so that the error is far below that of the largest simulated test set.
POPULATION_ROWS = 2**20


def correlation(
    y_true: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None
) -> float:
    """Pearson's r: a metric that is not in the catalogue, as a user would bring it."""
    columns = np.array([np.ones(len(y_true)), y_true, y_pred])
    weighted = columns if sample_weight is None else columns * sample_weight
    (n, x, y), (_, xx, xy), (*_, yy) = weighted.dot(columns.T).tolist()
    return (n * xy - x * y) / math.sqrt((n * xx - x * x) * (n * yy - y * y))


def _decided(score: Callable[..., float], **settings: object) -> Callable[..., float]:
    return lambda y, p: score(y, (p >= 0.5) * 1 if p.ndim == 1 else p.argmax(axis=1), **settings)


def _per_class(score: Callable[..., float]) -> Callable[..., float]:
    return lambda y, p: (
        score(y, p) if p.ndim == 1 else np.mean([score(y == k, own) for k, own in enumerate(p.T)])
    )


REFERENCES: dict[str, Callable[..., float]] = {
    "accuracy": _decided(sk.accuracy_score),
    "precision": _decided(sk.precision_score),
    "recall": _decided(sk.recall_score),
    "specificity": _decided(sk.recall_score, pos_label=0),
    "false_positive_rate": lambda y, p: np.mean(p[y == 0] >= 0.5),
    "false_negative_rate": lambda y, p: np.mean(p[y == 1] < 0.5),
    "negative_predictive_value": _decided(sk.precision_score, pos_label=0),
    "f1": _decided(sk.f1_score),
    "top_k_accuracy": sk.top_k_accuracy_score,
    "balanced_accuracy": _decided(sk.balanced_accuracy_score),
    "f1_macro": _decided(sk.f1_score, average="macro"),
    "mcc": _decided(sk.matthews_corrcoef),
    "roc_auc": _per_class(sk.roc_auc_score),
    "average_precision": _per_class(sk.average_precision_score),
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "r2": sk.r2_score,
    "bias": lambda y, p: np.mean(p - y),
    "mean": lambda _, scores: np.mean(scores),
    "function": correlation,
}


# A million rows lack much of a heavy tail, so E[e], E|e| and E[e²] of these errors are exact.
_MOMENTS = {
    "t3": (0.0, 2 * math.sqrt(3) / math.pi, 3.0),
    "lognormal 1.5": (math.exp(1.125), math.exp(1.125), math.exp(4.5)),
}


def _from_moments(shape: str, scale: float, metric: str) -> float:
    bias, mae, mse = np.multiply(_MOMENTS[shape], (scale, scale, scale**2))
    # The truth has a variance of 4.
    return float(
        {"bias": bias, "mae": mae, "mse": mse, "rmse": mse**0.5, "r2": 1 - mse / 4}[metric]
    )


@lru_cache(1)
def large_latents(rows: int) -> np.ndarray:
    return norm.ppf(qmc.Sobol(LATENTS, seed=1, bits=52).random(rows))


@lru_cache(1)
def _large_sample(population: Population, rows: int) -> tuple[np.ndarray | None, list[np.ndarray]]:
    return population.rows(large_latents(rows), np.random.default_rng(1))


@cache
def true_values(
    population: Population, metric: str, rows: int = POPULATION_ROWS
) -> tuple[float, float]:
    """The model's value, and the baseline's."""
    if isinstance(population, Regression) and population.shape in _MOMENTS:
        own, other = (_from_moments(population.shape, s, metric) for s in population.scales)
        return own, other
    y, (model, baseline, _) = _large_sample(population, rows)
    return float(REFERENCES[metric](y, model)), float(REFERENCES[metric](y, baseline))
