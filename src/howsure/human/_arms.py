"""Figures by arm and their differences, with participants as groups and items across them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Estimate, undefined
from howsure.human._answers import Answers, Scored
from howsure.human._crossed import Gap, crossed, grouped
from howsure.human._estimates import in_terms_of


class Arms:
    """An arm is known by its place among `answers.arms`."""

    def __init__(self, answers: Answers, inference: Inference) -> None:
        self._answers, self._inference = answers, inference

    def places(self, figure: Scored, *arms: int) -> Ints:
        return np.flatnonzero(np.isin(self._answers.arms.codes[figure.rows], arms))

    def within(self, arm: int, figure: Scored, less: Scored | None = None) -> Inferred | None:
        """The figure in one arm, or its difference from another figure of the same answers."""
        places = self.places(figure, arm)
        if not len(places):
            return None
        design = grouped(self._answers.raters.codes[figure.rows[places]])
        measures = [each.measure.take(places, design) for each in (figure, less) if each]
        return self._inferred(measures, figure.rows[places])

    def share(self, arm: int, advised: Scored, hits: Mask, among: Mask, if_none: str) -> Estimate:
        places = self.places(advised, arm)
        places = places[among[places]]
        if not len(places):
            return undefined(if_none, self._inference.confidence_level, 0)
        rows = advised.rows[places]
        design = grouped(self._answers.raters.codes[rows])
        return self._inferred([Proportion(design, hits[places])], rows).estimate

    def between(self, first: int, second: int, figure: Scored) -> Inferred:
        """People who took part in both arms are their own controls."""
        places = self.places(figure, first, second)
        rows, (least, most) = figure.rows[places], figure.measure.bounds
        is_first = self._answers.arms.codes[rows] == first
        design = grouped(self._answers.raters.codes[rows])
        found = self._inferred(
            [Gap.between(design, figure.values[places], is_first, most - least)], rows
        )
        return replace(found, estimate=replace(found.estimate, n_groups=design.n_groups))

    def _inferred(self, measures: Sequence[Measure], rows: Ints) -> Inferred:
        items = self._answers.items
        found = infer(measures, self._inference)
        found = crossed(
            found, measures, items.codes[rows] if items and len(items) > 1 else None, "item"
        )
        return replace(found, estimate=in_terms_of(found.estimate, "answer", "participant"))
