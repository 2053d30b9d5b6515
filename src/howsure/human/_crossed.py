"""Answers that share an item are alike, and so are those that share a rater."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from scipy.special import stdtrit

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.data.design import Design, Support
from howsure._core.inference.comparisons import judged_together, tested
from howsure._core.inference.estimates import Inferred
from howsure._core.inference.interval import Interval, z_for
from howsure._core.measures.base import Measure, contrast
from howsure._core.measures.smooth import Smooth
from howsure._core.results import Comparison, Direction

_Variance = TypeVar("_Variance", float, Floats)


def grouped(codes: Ints, weights: Floats | None = None) -> Design:
    distinct, groups = np.unique(codes, return_inverse=True)
    return Design(len(codes), weights, groups, len(distinct))


def grouped_if_shared(codes: Ints) -> Design:
    """Plain rows, where no two have the same code."""
    design = grouped(codes)
    return design if design.n_groups < design.n else Design(design.n)


def further_square(
    seen: _Variance, if_alike: _Variance, freedom: _Variance, alpha: float
) -> Floats:
    """What a second way of sharing adds to the square of an interval's reach.

    The variance `seen` between its few sets is uncertain. `if_alike` is what they would show if
    they did not differ, which the first way has counted already.
    """
    quantile = np.minimum(np.abs(stdtrit(np.maximum(freedom, 1), alpha / 2)), 1e75)
    return np.asarray(np.maximum(quantile**2 * seen - z_for(alpha) ** 2 * if_alike, 0))


def variance_if_alike(by_cell: _Variance, by_unit: _Variance, sets: _Variance) -> Floats:
    """What would be seen between the sets, were each unit's answers dealt out among them anew."""
    return np.asarray(np.maximum(by_cell * sets - by_unit, 0) / np.maximum(sets - 1, 1))


def crossed(
    found: Inferred, measures: Sequence[Measure], across: Ints | None, noun: str
) -> Inferred:
    """Widen an interval that allows for the measures' groups, for sets that cut `across` them."""
    estimate, inner, design = found.estimate, found.interval, measures[0].design
    if across is None or inner is None or estimate.value is None or design.groups is None:
        return found
    value, by_set = estimate.value, grouped(across, design.weights)
    sets = measures[0].under(by_set).support
    if sets.units < 2:
        which = "One of the two" if isinstance(measures[0], Gap) else "This"
        return without_interval(
            found, f"{which} is based on one {noun}, and an interval needs at least two."
        )
    by_cell = grouped(design.groups * (int(across.max()) + 1) + across, design.weights)
    seen, of_cells, of_units = (
        layer.variance(contrast([each.under(layer).influence for each in measures]))
        for layer in (by_set, by_cell, design)
    )
    if_alike = float(variance_if_alike(of_cells, of_units, sets.effective_units))

    def limits(alpha: float) -> tuple[float, float]:
        low, high = inner.limits(alpha)
        further = math.sqrt(further_square(seen, if_alike, sets.effective_units - 1, alpha))
        return value - math.hypot(value - low, further), value + math.hypot(high - value, further)

    wider = replace(found, interval=Interval("crossed", limits))
    low, high = wider.limits(1 - estimate.confidence_level)
    return replace(wider, estimate=replace(estimate, low=low, high=high, method="crossed"))


def without_interval(found: Inferred, reason: str) -> Inferred:
    estimate = replace(found.estimate, low=None, high=None, method="none", reason=reason)
    return replace(found, estimate=estimate, interval=None)


@dataclass(frozen=True, eq=False)
class Gap(Smooth):
    """The mean of the rows that are `first`, minus that of the rest."""

    first: Mask = field(kw_only=True)

    @classmethod
    def between(cls, design: Design, values: Floats, first: Mask, span: float) -> "Gap":
        """`span` is the width of the range that the values are known to lie in."""
        totals = design.total(first), design.total(~first)
        own, other = (
            design.total(values * s) / n for s, n in zip((first, ~first), totals, strict=True)
        )
        slopes = np.where(first, (values - own) / totals[0], (other - values) / totals[1])
        unseen = span if math.isfinite(span) else 0.0
        gap = 0.0 if math.isclose(own, other, rel_tol=1e-13) else own - other
        return cls(
            design, slopes, given=gap, first=first, unseen=(unseen, unseen), bounds=(-span, span)
        )

    def _influence(self) -> Floats:
        return self.design.influence(self.slopes, classes=(self.first, ~self.first))

    def _support(self) -> Support:
        """Separate people add up as in Welch's test, were both sides equally varied."""
        whole, sides = (
            self.design.support(),
            [self.design.support(s) for s in (self.first, ~self.first)],
        )
        units = [each.units for each in sides]
        worth = min(each.effective_units for each in sides)
        if sum(units) == whole.units and worth > 1:
            parts = [(1 / each.effective_units, each.effective_units - 1) for each in sides]
            worth = 1 + sum(v for v, _ in parts) ** 2 / sum(v**2 / free for v, free in parts)
        return replace(whole, units=whole.units if min(units) > 1 else 1, effective_units=worth)


def judged(
    differences: Sequence[Inferred], direction: Direction | None, margin: float | None
) -> list[Comparison]:
    """One family of tests, adjusted by Holm's method."""
    return judged_together([tested(each, direction) for each in differences], margin)
