"""How much higher one system's figure is than another's, as a share of the other's."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import crossing
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.measures.quantiles import Quantile
from howsure._core.results import Estimate, undefined

# A limit that is not found within this many times the ratio is taken to be open.
_FARTHEST = math.log(1e4)


@dataclass(frozen=True, eq=False)
class _Tied(Mean):
    """Scaling one system undoes the ties, and the paired test needs to know of them."""

    ties: int = field(default=0, kw_only=True)

    def ties_with(self, other: Self) -> int:
        return self.ties


def relative_change(
    model: Mean | Quantile, baseline: Mean | Quantile, inference: Inference
) -> Estimate:
    """The ratio less 1, with Fieller's interval.

    That holds each ratio r at which the paired test cannot tell the model from r times the
    baseline. So it allows for the design as that test does, and agrees with it about no change.
    """
    level, n = inference.confidence_level, model.design.n
    if min(model.values.min(), baseline.values.min()) < 0 or not min(model.value, baseline.value):
        return undefined("A ratio needs two figures above 0, and no score below 0.", level, n)
    ratio, first = model.value / baseline.value, replace(model, bounds=FROM_ZERO)
    if isinstance(model, Mean):
        alike = (np.isclose(model.values, r * baseline.values, atol=0) for r in (1, ratio))
        ties = max(map(model.design.count, alike))
        first = _Tied(
            model.design, model.values, bounds=FROM_ZERO, is_loss=model.is_loss, ties=ties
        )

    def against(step: float) -> Estimate:
        values = baseline.values * ratio * math.exp(step)
        return infer(
            [first, replace(baseline, values=values, bounds=FROM_ZERO)], inference
        ).estimate

    def limit(side: int) -> float:
        def room(step: float) -> float:
            found = against(step)
            end = found.high if side > 0 else found.low
            return math.inf if end is None else side * end / max(math.exp(step), 1)

        step = crossing(room, 0.0, side * _FARTHEST, 8)
        return ratio * math.exp(step if abs(step) < _FARTHEST else side * math.inf) - 1

    if math.isinf(high := limit(1)):
        return undefined("These rows are too few to bound the ratio.", level, n, ratio - 1)
    found = against(-math.log(ratio))
    return replace(found, value=ratio - 1, low=limit(-1), high=high, method="fieller", reason=None)
