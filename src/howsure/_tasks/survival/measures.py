"""Figures of censored times, with how each row moves them.

The censoring weights are fitted on the rows at hand: anew on each slice and in each resample, since
follow-up can differ between them. A row's slope includes what it does to those weights.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence, Support
from howsure._core.data.ranks import dense_ranks
from howsure._core.measures.base import Family
from howsure._core.measures.means import Mean
from howsure._core.measures.rankings import Ranked, newcombe_variance
from howsure._core.measures.resampled import Resampled
from howsure._tasks.survival.follow_up import FollowUp, KaplanMeier, from_each_on, share_of

# A value, and its slope in each row's weight.
Fit = tuple[float, Floats]


@dataclass(frozen=True, eq=False)
class Censored(Resampled):
    times: Floats
    events: Mask
    risks: Floats
    horizon: float = field(default=math.inf, kw_only=True)

    @abstractmethod
    def _fit(self, weights: Floats) -> Fit: ...

    @cached_property
    def follow_up(self) -> FollowUp:
        return FollowUp(self.times, self.events)

    @cached_property
    def cases(self) -> Mask:
        return self.events & (self.times <= self.horizon)

    @cached_property
    def controls(self) -> Mask:
        return self.times > self.horizon

    def _reaches_horizon(self, weights: Floats) -> bool:
        return bool(weights[self.controls].any())

    def _fit_or_nan(self, weights: Floats) -> Fit:
        return self._fit(weights) if self._reaches_horizon(weights) else (math.nan, weights * 0)

    @cached_property
    def _fitted(self) -> Fit:
        return self._fit_or_nan(self.design.weighted(np.ones(self.design.n)))

    def _value(self) -> float:
        return self._fitted[0]

    def value_under(self, weights: Floats) -> float:
        return self._fit_or_nan(weights)[0]

    def _influence(self) -> Influence:
        return self.design.influence(self._source._fitted[1])

    def why_undefined(self) -> str:
        if self._reaches_horizon(np.ones(self.design.n)):
            return (
                "No event was seen"
                + " by the horizon" * math.isfinite(self.horizon)
                + (" that another row outlived.")
            )
        return (
            f"No row was followed past the horizon of {self.horizon:g}: the longest follow-up is "
            f"{self.times.max():g}. Choose an earlier horizon."
        )


@dataclass(frozen=True, eq=False)
class Brier(Censored, Mean):
    """Graf et al. (1999). Its `values` are the weighted losses, which follow from the rest."""

    family: ClassVar[Family] = "mean"

    values: Floats = field(init=False)

    def __post_init__(self) -> None:
        self._knowing(values=self._losses(self.design.weighted(np.ones(self.design.n)))[0])

    def _losses(self, weights: Floats) -> tuple[Floats, KaplanMeier]:
        followed = self.follow_up.curve(weights, of_censoring=True)
        losses = self.cases * (1 - self.risks) ** 2 + self.controls * self.risks**2
        return share_of(losses, followed.at(np.minimum(self.times, self.horizon))), followed

    def _fit(self, weights: Floats) -> Fit:
        (losses, followed), total = self._losses(weights), weights.sum()
        value = dot(weights, losses) / total
        fitting = followed.slopes(np.minimum(self.times, self.horizon), weights * losses)
        return min(value, 1), (losses - value - fitting) / total

    @cached_property
    def base_influence(self) -> Influence:
        return self.influence

    def without(self, rows: Ints) -> None:
        return None

    def _arrays(self) -> dict[str, Any]:
        return {"times": self.times, "events": self.events, "risks": self.risks}


@dataclass(frozen=True, eq=False)
class Concordance(Censored, Ranked):
    """Harrell's C: the share of pairs whose earlier event has the higher risk."""

    family: ClassVar[Family] = "ranks"
    counts_pairs: ClassVar[bool] = True
    side_names: ClassVar[tuple[str, str]] = ("event", "longer follow-up")
    # A pair is divided by this power of the chance of still being followed at its first event.
    power: ClassVar[int] = 0

    @cached_property
    def controls(self) -> Mask:
        """The rows that can be the later one of a pair, as the `cases` can be the earlier."""
        places = self.follow_up.places
        return np.asarray(places > places[self.cases].min(initial=places.max()))

    def _reaches_horizon(self, weights: Floats) -> bool:
        return math.isinf(self.horizon) or bool(weights[self.times >= self.horizon].any())

    @cached_property
    def _ranks(self) -> Ints:
        return dense_ranks(self.risks).astype(np.intp)

    def pairs(self, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """From each row's weight as the earlier and as the later one of a pair.

        For each row: its later partners in the right order and in all, and so its earlier ones.
        """
        from howsure._core.kernels.concordance import lower_before

        places, order, ranks = self.follow_up.places, self.follow_up.order, self._ranks
        right = np.empty((2, len(order)))
        sweeps = (order[::-1], ranks, second), (order, ranks.max() - ranks, first)
        for found, (rows, own, weights) in zip(right, sweeps, strict=True):
            found[rows] = lower_before(places[rows], own[rows], weights[rows])
        later = np.append(from_each_on(sums_by(places, second)), 0)[places + 1]
        earlier = np.append(0, sums_by(places, first).cumsum())[places]
        return right[0], later, right[1], earlier

    def _fit(self, weights: Floats) -> Fit:
        followed = self.follow_up.curve(weights, of_censoring=True)
        factors = share_of(self.cases.astype(np.float64), followed.at(self.times) ** self.power)
        first = weights * factors
        right_later, later, right_earlier, earlier = self.pairs(first, weights * self.controls)
        if not (total := dot(first, later)):
            return math.nan, weights * 0
        value = min(dot(first, right_later) / total, 1)
        as_first = factors * (right_later - value * later)
        slopes = as_first + self.controls * (right_earlier - value * earlier)
        if self.power:
            slopes -= self.power * followed.slopes(self.times, weights * as_first)
        return value, slopes / total

    @cached_property
    def sides(self) -> tuple[Support, Support]:
        return self.design.support(self.cases), self.design.support(self.controls)

    def _support(self) -> Support:
        return min(self.sides, key=lambda side: side.effective_units)

    def typical_variance(self, value: float) -> float:
        """An AUC's where events are rare, and half that where every row is on both sides."""
        events, others = (side.effective_rows for side in self.sides)
        return newcombe_variance(value, events, others) / (1 + events / (events + others) * 2)

    @property
    def unseen_variance(self) -> float:
        return sum(1 / (8 * side.effective_rows**2) for side in self.sides)

    def swapped(self, other: Self, rows: Mask) -> Self:
        """Scores on different scales are made comparable as positions among all the rows."""
        own, theirs = (np.sort(e.risks).searchsorted(e.risks) for e in (self, other))
        return replace(self, risks=np.where(rows, theirs, own).astype(np.float64))


@dataclass(frozen=True, eq=False)
class Uno(Concordance):
    """Uno et al. (2011), on the events before the horizon."""

    power: ClassVar[int] = 2

    @cached_property
    def cases(self) -> Mask:
        return self.events & (self.times < self.horizon)


@dataclass(frozen=True, eq=False)
class HorizonAuc(Concordance):
    """Events by the horizon against the rows that outlast it (Uno et al. 2007)."""

    side_names: ClassVar[tuple[str, str]] = ("event", "survivor")
    power: ClassVar[int] = 1

    @cached_property
    def controls(self) -> Mask:
        return self.times > self.horizon

    def _reaches_horizon(self, weights: Floats) -> bool:
        return Censored._reaches_horizon(self, weights)

    def typical_variance(self, value: float) -> float:
        return newcombe_variance(value, *(side.effective_rows for side in self.sides))
