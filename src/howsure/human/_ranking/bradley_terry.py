"""The Bradley-Terry fit, a logistic regression with a term for each system, and how sure it is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, stdtrit

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.inference.interval import Randomness
from howsure.human._intervals import further_square, variance_if_alike

# A bias beyond this many logits is a fit on its way to infinity.
_ENDLESS = 15.0
_MOST_STEPS = 200
# These leave a p-value at most 3% too high, among 1,000 systems.
_HALVINGS = 8


@dataclass(frozen=True)
class Matches:
    """Votes, of which `totals` are alike in each row. `cues` has a column for each further term."""

    size: int
    left: Ints
    right: Ints
    wins: Floats
    totals: Floats
    cues: Floats

    def collapsed(self) -> tuple["Matches", Ints]:
        """With a row for each kind of vote, and the row that each old one went to."""
        kinds = self.left * self.size + self.right
        for cue in self.cues.T:
            values, codes = np.unique(cue, return_inverse=True)
            kinds = np.unique(len(values) * kinds + codes, return_inverse=True)[1]
        _, firsts, rows = np.unique(kinds, return_index=True, return_inverse=True)
        wins, totals = sums_by(rows, self.wins), sums_by(rows, self.totals)
        return Matches(
            self.size, self.left[firsts], self.right[firsts], wins, totals, self.cues[firsts]
        ), rows

    def parts(self, *, beaten: bool) -> Ints:
        """The sets of systems that are linked by votes; if `beaten`, by wins or ties both ways."""
        forth, back = self.wins > 0, self.wins < self.totals
        ends = (
            np.append(self.left[forth], self.right[back]),
            np.append(self.right[forth], self.left[back]),
        )
        links = coo_array((np.ones(len(ends[0])), ends), shape=(self.size, self.size))
        return np.asarray(connected_components(links, connection="strong" if beaten else "weak")[1])

    def chances(self, terms: Floats) -> Floats:
        """That the left side wins."""
        biases = np.einsum("vk,k", self.cues, terms[self.size :])
        return np.asarray(expit(terms[self.left] - terms[self.right] + biases))

    def by_term(self, values: Floats) -> Floats:
        own = sums_by(self.left, values, self.size) - sums_by(self.right, values, self.size)
        return np.append(own, np.einsum("vk,v", self.cues, values))

    def by_unit_and_term(self, values: Floats, units: Ints, *, signed: bool = True) -> Any:
        """A sparse table of sums."""
        signs = np.column_stack([np.ones(len(units)), -np.ones(len(units)), self.cues])
        further = np.broadcast_to(self.size + np.arange(self.cues.shape[1]), self.cues.shape)
        terms = np.column_stack([self.left, self.right, further])
        entries = (signs if signed else signs**2) * values[:, None]
        places = units.repeat(terms.shape[1]), terms.ravel()
        shape = int(units.max()) + 1, self.size + self.cues.shape[1]
        return coo_array((entries.ravel(), places), shape=shape).tocsr()

    def information(self, weights: Floats) -> Floats:
        """With a term that holds the strengths' mean at 0, so that it can be inverted."""
        size, width = self.size, self.size + self.cues.shape[1]
        met = sums_by(self.left * size + self.right, weights, size * size).reshape(size, size)
        met = met + met.T
        found = np.empty((width, width))
        found[:size, :size] = np.diag(met.sum(axis=1)) - met + 1 / size
        for at, cue in enumerate(self.cues.T, size):
            found[at] = found[:, at] = self.by_term(weights * cue)
        return found

    def is_confounded(self) -> bool:
        """Whether the strengths alone could mimic one of the cues."""
        information = self.information(self.totals)
        scale = np.sqrt(np.maximum(information.diagonal(), 1e-300))
        return bool(np.linalg.eigvalsh(information / np.outer(scale, scale))[0] < 1e-10)

    def fit(self, start: Floats | None = None) -> Floats | None:
        """The strengths and then the cues' terms, by Newton's method; `None` if one is endless."""
        terms = np.zeros(self.size + self.cues.shape[1]) if start is None else start
        for _ in range(_MOST_STEPS):
            chances = self.chances(terms)
            slope = self.by_term(self.wins - self.totals * chances)
            try:
                step = np.linalg.solve(
                    self.information(self.totals * chances * (1 - chances)), slope
                )
            except np.linalg.LinAlgError:
                return None
            # A long step can overshoot into a flat tail, from which the next is longer still.
            terms = terms + step / max(float(np.abs(step).max()), 1)
            if np.abs(terms[self.size :]).max(initial=0) > _ENDLESS:
                return None
            if np.abs(step).max() < 1e-8:
                return terms
        return None


