"""Many tests at once: their adjusted p-values, and the ranks that they leave open."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

import numpy as np

from howsure._core.arrays import Floats, Mask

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


def simes_level(p_values: Floats, alpha: float) -> float:
    """Hommel's (1988) level for each test: alpha over the largest set that Simes' test keeps."""
    rising, steps = np.sort(p_values), np.arange(1, len(p_values) + 1)

    def is_rejected(size: int) -> bool:
        return bool((rising[-size:] * size <= steps[:size] * alpha).any())

    return alpha / max(bisect_left(steps.tolist(), True, key=is_rejected), 1)


def fewest_true(p_values: Floats, level: float) -> int:
    """How many of these findings at least are true, given their family's `simes_level`.

    It may be more than can be named. Goeman, Meijer, Krebs and Solari (2019), Biometrika 106, 841.
    """
    doubtful = np.ceil(np.sort(p_values) / level).clip(1) - 1
    return int((np.arange(1, len(p_values) + 1) - doubtful).max(initial=0))


def plausible_ranks(beats: Mask) -> list[tuple[int, int]]:
    """Each one's best and worst. What is not shown to be above or below it may be either."""
    beats = beats.copy()
    for middle in range(len(beats)):
        beats |= np.outer(beats[:, middle], beats[middle])
    best, worst = 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))
