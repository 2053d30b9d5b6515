"""The Bradley-Terry fit: a logistic regression with a term for each system."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from howsure._core.arrays import Floats, Ints, sums_by

# A bias beyond this many logits is a fit on its way to infinity.
_ENDLESS = 15.0
_MOST_STEPS = 200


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
            kinds = 3 * kinds + cue.astype(np.intp) + 1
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
        entries = (signs if signed else np.abs(signs)) * values[:, None]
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
