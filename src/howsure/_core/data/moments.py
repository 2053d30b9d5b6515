"""All that an interval reads of the units' influence. Those of separate units add up."""

import math
from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, Ints, dot, sums_by


@dataclass(frozen=True)
class Moments:
    """The sums and the squares are by stratum.

    `lean` is the sum of the cubes, once the values are scaled to a length of 1.
    """

    sums: Floats
    squares: Floats
    lean: float
    extremes: tuple[float, float]

    @classmethod
    def of(
        cls,
        values: Floats,
        strata: Ints | None = None,
        count: int = 1,
        copies: Floats | None = None,
    ) -> "Moments":
        """Of units in `count` strata. With `copies`, each value is that of so many units."""
        summed = values if copies is None else values * copies
        if strata is None:  # The sums are then of no use.
            sums, squares = np.zeros(1), np.array([dot(summed, values)])
        else:
            sums, squares = (sums_by(strata, each, count) for each in (summed, summed * values))
        scaled = values / math.sqrt(squares.sum() or 1)
        lean = np.einsum("i,i,i", scaled if copies is None else scaled * copies, scaled, scaled)
        return cls(sums, squares, float(lean), (float(values.min()), float(values.max())))

    def __add__(self, other: "Moments") -> "Moments":
        squares = self.squares + other.squares
        total = float(squares.sum()) or 1
        lean = sum(e.lean * math.sqrt(e.squares.sum() / total) ** 3 for e in (self, other))
        ends = self.extremes + other.extremes
        return Moments(self.sums + other.sums, squares, lean, (min(ends), max(ends)))

    def __mul__(self, factor: float) -> "Moments":
        low, high = sorted(each * factor for each in self.extremes)
        lean = self.lean * float(np.sign(factor))
        return Moments(self.sums * factor, self.squares * factor**2, lean, (low, high))

    @property
    def largest(self) -> float:
        """The most that one unit moves the estimate, either way."""
        return max(map(abs, self.extremes))
