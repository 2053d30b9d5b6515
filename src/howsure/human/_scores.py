"""Systems' mean scores on one criterion, and their paired differences."""

from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats, Ints, rows_by_code, sums_by
from howsure._core.data.design import Design
from howsure._core.data.sampling import FEW_RATERS
from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.measures.means import Mean
from howsure._core.results import Estimate, Note, undefined
from howsure.human._crossed import Gap, crossed, grouped, grouped_if_shared, without_interval
from howsure.human._estimates import in_terms_of, noted
from howsure.human._ratings import Ratings


@dataclass(frozen=True)
class _Outputs:
    """One system's ratings, and its mean rating on each of its items."""

    rows: Ints
    items: Ints
    means: Floats


class Scores:
    """Every item counts once, however many people rated it."""

    def __init__(
        self, ratings: Ratings, bounds: tuple[float, float], raters_vary: bool, inference: Inference
    ) -> None:
        assert ratings.systems is not None
        self._ratings, self._bounds, self._inference = ratings, bounds, inference
        self._raters = ratings.raters.codes if raters_vary and len(ratings.raters) > 1 else None
        outputs = ratings.rated.codes
        self._weights = 1 / sums_by(outputs, None)[outputs]
        self._unit_of = np.zeros(len(ratings.items), np.intp)
        self._unit_of[ratings.items.codes] = ratings.units.codes
        self._systems = {}
        by_system = rows_by_code(ratings.systems.codes, len(ratings.systems))
        for name, rows in zip(ratings.systems.names, by_system, strict=True):
            items, places = np.unique(ratings.items.codes[rows], return_inverse=True)
            means = sums_by(places, ratings.values[rows]) / sums_by(places, None)
            self._systems[name] = _Outputs(rows, items, means)

    def means(self) -> dict[str, Estimate]:
        """The highest first."""
        found = {name: self._mean(own).estimate for name, own in self._systems.items()}
        return dict(sorted(found.items(), key=lambda pair: -(pair[1].value or 0)))

    def _mean(self, own: _Outputs) -> Inferred:
        by_item = Mean(self._design(own.items), own.means, bounds=self._bounds)
        by_rating = Mean(self._rating_design(own.rows), self._ratings.values[own.rows])
        return self._with_raters(infer([by_item], self._inference), by_rating, own.rows)

    def difference(self, first: str, second: str) -> Inferred:
        pair = self._systems[first], self._systems[second]
        shared = np.intersect1d(pair[0].items, pair[1].items)
        if not len(shared):
            reason = "No item was rated for both systems."
            return Inferred(undefined(reason, self._inference.confidence_level, 0), None, (0, 0))
        design, items = self._design(shared), self._ratings.items.codes
        by_item = [
            Mean(design, e.means[np.isin(e.items, shared)], bounds=self._bounds) for e in pair
        ]
        own, other = (each.rows[np.isin(items[each.rows], shared)] for each in pair)
        rows = np.concatenate([own, other])
        is_first = np.arange(len(rows)) < len(own)
        gap = Gap.between(self._rating_design(rows), self._ratings.values[rows], is_first, np.inf)
        found = self._with_raters(infer(by_item, self._inference), gap, rows)
        if self._raters is None and self._have_own_raters(own, other):
            reason = "The two were mostly rated by different people, who may differ in leniency."
            found = without_interval(found, reason)
        if len(shared) == len(pair[0].items) == len(pair[1].items):
            return found
        message = (
            "This is based on the items that were rated for both, not on all of each system's."
        )
        return replace(found, estimate=noted(found.estimate, [Note("items_not_shared", message)]))

    def _have_own_raters(self, *sides: Ints) -> bool:
        """Among many raters leniency evens out, and shows as noise between the items."""
        raters = self._ratings.raters
        shares = np.array(
            [sums_by(raters.codes[rows], None, len(raters)) / len(rows) for rows in sides]
        )
        return bool(shares.min(axis=0).sum() < 0.5 and shares.max() > 1 / FEW_RATERS)

    def _design(self, items: Ints) -> Design:
        return grouped_if_shared(self._unit_of[items])

    def _rating_design(self, rows: Ints) -> Design:
        return grouped(self._ratings.units.codes[rows], self._weights[rows])

    def _with_raters(self, found: Inferred, by_rating: Mean | Gap, rows: Ints) -> Inferred:
        found = crossed(
            found, [by_rating], None if self._raters is None else self._raters[rows], "rater"
        )
        estimate = in_terms_of(found.estimate, "item")
        units = by_rating.design.n_groups
        return replace(
            found, estimate=replace(estimate, n=len(rows), n_groups=units, effective_n=None)
        )
