"""One class ranked against the others: AUC and average precision, with their slopes."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, Support
from howsure._core.data.ranks import dense_ranks
from howsure._core.measures.base import Family, Measure

if TYPE_CHECKING:
    from howsure._core.kernels import Weights

_WORTH_COARSENING = 20_000


def newcombe_variance(auc: float, positives: float, negatives: float) -> float:
    """The variance that an AUC of this size typically has (Newcombe 2006, method 5)."""
    spread = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return (
        auc * (1 - auc) / (positives * negatives) * (1 + ((positives + negatives) / 2 - 1) * spread)
    )


@dataclass(frozen=True, eq=False)
class Ranked(Measure):
    """What the interval of a rank metric needs, for one class or a mean over classes."""

    family: ClassVar[Family] = "ranks"

    @property
    @abstractmethod
    def counts_pairs(self) -> bool:
        """Whether the value is a share of pairs in the right order, with a tie as half."""

    @property
    def is_fixed_if_constant(self) -> bool:
        return self.counts_pairs

    @abstractmethod
    def typical_variance(self, value: float) -> float:
        """The variance that classes of these sizes usually give, were this the true value."""

    @property
    @abstractmethod
    def unseen_variance(self) -> float:
        """What a row of a kind that the sample lacks could add to the variance of a difference."""

    @property
    def optimism(self) -> float:
        """How far the value tends to read high on so few rows."""
        return 0.0

    @property
    def freedom(self) -> float:
        """The degrees of freedom of its variance, where the score interval is not enough."""
        return math.inf

    def why_undefined(self) -> str:
        return "All the rows are of one class."


@dataclass(frozen=True, eq=False)
class Ranking(Ranked):
    """Positive rows against the others. `ranks` rise with the score, and ties share one."""

    is_precision: ClassVar[bool]

    positive: Mask
    ranks: Ints

    @property
    def counts_pairs(self) -> bool:
        return not self.is_precision

    @cached_property
    def sides(self) -> tuple[Support, Support]:
        return self.design.support(self.positive), self.design.support(self._source._negative)

    @cached_property
    def _negative(self) -> Mask:
        return ~self.positive

    @cached_property
    def _places(self) -> tuple[Ints, int]:
        """Each row's position among the negatives' ranks and then the positives', and how many."""
        ranks = self._coarse_ranks if len(self.ranks) > _WORTH_COARSENING else self.ranks
        count = int(ranks.max()) + 1
        places = self.positive * np.intp(count)
        places += ranks
        return places, count

    @cached_property
    def by_rank(self) -> tuple[Floats, Floats]:
        """The weight of the positive rows at each rank, and that of the negative ones."""
        places, count = self._places
        mass = sums_by(places, self.design.mass, 2 * count)
        return mass[count:], mass[:count]

    @cached_property
    def _slopes(self) -> Floats:
        return np.concatenate(self._slopes_by_rank()[::-1]).take(self._places[0])

    @abstractmethod
    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        """What a positive row at each rank does to the value, and what a negative one does."""

    def _influence(self) -> Influence:
        return self.design.influence(
            self._source._slopes, classes=(self._source._negative, self.positive)
        )

    @cached_property
    def variance(self) -> float:
        if not self.design.is_plain:
            return self.influence.variance
        # Plain rows of one rank and class are alike, so none has to be visited.
        sides = zip(self.by_rank, self._slopes_by_rank(), strict=True)
        squares = [(float(np.einsum("i,i,i", mass, own, own)), mass.sum()) for mass, own in sides]
        return float(sum(total * (rows / max(rows - 1, 1)) for total, rows in squares))

    def resampled(self, weights: "Weights") -> Floats:
        design, order = self.design, self._falling_order()
        ranks = self.ranks[order]
        return weights.ranking(
            order if design.groups is None else design.groups[order],
            np.ones(design.n) if design.weights is None else design.weights[order],
            self.positive[order],
            np.append(ranks[1:] != ranks[:-1], True),
            precision=self.is_precision,
        )

    def _falling_order(self) -> Ints:
        if self.ranks.max() + 1 != len(self.ranks) or np.bincount(self.ranks).max() > 1:
            return np.argsort(-self.ranks.astype(np.intp))
        # Without ties, the ranks need only be turned round.
        order = np.empty(len(self.ranks), np.intp)
        order[self.ranks] = np.arange(len(order))
        return order[::-1]

    def take(self, rows: Ints, design: Design) -> Self:
        # Gaps in the ranks do no harm, but a small slice should not pay for all of them.
        if 4 * len(rows) < len(self.ranks):
            ranks = dense_ranks(self.ranks[rows])
        else:
            ranks = (self._coarse_ranks if len(rows) > _WORTH_COARSENING else self.ranks)[rows]
        return replace(self, design=design, positive=self.positive[rows], ranks=ranks)

    def without(self, rows: Ints) -> Self:
        positives, negatives = (each.copy() for each in self._by_coarse_rank)
        ranks, is_positive = self._coarse_ranks[rows], self.positive[rows]
        np.subtract.at(positives, ranks[is_positive], 1.0)
        np.subtract.at(negatives, ranks[~is_positive], 1.0)
        design = Design(
            self.design.n - len(rows), copies=np.array([positives.sum(), negatives.sum()])
        )
        sides = replace(self, design=design, positive=np.array([True, False]), ranks=ranks[:0])
        return sides._knowing(by_rank=(positives, negatives))

    @cached_property
    def _by_coarse_rank(self) -> tuple[Floats, Floats]:
        ranks, count = self._coarse_ranks, int(self._coarse_ranks.max()) + 1
        sides = (self.positive, ~self.positive)
        positives, negatives = (sums_by(ranks[each], None, count) for each in sides)
        return positives, negatives

    @cached_property
    def _coarse_ranks(self) -> Ints:
        """Negatives with no positive between them can share a rank: it changes no value."""
        has_positive = np.zeros(int(self.ranks.max()) + 2, np.bool_)
        has_positive[self.ranks[self.positive] + 1] = True
        steps = has_positive[1:] | has_positive[:-1]
        return np.asarray(steps.cumsum(dtype=np.min_scalar_type(-len(steps) - 1))[self.ranks])

    def swapped(self, other: Self, rows: Mask) -> Self:
        """Ranks of different systems are made comparable as positions among all the rows."""
        mixed = np.where(rows, other._midranks, self._midranks)
        return replace(self, ranks=mixed)

    @cached_property
    def _midranks(self) -> Ints:
        counts = np.bincount(self.ranks)
        return np.asarray((2 * counts.cumsum() - counts)[self.ranks])

    def _support(self) -> Support:
        return min(self.sides, key=lambda side: side.effective_units)


