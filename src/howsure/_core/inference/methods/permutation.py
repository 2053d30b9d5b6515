"""The paired permutation test: were the systems alike, each unit's outputs could be swapped."""

import math
from collections.abc import Iterable

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.inference.interval import Interval, Randomness
from howsure._core.inference.methods.resampling import random_halves
from howsure._core.measures.base import Measure
from howsure._core.measures.sums import Entries, Summable


def permutation(first: Measure, second: Measure, randomness: Randomness) -> Interval:
    """Exact if there are no more ways to swap than resamples.

    The interval is the difference, give or take the size that the test just fails to reject.
    """
    design, difference = first.design, first.value - second.value
    units = np.arange(design.n) if design.groups is None else design.groups
    differing = np.unique(units[first.differs_from(second)])
    exact = len(differing) <= math.log2(randomness.n_resamples)
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(first, Summable) and isinstance(second, Summable) and not exact:
            gaps = _from_totals(first, second, randomness)
        else:
            swaps = _swaps(differing, design.n_units, exact, randomness)
            gaps = np.array([_swapped_gap(first, second, swap[units]) for swap in swaps])
    sizes = np.abs(gaps[np.isfinite(gaps)])
    # The observed arrangement is among the exact ones, and is added to the sampled ones.
    sizes = np.sort(sizes if exact else np.append(sizes, abs(difference)))[::-1]
    # Sums in another order differ in their last digits, and those are ties.
    sizes += 1e-12 * max(abs(first.value), abs(second.value), sizes[0])

    def limits(alpha: float) -> tuple[float, float]:
        rejected = math.ceil(alpha * len(sizes) - 1e-9) - 1
        reach = float(sizes[rejected]) if rejected >= 1 + exact else math.inf
        return difference - reach, difference + reach

    return Interval("permutation", limits, lambda: float((sizes >= abs(difference)).mean()))


def _swaps(differing: Ints, units: int, exact: bool, randomness: Randomness) -> Iterable[Mask]:
    rng, count = randomness.generator(), len(differing)
    for number in range(2**count if exact else randomness.n_resamples):
        swap = np.zeros(units, np.bool_)
        swap[differing] = number >> np.arange(count) & 1 if exact else rng.integers(2, size=count)
        yield swap


def _swapped_gap(first: Measure, second: Measure, rows: Mask) -> float:
    return first.swapped(second, rows).value - second.swapped(first, rows).value


def _from_totals(first: Summable, second: Summable, randomness: Randomness) -> Floats:
    design = first.design
    own, theirs = (each.by_unit(design) for each in first.aligned_entries(second))
    own_half, their_half = random_halves([own, theirs], design.n_units, randomness)
    moved = their_half - own_half
    return first.from_totals(_sums(own) + moved) - second.from_totals(_sums(theirs) - moved)


def _sums(entries: Entries) -> Floats:
    return np.bincount(entries.columns, entries.values, entries.width).astype(np.float64)
