"""Bins for continuous values: where they start, how far they can move a figure, and finer ones.

A grid is its rising edges; a value's bin is the number of edges at or below it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.errors import InputError

# For one figure, so that a difference of two is still off by under 0.0001.
MOST_ERROR = 4.9e-5
# Up to this many different values, each has a bin of its own.
VALUES = 2**14
# Average precision needs more. With these, bins seldom have to be split in a further pass.
RANKED_VALUES = 2**16
_MOST_EDGES = 2**20
# Edges are picked from so many times as many values, which evens out the bins.
_SPARE = 4


@dataclass(frozen=True)
class Sketch:
    """The two ends and the different values whose hashes are least, for about `size` bins.

    Which those are depends on the set of values alone, and not on how the rows are cut.
    """

    values: Floats
    size: int

    @classmethod
    def of(cls, values: Floats, size: int) -> "Sketch":
        values = np.unique(values + 0.0)
        if len(values) > (kept := _SPARE * size):
            hashes = scrambled(values.view(np.uint64))
            is_kept = hashes <= np.partition(hashes, kept - 1)[kept - 1]
            is_kept[[0, -1]] = True
            values = values[is_kept]
        return cls(values, size)

    def __add__(self, other: "Sketch") -> "Sketch":
        return Sketch.of(np.concatenate([self.values, other.values]), self.size)

    def edges(self, finer_at_top: bool) -> Floats:
        """The ends have bins to themselves. A precision starts at the top, and needs it finer."""
        values = self.values
        if len(values) <= self.size:
            return values
        depths = np.linspace(0, 1, self.size) ** (1.7 if finer_at_top else 1)
        from_top = np.rint(depths * (len(values) - 1)).astype(np.intp)
        return np.union1d(values[::-1][from_top], np.nextafter(values[0], np.inf))


def scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The last step of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def split(edges: Floats, low: Floats, high: Floats, parts: Ints) -> Floats:
    """With each stretch from `low` to `high` in so many parts, of equally many floats."""
    first, last, parts = _places(low[parts > 1]), _places(high[parts > 1]), parts[parts > 1]
    of = np.arange(len(parts)).repeat(parts - 1)
    steps = (np.arange(len(of)) - (np.cumsum(parts - 1) - (parts - 1))[of] + 1).astype(np.uint64)
    stride = np.maximum((last - first) // parts.astype(np.uint64), np.uint64(1))
    found = np.union1d(edges, _floats(np.minimum(first[of] + stride[of] * steps, last[of])))
    if len(found) > _MOST_EDGES:
        raise InputError(
            "These scores lie too close together to be ranked within 0.0001 in a million bins. "
            "Name metrics other than roc_auc and average_precision, or run on one machine."
        )
    return found


_SIGN = np.uint64(1 << 63)


def _places(values: Floats) -> NDArray[np.uint64]:
    """Whole numbers in the order of the floats, one for each."""
    bits = (values + 0.0).view(np.uint64)
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def _floats(places: NDArray[np.uint64]) -> Floats:
    bits = np.where(places >= _SIGN, places ^ _SIGN, ~places)
    return np.asarray(bits.view(np.float64) + 0.0)


def parts_for(errors: Floats) -> Ints:
    """The fewest parts of each bin that should bring the errors' sum to half of what is allowed."""
    roots = np.sqrt(errors)
    return np.asarray(np.ceil(np.minimum(roots * roots.sum() / (MOST_ERROR / 2), 4096)), np.intp)


def auc_errors(positives: Floats, negatives: Floats) -> Floats:
    """For each bin: a pair within it counts a half, and may be worth 0 or 1."""
    return np.asarray(positives * negatives / (2 * positives.sum() * negatives.sum() or 1))


def precision_errors(positives: Floats, negatives: Floats, credited: Floats) -> Floats:
    """For each bin, of a mean precision over the `credited` weight. The bins rise.

    Within a bin, the precision from the top is highest if its positives all come first, and lowest
    if they all come last.
    """
    found = positives[::-1].cumsum()[::-1]
    missed = negatives[::-1].cumsum()[::-1]
    found_above, missed_above = np.append(found[1:], 0), np.append(missed[1:], 0)

    def share(hits: Floats, misses: Floats, if_none: Floats) -> Floats:
        return np.asarray(np.divide(hits, hits + misses, out=if_none, where=hits + misses > 0))

    binned = share(found, missed, np.zeros(len(found)))
    highest = share(found, missed_above, binned.copy())
    lowest = share(found_above, missed, binned.copy())
    return np.asarray(
        np.maximum(highest - binned, binned - lowest) * credited / (credited.sum() or 1)
    )
