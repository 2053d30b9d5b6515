"""Things of several kinds in each row, such as labels, entities or fields, and their F1."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, Support
from howsure._core.measures.base import Family
from howsure._core.measures.sums import Entries, Pooled, Summable
from howsure._core.measures.tables import f1_macro


class Outcome(NamedTuple):
    """What can become of a thing, and what that adds. One without a name is only counted."""

    name: str
    hits: int = 0
    misses: int = 0
    alarms: int = 0


RIGHT, MISSED, INVENTED = (
    Outcome("right", hits=1),
    Outcome("missed", misses=1),
    Outcome("invented", alarms=1),
)


@dataclass(frozen=True, eq=False)
class Tally:
    """An entry for each thing, in the order of the `n` rows. Kinds that a row lacks cost nothing.

    `kinds` are places among the `names`, the first `known` of which are the truth's. `codes` are
    places among the `outcomes`. `word` is what a kind is called.
    """

    n: int
    rows: Ints
    kinds: Ints
    codes: Ints
    names: tuple[str, ...]
    known: int
    outcomes: tuple[Outcome, ...]
    word: str

    @cached_property
    def counts(self) -> Floats:
        """Each entry's hits, misses and false alarms, as three rows."""
        return np.array([each[1:] for each in self.outcomes], np.float64).T[:, self.codes]

    @cached_property
    def by_row(self) -> Floats:
        """The same for each row, as three columns."""
        return np.column_stack([sums_by(self.rows, each, self.n) for each in self.counts])

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.rows, np.arange(self.n + 1))

    def take(self, rows: Ints) -> Self:
        sizes = np.diff(self._starts)[rows]
        own = np.arange(len(rows)).repeat(sizes)
        at = np.arange(len(own)) + (self._starts[rows] - sizes.cumsum() + sizes)[own]
        return replace(self, n=len(rows), rows=own, kinds=self.kinds[at], codes=self.codes[at])

    def only(self, kept: Mask) -> Self:
        """With just these entries."""
        return replace(self, rows=self.rows[kept], kinds=self.kinds[kept], codes=self.codes[kept])

    def entries(self) -> Entries:
        """The hits of each of the truth's kinds, then their misses, then their false alarms."""
        side, at = np.nonzero(self.counts * (self.kinds < self.known))
        columns = side * self.known + self.kinds[at]
        return Entries(self.rows[at], columns, self.counts[side, at], 3 * self.known)


def f1_of(hits: Floats, errors: Floats) -> Floats:
    """0 where there is neither."""
    return np.asarray(2 * hits / np.maximum(2 * hits + errors, 1e-300))


@dataclass(frozen=True, eq=False)
class MicroMean(Pooled):
    """A share of all the things together. It rests on the rows that have any that it counts."""

    family: ClassVar[Family] = "micro"

    # How many things of each row are in its denominator. For F1, the true and the given ones.
    things: Floats = field(kw_only=True)

    def _support(self) -> Support:
        return self.design.support(self.things > 0)


@dataclass(frozen=True, eq=False)
class MacroF1(Summable):
    """The mean F1 of the truth's kinds: one that never occurs is untested, not failed."""

    family: ClassVar[Family] = "macro"

    tally: Tally

    @property
    def kind(self) -> str:
        return self.tally.word

    @cached_property
    def rows_by_class(self) -> dict[str, float]:
        tally = self.tally
        is_true = tally.counts[:2].any(axis=0)
        pairs = np.unique(tally.kinds[is_true] * tally.n + tally.rows[is_true])
        return dict(zip(tally.names, sums_by(pairs // tally.n, None, tally.known), strict=False))

    def entries(self) -> Entries:
        return self.tally.entries()

    def from_totals(self, totals: Floats) -> Floats:
        sides = np.moveaxis(totals.reshape(*totals.shape[:-1], 3, self.tally.known), -2, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return f1_macro(*sides)

    @cached_property
    def _by_unit(self) -> tuple[Ints, Ints, Floats]:
        """Each unit and kind that occur together, with their weighted hits, misses and alarms."""
        tally, design = self.tally, self.design
        own = tally.kinds < tally.known
        rows, counts = tally.rows[own], tally.counts[:, own]
        units = rows if design.groups is None else design.groups[rows]
        pairs, at = np.unique(units * tally.known + tally.kinds[own], return_inverse=True)
        counts = counts if design.weights is None else counts * design.weights[rows]
        sums = np.array([sums_by(at, each, len(pairs)) for each in counts])
        return *np.divmod(pairs, max(tally.known, 1)), sums

    @cached_property
    def totals(self) -> Floats:
        """Of each kind, as three rows."""
        _, kinds, sums = self._by_unit
        return np.array([sums_by(kinds, each, self.tally.known) for each in sums])

    @cached_property
    def evidence(self) -> tuple[Floats, Floats]:
        """For each kind that occurs: its F1, and Kish's number of the units behind that."""
        (_, kinds, sums), (hits, misses, alarms) = self._by_unit, self.totals
        squares = sums_by(kinds, (sums[0] + sums[1:].sum(0) / 2) ** 2, self.tally.known)
        occurs, errors = hits + misses > 0, misses + alarms
        return f1_of(hits, errors)[occurs], (hits + errors / 2)[occurs] ** 2 / squares[occurs]

    def _value(self) -> float:
        return float(self.from_totals(self.totals.ravel()))

    def why_undefined(self) -> str:
        return f"The truth has no {self.kind} on these rows."

    def _influence(self) -> Influence:
        """By leaving each unit out, kind by kind. A kind that only it has leaves the mean."""
        design, (units, kinds, sums) = self.design, self._by_unit
        whole = self.totals[:, kinds]
        rest, true = np.maximum(whole - sums, 0), whole[:2].sum(0)
        stays = rest[:2].sum(0) > 1e-9 * true
        without = np.where(stays, f1_of(rest[0], rest[1:].sum(0)), self.value)
        moves = (f1_of(whole[0], whole[1:].sum(0)) - without) * (true > 0)
        by_unit = sums_by(units, moves, design.n_units) / max(len(self.evidence[0]), 1)
        of_row = np.arange(design.n) if design.groups is None else design.groups
        slopes = by_unit[of_row] / sums_by(of_row, design.weights)[of_row]
        return design.influence(slopes - design.mean(slopes))

    def take(self, rows: Ints, design: Design) -> Self:
        return replace(self, design=design, tally=self.tally.take(rows))

    def swapped(self, other: Self, rows: Mask) -> Self:
        own, theirs = self.tally, other.tally
        both = replace(
            own,
            n=2 * own.n,
            rows=np.append(own.rows, theirs.rows + own.n),
            kinds=np.append(own.kinds, theirs.kinds),
            codes=np.append(own.codes, theirs.codes),
        )
        return replace(self, tally=both.take(np.arange(own.n) + own.n * rows))

    def differs_from(self, other: Self) -> Mask:
        own, theirs = self.entries(), other.entries()
        keys = [each.rows * each.width + each.columns for each in (own, theirs)]
        cells, at = np.unique(np.concatenate(keys), return_inverse=True)
        differs = np.zeros(self.design.n, np.bool_)
        differs[cells[sums_by(at, np.append(own.values, -theirs.values)) != 0] // own.width] = True
        return differs
