"""The chance that each paired test finds a true difference, in a test set of so many units."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ncfdtr, ndtr, ndtri

from howsure._core.arrays import Floats
from howsure._core.inference.interval import t_for, z_for
from howsure._core.sizing.assumptions import Grouping

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
# With these, a mean over a distribution is a weighted sum over its quantiles.
_LEVELS, _SHARES = (_NODES + 1) / 2, _WEIGHTS / 2


@dataclass(frozen=True)
class McNemar:
    """McNemar's score test on the `share` of rows that count, by Connor's approximation."""

    disagreement: float
    share: float
    grouping: Grouping
    alpha: float

    def power(self, difference: float, units: float) -> float:
        if self.grouping.is_grouped:
            return _over_counts(lambda groups: self._grouped(difference, groups), units, self.share)
        rows = units * self.share
        error = math.sqrt((self.disagreement - difference**2) / rows)
        needed = z_for(self.alpha) * math.sqrt(self.disagreement / rows)
        return _normal_power(difference, error, needed)

    def _grouped(self, difference: float, groups: float) -> float:
        """The test estimates the design effect from the groups, and never takes it as under 1."""
        rows, effect = groups * self.grouping.size, self.grouping.design_effect
        error = math.sqrt((self.disagreement - difference**2) * effect / rows)
        seen = np.maximum(effect * _variance_ratios(groups - 1), 1) * self.disagreement / rows
        return _normal_power(difference, error, t_for(self.alpha, groups - 1) * np.sqrt(seen))


@dataclass(frozen=True)
class PairedT:
    sd: float
    grouping: Grouping
    alpha: float
    # How much a loss's tail adds to the variance of one row. It fades as the root of the rows.
    tail: float = 0.0

    def power(self, difference: float, units: float) -> float:
        rows = units * self.grouping.size
        variance = self.grouping.design_effect / rows * (1 + self.tail / math.sqrt(rows))
        # A comparison also allows for skewness, and few units give a noisy estimate of it. By
        # simulation, that costs about as much power as half the degrees of freedom.
        degrees = max((units - 1) / 2, 1)
        return _t_power(difference / self.sd, math.sqrt(variance), degrees, self.alpha)


@dataclass(frozen=True)
class DeLong:
    """The padded DeLong test, for scores that are normal with one spread in both classes."""

    baseline: float
    prevalence: float
    correlation: float
    grouping: Grouping
    alpha: float

    def power(self, difference: float, units: float) -> float:
        old, new, grouping = self.baseline, self.baseline + difference, self.grouping
        per_row = max(
            _placement_covariance(old, old, 1)
            + _placement_covariance(new, new, 1)
            - 2 * _placement_covariance(old, new, self.correlation),
            0,
        )
        per_pair = old * (1 - old) + new * (1 - new)
        per_pair -= 2 * _placement_covariance(old, new, 2 * self.correlation)

        def given(rarer: float) -> float:
            sides = rarer, max(units - rarer, rarer)
            few, many = (side * grouping.size for side in sides)
            by_rows = per_row * (1 / few + 1 / many) * grouping.design_effect
            # What single pairs add matters on few rows. DeLong's variance counts it twice.
            by_pairs = max(per_pair - 2 * per_row, 0) / (few * many)
            seen = (by_rows + 2 * by_pairs) * _variance_ratios(rarer - 1)
            seen += sum(1 / (8 * grouping.worth(side) ** 2) for side in sides)
            needed = t_for(self.alpha, rarer - 1) * np.sqrt(seen)
            return _normal_power(difference, math.sqrt(by_rows + by_pairs), needed)

        return _over_counts(given, units, min(self.prevalence, 1 - self.prevalence))


def _over_counts(power: Callable[[float], float], units: float, share: float) -> float:
    """The mean power, as chance decides how many units are of a class. A test needs two."""
    counts = units * share + math.sqrt(units * share * (1 - share)) * ndtri(_LEVELS)
    return min(float(_SHARES @ [power(each) if each >= 2 else 0 for each in counts.tolist()]), 1)


def _variance_ratios(degrees: float) -> Floats:
    """The quantiles of an estimated variance, as a share of the true one."""
    return np.asarray(chdtri(degrees, _LEVELS) / degrees)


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


def _normal_power(difference: float, error: float, needed: float | Floats) -> float:
    """The chance that a normal estimate lies further from 0 than `needed`, or its quantiles."""
    error = max(error, 1e-150)
    chances = ndtr((difference - needed) / error) + ndtr((-difference - needed) / error)
    return float(_SHARES @ chances if np.ndim(chances) else chances)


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
