"""Which system do people prefer, and what else sways them?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Floats
from howsure._core.checks import RESAMPLES
from howsure._core.errors import InputError
from howsure._core.inference.cautions import FEW_ROWS, FEW_ROWS_IN_CLASS
from howsure._core.inference.estimates import Inference
from howsure._core.results import Estimate, Note
from howsure._core.wording import counted, listed, on_tables, option, quoted
from howsure.human._agreement.agreement import Coefficients, agreement_in
from howsure.human._intervals import noted, rater_notes
from howsure.human._ranking.rank_ranges import rank_ranges
from howsure.human._ranking.strengths import CONFOUNDED, FEWEST_DIFFERING, Strengths, matches_of
from howsure.human._ranking.win_rates import WinRates
from howsure.human._reading.ratings import Ratings, Scale
from howsure.human._reading.table import Keys, SourceTable
from howsure.human._reading.votes import Clusters, Votes, read_votes
from howsure.human._results import Agreement, Ranking, Record, StyleControl

_SAME_STYLE = Note(
    "same_style",
    f"Nothing is adjusted for style, since fewer than {FEWEST_DIFFERING} of the votes that give "
    "the strengths are between outputs that differ in it.",
)
_NEVER_SWAPPED = Note(
    "position_confounded",
    f"{CONFOUNDED['position']} Show each system on each side about equally often.",
)


@on_tables()
def rank(
    table: Any,
    *,
    left: str | None = None,
    right: str | None = None,
    winner: str | None = None,
    item: str | Sequence[str] | None = None,
    rater: str | None = None,
    group: str | None = None,
    left_length: str | None = None,
    right_length: str | None = None,
    left_text: str | None = None,
    right_text: str | None = None,
    style_control: bool = False,
    fixed_raters: bool = False,
    missing: Literal["refuse", "drop"] = "refuse",
    method: Literal["auto", "bootstrap"] = "auto",
    confidence_level: float = 0.95,
    n_resamples: int = RESAMPLES,
    seed: int = 0,
) -> Ranking:
    """Bradley-Terry strengths (natural log, mean 0) from a table with a row for each vote.

    A winner is "left", "right", "tie" or a system's name. Name the `item` (the prompt) and the
    `rater`, or the intervals take every vote as independent of the others. With `style_control`,
    the result's `style` also ranks with the length and formatting of the two texts held equal.

    >>> votes = {"left": ["A", "B"] * 5, "right": ["B", "A"] * 5, "winner": ["A"] * 6 + ["B"] * 4}
    >>> found = rank(votes)
    >>> round(found.strengths["A"].value, 4), found.ranks["A"], found.pairs[0].wins
    (0.2027, (1, 2), 6)
    """
    roles = {"left": left, "right": right, "winner": winner, "item": item, "rater": rater}
    roles |= {"left_length": left_length, "right_length": right_length, "group": group}
    source = SourceTable.of(table, **roles, left_text=left_text, right_text=right_text)
    chosen = checks.one_of("method", method, ("auto", "bootstrap"))
    inference = Inference.checked(chosen, confidence_level, n_resamples, seed)
    are_fixed = checks.flag("fixed_raters", fixed_raters)
    source.refuse_unnamed("Votes", *["item"] * (not source.has("group")), "rater")
    votes = read_votes(source, checks.one_of("missing", missing, ("refuse", "drop")) == "drop")
    _refuse_if_apart(votes)
    rates = WinRates(votes, Clusters.of(votes, are_fixed), replace(inference, method="auto"))
    records, pairs = rates.of_systems(), rates.of_pairs()
    model = Strengths(votes, are_fixed, inference)
    is_confounded = matches_of(votes, np.ones(len(votes))).is_confounded()
    position = model.bias("position")
    is_uneven = not is_confounded and _sides_matter(votes, position)
    if is_confounded:
        pairs = tuple(replace(each, p_adjusted=None) for each in pairs)
    side = ["position"] * is_uneven

    def ranked(*features: str) -> tuple[dict[str, Estimate], dict[str, tuple[int, int]]]:
        strengths, leads = model.strengths(*side, *features)
        if is_confounded:
            strengths = {name: noted(each, [_NEVER_SWAPPED]) for name, each in strengths.items()}
            leads = np.ones_like(leads)
        if not features:  # Wins and losses alone do not allow for style.
            leads = _with_unranked(votes.systems, leads, pairs, strengths)
        ranks = dict(zip(votes.systems, rank_ranges(leads, inference.alpha), strict=True))

        def standing(name: str) -> tuple[float, str]:
            """A system without a strength won or lost all that counts, and goes to that end."""
            value, rate = strengths[name].value, records[name].win_rate.value or 0
            return -round((rate - 0.5) * 1e6 if value is None else value, 9), name

        order = sorted(records, key=standing)
        return {name: strengths[name] for name in order}, {name: ranks[name] for name in order}

    (strengths, ranks), style = ranked(), None
    if checks.flag("style_control", style_control):
        if features := _features(votes, model):
            adjusted, places = ranked(*features)
            effects = model.effects(*side, *features)
            style = StyleControl(strengths=adjusted, ranks=places, effects=effects)
        else:
            source.note(_SAME_STYLE)
    order = {name: at for at, name in enumerate(strengths)}
    return Ranking(
        strengths=strengths,
        ranks=ranks,
        records={name: records[name] for name in order},
        pairs=tuple(sorted(pairs, key=lambda p: (order[p.system], order[p.opponent or ""]))),
        position=position,
        length=None if votes.longer is None else model.bias("longer"),
        style=style,
        agreement=_agreement(votes, inference.confidence_level),
        n_votes=len(votes),
        n_items=None if votes.items is None else len(votes.items),
        n_raters=None if votes.raters is None else len(votes.raters),
        warnings=(
            *source.notes,
            *_of_design(votes, are_fixed),
            *([_NEVER_SWAPPED] if is_confounded else _of_sides(votes, is_uneven)),
        ),
    )


def _features(votes: Votes, model: Strengths) -> list[str]:
    if votes.style is None or np.isnan(votes.style).any():
        raise InputError(
            "Style control needs both texts of every vote, or at least their lengths. In a table, "
            f"name them with {option('left_text')} and {option('right_text')}."
        )
    return model.features()


def _refuse_if_apart(votes: Votes) -> None:
    parts = matches_of(votes).parts(beaten=False)
    if parts.any():
        sets = [
            [quoted(votes.systems[at]) for at in np.flatnonzero(parts == part)] for part in (0, 1)
        ]
        raise InputError(
            f"There is no single ranking, because no vote links {listed(sets[0])} to "
            f"{listed(sets[1])}. Compare systems across those sets, or rank each set on its own."
        )


def _with_unranked(
    systems: Sequence[str],
    leads: Floats,
    pairs: Sequence[Record],
    strengths: Mapping[str, Estimate],
) -> Floats:
    """A system without a strength is placed by its own votes."""
    places = {name: at for at, name in enumerate(systems)}
    for pair in pairs:
        both = pair.system, pair.opponent or ""
        if pair.is_decided and any(strengths[name].value is None for name in both):
            leads[places[both[0]], places[both[1]]] = 0
    return leads


def _of_design(votes: Votes, are_fixed: bool) -> Iterator[Note]:
    lacking = {"item": (votes.groups or votes.items), "rater": votes.raters}
    if unnamed := [role for role, keys in lacking.items() if keys is None]:
        message = (
            f"If votes share {listed((f'{role}s' for role in unnamed), last='or')}, name them with "
            f"{listed(map(option, unnamed))}, or the intervals are too narrow."
        )
        yield Note("votes_taken_as_independent", message)
    if votes.raters is not None:
        yield from rater_notes(len(votes.raters), are_fixed)


def _sides_matter(votes: Votes, position: Estimate) -> bool:
    """Sides fell unevenly, and one tends to win; or they were dealt unevenly, and one well may."""
    low, high = position.low or 0, position.high or 1
    if votes.mostly_on_one_side(beyond_chance=True).any() and not 0.4 < low <= high < 0.6:
        return True
    is_shown = position.value is None or not low <= 0.5 <= high
    return bool(is_shown and votes.mostly_on_one_side().any() and len(votes) >= FEW_ROWS)


def _of_sides(votes: Votes, is_uneven: bool) -> Iterator[Note]:
    left, decided = int((votes.won == 1).sum()), int((votes.won != 0.5).sum())
    if decided >= FEW_ROWS_IN_CLASS and left in (0, decided):
        side = "left" if left else "right"
        yield Note("position_bias", f"The {side} output won all {decided:,} decided votes.")
    elif is_uneven:
        lopsided = np.flatnonzero(votes.mostly_on_one_side())
        message = (
            "Some systems were mostly on one side "
            f"({listed(quoted(votes.systems[at]) for at in lopsided)}), so strengths and ranks "
            "are adjusted for the side. Wins and losses are as counted."
        )
        yield Note("position_bias", message)


_SCALE = Scale("nominal", ("first", "tie", "second"), (1, 2, 3))


def _agreement(votes: Votes, level: float) -> Agreement | None:
    if votes.items is None or votes.raters is None:
        return None
    codes, pairs, of_first = votes.by_pair()
    screens = Keys(codes, [" against ".join(each) for each in pairs]).within(votes.items)
    cells = screens.codes * len(votes.raters) + votes.raters.codes
    _, rows, counts = np.unique(cells, return_index=True, return_counts=True)
    ratings = Ratings(_SCALE, 3 - 2 * of_first, screens, votes.raters, votes.groups or votes.items)
    ratings = ratings.take(rows[counts == 1])
    if len(ratings.items) == len(ratings.values):
        return None
    found = agreement_in(ratings, level)
    if repeats := int(counts[counts > 1].sum()):
        message = f"Agreement leaves out {counted(repeats, 'vote')} by people who saw a pair twice."
        found = replace(found, warnings=(*found.warnings, Note("rows_left_out", message)))
    both_ways = Coefficients(_mirrored(ratings), level).plain()
    groups = found["raw"].n_groups
    alpha = replace(both_ways["krippendorff_alpha"], n=found.n_items, n_groups=groups)
    return replace(found, coefficients={"raw": found["raw"], "krippendorff_alpha": alpha})


def _mirrored(ratings: Ratings) -> Ratings:
    """Each pair also the other way round, or chance agreement would hang on the systems' names."""
    shared = np.flatnonzero(np.bincount(ratings.items.codes)[ratings.items.codes] > 1)
    twice, count = ratings.take(np.tile(shared, 2)), len(shared)
    is_copy = np.arange(2 * count) >= count
    items = Keys(twice.items.codes + is_copy * len(twice.items), [*twice.items.names] * 2)
    return replace(twice, values=np.where(is_copy, 4 - twice.values, twice.values), items=items)
