"""Short names for the array types, and the sums and splits that every layer needs."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def sums_by(codes: Ints, values: Floats | Ints | Mask | None, size: int = 0) -> Floats:
    """For each code from 0 up, the sum of its values, or without values its count."""
    return np.asarray(np.bincount(codes, values, size), np.float64)


def dot(first: Floats, second: Floats | Mask) -> float:
    """In one pass, and without BLAS, whose result depends on its number of threads."""
    return float(np.einsum("i,i", first, second))


def quantiles(values: Floats, levels: list[float], weights: Floats | None) -> list[float]:
    """Values that occur. Where a level falls just between two, the lower, however sums round."""
    nudged = np.maximum(np.subtract(levels, 1e-12), 0)
    return [float(e) for e in np.quantile(values, nudged, weights=weights, method="inverted_cdf")]


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """The rows of each code from 0 up, and of at least `count` codes."""
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    return np.split(order, np.bincount(codes, minlength=count).cumsum()[:-1])


def is_zero_one(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
