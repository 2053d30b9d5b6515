"""Many tests at once: their adjusted p-values, and the ranks that they leave open."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from howsure._core.arrays import Mask

Adjustment = Literal["holm", "bh"]


def adjusted(
    p_values: Sequence[float | None], how: Adjustment, family_size: int | None = None
) -> list[float | None]:
    """Holm's or Benjamini and Hochberg's p-values. A test that could not be run stays `None`.

    The family is the tests that were run, unless a larger one was planned.
    """
    places = [i for i, p in enumerate(p_values) if p is not None]
    known = np.array([p_values[i] for i in places], np.float64)
    size, order = family_size or len(places), np.argsort(known, kind="stable")
    if how == "holm":
        rising = np.maximum.accumulate(known[order] * (size - np.arange(len(known))))
    else:
        scaled = known[order] * (size / np.arange(1, len(known) + 1))
        rising = np.minimum.accumulate(scaled[::-1])[::-1]
    result: list[float | None] = [None] * len(p_values)
    for at, p in zip(order, rising, strict=True):
        result[places[at]] = min(float(p), 1.0)
    return result


def plausible_ranks(beats: Mask) -> list[tuple[int, int]]:
    """Each one's best and worst. What is not shown to be above or below it may be either."""
    beats = beats.copy()
    for middle in range(len(beats)):
        beats |= np.outer(beats[:, middle], beats[middle])
    best, worst = 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))
