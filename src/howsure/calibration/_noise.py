"""What chance alone does to the sum of outcome minus score, in each bin."""

import math
from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.inference.methods.bands import across_layers, unit_totals
from howsure.calibration._forecast import Forecast

# With more groups than this, their flipped sum is as good as normal.
_MOST_FLIPPED = 50


@dataclass(frozen=True)
class Cells:
    """The occupied cells: each one's code, weight, mean score and observed share.

    Were the scores true, a cell's share would vary as one of `trials` independent rows does.
    """

    codes: Ints
    mass: Floats
    scores: Floats
    observed: Floats
    trials: Ints

    @classmethod
    def of(cls, forecast: Forecast, cells: Ints) -> "Cells":
        design, size = forecast.design, int(cells.max()) + 1
        places = 2 * cells + forecast.outcomes
        sides = sums_by(places, design.mass, 2 * size).reshape(-1, 2)
        codes = np.flatnonzero(sides.any(axis=1))
        sides, mass = sides[codes], sides[codes].sum(axis=1)
        scores = np.clip(sums_by(cells, design.weighted(forecast.scores))[codes] / mass, 0, 1)
        step = np.ones(len(codes))
        if design.weights is not None:
            squares = sums_by(places, design.squares, 2 * size).reshape(-1, 2)[codes]
            own, overall = squares / np.maximum(sides, 1e-300), np.array(forecast.typical_weights)
            # Where a cell lacks one outcome, its weight is to the other's as it is overall.
            typical = np.where(sides > 0, own, own[:, ::-1] * overall / overall[::-1])
            step = scores * typical[:, 0] + (1 - scores) * typical[:, 1]
        # Weights that are read off a cell's own rows cost it one of them, as a mean does.
        rows = np.rint(np.round(mass / step, 6))  # A last digit must not decide a half.
        trials = np.clip(rows - (design.weights is not None), 1, 1e15).astype(np.intp)
        return cls(codes, mass, scores, sides[:, 1] / mass, trials)

    def if_calibrated(self, rng: np.random.Generator, size: int) -> Floats:
        """Draws of the observed shares: a row for each cell."""
        trials = self.trials[:, None]
        # NumPy changes its algorithm at a chance of 0.5, which a last digit must not decide.
        hits = rng.binomial(trials, self.scores.round(12)[:, None], (len(trials), size))
        return np.asarray(hits / trials)


@dataclass(frozen=True)
class Spread:
    """The bins' sums of residuals as the rows themselves show them to vary.

    `draws` has a row for each bin. `variance` is the largest found for a signed sum of them all.
    """

    draws: Floats
    variance: float

    @classmethod
    def of(cls, forecast: Forecast, bins: Ints, rng: np.random.Generator, size: int) -> "Spread":
        design, count = forecast.design, int(bins.max()) + 1
        residuals, squares = forecast.residuals, design.squares
        by_row = sums_by(bins, np.square(residuals) * (1 if squares is None else squares), count)
        if design.groups is None:
            draws = rng.standard_normal((count, size)) * np.sqrt(by_row)[:, None]
            return cls(draws, float(by_row.sum()))
        layers = unit_totals(design, bins, count, residuals)
        table = max((table for _, table in layers[:2]), key=lambda each: np.square(each).sum())
        table = table[table.any(axis=1)]
        # Neighbouring blocks of time, and crossed groups, add to what one layer's groups show.
        whole = across_layers([sum(map(layer.variance, own.T)) for layer, own in layers])
        table = table * np.sqrt(whole / (np.square(table).sum() or 1))
        signs = (np.sign(table.sum(axis=0)), np.ones(count))
        sums = [np.square(np.einsum("ub,b", table, each)).sum() for each in signs]
        # A group's sum is skewed, which flipping hides, and few groups do not average that out.
        units = max(min(layer.support().effective_units for layer in design.layers()), 2)
        draws = _flipped(table, rng, size) * math.sqrt(units / (units - 0.75))
        return cls(draws, float(max(by_row.sum(), whole, *sums)))


def _flipped(table: Floats, rng: np.random.Generator, size: int) -> Floats:
    """The column sums, with each group's signs flipped at random."""
    if len(table) <= _MOST_FLIPPED:
        factors = 2.0 * rng.integers(2, size=(len(table), size)) - 1
    else:
        table = np.asarray(np.linalg.qr(table, mode="r"))
        factors = rng.standard_normal((len(table), size))
    return np.asarray(np.einsum("ub,ur->br", table, factors))
