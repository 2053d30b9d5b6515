"""Random assignments that come out even."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

_Thing = TypeVar("_Thing")
_End = tuple[int, Hashable, int]


def shuffled(things: Sequence[_Thing], random: np.random.Generator) -> list[_Thing]:
    return [things[at] for at in random.permutation(len(things))]


def dealt(hands: int, people: int, each: int, random: np.random.Generator) -> list[list[int]]:
    """`each` different people for every hand: those with the least work so far, ties at random."""
    loads, chosen = np.zeros(people), []
    for _ in range(hands):
        least = np.argpartition(loads + random.random(people), each - 1)[:each]
        loads[least] += 1
        chosen.append(sorted(least.tolist()))
    return chosen


def coloured(
    edges: Sequence[tuple[Hashable, Hashable]], colours: int, random: np.random.Generator
) -> list[int]:
    """A colour for each edge of a bipartite graph, so that every vertex has all equally, within 1.

    A vertex is split into copies with at most `colours` edges, and then no copy gets a colour
    twice, which König's edge colouring theorem says is possible.
    """
    seen: Counter[tuple[int, Hashable]] = Counter()
    ends: dict[int, list[_End]] = {}
    taken: dict[_End, dict[int, int]] = {}
    colour_of, used = [0] * len(edges), [0] * colours
    for edge in shuffled(range(len(edges)), random):
        ends[edge] = [(*each, seen[each] // colours) for each in enumerate(edges[edge])]
        seen.update(enumerate(edges[edge]))
    for edge in shuffled(list(ends), random):
        near, far = (taken.setdefault(end, {}) for end in ends[edge])
        rarest = sorted(shuffled(range(colours), random), key=used.__getitem__)
        free = [colour for colour in rarest if colour not in near]
        wanted = next((colour for colour in free if colour not in far), free[0])
        if wanted in far:
            spare = next(colour for colour in rarest if colour not in far)
            path, end, swap = [], ends[edge][1], {wanted: spare, spare: wanted}
            step = wanted
            while step in taken[end]:
                path.append(taken[end][step])
                end, step = ends[path[-1]][1 - end[0]], swap[step]
            for each in path:
                for end in ends[each]:
                    del taken[end][colour_of[each]]
                used[colour_of[each]] -= 1
            for each in path:
                colour_of[each] = swap[colour_of[each]]
                for end in ends[each]:
                    taken[end][colour_of[each]] = each
                used[colour_of[each]] += 1
        colour_of[edge] = wanted
        near[wanted] = far[wanted] = edge
        used[wanted] += 1
    return colour_of


def williams_square(size: int) -> list[list[int]]:
    """Orders in which everything takes each place, and follows each other, equally often."""
    first = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(size)]
    rows = [[(each + shift) % size for each in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 else rows
