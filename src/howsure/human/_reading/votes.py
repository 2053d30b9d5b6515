"""Pairwise votes, read from a table."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.columns.column import finite_numbers, refuse_rows
from howsure._core.data.labels import loose_key, recoded
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, quoted
from howsure.human._reading.style import counts_of
from howsure.human._reading.table import Keys, SourceTable

MOST_SYSTEMS = 1000
_TIES = ("tie", "draw", "equal", "tie (bothbad)")


@dataclass(frozen=True)
class Votes:
    """Seen from the left: `won` is 1, 1/2 for a tie, or 0; and `longer` is 1, 0 or -1.

    `style` has a column for each feature that is known: the left output's lead in it, as a share
    of what the two have together.
    """

    systems: tuple[str, ...]
    left: Ints
    right: Ints
    won: Floats
    items: Keys | None = None
    groups: Keys | None = None
    raters: Keys | None = None
    longer: Floats | None = None
    style: Floats | None = None

    def __len__(self) -> int:
        return len(self.won)

    def take(self, rows: Ints) -> Self:
        parts: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        taken: dict[str, Any] = {
            k: v.take(rows) if isinstance(v, Keys) else v[rows]
            for k, v in parts.items()
            if v is not None
        }
        return replace(self, **taken)

    def mostly_on_one_side(self, *, beyond_chance: bool = False) -> Mask:
        """For each system, whether it had one side over 60% of the time."""
        left, right = (sums_by(side, None, len(self.systems)) for side in (self.left, self.right))
        chance = 3 * np.sqrt(left + right) * beyond_chance
        return np.asarray(np.abs(left - right) > np.maximum(0.2 * (left + right), chance))

    def by_pair(self) -> tuple[Ints, list[tuple[str, str]], Floats]:
        """Each vote's pair, the pairs' systems, and what the first of a pair won in each vote."""
        first, second = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        _, rows, codes = np.unique(first * len(self.systems) + second, True, True)
        pairs = [(self.systems[first[row]], self.systems[second[row]]) for row in rows]
        return codes, pairs, np.where(self.left == first, self.won, 1 - self.won)

    def among(self, systems: Ints) -> Self:
        """The votes between these systems, which are numbered afresh."""
        own = self.take(np.flatnonzero(np.isin(self.left, systems) & np.isin(self.right, systems)))
        left, right = np.searchsorted(systems, own.left), np.searchsorted(systems, own.right)
        return replace(
            own, systems=tuple(self.systems[at] for at in systems), left=left, right=right
        )


@dataclass(frozen=True)
class Clusters:
    """The `units` that were sampled independently, each a `noun`, and the raters `across` them."""

    units: Ints | None
    noun: str
    across: Ints | None = None

    @classmethod
    def of(cls, votes: Votes, raters_are_fixed: bool) -> Self:
        vary = len(votes.raters or ()) > 1 and not raters_are_fixed
        raters = votes.raters.codes if votes.raters and vary else None
        if (keys := votes.groups or votes.items) is not None:
            return cls(keys.codes, "item" if votes.groups is None else "group", raters)
        return cls(raters, "vote" if raters is None else "rater")


def read_votes(source: SourceTable, drop_missing: bool) -> Votes:
    sides = source.keys("left"), source.keys("right")
    systems = sorted({*sides[0].names, *sides[1].names})
    if len(systems) > MOST_SYSTEMS:
        raise InputError(
            f"The columns for left and right name {len(systems):,} systems, and the limit is "
            f"{MOST_SYSTEMS:,}. They must hold the systems' names, and not their outputs."
        )
    if len({name.casefold() for name in systems}) < len(systems):
        message = "Some systems' names differ only in letter case. They are kept apart."
        source.note(Note("lookalike_values", message))
    places = {name: at for at, name in enumerate(systems)}
    left, right = (np.array([places[name] for name in each.names])[each.codes] for each in sides)
    won = _outcomes(source, systems, left, right, drop_missing)
    keys = [source.optional_keys(role) for role in ("item", "group", "rater")]
    if keys[0] is not None and keys[2] is not None:
        source.note_repeats("vote", keys[0].codes, keys[2].codes, left, right)
    style = _style(source)
    longer = None if style is None else np.nan_to_num(np.sign(style[:, 0]))
    votes = Votes(tuple(systems), left, right, won, keys[0], keys[1], keys[2], longer, style)
    for rows, why in ((np.isnan(won), "no winner"), (left == right, "one system on both sides")):
        if rows.any():
            message = f"Left out {counted(int(rows.sum()), 'vote')} with {why}."
            source.note(Note("rows_left_out", message))
    order = np.lexsort([won, right, left, *(each.codes for each in keys if each is not None)])
    votes = votes.take(order[(~np.isnan(won) & (left != right))[order]])
    if not len(votes):
        raise InputError("No vote is left that has two different systems and a winner.")
    return votes.among(np.union1d(votes.left, votes.right))


def _outcomes(
    source: SourceTable, systems: list[str], left: Ints, right: Ints, drop: bool
) -> Floats:
    column = source.column("winner")
    texts = column.texts()
    if not drop:
        remedy = (
            f"If nobody voted, leave them out with {option('missing', 'drop')}. If they are ties, "
            'which Label Studio saves as no answer, write "tie".'
        )
        refuse_rows(column, texts.codes < 0, "no winner", remedy)
    # A side is also known by its column's name, as in "model_a".
    words = {loose_key(source.column(side).name): at for at, side in ((2, "left"), (0, "right"))}
    words |= {"left": 2, "right": 0} | dict.fromkeys(_TIES, 1)
    named = {loose_key(name): at for at, name in enumerate(systems)}
    if unclear := [quoted(systems[named[key]]) for key in words if key in named]:
        raise InputError(
            f"As a winner, {listed(unclear)} could be a side or a system. Rename the system."
        )
    exact = {name: at for at, name in enumerate(systems)}
    halves = recoded(texts, [words.get(loose_key(each)) for each in texts.levels])
    system = recoded(
        texts, [exact.get(each.strip(), named.get(loose_key(each))) for each in texts.levels]
    )
    halves = np.where(system == left, 2, np.where(system == right, 0, halves))
    if (strange := (halves < 0) & (texts.codes >= 0)).any():
        what = f"an unknown winner ({quoted(texts.levels[texts.codes[strange][0]])})"
        remedy = 'A winner is "left", "right", "tie" or the name of one of the two systems.'
        refuse_rows(column, strange, what, remedy)
    return np.where(halves < 0, np.nan, halves / 2)


def _style(source: SourceTable) -> Floats | None:
    """Lengths that are given, perhaps in tokens, count before those of the texts."""
    sides, counts = ("left", "right"), None
    if any(source.has(f"{side}_text") for side in sides):
        texts = (source.column(f"{side}_text").texts() for side in sides)
        counts = np.array([counts_of([*each.levels, ""])[each.codes] for each in texts])
    if any(source.has(f"{side}_length") for side in sides):
        lengths = np.array([finite_numbers(source.column(f"{side}_length")) for side in sides])
        counts = np.empty((*lengths.shape, 1)) if counts is None else counts
        counts[:, :, 0] = lengths
    if counts is None:
        return None
    together = np.abs(counts).sum(axis=0)
    leads = (counts[0] - counts[1]) / np.where(together == 0, 1, together)
    if (unknown := np.isnan(leads[:, 0])).all():
        return None
    if unknown.any():
        message = (
            f"The length bias leaves out {counted(int(unknown.sum()), 'vote')} without lengths."
        )
        source.note(Note("partly_recorded", message))
    return np.asarray(leads)
