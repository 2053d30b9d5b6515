"""The bootstrap-t of a mean, as a peer on heavy tails. howsure has no such method of its own."""

from functools import cache

import numpy as np

METHOD = "bootstrap-t"
# The metrics that are a plain mean, each with what it averages.
AVERAGED = {
    "mae": lambda y, model: np.abs(model - y),
    "mse": lambda y, model: np.square(model - y),
    "mean": lambda _, scores: scores,
}
_RESAMPLES = 999


@cache
def _shares(n: int) -> np.ndarray:
    """Each row's share of each resample. Rows come in random order, so all test sets share them."""
    return np.random.default_rng(n).multinomial(n, np.full(n, 1 / n), _RESAMPLES) / n


def limits(values: np.ndarray, level: float) -> tuple[float, float]:
    mean, shares = values.mean(), _shares(len(values))
    shifts = shares @ (values - mean)
    studentised = shifts / np.sqrt(shares @ np.square(values - mean) - shifts**2)
    low, high = mean - values.std() * np.quantile(studentised, [(1 + level) / 2, (1 - level) / 2])
    return float(low), float(high)
