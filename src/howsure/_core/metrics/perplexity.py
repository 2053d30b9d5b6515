"""Perplexity and bits per byte, from each item's loss."""

import math
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.logs.pairing import Logs
from howsure._core.metrics.base import Metric
from howsure._core.metrics.means import FROM_ZERO, Mean

# Beyond this, a square of the value would overflow.
_MOST_NATS = 300


@dataclass(frozen=True, eq=False)
class Perplexity(Mean):
    """e to the mean of losses in nats."""

    def from_base(self, base: float) -> float:
        return math.exp(min(base, _MOST_NATS))

    @property
    def sensitivity(self) -> float:
        return self.value

    def _influence(self) -> Floats:
        return self.base_influence * self.value

    def from_totals(self, totals: Floats) -> Floats:
        return np.exp(np.minimum(super().from_totals(totals), _MOST_NATS))


def of_logs(mean: Metric, logs: Logs) -> Metric:
    """The `mean` of ready-made scores, as the metric that these logs hold."""
    mean = replace(mean, title=logs.title)
    if logs.likelihood is None:
        return mean
    is_perplexity = logs.likelihood.is_perplexity

    def measure(truth: Truth, output: Output, design: Design) -> Mean:
        kind, least = (Perplexity, 1) if is_perplexity else (Mean, 0)
        return kind(design, output.need_values(), bounds=(least, math.inf), is_loss=True)

    description = (
        "Minus the log-likelihood of the texts, in bits, divided by their number of bytes."
    )
    if is_perplexity:
        description = "e to the power of minus the mean log-likelihood."
    return replace(
        mean, description=description, bounds=FROM_ZERO, _measure=measure, _is_share=False
    )
