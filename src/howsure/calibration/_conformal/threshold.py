"""How far from its prediction the truth may lie, as the validation rows tell it."""

import math
from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, Mask
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.errors import InputError
from howsure._core.inference.methods.proportions import size_of
from howsure._core.measures.proportions import Proportion
from howsure._core.wording import counted, percent

# Probabilities that differ only by rounding, as 0.3 and 1 - 0.7 do, are tied.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Threshold:
    """The least probability of a class in a set, or an interval's reach either way.

    `worth` is the number of independent rows that the validation rows count for.
    """

    value: float
    worth: float


def fitted(rows: Predictions, level: float) -> Threshold:
    """Of n independent rows, the score with the rank ceil((n + 1) level).

    Groups and weights leave fewer than n, and the quantile is raised for that number instead.
    """
    design, scores = rows.design, _scores(rows)
    worth = size_of(Proportion(design, scores <= _quantile(scores, design, level)))
    if (share := level * (1 + 1 / worth)) > 1 + _ROUNDING:
        needed = math.ceil(level / (1 - level) - 1e-9)
        have = f"there {'is' if design.n == 1 else 'are'} {design.n:,}"
        if not design.is_plain:
            have = f"with their groups or weights, these {design.n:,} count for {int(worth):,}"
        raise InputError(
            f"A level of {percent(level)} needs at least {counted(needed, 'validation row')}, and "
            f"{have}. Give more rows, or a lower level."
        )
    found = _quantile(scores, design, share)
    return Threshold(found if rows.task.is_quantity else -found, worth)


def sets_of(probabilities: Floats, threshold: float) -> Mask:
    return probabilities >= threshold - _ROUNDING


def by_class(truth: Truth, output: Output) -> Floats:
    """The probabilities, with a column for each class."""
    given = output.need_probabilities()
    if given.ndim > 1:
        return given
    return np.column_stack([given, 1 - given] if truth.positive == 0 else [1 - given, given])


def errors_of(rows: Predictions) -> Floats:
    return np.asarray(np.abs(rows.truth.values - rows.model.need_values()))


def _scores(rows: Predictions) -> Floats:
    """The higher, the worse a row's prediction fits its truth."""
    if rows.task.is_quantity:
        return errors_of(rows)
    return -by_class(rows.truth, rows.model)[np.arange(rows.design.n), rows.truth.codes]


def _quantile(scores: Floats, design: Design, share: float) -> float:
    """The least score that has this share of the weight at or below it."""
    order = np.argsort(scores)
    reached = design.weighted(np.ones(design.n))[order].cumsum()
    at = reached.searchsorted(share * reached[-1] * (1 - _ROUNDING))
    return float(scores[order[min(int(at), design.n - 1)]])
