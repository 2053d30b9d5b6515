"""Ready-made scores as a task, with their mean, median and percentiles."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from howsure._core.arrays import Ints, Mask, is_zero_one
from howsure._core.columns.column import refuse_rows
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.measures.base import Measure
from howsure._core.measures.means import (
    UNBOUNDED,
    Mean,
)
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.quantiles import Quantile
from howsure._core.metric import BEFORE_NUMBER, NUMBER, Metric, named_by
from howsure._core.results import Direction
from howsure._core.task import RowLoss, Task, mended, no_worst_answer
from howsure._core.wording import option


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
    return Metric("mean", "mean score", description, direction, span, measure, _is_share=is_share)


def _percentile(
    _: Truth, output: Output, design: Design, q: float = 50, bounds: tuple[float, float] = UNBOUNDED
) -> Quantile:
    return Quantile(design, output.need_values(), level=q / 100, bounds=bounds)


def _with_q(metric: Metric) -> Metric:
    own = named_by("q", "p", 100)(metric)
    number = own.name.removeprefix("p")
    endings = {} if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}
    return replace(own, title=f"{number}{endings.get(number[-1], 'th')} percentile")


_MEDIAN = Metric(
    "median", "median", "The score that half of the items stay under.", None, UNBOUNDED, _percentile
)
_PERCENTILE = replace(
    _MEDIAN,
    name="percentile",
    description="The score that {q:g}% of the items stay under.",
    _settings={"q": 95},
    _spelled=rf"(?:p|percentile{BEFORE_NUMBER})(?P<q>{NUMBER})",
    _checked=_with_q,
)


class ReadyMadeScores(Task):
    name = "scores"
    title = "Ready-made scores"
    purpose = "ready-made scores"
    gives = "a score for each row"
    metrics = (mean_score(None, None, ()), _MEDIAN, _PERCENTILE)
    has_truth = False
    is_numeric = True

    def read_output(self, system: SystemColumns, truth: Truth, roles: Roles) -> tuple[Output, Mask]:
        output, absent = super().read_output(system, truth, roles)
        if roles.bounds is not None:
            (low, high), values = roles.bounds, output.need_values()
            what = f"a score outside the bounds of {low:g} to {high:g}"
            remedy = f"Correct it, or change {option('bounds')}."
            refuse_rows(system.columns[0], (values < low) | (values > high), what, remedy)
        return output, absent

    def has_worst_answer(self, roles: Roles) -> bool:
        return _worst_score(roles) is not None

    def counted_as_wrong(self, output: Output, absent: Mask, truth: Truth, roles: Roles) -> Output:
        if (worst := _worst_score(roles)) is None:
            remedy = f", or declare {option('bounds')} and {option('better')}"
            raise no_worst_answer(output, absent, remedy)
        return replace(output, values=np.where(absent, worst, output.need_values()))

    def usual_metrics(self, rows: Predictions) -> list[Metric]:
        return [self.catalogue()["mean"]]

    def adapted(
        self,
        metric: Metric,
        systems: Sequence[Output],
        direction: Direction | None,
        bounds: tuple[float, float] | None,
    ) -> Metric:
        mean = replace(mean_score(direction, bounds, systems), _task=self)
        if metric.name == mean.name:
            return mean
        measure = partial(_percentile, bounds=mean.bounds)
        return replace(metric, direction=direction, bounds=mean.bounds, _measure=measure)

    def row_loss(self, rows: Predictions, metric: Metric) -> RowLoss | None:
        if metric.direction is None:
            return None
        scores, (least, most) = {e.name: e.need_values() for e in rows.systems}, metric.bounds
        is_error = metric._is_share and all(map(is_zero_one, scores.values()))
        if metric.direction == "lower":
            return RowLoss("failure rate" if is_error else "score", scores, metric.bounds, is_error)
        top = most if np.isfinite(most) else max(float(each.max()) for each in scores.values())
        title = "failure rate" if is_error else f"shortfall from {top:.6g}"
        return RowLoss(title, {k: top - v for k, v in scores.items()}, (0, most - least), is_error)

    def corrected(self, rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
        own, is_higher = rows.model.need_values(), metric.direction == "higher"
        best = metric.bounds[is_higher]
        best = best if np.isfinite(best) else own.max() if is_higher else own.min()
        return replace(rows.model, values=mended(own, np.full(len(own), best), which))


def _worst_score(roles: Roles) -> float | None:
    """Scores of 0 and 1 are wrong and right, unless lower is better."""
    bounds, higher = roles.bounds, roles.greater_is_better
    if bounds in (None, (0, 1)) and all(is_zero_one(s.columns[0].numbers()) for s in roles.systems):
        return 1.0 if higher is False else 0.0
    if bounds is None or higher is None:
        return None
    worst = bounds[0] if higher else bounds[1]
    return worst if np.isfinite(worst) else None
