"""How many units to draw from each stratum."""

import numpy as np

from howsure._core.arrays import Floats, Ints, dot
from howsure._core.inference.interval import edge


def allocated(budget: float, units: Ints, sizes: Floats, leans: Floats, least: Ints) -> Ints:
    """As near to rates in proportion to `leans` as the `least` and the strata themselves allow.

    A unit of each stratum costs its `sizes` in rows. The least must be within the budget.
    """

    def wanted(log_scale: float) -> Floats:
        return np.asarray(np.clip(np.exp(log_scale) * leans * units, least, units), np.float64)

    exact = wanted(edge(lambda scale: dot(wanted(scale), sizes) <= budget, -80.0, 80.0, 16))
    counts = np.floor(exact + 1e-9).astype(np.intp)
    spare = budget - dot(sizes, counts.astype(np.float64))
    for at in np.argsort(counts - exact, kind="stable"):
        if counts[at] < units[at] and spare >= sizes[at] / 2 + 1e-6:
            counts[at] += 1
            spare -= sizes[at]
    return counts
