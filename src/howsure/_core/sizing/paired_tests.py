"""The chance that each paired test finds a true difference, in a test set of so many units."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ncfdtr, ndtr, ndtri

from howsure._core.inference.interval import t_for, z_for
from howsure._core.sizing.assumptions import Grouping

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


@dataclass(frozen=True)
class McNemar:
    """McNemar's score test on the `share` of rows that count, by Connor's approximation."""

    disagreement: float
    share: float
    grouping: Grouping
    alpha: float

    def power(self, difference: float, units: float) -> float:
        groups = units * self.share
        rows = groups * self.grouping.size
        variance = self.disagreement - difference**2
        error = math.sqrt(variance * self.grouping.design_effect / rows)
        needed = z_for(self.alpha) * math.sqrt(self.disagreement / self.grouping.worth(groups))
        by_score = _normal_power(difference, error, needed)
        if not self.grouping.is_grouped:
            return by_score
        # With groups, the score test and the test of the groups must both reject.
        return min(by_score, _t_power(difference, error, groups - 1, self.alpha))


@dataclass(frozen=True)
class PairedT:
    sd: float
    grouping: Grouping
    alpha: float

    def power(self, difference: float, units: float) -> float:
        rows = units * self.grouping.size
        error = math.sqrt(self.grouping.design_effect / rows)
        # A comparison also allows for skewness, and few groups give a noisy estimate of it. By
        # simulation, that costs about as much power as half the degrees of freedom.
        degrees = max((units - 1) / 2, 1) if self.grouping.is_grouped else units - 1
        return _t_power(difference / self.sd, error, degrees, self.alpha)


@dataclass(frozen=True)
class DeLong:
    """The padded DeLong test, for scores that are normal with one spread in both classes."""

    baseline: float
    prevalence: float
    correlation: float
    grouping: Grouping
    alpha: float

    def power(self, difference: float, units: float) -> float:
        rows = units * self.grouping.size
        positives, negatives = rows * self.prevalence, rows * (1 - self.prevalence)
        old, new = self.baseline, self.baseline + difference
        per_row = (
            _placement_covariance(old, old, 1)
            + _placement_covariance(new, new, 1)
            - 2 * _placement_covariance(old, new, self.correlation)
        )
        variance = max(per_row, 0) * (1 / positives + 1 / negatives)
        sides = (units * self.prevalence, units * (1 - self.prevalence))
        padding = sum(1 / (8 * self.grouping.worth(side) ** 2) for side in sides)
        if not self.grouping.is_grouped:
            needed = z_for(self.alpha) * math.sqrt(variance + padding)
            return _normal_power(difference, math.sqrt(variance), needed)
        error = math.sqrt(variance * self.grouping.design_effect + padding)
        return _t_power(difference, error, min(sides) - 1, self.alpha)


def _placement_covariance(first_auc: float, second_auc: float, correlation: float) -> float:
    """The covariance of two systems' placements of one row among the rows of the other class.

    It is the bivariate normal probability at the two probits, with half the scores' correlation,
    less its value under independence: the integral of the density over the correlation.
    """
    if not (0 < first_auc < 1 and 0 < second_auc < 1):
        return 0.0
    a, b = ndtri(first_auc), ndtri(second_auc)
    r = correlation / 4 * (_NODES + 1)
    density = np.exp(-(a * a - 2 * r * a * b + b * b) / (2 * (1 - r * r))) / np.sqrt(1 - r * r)
    return float(correlation / 4 * (_WEIGHTS @ density) / (2 * math.pi))


def _normal_power(difference: float, error: float, needed: float) -> float:
    """The chance that a normal estimate lies further than `needed` from 0."""
    if error == 0:
        return float(abs(difference) > needed)
    return float(ndtr((difference - needed) / error) + ndtr((-difference - needed) / error))


def _t_power(difference: float, error: float, degrees: float, alpha: float) -> float:
    if error == 0:
        return 1.0
    shift, critical = abs(difference) / error, t_for(alpha, degrees)
    # With one degree of freedom SciPy's noncentral F fails near 0, where the power is the level.
    if shift < 1e-5:
        return alpha
    # The noncentral F fails far out, where the normal is as good or the answer is 1 anyway.
    if degrees > 1e6 or shift > 10 * (critical + 1):
        return _normal_power(shift, 1, critical)
    missed = float(ncfdtr(1, degrees, shift**2, critical**2))
    return 1 - missed if math.isfinite(missed) else _normal_power(shift, 1, critical)
