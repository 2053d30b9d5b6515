"""Ranking three systems or more on the primary metric."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from howsure._core.inference.comparisons import GOOD_SIGNS, Tested, judged_together, paired_test
from howsure._core.inference.estimates import Inference
from howsure._core.inference.ranking import plausible_ranks
from howsure._core.metrics.base import Measure
from howsure._evaluation.record.leaderboard import Leaderboard, Pair, Standing
from howsure._evaluation.scoring import Measured, Scores

FEWEST_SYSTEMS, MOST_SYSTEMS = 3, 100


def leaderboard_of(
    whole: Measured,
    scores: Scores,
    margin: float | None,
    inference: Inference,
    assisted: Callable[[str, str], Tested | None] | None = None,
) -> Leaderboard | None:
    """`assisted` tests a pair with a judge's help, where that can be had."""
    direction, sign = whole.metric.direction, GOOD_SIGNS.get(whole.metric.direction)
    measures = {
        name: each
        for name, each in whole.measures.items()
        if isinstance(each, Measure) and each.is_defined and name != whole.naive
    }
    if sign is None or not FEWEST_SYSTEMS <= len(measures) <= MOST_SYSTEMS:
        return None
    order = sorted(measures, key=lambda name: (-sign * (scores.estimates[name].value or 0), name))

    def test(first: str, second: str) -> Tested:
        found = assisted(first, second) if assisted else None
        return found or paired_test(measures[first], measures[second], direction, inference)

    places = list(combinations(range(len(order)), 2))
    tests = [replace(test(order[a], order[b]), rows=0) for a, b in places]
    beats, pairs = np.zeros((len(order), len(order)), np.bool_), []
    for (a, b), tested, judged in zip(places, tests, judged_together(tests, margin), strict=True):
        # A lead within the margin is still a lead, so the ranks take no notice of that.
        verdict = tested.judged(judged.p_adjusted, None).verdict
        beats[a, b], beats[b, a] = verdict == "better", verdict == "worse"
        pairs.append(Pair(first=order[a], second=order[b], comparison=judged))
    ranks = zip(order, plausible_ranks(beats), strict=True)
    standings = [Standing(system=name, best=best, worst=worst) for name, (best, worst) in ranks]
    return Leaderboard(standings=tuple(standings), pairs=tuple(pairs))
