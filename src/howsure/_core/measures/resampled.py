"""A metric that is neither a mean nor a function of sums, and so is resampled by weights."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from howsure._core.arrays import Floats, Mask, sums_by
from howsure._core.measures.base import Family, Measure

if TYPE_CHECKING:
    from howsure._core.kernels import Weights

# Past this many units, the jackknife leaves out several at a time.
_MOST_FOLDS = 100


@dataclass(frozen=True, eq=False)
class Resampled(Measure):
    """From `value_under` alone come the value, the interval, the paired test and the slices.

    A metric with a kernel for all the resamples at once can put it in `resampled`.
    """

    family: ClassVar[Family] = "resampled"

    @abstractmethod
    def value_under(self, weights: Floats) -> float:
        """With a weight for each row, or NaN. Their scale says nothing, and some may be 0."""

    def _scaled_by(self, factors: Floats | Mask) -> float:
        """With each row's own sampling weight multiplied by its factor."""
        weights = self.design.weighted(np.asarray(factors, np.float64))
        return self.value_under(weights) if weights.any() else math.nan

    def _value(self) -> float:
        return self._scaled_by(np.ones(self.design.n))

    def why_undefined(self) -> str:
        return "The metric has no value on these rows."

    def resampled(self, weights: "Weights") -> Floats:
        units = slice(None) if self.design.groups is None else self.design.groups
        draws = map(weights.in_resample, range(weights.n_resamples))
        return np.array([self._scaled_by(each[units]) for each in draws])

    def _influence(self) -> Floats:
        """By the jackknife."""
        design = self.design
        strata = np.zeros(design.n_units, np.intp) if design.strata is None else design.strata
        fold_of_unit = np.arange(design.n_units)
        if design.n_units > _MOST_FOLDS:
            per_stratum = max(_MOST_FOLDS // (int(strata.max()) + 1), 2)
            # Dealt out within each stratum, so that its folds are of one size.
            fold_of_unit[np.argsort(strata, kind="stable")] = np.arange(design.n_units)
            fold_of_unit = strata * per_stratum + fold_of_unit % per_stratum
        # A fold's deviation goes to its first unit, the same one in every slice.
        _, firsts, fold_of_unit = np.unique(fold_of_unit, return_index=True, return_inverse=True)
        fold_of_row = fold_of_unit if design.groups is None else fold_of_unit[design.groups]
        folds = np.unique(fold_of_row)
        without = np.array([self._scaled_by(fold_of_row != k) for k in folds])
        units, without = firsts[folds[np.isfinite(without)]], without[np.isfinite(without)]
        influence = np.zeros(design.n_units)
        if len(units):
            # Folds leave most units at 0, so the design could not take out the strata's means.
            centres = strata[units] * (design.n_units > _MOST_FOLDS)
            means = sums_by(centres, without) / np.maximum(np.bincount(centres), 1)
            influence[units] = (means[centres] - without) * math.sqrt(1 - 1 / len(units))
        return influence
