"""Reading the arguments that the calls of this package share."""

from collections.abc import Mapping

from howsure._core import checks
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.column import Column
from howsure._core.data.predictions import Predictions
from howsure._core.data.tables import Table
from howsure._core.errors import InputError
from howsure._core.metrics import Metric, MetricLike, resolve
from howsure._core.metrics.losses import mean_score
from howsure._core.metrics.proportions import RATES
from howsure._core.options import Given, Values, check_names, direction_from, roles_from


def column_from(values: Values, role: str, table: Table) -> Column:
    """A name stands for a column of the table."""
    if isinstance(values, str):
        return table.column(values)
    column = ArrayColumn(values, role)
    same_length({"the table": table.rows, role: len(column)})
    return column


def same_length(sizes: Mapping[str, int]) -> None:
    (first, rows), *others = sizes.items()
    for name, size in others:
        if size != rows:
            raise InputError(
                f"Every argument needs one value for each row, but {first} has {rows:,} and {name} "
                f"has {size:,}."
            )


def scored_by(
    metric: MetricLike, y_true: Values, y_pred: Values, by: Values, options: Given
) -> tuple[Metric, Predictions, Column]:
    """A metric, the rows to score by it, and the column that sorts them into sets."""
    if options.get("method", "auto") != "auto":
        raise InputError("There is no textbook method for this. Leave the method out.")
    chosen = RATES.get(metric) if isinstance(metric, str) else None
    chosen = chosen or resolve(
        metric, direction_from(options), checks.bounds(options.get("bounds"))
    )
    check_names(options, chosen._kind, chosen.name)
    if (chosen._kind == "scores") != (y_true is None):
        raise InputError('y_true is None just for ready-made scores, whose metric is "mean".')
    roles, order = roles_from(chosen._kind, y_true, {"y_pred": y_pred}, options)
    column = ArrayColumn(by, "by")
    same_length({"y_pred": len(roles.systems[0].columns[0]), "by": len(column)})
    predictions = assemble(roles, order)
    if chosen._kind == "scores":
        chosen = mean_score(direction_from(options), roles.bounds, predictions.systems)
    return chosen, predictions, column
