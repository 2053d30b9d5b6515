"""Resampled values of a metric, by the least work that its family allows.

Counts on plain rows resample their cells. Other measures get a Poisson weight for each unit, or,
if they need whole rows, units that are drawn with replacement.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr

from howsure._core.arrays import Floats, Ints
from howsure._core.data.design import Design
from howsure._core.inference.interval import Randomness
from howsure._core.measures.base import Measure
from howsure._core.measures.sums import Entries, Summable, tallied

if TYPE_CHECKING:
    from howsure._core.kernels import Weights

_MOST_CELLS = 500
# The pool of counts fits the second-level cache unless there are more units than this.
_POOL_SIZE = 2**18


def resample(measures: Sequence[Measure], randomness: Randomness) -> list[Floats]:
    """Bootstrap values of systems on the same rows, all under the same resamples."""
    design = measures[0].design
    with np.errstate(divide="ignore", invalid="ignore"):
        if measures[0].needs_whole_rows:
            draws = map(design.weighted, _times_drawn(design, randomness))
            return list(np.array([[s.value_under(each) for s in measures] for each in draws]).T)
        sums = [each for each in measures if isinstance(each, Summable)]
        if sums and design.is_plain and (by_cell := _resampled_cells(sums, randomness)):
            return by_cell
        weights = _poisson_weights(design, randomness)
        return [each.resampled(weights) for each in measures]


def random_halves(entries: Sequence[Entries], units: int, randomness: Randomness) -> list[Floats]:
    """Totals over random subsets, the same for all entries, that hold each unit half the time."""
    from howsure._core.kernels import Weights

    rng = randomness.generator()
    starts, size = _starts(units, randomness.n_resamples, rng)
    pool = rng.integers(2, size=size, dtype=np.uint8)
    weights = Weights(pool, starts, np.zeros(units, np.intp), np.ones((1, randomness.n_resamples)))
    return [each.resampled(weights) for each in entries]


def _resampled_cells(measures: Sequence[Summable], randomness: Randomness) -> list[Floats] | None:
    n = measures[0].design.n
    joint = np.zeros(n, np.intp)
    for measure in measures:
        cells = measure.cells()
        if cells is None or (int(joint.max()) + 1) * (int(cells.max()) + 1) > 2**24:
            return None
        joint = joint * (cells.max() + 1) + cells
    example, counts = tallied(joint)
    occupied = np.flatnonzero(counts)
    if len(occupied) > _MOST_CELLS:
        return None
    draws = randomness.generator().multinomial(n, counts[occupied] / n, randomness.n_resamples)
    one_per_cell = [each.take(example[occupied], Design(len(occupied))) for each in measures]
    return [
        each.from_totals(each.entries().weighted(draws.T.astype(np.float64)))
        for each in one_per_cell
    ]


def _starts(units: int, n_resamples: int, rng: np.random.Generator) -> tuple[Ints, int]:
    """Each unit's start in the pool, and the pool's size.

    Few units get stretches of their own. Many overlap, in a random order, so that what one
    resample shares with another is unrelated to the rows.
    """
    stride = min(max(_POOL_SIZE // units, 1), n_resamples)
    return rng.permutation(units) * stride, units * stride + n_resamples


@cache
def _poisson_table() -> NDArray[np.uint8]:
    """Poisson(1) counts for 16 random bits: a look-up is ten times as fast as drawing them."""
    middles = (np.arange(2**16) + 0.5) / 2**16
    return np.searchsorted(pdtr(np.arange(12), 1), middles).astype(np.uint8)


def _poisson_weights(design: Design, randomness: Randomness) -> "Weights":
    from howsure._core.kernels import Weights

    rng, count, units = randomness.generator(), randomness.n_resamples, design.n_units
    starts, size = _starts(units, count, rng)
    pool = _poisson_table().take(rng.integers(2**16, size=size, dtype=np.uint16))
    weights = Weights(pool, starts, np.zeros(units, np.intp), np.ones((1, count)))
    if design.strata is None or design.stratum_sizes is None:
        return weights
    # Each stratum is scaled back to its size. A slice draws for the units outside it as well.
    sizes = design.stratum_sizes
    drawn = weights.totals(np.arange(units), design.strata, np.ones(units), len(sizes)).T
    outside = sizes - np.bincount(design.strata, minlength=len(sizes))
    drawn += rng.poisson(outside[:, None], drawn.shape)
    return Weights(pool, starts, design.strata, sizes[:, None] / np.maximum(drawn, 1))


def _times_drawn(design: Design, randomness: Randomness) -> Iterator[Floats]:
    """How often each row occurs, when units are drawn with replacement within their strata."""
    rng = randomness.generator()
    units = np.arange(design.n) if design.groups is None else design.groups
    present, position = np.unique(units, return_inverse=True)
    strata = np.zeros(len(present), np.intp) if design.strata is None else design.strata[present]
    here = np.bincount(strata)
    sizes = here if design.stratum_sizes is None else design.stratum_sizes[: len(here)]
    # A slice draws from all of a stratum's units, and keeps those that are its own.
    stratum_of_draw = np.repeat(np.arange(len(here)), sizes)
    by_stratum, first = np.argsort(strata, kind="stable"), (here.cumsum() - here)[stratum_of_draw]
    choices, own = sizes[stratum_of_draw], here[stratum_of_draw]
    for _ in range(randomness.n_resamples):
        picks = (rng.random(len(choices)) * choices).astype(np.intp)
        times = np.bincount(by_stratum[(first + picks)[picks < own]], minlength=len(present))
        yield times[position].astype(np.float64)
