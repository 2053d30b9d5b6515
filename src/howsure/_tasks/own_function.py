"""A user's own function as a metric."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Mask
from howsure._core.columns.array_column import ArrayColumn, missing_rows
from howsure._core.columns.column import Column
from howsure._core.data.design import Design
from howsure._core.data.labels import strict_key
from howsure._core.data.predictions import Output, Truth
from howsure._core.errors import InputError
from howsure._core.measures.means import UNBOUNDED
from howsure._core.measures.resampled import Function
from howsure._core.metric import Metric
from howsure._core.results import Direction
from howsure._core.task import Task


class AsGiven(Task):
    """In a call on arrays, the function gets the values untouched. A report has a real task."""

    def read(self, column: Column) -> tuple[NDArray[Any], Mask]:
        if isinstance(column, ArrayColumn):
            return column.values, missing_rows(column.values)
        return super().read(column)


def from_function(
    function: Callable[..., Any], direction: Direction | None, bounds: tuple[float, float] | None
) -> Metric:
    name = getattr(getattr(function, "func", function), "__name__", "").strip("<>") or "function"

    def measure(
        truth: Truth, output: Output, design: Design, function: Callable[..., Any]
    ) -> Function:
        if design.weights is not None and not _takes_weights(function):
            raise InputError(
                f"The rows have sampling weights, so {name} must take a sample_weight argument."
            )
        y_true, y_pred = _arguments(truth, output)
        own = Function(design, y_true, y_pred, function=function, name=name, bounds=span)
        if not span[0] <= own.value <= span[1] and own.is_defined:
            raise InputError(f"{name} gives {own.value:g}, which is outside its bounds, {bounds}.")
        return own

    span = bounds or UNBOUNDED
    return Metric(
        name,
        name,
        "The user's own function.",
        direction,
        span,
        measure,
        _settings={"function": function},
        _is_function=True,
        _task=AsGiven(),
    )


def _takes_weights(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind_partial(sample_weight=None)
    except (TypeError, ValueError):
        return False
    return True


def _arguments(truth: Truth, output: Output) -> tuple[NDArray[Any], NDArray[Any]]:
    """Labels as numbers where they are numbers, and the richest output that the system has."""
    if not truth.task.has_classes:
        return truth.values, output.need_values()
    keys = [strict_key(name) for name in truth.classes.names]
    whole = all(key.lstrip("-").isdecimal() and str(int(key)) == key for key in keys)
    labels = np.array([*map(int, keys), -1] if whole else [*truth.classes.names, ""])
    if whole:
        labels[-1] = labels.min() - 1
    scores = output.scores if output.probabilities is None else output.probabilities
    answers = None if scores is not None and not output.gives_labels else output.need_decisions()
    is_spelt = bool({name.lower() for name in truth.classes.names} & {"true", "false"})
    # An answer that is no class has no truth value, and must not pass for False.
    if is_spelt and sorted(keys) == ["0", "1"] and (answers is None or answers.max() < 2):
        labels = labels == 1
    if answers is None:
        assert scores is not None
        return labels[truth.codes], scores
    return labels[truth.codes], labels[np.minimum(answers, len(keys))]
