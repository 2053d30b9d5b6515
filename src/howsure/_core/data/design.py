"""How the rows were sampled, and the variance that follows from it.

A unit is what was sampled independently: a row, a group, or a block of time. Every metric says
how much each row moves it; the design adds that up by unit and turns it into a variance.

An entry of an array may stand for many rows that are alike, as it does on a cluster. So code
counts rows, and adds up their weights, only through the design.
"""

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, dot, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.moments import Moments

# A few blocks give a noisy correlation. Beyond this it is a drift, which gets a warning instead.
MOST_BLOCK_CORRELATION = 0.15


@dataclass(frozen=True)
class Support:
    """How much evidence some rows hold. The effective counts are Kish's."""

    rows: int
    effective_rows: float
    units: int
    effective_units: float


@dataclass(frozen=True, eq=False)
class Design:
    """Weights, groups and strata of `n` rows.

    A slice keeps the group codes and stratum sizes of the whole sample, so that influence values
    of different slices line up, and a slice's share of each stratum stays a random quantity.
    """

    n: int
    weights: Floats | None = None
    groups: Ints | None = None
    n_groups: int = 0
    groups_are_blocks: bool = False
    # The stratum of each unit, and the number of units in each stratum.
    strata: Ints | None = None
    stratum_sizes: Ints | None = None
    # Where blocks of time or raters cut across the groups: the same rows by those, and by both.
    crossing: tuple[Self, Self] | None = None
    # If the pool itself is what intervals speak of: the least share of any stratum that was drawn.
    drawn_share: float = 0.0
    # Where plain rows that are alike have been merged: how many each entry stands for.
    copies: Floats | None = None

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.groups is None and self.strata is None

    @property
    def n_units(self) -> int:
        return self.n if self.groups is None else self.n_groups

    @property
    def unit_name(self) -> str:
        if self.groups is None:
            return "row"
        return "time block" if self.groups_are_blocks else "group"

    @property
    def counts(self) -> Floats | None:
        """The rows behind each entry. Here and in the next two, `None` is 1 for each."""
        return self.copies

    @property
    def mass(self) -> Floats | None:
        """The weight behind each entry."""
        return self.copies if self.weights is None else self.weights

    @property
    def squares(self) -> Floats | None:
        """The squared weights behind each entry."""
        return self.copies if self.weights is None else self.weights**2

    def count(self, among: Mask) -> int:
        return int(np.count_nonzero(among) if self.counts is None else self.counts[among].sum())

    def take(self, rows: Ints) -> Self:
        by_row = self.strata is not None and self.groups is None
        return replace(
            self,
            n=len(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            strata=self.strata[rows] if by_row and self.strata is not None else self.strata,
            crossing=self.crossing and (self.crossing[0].take(rows), self.crossing[1].take(rows)),
        )

    def like(self, other: "Design") -> "Design":
        """The other design of the same rows, for arrays that are laid out as this one's are."""
        return other

    def weights_only(self) -> "Design":
        return self if self.groups is None and self.strata is None else self._bare

    @cached_property
    def _bare(self) -> "Design":
        return Design(self.n, self.weights)

    @cached_property
    def unstratified(self) -> "Design":
        return self if self.strata is None else replace(self, strata=None, stratum_sizes=None)

    def reweighted(self, factors: Floats) -> Self:
        weights, crossing = self.weighted(factors), self.crossing
        if crossing:
            crossing = crossing[0].reweighted(factors), crossing[1].reweighted(factors)
        return replace(self, weights=weights / weights.mean(), crossing=crossing)

    def layers(self) -> "tuple[Design, ...]":
        """This design, or for a crossed one its three parts: groups, blocks and their overlap."""
        return (self,) if self.crossing is None else (self._uncrossed, *self.crossing)

    @cached_property
    def _uncrossed(self) -> "Design":
        return replace(self, crossing=None)

    def total(self, values: Floats | Mask | None = None) -> float:
        """The weighted sum of `values`; without them, the sum of the weights."""
        if values is None:
            return self._total
        if self.mass is not None:
            return dot(self.mass, values)
        return float(np.count_nonzero(values) if values.dtype == np.bool_ else values.sum())

    def weighted(self, values: Floats) -> Floats:
        return values if self.mass is None else values * self.mass

    def mean(self, values: Floats | Mask) -> float:
        return self.total(values) / self.total()

    @cached_property
    def _total(self) -> float:
        return float(self.n if self.weights is None else self.weights.sum())

    def support(self, among: Mask | None = None) -> Support:
        return self._evidence(among)[0]

    def groups_behind(self, support: Support) -> int | None:
        """The number that a reader is told."""
        return None if self.groups is None else support.units

    def _evidence(self, among: Mask | None) -> tuple[Support, Floats]:
        """With each group's weight. Kept while the mask lives, as many steps ask for it."""
        known = self._evidence_by_mask.get(id(among))
        if known is None or (known[0] and known[0]()) is not among:
            known = (None if among is None else weakref.ref(among)), self._weigh(among)
            self._evidence_by_mask[id(among)] = known
        return known[1]

    @cached_property
    def _evidence_by_mask(self) -> dict[int, tuple[Any, tuple[Support, Floats]]]:
        return {}

    def _weigh(self, among: Mask | None) -> tuple[Support, Floats]:
        if self.groups is None:
            rows = self.n if among is None else self.count(among)
            worth = rows if self.weights is None else self._worth(self.weights, among)
            return Support(rows, worth, rows, worth), np.empty(0)
        by_row, by_group = self._bare.support(among), self.group_totals(among)[:, 0]
        units = int(np.count_nonzero(by_group))
        return Support(by_row.rows, by_row.effective_rows, units, _kish(by_group)), by_group

    def _worth(self, weights: Floats, among: Mask | None) -> float:
        return _kish(weights if among is None else weights * among)

    def group_totals(
        self,
        values: Floats | Mask | None,
        columns: Ints | Mask | None = None,
        width: int = 1,
        units: Ints | None = None,
    ) -> Floats:
        """The weighted sums of `values` by group (row) and column, or by the groups' `units`."""
        assert self.groups is not None
        places, count = self.groups, self.count_of(units)
        if units is not None:
            places = units[places]
        if columns is not None:
            places = places * width + columns
        if self.weights is not None:
            values = self.weights if values is None else self.weights * values
        return sums_by(places, values, count * width).reshape(count, width)

    def merged_units(self, most: int) -> Ints | None:
        """For each group, which of at most so many runs of neighbours it is in; `None` if fewer.

        Only groups with rows here count, or a slice's few could all fall into one run.
        """
        if self.n_groups <= most:
            return None
        occupied = (self._evidence(None)[1] > 0).cumsum()
        return np.asarray(np.maximum(occupied - 1, 0) * most // max(int(occupied[-1]), most))

    def count_of(self, units: Ints | None) -> int:
        return self.n_groups if units is None else int(units[-1]) + 1

    def influence(
        self, slopes: Floats, *, among: Mask | None = None, classes: tuple[Mask, Mask] | None = None
    ) -> "Influence":
        """From the metric's slope in each row's weight.

        A unit pulls the estimate towards itself, which hides part of its own deviation. Rows are
        corrected as the sample variance does it, and groups as the delete-one jackknife does.
        `among` marks the rows that the metric looks at; `classes` splits the rows into two sets
        that it averages separately.
        """
        sides, second = classes or (among,), None if classes is None else classes[1]
        if self.groups is None:
            return ArrayInfluence(self, self.row_influence(slopes, self.side_totals(sides), second))
        totals = self.group_totals(slopes, second, len(sides))
        return ArrayInfluence(self, self.group_influence(totals, sides))

    def side_totals(self, sides: Sequence[Mask | None]) -> Floats | None:
        return np.array([self.total(each) or 1 for each in sides]) if self.strata is None else None

    def row_influence(self, slopes: Floats, totals: Floats | None, second: Mask | None) -> Floats:
        """`totals` weigh the sets that are averaged, and `second` marks the rows of the second.

        Under strata there are none, as the variance makes the correction.
        """
        moves = slopes if self.weights is None else slopes * self.weights
        if totals is None:
            return moves
        side = 0 if second is None else second.view(np.uint8)
        if self.weights is None:
            return np.asarray(moves * (1 / np.sqrt(_room(1 / totals))).take(side))
        room = _room(self.weights / totals.take(side))
        moves /= np.sqrt(room, out=room)
        return moves

    def group_influence(self, totals: Floats, sides: Sequence[Mask | None]) -> Floats:
        """`totals` are those of the slopes, by group and by the set of rows that is averaged."""
        mass = np.column_stack([self._evidence(side)[1] for side in sides])
        deviations: Floats = (totals / _room(mass / np.maximum(mass.sum(axis=0), 1e-300))).sum(1)
        occupied = mass.any(axis=1)
        count = int(occupied.sum())
        deviations[occupied] -= deviations.sum() / count
        shrink = (count - 1) / count
        return deviations * (math.sqrt(shrink) if self.strata is None else shrink)

    def variance(self, influence: Floats) -> float:
        """From one value for each unit."""
        if self.strata is not None and self.stratum_sizes is not None:
            strata, size = self.strata, len(self.stratum_sizes)
            by_stratum = (sums_by(strata, each, size) for each in (influence, np.square(influence)))
            return _within_strata(self.stratum_sizes, *by_stratum)
        own = dot(influence if self.copies is None else influence * self.copies, influence)
        if not self.groups_are_blocks:
            return own
        # Dependence that outlasts a block shows as a covariance between neighbours.
        # Taking out the mean lowers it by about one block's share, which is put back.
        blocks = int(np.count_nonzero(influence)) or 1
        shared = float((influence[1:] * influence[:-1]).sum() + own / blocks)
        return own + 2 * min(max(shared, 0), MOST_BLOCK_CORRELATION * own)

    def variance_from(self, moments: Moments) -> float:
        """The same, for units that are not blocks of time."""
        if self.stratum_sizes is None:
            return float(moments.squares.sum())
        return _within_strata(self.stratum_sizes, moments.sums, moments.squares)

    def prefetch(self, systems: Sequence[Any], method: str) -> None:
        """On a cluster, asks at once for all that an interval of these measures will read."""

    def degrees_of_freedom(self, units: float) -> float:
        """Those of a variance that rests on this many units, less what the strata use up."""
        spare = math.inf
        if self.stratum_sizes is not None and (self.stratum_sizes > 1).any():
            spare = int(np.maximum(self.stratum_sizes - 1, 1).sum())
        return max(min(units - 1, spare), 1.0)


@dataclass(frozen=True, eq=False)
class Influence(ABC):
    """How far each unit of the design moves an estimate.

    A default interval reads only the `variance` and the `moments`, which a cluster has too.
    """

    design: Design

    @property
    @abstractmethod
    def values(self) -> Floats:
        """One for each unit. A cluster has them only for groups."""

    @abstractmethod
    def __add__(self, other: Self) -> Self: ...

    @abstractmethod
    def __mul__(self, factor: float) -> Self: ...

    def __sub__(self, other: Self) -> Self:
        return self + other * -1

    def __truediv__(self, divisor: float) -> Self:
        return self * (1 / divisor)

    @cached_property
    def variance(self) -> float:
        if self.design.strata is None:
            return self.design.variance(self.values)
        return self.design.variance_from(self.moments)  # The sums by stratum are made once.

    @cached_property
    def moments(self) -> Moments:
        design, sizes = self.design, self.design.stratum_sizes
        count = 1 if sizes is None else len(sizes)
        return Moments.of(self.values, design.strata, count, design.copies)


@dataclass(frozen=True, eq=False)
class ArrayInfluence(Influence):
    array: Floats

    @property
    def values(self) -> Floats:
        return self.array

    def __add__(self, other: Self) -> Self:
        return replace(self, array=self.array + other.array)

    def __sub__(self, other: Self) -> Self:
        return replace(self, array=self.array - other.array)

    def __mul__(self, factor: float) -> Self:
        return replace(self, array=self.array * factor)


@dataclass(frozen=True, eq=False)
class KnownInfluence(Influence):
    """Of rows that were not visited, so that there are only the moments."""

    known: Moments

    @property
    def values(self) -> Floats:
        raise TypeError("Only the moments of this influence are known.")

    @cached_property
    def moments(self) -> Moments:
        return self.known

    @cached_property
    def variance(self) -> float:
        return self.design.variance_from(self.known)

    def __add__(self, other: Self) -> Self:
        raise TypeError("Only the moments of this influence are known.")

    def __mul__(self, factor: float) -> Self:
        return replace(self, known=self.known * factor)


def _within_strata(sizes: Ints, sums: Floats, squares: Floats) -> float:
    within = (squares - sums**2 / sizes) * sizes / np.maximum(sizes - 1, 1)
    # A stratum of one unit has no spread of its own, so it is held against the whole sample.
    return float(np.where(sizes > 1, np.where(within > 1e-12 * squares, within, 0), squares).sum())


def _kish(weights: Floats) -> float:
    squares = dot(weights, weights)
    return float(weights.sum()) ** 2 / squares if squares else 0.0


def _room(share: Floats) -> Floats:
    """One minus a unit's share. A unit that is all there is has no deviation to enlarge."""
    room = 1 - share
    if room.min() <= 1e-12:
        room[room <= 1e-12] = 1.0
    return room
