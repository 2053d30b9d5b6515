"""Average ranks over datasets, as in Demšar (2006), JMLR 7, 1."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from howsure._datasets._saved import AverageRanks

# With fewer, the tests' approximations are poor, and they can hardly show anything.
MANY_DATASETS = 6


def average_ranks(scores: Mapping[str, Sequence[float]], alpha: float) -> AverageRanks:
    """A higher score is better, and ties share their ranks."""
    if not scores:
        return AverageRanks(ranks={})
    # Scores that differ only by the order of a sum are tied.
    table = np.array([[float(f"{each:.12g}") for each in own] for own in scores.values()])
    ranks = (table[:, None] < table).sum(axis=1) + ((table[:, None] == table).sum(axis=1) + 1) / 2
    found = dict(sorted(zip(scores, ranks.mean(axis=1).tolist(), strict=True), key=lambda e: e[1]))
    systems, datasets = table.shape
    if systems < 3 or datasets < MANY_DATASETS:
        return AverageRanks(ranks=found)
    from scipy import stats

    p_value = float(stats.friedmanchisquare(*ranks).pvalue) if np.ptp(ranks) else 1.0
    critical = critical_difference(systems, datasets, alpha)
    return AverageRanks(ranks=found, p_value=p_value, critical_difference=critical)


def critical_difference(systems: int, datasets: int, alpha: float) -> float:
    from scipy import stats

    spread = float(stats.studentized_range.ppf(1 - alpha, systems, math.inf))
    return spread * math.sqrt(systems * (systems + 1) / (12 * datasets))


def alike(found: AverageRanks, alpha: float) -> list[tuple[float, float]]:
    """The widest ranges of ranks in which no two differ. Friedman's test must pass first."""
    ranks = list(found.ranks.values())
    if found.p_value is None or found.critical_difference is None or found.p_value > alpha:
        return [(ranks[0], ranks[-1])]
    ranges: list[tuple[float, float]] = []
    for at, low in enumerate(ranks):
        near = [each for each in ranks[at + 1 :] if each - low < found.critical_difference]
        if near and (not ranges or near[-1] > ranges[-1][1]):
            ranges.append((low, near[-1]))
    return ranges