@dataclass(frozen=True, eq=False)
class Auc(Ranking):
    is_precision: ClassVar[bool] = False

    def _value(self) -> float:
        positives, negatives = self.by_rank
        pairs = positives.sum() * negatives.sum()
        return float(np.minimum(dot(positives, self._outranked) / pairs, 1))

    @cached_property
    def _outranked(self) -> Floats:
        negatives = self.by_rank[1]
        below: Floats = negatives.cumsum()
        below -= 0.5 * negatives
        return below

    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        """DeLong's placements: the share of the other class that each row is ordered right with."""
        positives, negatives = self.by_rank
        m, n = positives.sum(), negatives.sum()
        of_positives, of_negatives = self._outranked - self.value * n, 0.5 * positives
        of_negatives -= positives.cumsum()
        of_negatives += m * (1 - self.value)
        of_positives /= m * n
        of_negatives /= m * n
        return of_positives, of_negatives

    def typical_variance(self, value: float) -> float:
        positives, negatives = self.sides
        return newcombe_variance(value, positives.effective_rows, negatives.effective_rows)

    @property
    def unseen_variance(self) -> float:
        return sum(1 / (8 * side.effective_rows**2) for side in self.sides)


@dataclass(frozen=True, eq=False)
class AveragePrecision(Ranking):
    is_precision: ClassVar[bool] = True
    if_few_positives: ClassVar[str] = "Average precision then tends to read high."

    @cached_property
    def _from_top(self) -> tuple[Floats, Floats]:
        """At each rank: the weight that is called positive, and the precision."""
        positives, negatives = self.by_rank
        found = positives[::-1].cumsum()[::-1]
        called = (positives + negatives)[::-1].cumsum()[::-1]
        np.maximum(called, 1e-300, out=called)
        return called, np.divide(found, called, out=found)

    def _value(self) -> float:
        positives, negatives = self.by_rank
        if not negatives.any():
            return np.nan
        return float(np.minimum(dot(positives, self._from_top[1]) / positives.sum(), 1))

    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        positives, (called, precision) = self.by_rank[0], self._from_top
        # A row changes the precision that every positive at or below its rank is credited with.
        reach = positives / called
        lowered, own, total = (reach * precision).cumsum(), reach.cumsum(), positives.sum()
        own += precision
        own -= lowered
        own -= self.value
        own /= total
        lowered /= -total
        return own, lowered

    def typical_variance(self, value: float) -> float:
        """The binomial's, less near 1, where a badly ranked positive still earns the base rate."""
        return value * (1 - value) * (1 - value * self._prevalence) / self.sides[0].effective_rows

    @cached_property
    def optimism(self) -> float:
        """Each positive counts itself among the hits at its rank."""
        positives, (called, precision) = self._source.by_rank[0], self._source._from_top
        return float((positives * (1 - precision) / called).sum() / self.sides[0].effective_rows)

    @cached_property
    def _prevalence(self) -> float:
        return self.design.total(self.positive) / self.design.total()

    @property
    def unseen_variance(self) -> float:
        return (1 - self._prevalence) / (3 * self.sides[0].effective_rows ** 2)
