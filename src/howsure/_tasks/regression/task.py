"""Regression as a task."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from howsure._core.arrays import Floats, Mask, quantiles
from howsure._core.columns.column import Column, all_differ
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import SystemColumns
from howsure._core.measures.means import Mean
from howsure._core.metric import Metric
from howsure._core.task import Naive, RowLoss, Task
from howsure._core.wording import listed
from howsure._tasks.regression.metrics import METRICS
from howsure._tasks.regression.recognising import holds_quantity

# Where so many ties are expected, none at all has a chance of 1 in 20,000.
_TIES_OWED = 10
# What a metric takes the mean of, where that is not the absolute error.
_LOSSES = dict.fromkeys(["mse", "rmse", "r2"], "squared error") | {
    "mape": "relative error",
    "smape": "symmetric relative error",
    "rmsle": "squared log error",
    "pinball": "pinball loss",
}


class Regression(Task):
    name = purpose = "regression"
    title = "Regression"
    metrics = METRICS
    is_quantity = is_numeric = True

    def recognises(self, label: Column, systems: Sequence[SystemColumns]) -> bool:
        return holds_quantity(label, systems)

    def looks_like_ids(self, truth: Truth) -> bool:
        values, rows = truth.values, len(truth.values)
        # The first rows settle most cases, and spare a sort of them all.
        if any(
            (each % 1).any() or not all_differ(each, len(each)) for each in (values[:5000], values)
        ):
            return False
        # Any whole quantity would tie at least this often by chance, and most often far more.
        return bool(rows * (rows - 1) / 2 / (np.ptp(values) + 1) > _TIES_OWED)

    def usual_metrics(self, rows: Predictions) -> list[Metric]:
        return [self.catalogue()[name] for name in ("mae", "rmse", "r2", "bias")]

    def naive(
        self, name: str, rows: Predictions, metrics: Sequence[Metric], mistakes: Floats | None
    ) -> Naive:
        served: dict[tuple[str, float], list[Metric]] = {}
        for each in sorted(metrics, key=lambda each: each._naive_quantile or 0):
            served.setdefault(_best_constant(each, rows), []).append(each)
        parts: list[str] = []
        outputs: dict[str, Output] = {}
        for (kind, value), own in served.items():
            whose = f"or, for {listed(each.title for each in own)}," if parts else "always"
            parts.append(f"{whose} the {kind} ({value:.6g})")
            output = Output(name, values=np.full(len(rows.truth.values), value))
            outputs |= {each.name: output for each in own}
        return " ".join(parts), outputs

    def row_loss(self, rows: Predictions, metric: Metric) -> RowLoss:
        errors = {
            each.name: np.abs(each.need_values() - rows.truth.values) for each in rows.systems
        }
        return RowLoss("absolute error", errors)

    def metric_loss(self, rows: Predictions, metric: Metric) -> RowLoss:
        loss = self.row_loss(rows, metric)
        if metric._is_function or (title := _LOSSES.get(metric.name.partition("_")[0])) is None:
            return loss
        own = {e.name: cast(Mean, metric._over(rows.truth, e, rows.design)) for e in rows.systems}
        finite = {name: each.values for name, each in own.items() if math.isfinite(each.mean)}
        return RowLoss(title, finite) if rows.model.name in finite else loss

    def kinds_of_error(self, truth: Truth, output: Output) -> dict[str, Mask]:
        excess = output.need_values() - truth.values
        return {
            "Predictions that are too high": excess > 0,
            "Predictions that are too low": excess < 0,
        }


def _best_constant(metric: Metric, rows: Predictions) -> tuple[str, float]:
    """What it is, and its value."""
    values, design = rows.truth.values, rows.design
    if (level := metric._naive_quantile) is None:
        return "mean", design.mean(values)
    if metric.name == "mape" and values.all():
        # Errors on small values count for most, so the plain median would flatter any model.
        weights = design.weighted(np.abs(values).min() / np.abs(values))
        return "median weighted by 1/size", quantiles(values, [level], weights)[0]
    kind = "median" if level == 0.5 else f"{level:g} quantile"
    return kind, quantiles(values, [level], design.mass)[0]
