"""Regression as a task."""

from collections.abc import Sequence

import numpy as np

from howsure._core.arrays import Floats, Mask, quantiles
from howsure._core.columns.column import Column, all_differ
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import SystemColumns
from howsure._core.metric import Metric
from howsure._core.task import Naive, RowLoss, Task
from howsure._tasks.regression.metrics import METRICS
from howsure._tasks.regression.recognising import holds_quantity

# Where so many ties are expected, none at all has a chance of 1 in 20,000.
_TIES_OWED = 10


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
        values, design = rows.truth.values, rows.design
        constants = {
            "mean": design.total(values) / design.total(),
            "median": quantiles(values, [0.5], design.mass)[0],
        }
        used = {each._best_constant for each in metrics}
        parts = [f"the {kind} ({value:.6g})" for kind, value in constants.items() if kind in used]
        return "always " + " or, for MAE, ".join(parts), {
            each.name: Output(name, values=np.full(len(values), constants[each._best_constant]))
            for each in metrics
        }

    def row_loss(self, rows: Predictions, metric: Metric) -> RowLoss:
        errors = {
            each.name: np.abs(each.need_values() - rows.truth.values) for each in rows.systems
        }
        return RowLoss("absolute error", errors)

    def metric_loss(self, rows: Predictions, metric: Metric) -> RowLoss:
        loss = self.row_loss(rows, metric)
        if metric._is_function or metric.name not in ("mse", "rmse", "r2"):
            return loss
        return RowLoss("squared error", {name: each**2 for name, each in loss.values.items()})

    def kinds_of_error(self, truth: Truth, output: Output) -> dict[str, Mask]:
        excess = output.need_values() - truth.values
        return {
            "Predictions that are too high": excess > 0,
            "Predictions that are too low": excess < 0,
        }
