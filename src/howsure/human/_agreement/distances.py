"""How far each rating lies from the others of its set, without listing every pair."""

from collections.abc import Callable

import numpy as np

from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.errors import InputError

# From sets and values to each value's summed distance from all the values of its set.
Distance = Callable[[Ints, Floats], Floats]

MOST_RATIO_VALUES = 5000


def unequal(sets: Ints, values: Floats) -> Floats:
    _, cells, counts = _cells(sets, values)
    return sums_by(sets, None)[sets] - counts[cells]


def squared(sets: Ints, values: Floats) -> Floats:
    sizes = sums_by(sets, None)
    # Measured from one of the set's own values, equal values are exactly 0 apart.
    anchors = np.zeros(len(sizes))
    anchors[sets] = values
    gaps = values - anchors[sets]
    squares = (gaps - (sums_by(sets, gaps) / np.maximum(sizes, 1))[sets]) ** 2
    return sizes[sets] * squares + sums_by(sets, squares)[sets]


def absolute(sets: Ints, values: Floats) -> Floats:
    order, sizes = np.lexsort((values, sets)), np.bincount(sets)
    own, starts = sets[order], sizes.cumsum() - sizes
    rises = values[order] - values[order][starts[own]]
    before = rises.cumsum() - rises
    below, under = np.arange(len(sets)) - starts[own], before - before[starts[own]]
    sums = np.empty(len(sets))
    sums[order] = sums_by(own, rises)[own] - 2 * under + (2 * below - sizes[own]) * rises
    return np.maximum(sums, 0)


def relative(sets: Ints, values: Floats) -> Floats:
    """Krippendorff's distance on a ratio scale, which has no shortcut."""
    if len(np.unique(values)) > MOST_RATIO_VALUES:
        raise InputError(
            f"On a ratio scale there can be at most {MOST_RATIO_VALUES:,} distinct ratings. "
            "Round them, or take their logarithms and use an interval scale."
        )
    firsts, cells, counts = _cells(sets, values)
    own, points, sums = sets[firsts], values[firsts], np.zeros(len(firsts))
    lower, step = np.arange(len(firsts)), 0
    while len(lower):
        step += 1
        lower = lower[lower + step < len(own)]
        lower = lower[own[lower] == own[lower + step]]
        upper = lower + step
        gaps = ((points[upper] - points[lower]) / (points[upper] + points[lower])) ** 2
        sums[lower] += counts[upper] * gaps
        sums[upper] += counts[lower] * gaps
    return sums[cells]


def midranks(values: Floats) -> Floats:
    """Krippendorff's ordinal distance is the squared one between these."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(counts.cumsum() - counts / 2)[places]


def _cells(sets: Ints, values: Floats) -> tuple[Ints, Ints, Ints]:
    """The distinct values of each set, in order: a row of each, each row's, and their sizes."""
    distinct, places = np.unique(values, return_inverse=True)
    found = np.unique(sets * len(distinct) + places, True, True, True)
    return found[1], found[2], found[3]
