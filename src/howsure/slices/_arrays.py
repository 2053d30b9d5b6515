"""Reading the arguments that the calls of this package share."""

from howsure._array_options import (
    Given,
    Values,
    adapted,
    check_names,
    check_truth,
    metric_from,
    refuse_method,
    roles_from,
)
from howsure._core import checks
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import Column
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.metric import Metric, MetricLike
from howsure._core.tables import Table
from howsure._tasks.classification.task import RATES


def column_from(values: Values, role: str, table: Table) -> Column:
    """A name stands for a column of the table."""
    if isinstance(values, str):
        return table.column(values)
    column = ArrayColumn(values, role)
    checks.same_length({"the table": table.rows, role: len(column)})
    return column


def scored_by(
    metric: MetricLike, y_true: Values, y_pred: Values, by: Values, options: Given
) -> tuple[Metric, Predictions, Column]:
    """A metric, the rows to score by it, and the column that sorts them into sets."""
    refuse_method(options)
    chosen = RATES.get(metric) if isinstance(metric, str) else None
    chosen = chosen or metric_from(metric, options)
    check_names(options, chosen._task, chosen.name)
    check_truth(chosen, y_true)
    roles, order = roles_from(chosen._task, y_true, {"y_pred": y_pred}, options)
    column = ArrayColumn(by, "by")
    checks.same_length({"y_pred": len(roles.systems[0].columns[0]), "by": len(column)})
    predictions = assemble(roles, order)
    chosen = adapted(chosen, predictions, options)
    return chosen, predictions, column
