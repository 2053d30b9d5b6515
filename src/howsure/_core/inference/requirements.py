"""A figure against a bar that it must clear, judged on its whole interval."""

import math
from dataclasses import dataclass
from typing import Literal

from howsure._core.inference.comparisons import POWER_DEVIATE, rounded_up
from howsure._core.inference.interval import z_for
from howsure._core.results import Estimate

Decision = Literal["met", "missed", "undecided"]

# Intervals from few rows reach a little less far than the rule of three.
_SPARE = 1.15


@dataclass(frozen=True)
class Requirement:
    """`sign` is 1 for "at least" this value, and -1 for "at most"."""

    value: float
    sign: int

    def lead(self, figure: float) -> float:
        """How far the figure is on the good side."""
        return self.sign * (figure - self.value)

    def outcome(self, found: Estimate) -> Decision:
        if found.low is None or found.high is None:
            return "undecided"
        worst, best = (found.low, found.high)[:: self.sign]
        return "met" if self.lead(worst) >= 0 else "missed" if self.lead(best) < 0 else "undecided"

    def rows_to_decide(self, found: Estimate, rows: int, *, is_flat: bool) -> int | None:
        """The rows at which the interval leaves the bar 80% of the time, if the estimate holds.

        Where all rows agree, `is_flat`, the interval shrinks with their number and not its root.
        """
        if found.value is None or found.low is None or found.high is None:
            return None
        distance = abs(found.value - self.value)
        reach = abs((found.low if found.value > self.value else found.high) - found.value)
        if distance <= 1e-12:
            return None
        if is_flat:
            growth = math.log1p(-reach) / math.log1p(-distance) if reach < 1 else reach / distance
            return rounded_up(rows * growth * _SPARE)
        if distance <= 1e-3 * reach:
            return None
        z = z_for(1 - found.confidence_level)
        return rounded_up(rows * ((z + POWER_DEVIATE) / z * reach / distance) ** 2)
