"""How the pairs of rows are ordered, for Kendall's tau and the C-index, in n log n steps."""

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.kernels import compiled


@compiled
def concordance(first: Ints, second: Ints, weights: Floats) -> Floats:
    """For each row, the weight of those that both ranks order alike, less that of the opposite.

    The rows rise in `first`. Those passed are kept by `second`, in a Fenwick (1994) tree.
    """
    size = second.max() + 1
    tree, passed, found = np.zeros(size + 1), np.zeros(size), np.zeros(len(first))
    start, total = 0, 0.0
    while start < len(first):
        end = start
        while end < len(first) and first[end] == first[start]:
            found[end] = 2 * _under(tree, second[end]) + passed[second[end]] - total
            end += 1
        for row in range(start, end):
            passed[second[row]] += weights[row]
            total += weights[row]
            at = second[row] + 1
            while at <= size:
                tree[at] += weights[row]
                at += at & -at
        for row in range(start, end):
            found[row] += 2 * _under(tree, second[row]) + passed[second[row]] - total
        start = end
    # The rows still to come are all the rows, less those passed.
    found -= (2 * np.cumsum(passed) - passed - total)[second]
    return found


@compiled
def lower_before(places: Ints, ranks: Ints, weights: Floats) -> Floats:
    """For each row, the weight of those with an earlier place and a lower rank; a tie counts half.

    Equal `places` are neighbours.
    """
    size = ranks.max() + 1
    tree, tied, found, added = np.zeros(size + 1), np.zeros(size), np.empty(len(ranks)), 0
    for row in range(len(ranks)):
        while places[added] != places[row]:
            tied[ranks[added]] += weights[added]
            at = ranks[added] + 1
            while at <= size:
                tree[at] += weights[added]
                at += at & -at
            added += 1
        found[row] = _under(tree, ranks[row]) + tied[ranks[row]] / 2
    return found


@compiled
def _under(tree: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank -= rank & -rank
    return total
