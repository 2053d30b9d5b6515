"""A rank metric of more than two classes."""

import math
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence
from howsure._core.measures.rankings import Ranked, Ranking

if TYPE_CHECKING:
    from howsure._core.kernels import Weights


@dataclass(frozen=True, eq=False)
class OneVersusRest(Ranked):
    """The mean over the classes that occur, each ranked by its own column against the rest."""

    actual: Ints
    ranks: Ints
    each: type[Ranking] = field(kw_only=True)
    names: tuple[str, ...] = field(kw_only=True)

    @property
    def counts_pairs(self) -> bool:
        return not self.each.is_precision

    @property
    def rows_by_class(self) -> dict[str, float]:
        rows = sums_by(self.actual, self.design.counts, len(self.names))
        return dict(zip(self.names, rows, strict=False))

    @property
    def tested(self) -> Ints:
        """The classes that the mean is over."""
        return np.flatnonzero(np.bincount(self.actual))

    def positive(self, code: int) -> Mask:
        return np.asarray(self.actual == code)

    def rankings(self) -> list[Ranking]:
        """Made afresh, so that the working arrays of a thousand classes are not all kept."""
        return [
            self.each(self.design, self.positive(code), self.ranks[:, code]) for code in self.tested
        ]

    def _one_by_one(self, wanted: str) -> Any:
        rankings = self.rankings()
        count = len(rankings)
        return reduce(add, (getattr(rankings.pop(), wanted) for _ in range(count))) / count

    def _value(self) -> float:
        if self.counts_pairs and not self.ranks.any() and self.actual.min() < self.actual.max():
            return 0.5  # Every pair is a tie.
        return float(self._one_by_one("value"))

    def _influence(self) -> Influence:
        return cast(Influence, self._one_by_one("influence"))

    def resampled(self, weights: "Weights") -> Floats:
        each = np.array([ranking.resampled(weights) for ranking in self.rankings()])
        return np.asarray(np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0))

    @cached_property
    def _sized(self) -> list[Ranking]:
        return self.rankings()

    def typical_variance(self, value: float) -> float:
        return sum(each.typical_variance(value) for each in self._sized) / len(self._sized) ** 2

    @property
    def unseen_variance(self) -> float:
        total = sum(each.unseen_variance for each in self._sized) / len(self._sized) ** 2
        # A mean of AUCs rests on several classes' rows, and a quarter of the padding is enough.
        return total if self.each.is_precision else total / 4

    @property
    def optimism(self) -> float:
        """The noise of the classes averages out and their bias does not, so it counts for more."""
        return 1.5 * float(self._one_by_one("optimism")) if self.each.is_precision else 0.0

    @property
    def freedom(self) -> float:
        """Satterthwaite's: the rarest classes add the most variance, and show the least of it."""
        if not self.each.is_precision:
            return math.inf
        sizes = np.array([each.sides[0].effective_rows for each in self._sized])
        return float((1 / sizes).sum() ** 2 / (1 / sizes**3).sum())

    def swapped(self, other: Self, rows: Mask) -> Self:
        mixed = self.ranks.astype(np.intp)
        for code, own, theirs in zip(self.tested, self.rankings(), other.rankings(), strict=True):
            mixed[:, code] = own.swapped(theirs, rows).ranks
        return replace(self, ranks=mixed)
