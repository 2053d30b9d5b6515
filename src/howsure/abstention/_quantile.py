"""A threshold that keeps a share of some rows, and figures that allow for its own doubt."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Floats, Mask, dot
from howsure._core.data.design import Design
from howsure._core.inference.effective_size import group_freedom
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import t_for
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Estimate


@dataclass(frozen=True)
class Cut:
    """A quantile of some rows' scores, with its limits (Woodruff 1952) and the share it keeps."""

    value: float
    limits: tuple[float, float]
    kept: Proportion
    inference: Inference

    @classmethod
    def keeping(
        cls, design: Design, scores: Floats, among: Mask, keep: float, inference: Inference
    ) -> Self:
        """The least score at or under which lies the share `keep`. No score is interpolated."""
        order = np.argsort(scores[among])
        ordered, mass = scores[among][order], design.weighted(np.ones(design.n))[among][order]
        below = mass.cumsum() / mass.sum()

        def quantile(share: float) -> float:
            return float(ordered[min(int(np.searchsorted(below, share - 1e-12)), len(ordered) - 1)])

        value = quantile(keep)
        kept = Proportion(design, among & (scores <= value), among)
        if (interval := infer([kept], inference).interval) is None:
            return cls(value, (float(ordered[0]), math.inf), kept, inference)
        size = interval.effective_n or len(ordered)
        reach = t_for(inference.alpha, group_freedom(kept)) * math.sqrt(keep * (1 - keep) / size)
        reach += 0.5 / size
        # With few rows, the true quantile may well lie beyond all that were seen.
        highest = math.inf if keep**size > inference.alpha else quantile(keep + reach)
        return cls(value, (quantile(keep - reach), highest), kept, inference)

    def of(self, measure_at: Callable[[float], Measure]) -> Estimate:
        """A measure at this cut, whose own reach is added to the cut's as errors add (MOVER)."""
        measure = measure_at(self.value)
        found = infer([measure], self.inference).estimate
        if found.value is None or found.low is None or found.high is None:
            return found
        lower, upper = (measure_at(each).value - found.value for each in self.limits)
        # A hard group can move the cut and the measure the same way.
        own, cut = measure.influence.values, self.kept.influence.values * np.sign(lower - upper)
        alike = max(dot(own, cut) / (math.sqrt(dot(own, own) * dot(cut, cut)) or 1), 0)

        def reach(first: float, second: float) -> float:
            return math.sqrt(first**2 + second**2 + 2 * alike * first * second)

        down = reach(found.value - found.low, -min(lower, upper, 0))
        up = reach(found.high - found.value, max(lower, upper, 0))
        low, high = (
            max(found.value - down, measure.bounds[0]),
            min(found.value + up, measure.bounds[1]),
        )
        return replace(found, low=low, high=high, method="quantile-mover")
