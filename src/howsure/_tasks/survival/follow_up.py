"""Times and events, and the Kaplan-Meier curves that follow from them."""

from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property


def share_of(part: Floats, whole: Floats) -> Floats:
    """0 where there is nothing to share."""
    return np.asarray(np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0))


def from_each_on(values: Floats) -> Floats:
    return values[::-1].cumsum()[::-1]


@dataclass(frozen=True, eq=False)
class FollowUp:
    """An event comes before a censoring at the same time."""

    times: Floats
    events: Mask

    @cached_property
    def moments(self) -> tuple[Floats, Ints]:
        """The distinct times, and which of them each row has."""
        return np.unique(self.times, return_inverse=True)

    @cached_property
    def places(self) -> Ints:
        """A row is known to have outlived every event with a lower place."""
        return np.asarray(2 * self.moments[1] + ~self.events)

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.places, kind="stable")

    def curve(self, weights: Floats, *, of_censoring: bool = False) -> "KaplanMeier":
        mass = sums_by(self.places, weights, 2 * len(self.moments[0]))
        at_risk, side = from_each_on(mass), int(of_censoring)
        left = np.append(at_risk[1:], 0)
        return KaplanMeier(self, side, at_risk[side::2], left[side::2])


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """At each distinct time: the weight `at_risk`, and that which is `left` after its exits."""

    follow_up: FollowUp
    # 0 where the exits are events, and 1 where they are censorings.
    side: int
    at_risk: Floats
    left: Floats

    @cached_property
    def _steps(self) -> Floats:
        return np.where(self.at_risk > 0, share_of(self.left, self.at_risk), 1.0).cumprod()

    def at(self, times: Floats | float) -> Floats:
        """The chance of no exit up to and at these times."""
        return np.asarray(np.append(1, self._steps)[self._passed(times)])

    def _passed(self, times: Floats | float) -> Ints:
        return np.asarray(np.searchsorted(self.follow_up.moments[0], times, "right"))

    def slopes(self, times: Floats, factors: Floats) -> Floats:
        """Of the sum of `factors * log(at(times))`, in each row's weight."""
        later = from_each_on(sums_by(self._passed(times), factors, len(self.left) + 1))[1:]
        # A row is at risk at every exit up to its own place, and is left after those before it.
        by_place = np.zeros(2 * len(self.left) + 1)
        by_place[self.side : -1 : 2] -= share_of(later, self.at_risk)
        by_place[self.side + 1 :: 2] += share_of(later, self.left)
        return np.asarray(by_place.cumsum()[self.follow_up.places])
