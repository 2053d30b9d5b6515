"""Metrics of a whole corpus: a formula over totals, to which each row adds its own counts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.caching import cached_property
from howsure._core.measures.base import Entries, Family, Summable

ORDERS = 4
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Corpus(Summable):
    """`counts` has a row for each of ours. There is no value while the column `needed` is 0."""

    family: ClassVar[Family] = "corpus"

    counts: Floats
    formula: Callable[[Floats], Floats] = field(kw_only=True)
    needed: int = field(kw_only=True)
    if_undefined: str = field(default="", kw_only=True)

    @cached_property
    def _totals(self) -> Floats:
        return np.asarray(
            np.einsum("r,rc", self.design.weighted(np.ones(self.design.n)), self.counts)
        )

    def _value(self) -> float:
        return float(self.formula(self._totals)) if self._totals[self.needed] else np.nan

    def why_undefined(self) -> str:
        return self.if_undefined

    def _influence(self) -> Floats:
        steps = np.diag(self._totals * _NUDGE)
        rises = self.formula(self._totals + steps) - self.formula(self._totals - steps)
        gradient = rises / np.maximum(2 * steps.diagonal(), 1e-300)
        slopes = np.einsum("rc,c", self.counts, gradient)
        slopes -= self.design.mean(slopes)
        # Where all rows agree, what is left is the error of the differences, whose skew is chance.
        is_flat = np.abs(slopes).max() < _NUDGE * np.abs(gradient * self.counts.mean(axis=0)).sum()
        return self.design.influence(slopes * (not is_flat))

    def entries(self) -> Entries:
        return Entries.of_columns(*self.counts.T)

    def from_totals(self, totals: Floats) -> Floats:
        return self.formula(totals)


def bleu(totals: Floats) -> Floats:
    """From both lengths, and then the matches and the n-grams of each order.

    An order without a match gets half of one, and the next such order a quarter.
    """
    length, wanted = totals[..., 0], totals[..., 1]
    matches, grams = totals[..., 2 : 2 + ORDERS], totals[..., 2 + ORDERS :]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(smoothed / grams).mean(axis=-1) + np.minimum(1 - wanted / length, 0)
    return np.where((matches[..., 0] > 0) & (grams[..., -1] > 0), 100 * np.exp(logs), 0)


def chrf(totals: Floats) -> Floats:
    """From each order's n-grams of the output, the reference, and both. Recall counts double."""
    own, wanted, matches = (totals[..., at::3] for at in range(3))
    occurs = (own > 0) & (wanted > 0)
    orders = np.maximum(occurs.sum(axis=-1), 1)
    precision, recall = (
        (matches / np.where(occurs, e, np.inf)).sum(axis=-1) / orders for e in (own, wanted)
    )
    return np.asarray(500 * precision * recall / np.maximum(4 * precision + recall, 1e-300))


def ratio(totals: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(totals[..., 0] / totals[..., 1])
