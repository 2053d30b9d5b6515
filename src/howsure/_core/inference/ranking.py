"""The ranks that systems may have, given which are shown to beat which."""

import numpy as np

from howsure._core.arrays import Mask


def plausible_ranks(beats: Mask) -> list[tuple[int, int]]:
    """Each one's best and worst. What is not shown to be above or below it may be either."""
    beats = beats.copy()
    for middle in range(len(beats)):
        beats |= np.outer(beats[:, middle], beats[middle])
    best, worst = 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))
