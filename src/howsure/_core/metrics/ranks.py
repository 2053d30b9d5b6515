"""Metrics of how scores order the rows: AUC and average precision."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.data.design import Design, Support
from howsure._core.data.predictions import Output, Truth, dense_ranks
from howsure._core.metrics.base import Family, Measure, Metric
from howsure._core.results import Note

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

    def why_undefined(self) -> str:
        return "All the rows are of one class."


@dataclass(frozen=True, eq=False)
class Ranking(Ranked):
    """Positive rows against the others. `ranks` rise with the score, and ties share one."""

    is_precision: ClassVar[bool]

    positive: Mask
    ranks: Ints

    @cached_property
    def sides(self) -> tuple[Support, Support]:
        """The evidence in the positive rows, and in the negative ones."""
        return self.design.support(self.positive), self.design.support(self._source._negative)

    @cached_property
    def _negative(self) -> Mask:
        return ~self.positive

    @cached_property
    def _places(self) -> tuple[Ints, int]:
        """Each row's position among the negatives' ranks and then the positives', and how many."""
        count = int(self.ranks.max()) + 1
        return self.ranks + count * self.positive, count

    @cached_property
    def by_rank(self) -> tuple[Floats, Floats]:
        """The weight of the positive rows at each rank, and that of the negative ones."""
        places, count = self._places
        mass = sums_by(places, self.design.weights, 2 * count)
        return mass[count:], mass[:count]

    @cached_property
    def _slopes(self) -> Floats:
        return np.concatenate(self._slopes_by_rank()[::-1]).take(self._places[0])

    @abstractmethod
    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        """What a positive row at each rank does to the value, and what a negative one does."""

    def _influence(self) -> Floats:
        return self.design.influence(
            self._source._slopes, classes=(self._source._negative, self.positive)
        )

    def falling_order(self) -> Ints:
        if self.ranks.max() + 1 != len(self.ranks) or np.bincount(self.ranks).max() > 1:
            return np.argsort(-self.ranks)
        order = np.empty_like(self.ranks)  # Without ties, the ranks need only be turned round.
        order[self.ranks] = np.arange(len(order))
        return order[::-1]

    def take(self, rows: Ints, design: Design) -> Self:
        ranks = (self._coarse_ranks if len(rows) > _WORTH_COARSENING else self.ranks)[rows]
        # Gaps in the ranks do no harm, but a small slice should not pay for all of them.
        if 4 * len(rows) < len(self.ranks):
            ranks = dense_ranks(ranks)
        return replace(self, design=design, positive=self.positive[rows], ranks=ranks)

    @cached_property
    def _coarse_ranks(self) -> Ints:
        """Negatives with no positive between them can share a rank: it changes no value."""
        has_positive = np.zeros(int(self.ranks.max()) + 2, np.bool_)
        has_positive[self.ranks[self.positive] + 1] = True
        return np.asarray((has_positive[1:] | has_positive[:-1]).cumsum()[self.ranks])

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
        return np.asarray(negatives.cumsum() - negatives / 2)

    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        """DeLong's placements: the share of the other class that each row is ordered right with."""
        positives, negatives = self.by_rank
        m, n = positives.sum(), negatives.sum()
        above = m - positives.cumsum() + positives / 2
        return ((self._outranked / n - self.value) / m, (above / m - self.value) / n)

    def typical_variance(self, value: float) -> float:
        positives, negatives = self.sides
        return newcombe_variance(value, positives.effective_rows, negatives.effective_rows)

    @property
    def unseen_variance(self) -> float:
        return sum(1 / (8 * side.effective_rows**2) for side in self.sides)


