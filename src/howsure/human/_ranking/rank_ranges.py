"""The ranks that each system may truly have, from the tests of every pair."""

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.inference.multiplicity import fewest_true, plausible_ranks, simes_level


def rank_ranges(leads: Floats, alpha: float) -> list[tuple[int, int]]:
    """Each one's best and worst, from the p-value of its lead over each other (1 if it has none).

    A system's comparisons are a family. A rank needs only the number of weaker systems, and many
    narrow leads can show that number without showing which they are.
    """
    size, apart = len(leads), np.minimum(leads, leads.T)
    levels = np.array([simes_level(np.delete(own, at), alpha) for at, own in enumerate(apart)])
    weaker, stronger = (
        np.array(
            [fewest_true(own[own <= alpha], level) for own, level in zip(each, levels, strict=True)]
        )
        for each in (leads, leads.T)
    )
    best, worst = np.array(plausible_ranks(leads <= np.minimum.outer(levels, levels))).T
    best, worst = np.maximum(best, 1 + stronger), np.minimum(worst, size - weaker)
    worst = _leaving_room(best, worst)
    best = size + 1 - _leaving_room(size + 1 - worst, size + 1 - best)
    return list(zip(best.tolist(), worst.tolist(), strict=True))


def _leaving_room(best: Ints, worst: Ints) -> Ints:
    """The worst ranks, such that no system is said to be first while another still may be."""
    for rank in range(1, len(worst)):
        if (worst <= rank).sum() >= rank and (best <= rank).sum() > rank:
            worst = worst + (worst == rank)
    return worst
