"""Which columns are spread differently in two sets of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.design import Design
from howsure._core.inference.comparisons import Tested
from howsure._core.inference.estimates import Inference
from howsure._core.inference.methods.bands import ratios, wilson_band
from howsure._core.inference.multiplicity import Adjustment, adjusted
from howsure._core.inference.unpaired import Unpaired
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Estimate
from howsure.slices._search.bins import Binned
from howsure.slices._shift.results import Move

# Ordered values are compared above each of these quantiles, as Kolmogorov and Smirnov's test does.
QUANTILES = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95])


@dataclass(frozen=True, eq=False)
class Side:
    """Some rows of the features, and their design."""

    rows: Ints
    design: Design


@dataclass(frozen=True)
class Moved:
    """A move whose p-value has yet to be adjusted for the other columns and settings."""

    column: str
    rule: str
    reference: Estimate
    other: Estimate
    tested: Tested


def moved(
    feature: Binned, sides: tuple[Side, Side], one_sample: bool, inference: Inference, lead: int = 1
) -> Moved | None:
    """`None` for a column of one value. Of two categories, the `lead` one is spoken of."""
    codes = [feature.codes[side.rows].astype(np.intp) for side in sides]
    occurs = np.bincount(np.concatenate(codes), minlength=feature.size) > 0
    if not len(sets := _sets(feature, occurs, lead)):
        return None
    bands = []
    for own, side in zip(codes, sides, strict=True):
        shares = ratios(side.design, own, sets.astype(np.float64), np.ones(sets.shape))
        value, quantile = np.clip(shares.value, 0, 1), shares.quantile(inference.alpha / len(sets))
        low, high = wilson_band(value, shares.sizes_as_shares(), quantile)
        bands.append((value, value - low, high - value))
    (before, before_down, before_up), (after, after_down, after_up) = bands
    reach = np.where(
        after > before, np.hypot(after_down, before_up), np.hypot(after_up, before_down)
    )
    chosen = sets[(np.abs(after - before) - reach).argmax()]
    measures = [
        Proportion(side.design, chosen[own]) for own, side in zip(codes, sides, strict=True)
    ]
    both = Unpaired(measures, inference, one_sample=one_sample, among=len(sets), exact=True)
    (first, second), rule = both.estimates, feature.words(chosen)
    return Moved(feature.feature.column, rule, first, second, both.difference(1, 0, None))


def _sets(feature: Binned, occurs: Mask, lead: int) -> Mask:
    """Each category, or everything from each cut up; and what is missing."""
    singles, present = np.eye(feature.size, dtype=np.bool_), np.flatnonzero(occurs[:-1])
    if feature.cuts is not None:
        sets = (np.arange(feature.size) >= present[1:, None]) & ~singles[-1]
    else:
        named = present[present < len(feature.names)]
        is_pair = len(present) == len(named) == 2 and not occurs[-1]
        sets = singles[[lead if lead in named else named[1]] if is_pair else named]
    return np.vstack([sets, singles[-1:][: int(occurs[-1])]]) if occurs.sum() > 1 else sets[:0]


def judged(moves: Sequence[Moved | None], how: Adjustment) -> list[Move | None]:
    """As one family of tests."""
    p_values = adjusted([each.tested.p_value if each else None for each in moves], how)
    return [
        None
        if each is None
        else Move(
            column=each.column,
            name=each.rule,
            reference=each.reference,
            other=each.other,
            comparison=each.tested.judged(p, None),
        )
        for each, p in zip(moves, p_values, strict=True)
    ]


def surest_first(move: Move) -> tuple[bool, float]:
    change = move.comparison
    return change.verdict == "inconclusive", -abs(change.difference.value or 0)
