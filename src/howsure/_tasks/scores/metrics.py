"""The mean of ready-made scores, also as perplexity or bits per byte."""

import math
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.unanswered import is_zero_one
from howsure._core.logs.pairing import Logs
from howsure._core.measures.base import Measure
from howsure._core.measures.means import (
    FROM_ZERO,
    UNBOUNDED,
    Mean,
    Perplexity,
)
from howsure._core.measures.proportions import Proportion
from howsure._core.metric import Metric
from howsure._core.results import Direction


def mean_score(
    direction: Direction | None, bounds: tuple[float, float] | None, systems: Sequence[Output]
) -> Metric:
    """The mean of ready-made scores. Scores that are all 0 or 1 make a proportion."""
    zero_one = bool(systems) and all(is_zero_one(each.need_values()) for each in systems)
    is_share = zero_one and bounds in (None, (0, 1))
    span = (0.0, 1.0) if is_share else bounds or UNBOUNDED

    def measure(truth: Truth, output: Output, design: Design) -> Measure:
        scores = output.need_values()
        return Proportion(design, scores == 1) if is_share else Mean(design, scores, bounds=span)

    description = "The mean of ready-made scores, one for each item."
    return Metric(
        "mean", "mean score", description, direction, span, "scores", None, measure, {}, is_share
    )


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


METRICS = (mean_score(None, None, ()),)
