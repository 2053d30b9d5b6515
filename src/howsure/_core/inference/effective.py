"""What a design leaves of the evidence: effective sizes and degrees of freedom."""

import math

from howsure._core.metrics.base import Measure


def shrunk_size(row_size: float, groups: float) -> float:
    """An effective size, pulled towards the effective number of groups.

    It counts half a group's worth of evidence that rows within a group are identical, which
    allows for a bad group that happened not to be sampled.
    """
    return (groups + 0.5) / (groups / row_size + 0.5 / groups)


def effective_size(measure: Measure, rows: float, ratio: float | None) -> float:
    """How many independent rows these are worth.

    `rows` is what their weights leave, and `ratio` the variance of one row over that of the
    estimate; it is `None` where no variation was seen.
    """
    size = rows if ratio is None else min(rows, ratio)
    if measure.design.groups is None:
        return size
    groups = measure.support.effective_units
    return shrunk_size(groups if ratio is None else size, groups)


def group_freedom(measure: Measure) -> float:
    """Degrees of freedom for a method that, on independent rows, needs none."""
    if measure.design.groups is None:
        return math.inf
    return measure.design.degrees_of_freedom(measure.support.units)


def kish_freedom(measure: Measure) -> float:
    """Degrees of freedom of an estimated variance: unequal units are worth fewer."""
    return measure.design.degrees_of_freedom(measure.support.effective_units)


def kept_share(measure: Measure, variance: float, row_variance: float) -> float:
    """The share of the evidence that groups leave, or the factor by which strata raise it.

    `variance` is under the whole design, and `row_variance` under its weights alone.
    """
    design, rows = measure.design, measure.support.effective_rows
    if design.groups is not None:
        ratio = rows * row_variance / variance if variance > 0 and row_variance > 0 else None
        return effective_size(measure, rows, ratio) / rows
    if design.stratum_sizes is None or row_variance == 0:
        return 1.0
    # Each stratum may hide a row unlike those that were seen.
    hidden = row_variance * len(design.stratum_sizes) / rows
    return (row_variance + hidden) / (variance + hidden)
