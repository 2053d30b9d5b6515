"""Recall at the threshold that these same rows show to meet a precision or a specificity."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence, Support
from howsure._core.measures.base import Family
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.resampled import Resampled

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Curve:
    """At each threshold, from one that flags no row to one that flags all.

    `rate` is the precision or the specificity, and `mass` the weight that it is a share of.
    """

    recall: Floats
    rate: Floats
    mass: Floats


@dataclass(frozen=True, eq=False)
class RecallAt(Resampled):
    """The highest recall at which the rate is `at_least` so high. Tied `ranks` stay together."""

    family: ClassVar[Family] = "operating point"

    positive: Mask
    ranks: Ints
    at_least: float = field(kw_only=True)
    of_precision: bool = field(kw_only=True)

    @cached_property
    def _places(self) -> Ints:
        """The first threshold that flags each row. Ranks that a slice lacks have none."""
        occurs = np.bincount(self.ranks) > 0
        return np.asarray(occurs[::-1].cumsum()[::-1][self.ranks])

    def _curve_under(self, weights: Floats) -> Curve:
        hits, alarms = (
            sums_by(self._places, weights * side).cumsum()
            for side in (self.positive, ~self.positive)
        )
        mass = hits + alarms if self.of_precision else np.full(len(hits), alarms[-1])
        rate = 1 - np.divide(alarms, mass, out=np.zeros(len(mass)), where=mass > 0)
        return Curve(hits / (hits[-1] if hits[-1] and alarms[-1] else math.nan), rate, mass)

    @cached_property
    def curve(self) -> Curve:
        return self._curve_under(self.design.weighted(np.ones(self.design.n)))

    def _last_to_meet(self, curve: Curve) -> int:
        return int(np.flatnonzero(curve.rate >= self.at_least - _ROUNDING)[-1])

    def value_under(self, weights: Floats) -> float:
        curve = self._curve_under(weights)
        return float(curve.recall[self._last_to_meet(curve)])

    def why_undefined(self) -> str:
        return "All the rows are of one class."

    @cached_property
    def _leads(self) -> Floats:
        """The most by which this threshold or a later one meets the bar, in standard errors.

        Those are for a weight of 1 in each independent row. Flagging nothing is always allowed.
        """
        bar, curve = self.at_least, self.curve
        leads = (curve.rate - bar + _ROUNDING) * np.sqrt(curve.mass / (bar * (1 - bar)))
        leads[0] = math.inf
        return np.maximum.accumulate(leads[::-1])

    def recall_with_lead(self, errors: Floats, size: float) -> Floats:
        """Were the rate to clear its bar by so many standard errors. `size` is that of `rate`."""
        scale = math.sqrt(self.design.total(self.rate.eligible) / size)
        return self.curve.recall[::-1][np.searchsorted(self._leads, errors * scale)]

    @cached_property
    def _flagged(self) -> Mask:
        """At the chosen threshold; or if that flags nothing, at the one that came nearest."""
        nearest = len(self._leads) - 1 - int(np.searchsorted(self._leads, self._leads[-2]))
        return self._places <= (self._last_to_meet(self.curve) or nearest)

    @cached_property
    def recall(self) -> Proportion:
        return Proportion(self.design, self._flagged & self.positive, self.positive)

    @cached_property
    def rate(self) -> Proportion:
        if self.of_precision:
            return Proportion(self.design, self._flagged & self.positive, self._flagged)
        return Proportion(self.design, ~self._flagged & ~self.positive, ~self.positive)

    @cached_property
    def _window(self) -> Floats:
        """The recall with the bar two standard errors higher, and as much lower."""
        return self.recall_with_lead(np.array([2.0, -2.0]), self.rate.support.effective_rows)

    @property
    def is_tied(self) -> bool:
        """Whether so many positive rows tie near the threshold that the value moves in jumps."""
        low, high = self._window
        near = self.curve.recall[(self.curve.recall >= low) & (self.curve.recall <= high)]
        return bool(np.diff(near).max(initial=0) > 0.5 / math.sqrt(self.sides[0].effective_rows))

    def _influence(self) -> Influence:
        """A row moves the recall at the threshold, and through the rate the threshold itself."""
        bar, rows = self.at_least, self.rate.support.effective_rows
        slope = float(np.ptp(self._window)) / (4 * math.sqrt(bar * (1 - bar) / rows))
        return self.recall.influence + self.rate.influence * slope

    @cached_property
    def sides(self) -> tuple[Support, Support]:
        return self.design.support(self.positive), self.design.support(~self.positive)

    def _support(self) -> Support:
        return min(self.sides, key=lambda side: side.effective_units)
