"""The totals of each cell of a view."""

from dataclasses import dataclass, replace

import numpy as np

from howsure._cluster.asking import Question
from howsure._cluster.shard import Among
from howsure._cluster.views import SIDES, Binned, Discrete, Keys, View
from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.caching import cached_property
from howsure._core.errors import InputError

MOST_CELLS = 500_000


@dataclass(frozen=True)
class Tally:
    """A column for each occupied cell.

    `sums` has a row for its rows, their weights, their squared weights, and each weighted value
    that the view adds up. `low` and `high` bound its values: those of an axis, or of the columns.
    """

    keys: Keys
    sums: Floats
    low: Floats
    high: Floats

    def __add__(self, other: "Tally") -> "Tally":
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        if len(keys) > MOST_CELLS and len(self.low) > 1:
            raise InputError(
                f"The labels and the systems' answers make over {MOST_CELLS:,} combinations, "
                "which is the limit on a cluster. Give fewer baselines at a time."
            )
        parts = (np.hstack(pair) for pair in zip(self._tables, other._tables, strict=True))
        return _gathered(keys, places, *parts)

    @property
    def _tables(self) -> tuple[Floats, Floats, Floats]:
        return self.sums, self.low, self.high

    def take(self, cells: Ints | Mask) -> "Tally":
        return Tally(self.keys[cells], *(each[:, cells] for each in self._tables))

    @property
    def sides(self) -> Ints:
        return (self.keys % np.uint64(SIDES)).astype(np.intp)

    @cached_property
    def places(self) -> Ints:
        """Of each cell, among the bins that are occupied."""
        return np.unique(self.keys // np.uint64(SIDES), return_inverse=True)[1]

    @cached_property
    def bins(self) -> "Tally":
        """With the sides of each bin together."""
        count = int(self.places.max(initial=-1)) + 1
        return _gathered(np.arange(count, dtype=np.uint64), self.places, *self._tables)

    def mass_on(self, side: int, *, weighted: bool = True) -> Floats:
        """For each bin."""
        return sums_by(self.places, self.sums[int(weighted)] * (self.sides == side))

    def means(self) -> Floats:
        """Of the axis itself, where that is the first value added up."""
        return np.asarray(np.clip(self.sums[3] / self.sums[1], self.low[0], self.high[0]))


def _gathered(keys: Keys, places: Ints, sums: Floats, low: Floats, high: Floats) -> Tally:
    return Tally(
        keys,
        np.array([sums_by(places, each, len(keys)) for each in sums]),
        np.array([_ends(np.minimum, places, each, len(keys)) for each in low]),
        np.array([_ends(np.maximum, places, each, len(keys)) for each in high]),
    )


def _ends(which: np.ufunc, places: Ints, values: Floats, size: int) -> Floats:
    ends = np.full(size, np.inf if which is np.minimum else -np.inf)
    which.at(ends, places, values)
    return ends


@dataclass(frozen=True, eq=False)
class Count(Question[Tally]):
    view: View

    def answer(self, among: Among) -> Tally:
        (keys, places), design, view = among.cells(self.view), among.design, self.view
        size = len(keys)
        sums = [sums_by(places, None, size)] * 3
        if design.weights is not None:
            sums[1:] = (sums_by(places, each, size) for each in (design.weights, design.squares))
        if isinstance(view, Binned):
            along = among.shard.along(view.axis)
            sums += [sums_by(places, design.weighted(e[among.rows]), size) for e in along.summed]
            values = along.values[among.rows]
            low, high = (_ends(e, places, values, size)[None] for e in (np.minimum, np.maximum))
        else:
            assert isinstance(view, Discrete)
            example = np.zeros(size, np.intp)
            example[places] = np.arange(among.shard.rows.design.n)[among.rows]
            low = high = np.array([e[example] for e in view.columns(among.shard)], np.float64)
        return Tally(keys, np.array(sums), low, high).take(sums[0] > 0)

    @property
    def size(self) -> int:
        return 100 * len(self.view.edges) if isinstance(self.view, Binned) else 0

    def on(self, edges: Floats) -> "Count":
        assert isinstance(self.view, Binned)
        return replace(self, view=Binned(self.view.axis, edges))
