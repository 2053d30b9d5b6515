"""The scores beside the main one."""

from typing import Any, Literal

from pydantic import Field

from howsure._core.results import Estimate
from howsure._engine.record.base import MetricEstimate, Record
from howsure._engine.record.evaluation import Evaluation, MetricComparison, MetricInfo


class FurtherScore(Record):
    """The `summary` of a `score`, on the `items` that have it for every system that has it at all.

    A harness's own cost is in the `unit` "$", and its latency in "s".
    """

    metric: MetricInfo
    score: str
    summary: str
    kind: Literal["cost", "latency"] | None = None
    unit: Literal["$", "s"] | None = None
    items: int
    estimates: tuple[MetricEstimate, ...]
    comparisons: tuple[MetricComparison, ...] = ()

    def estimate(self, system: str) -> MetricEstimate:
        return next(each for each in self.estimates if each.system == system)

    def comparison(self, baseline: str) -> MetricComparison:
        return next(each for each in self.comparisons if each.baseline == baseline)


class TradeoffsPart(Record):
    """`relative_changes` are the model's figure over another's, less 1, by metric and baseline."""

    further_scores: tuple[FurtherScore, ...] = ()
    relative_changes: dict[str, dict[str, Estimate]] = Field(default_factory=dict)


def with_further_scores(evaluation: Evaluation) -> Evaluation:
    """As if they were metrics, for looking them up. They have no results on slices."""
    scores = evaluation.part(TradeoffsPart).further_scores
    more: dict[str, list[Any]] = {
        "metrics": [each.metric for each in scores],
        "estimates": [own for each in scores for own in each.estimates],
        "comparisons": [own for each in scores for own in each.comparisons],
    }
    return evaluation.model_copy(update={k: (*getattr(evaluation, k), *v) for k, v in more.items()})
