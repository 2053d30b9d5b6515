"""How sure a Bradley-Terry fit is, when votes share prompts and raters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.inference.interval import Randomness
from howsure.human._bradley_terry import Matches
from howsure.human._crossed import further_square, variance_if_alike


@dataclass(frozen=True)
class _Layer:
    """The covariance of the terms between some sets of votes, and the sets behind each term."""

    covariance: Floats
    sets: Floats
    counts: Ints


class Spread:
    """The reach of each term of a fit and of each difference. `votes` has a row for each vote."""

    def __init__(
        self, votes: Matches, terms: Floats, units: Ints | None, across: Ints | None
    ) -> None:
        self._votes, chances = votes, votes.chances(terms)
        self._weights, self._residuals = chances * (1 - chances), votes.wins - chances
        self._inverse = np.linalg.inv(votes.information(self._weights))
        self._inverse[: votes.size, : votes.size] -= 1 / votes.size
        # Ties make votes less varied than coin tosses. Two more tosses keep that above 0.
        count = len(chances)
        varied = dot(self._residuals, self._residuals) * count / max(count - len(terms) + 1, 1)
        self._least = self._inverse * min((varied + 0.5) / (self._weights.sum() + 0.5), 1)
        self._first = None if units is None else self._layer(units)
        self._second = self._cells = None
        if units is not None and across is not None and across.max() > 0:
            cells = np.unique(units * (across.max() + 1) + across, return_inverse=True)[1]
            self._second, self._cells = self._layer(across), self._layer(cells)

    def _layer(self, sets: Ints) -> _Layer:
        """A set pulls the fit towards itself, which is undone term by term, as by a jackknife."""
        scores: Any = self._votes.by_unit_and_term(self._residuals, sets)
        shares: Any = self._votes.by_unit_and_term(self._weights, sets, signed=False)
        width = shares.shape[1]
        shares.data /= np.maximum(shares.sum(axis=0), 1e-300)[shares.indices]
        counts = np.bincount(shares.indices[shares.data > 0], minlength=width)
        worth = 1 / np.maximum(sums_by(shares.indices, shares.data**2, width), 1e-300)
        scores.data *= np.sqrt(1 - 1 / worth.clip(1))[scores.indices] / np.maximum(
            1 - shares.data, 1e-9
        )
        return _Layer(self._inverse @ (scores.T @ scores).toarray() @ self._inverse, worth, counts)

    @property
    def counts(self) -> Ints | None:
        """How many units there are behind each term."""
        return None if self._first is None else self._first.counts

    def reach(self, alpha: float, *, pairs: bool = False) -> Floats:
        """For each term, or as a matrix for each difference. Endless where one unit is all."""

        def variances(covariance: Floats) -> Floats:
            own = covariance.diagonal()
            return np.maximum(own[:, None] + own - 2 * covariance if pairs else own, 0)

        def fewest(sets: Floats | Ints) -> Floats:
            return np.asarray(np.minimum.outer(sets, sets) if pairs else sets, np.float64)

        first, least = self._first, variances(self._least)
        if first is None:
            return np.asarray(np.abs(stdtrit(1e9, alpha / 2)) * np.sqrt(least))
        own, freedom = variances(first.covariance), np.maximum(fewest(first.sets) - 1, 1)
        squares = stdtrit(freedom, alpha / 2) ** 2 * np.maximum(own, least)
        if self._second is not None and self._cells is not None:
            sets = fewest(self._second.sets)
            if_alike = variance_if_alike(variances(self._cells.covariance), own, sets)
            squares[fewest(self._second.counts) < 2] = np.inf
            squares += further_square(variances(self._second.covariance), if_alike, sets - 1, alpha)
        return np.where(fewest(first.counts) < 2, np.inf, np.sqrt(squares))

    def beats(self, terms: Floats, alpha: float) -> Mask:
        """Which system is shown to be stronger than which, with one's comparisons as a family."""
        reach = self.reach(alpha / (len(terms) - 1), pairs=True)[: len(terms), : len(terms)]
        return np.asarray(terms[:, None] - terms > reach)


def resampled(votes: Matches, terms: Floats, units: Ints | None, randomness: Randomness) -> Floats:
    """The strengths in each resample of the units that has a finite fit."""
    kinds, rows = votes.collapsed()
    units = np.arange(len(rows)) if units is None else units
    count, rng, draws = int(units.max()) + 1, randomness.generator(), []
    for _ in range(randomness.n_resamples):
        weights = sums_by(rng.integers(count, size=count), None, count)[units]
        drawn = replace(
            kinds, wins=sums_by(rows, weights * votes.wins), totals=sums_by(rows, weights)
        )
        if not drawn.parts(beaten=True).any() and (fit := drawn.fit(terms)) is not None:
            draws.append(fit)
    return np.array(draws).reshape(len(draws), len(terms))