@dataclass(frozen=True, eq=False)
class AveragePrecision(Ranking):
    is_precision: ClassVar[bool] = True

    @cached_property
    def _from_top(self) -> tuple[Floats, Floats]:
        """At each rank: the weight that is called positive, and the precision."""
        positives, negatives = self.by_rank
        found = positives[::-1].cumsum()[::-1]
        called = np.maximum(found + negatives[::-1].cumsum()[::-1], 1e-300)
        return called, found / called

    def _value(self) -> float:
        positives, negatives = self.by_rank
        if not negatives.any():
            return np.nan
        return float(np.minimum(dot(positives, self._from_top[1]) / positives.sum(), 1))

    def _slopes_by_rank(self) -> tuple[Floats, Floats]:
        positives, (called, precision) = self.by_rank[0], self._from_top
        # A row changes the precision that every positive at or below its rank is credited with.
        reach = positives / called
        lowered = (reach * precision).cumsum()
        own = precision - self.value + reach.cumsum() - lowered
        return (own / positives.sum(), -lowered / positives.sum())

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


@dataclass(frozen=True, eq=False)
class OneVersusRest(Ranked):
    """The mean over the classes that occur, each ranked by its own column against the rest."""

    actual: Ints
    ranks: Ints
    each: type[Ranking] = field(kw_only=True)
    names: tuple[str, ...] = field(kw_only=True)

    def rankings(self) -> list[Ranking]:
        """Made afresh, so that the working arrays of a thousand classes are not all kept."""
        return [
            self.each(self.design, self.actual == code, self.ranks[:, code])
            for code in np.flatnonzero(np.bincount(self.actual))
        ]

    def _one_by_one(self, wanted: str) -> Floats:
        rankings, total = self.rankings(), np.zeros(1)
        count = len(rankings)
        while rankings:
            total = total + getattr(rankings.pop(), wanted)
        return total / count

    def _value(self) -> float:
        return float(self._one_by_one("value")[0])

    def _influence(self) -> Floats:
        return self._one_by_one("influence")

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
        return 1.5 * float(self._one_by_one("optimism")[0]) if self.each.is_precision else 0.0

    def swapped(self, other: Self, rows: Mask) -> Self:
        mixed = self.ranks.copy()
        codes = np.flatnonzero(np.bincount(self.actual))
        for code, own, theirs in zip(codes, self.rankings(), other.rankings(), strict=True):
            mixed[:, code] = own.swapped(theirs, rows).ranks
        return replace(self, ranks=mixed)


def is_auc(measure: Measure) -> bool:
    return isinstance(measure, Auc) or (isinstance(measure, OneVersusRest) and measure.each is Auc)


def _of_ranks(name: str, title: str, description: str, each: type[Ranking]) -> Metric:
    def measure(truth: Truth, output: Output, design: Design) -> Ranked:
        if output.need_scores().ndim == 1:
            return each(design, truth.is_positive, output.ranks, notes=hard_label_notes(output))
        if truth.is_binary and truth.positive is None and each is Auc:
            # With two classes, either gives the same AUC.
            return each(design, truth.codes == 1, output.ranks[:, 1])
        if truth.positive is not None or truth.is_binary:
            return each(design, truth.is_positive, output.ranks[:, truth.positive])
        return OneVersusRest(
            design, truth.codes, output.ranks, each=each, names=truth.classes.names
        )

    return Metric(name, title, description, "higher", (0, 1), "classes", "scores", measure)


def hard_label_notes(output: Output) -> tuple[Note, ...]:
    message = (
        f"{output.name} holds only labels, here taken as scores of 0 and 1, which is harsh on it. "
        "If it has finer scores, use those."
    )
    return (Note("hard_labels", message),) if output.gives_labels else ()


METRICS = (
    _of_ranks(
        "roc_auc",
        "AUC",
        "The chance that a positive row scores above a negative one, a tie counting half. "
        "With more classes, the mean over each class against the rest.",
        Auc,
    ),
    _of_ranks(
        "average_precision",
        "average precision",
        "The mean precision at the scores of the positive rows. Guessing gives the share of "
        "positives. With more classes, the mean over each class against the rest.",
        AveragePrecision,
    ),
)
