"""Do raters who saw the same two outputs prefer the same one?"""

from dataclasses import replace

import numpy as np

from howsure._core.results import Note
from howsure._core.wording import counted
from howsure.human._agreement import Estimates, agreement_in
from howsure.human._ratings import Ratings
from howsure.human._results import Agreement
from howsure.human._scale import Scale
from howsure.human._source import Keys
from howsure.human._votes import Votes

_SCALE = Scale("nominal", ("first", "tie", "second"), (1, 2, 3))


def vote_agreement(votes: Votes, level: float) -> Agreement | None:
    if votes.items is None or votes.raters is None:
        return None
    first, second = np.minimum(votes.left, votes.right), np.maximum(votes.left, votes.right)
    size = len(votes.systems)
    used, codes = np.unique(first * size + second, return_inverse=True)
    names = [f"{votes.systems[each // size]} against {votes.systems[each % size]}" for each in used]
    screens = Keys(codes, names).within(votes.items)
    values = np.where(votes.left == first, 3 - 2 * votes.won, 1 + 2 * votes.won)
    cells = screens.codes * len(votes.raters) + votes.raters.codes
    _, rows, counts = np.unique(cells, return_index=True, return_counts=True)
    ratings = Ratings(_SCALE, values, screens, votes.raters, votes.groups or votes.items)
    ratings = ratings.take(rows[counts == 1])
    if len(ratings.items) == len(ratings.values):
        return None
    found = agreement_in(ratings, level)
    if repeats := int(counts[counts > 1].sum()):
        message = f"Agreement leaves out {counted(repeats, 'vote')} by people who saw a pair twice."
        found = replace(found, warnings=(*found.warnings, Note("rows_left_out", message)))
    both_ways = Estimates(_mirrored(ratings), level).plain()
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