@dataclass(frozen=True)
class _Layer:
    """The covariance of the terms between some sets of votes, and the sets behind each term."""

    covariance: Floats
    sets: Floats
    counts: Ints


class Uncertainty:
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

    def units(self, term: int) -> int | None:
        """How many there are behind a term."""
        return None if self._first is None else int(self._first.counts[term])

    def reach(self, alpha: float | Floats, pairs: tuple[Ints, Ints] | None = None) -> Floats:
        """For each term, or for the differences of these pairs. Endless where one unit is all."""

        def variances(covariance: Floats) -> Floats:
            own = covariance.diagonal()
            if pairs is not None:
                own = own[pairs[0]] + own[pairs[1]] - 2 * covariance[pairs]
            return np.maximum(own, 0)

        def fewest(sets: Floats | Ints) -> Floats:
            own = sets if pairs is None else np.minimum(sets[pairs[0]], sets[pairs[1]])
            return np.asarray(own, np.float64)

        first, least = self._first, variances(self._least)
        if first is None:
            return np.asarray(np.abs(stdtrit(1e9, alpha / 2)) * np.sqrt(least))
        own, freedom = variances(first.covariance), np.maximum(first.sets - 1, 1)
        if pairs is not None:
            freedom = _welch(np.maximum(first.covariance, self._least).diagonal(), freedom, pairs)
        squares = stdtrit(freedom, alpha / 2) ** 2 * np.maximum(own, least)
        if self._second is not None and self._cells is not None:
            sets = fewest(self._second.sets)
            if_alike = variance_if_alike(variances(self._cells.covariance), own, sets)
            squares[fewest(self._second.counts) < 2] = np.inf
            squares += further_square(variances(self._second.covariance), if_alike, sets - 1, alpha)
        return np.where(fewest(first.counts) < 2, np.inf, np.sqrt(squares))

    def leads(self, terms: Floats, alpha: float, least: float) -> Floats:
        """The two-sided p-value of each system's lead over each other; 1 if it is over alpha.

        The reach has no inverse, so p-values are rounded up, by bisection down to the `least`.
        """
        own, other = np.nonzero(terms[:, None] > terms)
        gaps, found = terms[own] - terms[other], np.ones((len(terms), len(terms)))

        def clear_at(levels: Floats) -> Mask:
            is_clear = gaps > self.reach(levels, (own, other))
            found[own[is_clear], other[is_clear]] = levels[is_clear]
            return np.asarray(is_clear)

        for level, goes_on in ((alpha, True), (least, False)):
            rest = clear_at(np.full(len(own), level)) == goes_on
            own, other, gaps = own[rest], other[rest], gaps[rest]
        for halving in range(1, _HALVINGS + 1):
            clear_at(found[own, other] * (least / alpha) ** (0.5**halving))
        return found


def _welch(variances: Floats, freedom: Floats, pairs: tuple[Ints, Ints]) -> Floats:
    """Satterthwaite's degrees of freedom. The two share their items, so at most the greater."""
    parts, each = variances[np.array(pairs)], freedom[np.array(pairs)]
    return np.asarray(
        np.minimum(parts.sum(axis=0) ** 2 / (parts**2 / each).sum(axis=0), each.max(axis=0))
    )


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
