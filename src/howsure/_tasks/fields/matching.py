"""Holding one record against another, field by field."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from howsure._core.errors import InputError
from howsure._core.measures.tallies import INVENTED, MISSED, RIGHT, Outcome
from howsure._core.wording import quoted
from howsure._tasks.fields.records import Bag, Value, leaves, path_of

WRONG = Outcome("wrong", misses=1, alarms=1)
# Of the items of two lists, leaving aside those that are the same.
MOST_PAIRS = 250_000
Alike = Callable[[str, str], bool]


class Match(NamedTuple):
    """`said` is the value that was given, if any."""

    field: str
    outcome: Outcome
    said: str = ""


def matches(true: Bag, said: Bag, alike: Alike, path: str = "") -> Iterator[Match]:
    for own, theirs in _paired(true, said, alike, path):
        if isinstance(own, str) and isinstance(theirs, str):
            yield Match(path, RIGHT if alike(own, theirs) else WRONG, theirs)
        elif isinstance(own, str) or isinstance(theirs, str) or not (own and theirs):
            yield from (Match(name, MISSED) for name, _ in leaves(own, path))
            yield from (Match(name, INVENTED, text) for name, text in leaves(theirs, path))
        else:
            wanted, given = dict(own), dict(theirs)
            for key in wanted | given:
                yield from matches(
                    wanted.get(key, ()), given.get(key, ()), alike, path_of(path, key)
                )


def _paired(true: Bag, said: Bag, alike: Alike, path: str) -> Iterable[tuple[Value, Value]]:
    """The items of two lists, so that the most fields are right. One left over is beside `()`."""
    if not (true and said) or len(true) == len(said) == 1:
        return zip_longest(true, said, fillvalue=())
    same = Counter(true) & Counter(said)
    wanted, given = (list((Counter(each) - same).elements()) for each in (true, said))
    if len(wanted) * len(given) > MOST_PAIRS:
        raise InputError(
            f"The lists under {quoted(path)} have {len(wanted):,} and {len(given):,} items that "
            f"differ, and at most {MOST_PAIRS:,} pairs are tried. Split such a record into several."
        )
    if wanted and given and len(wanted) + len(given) > 2:
        from scipy.optimize import linear_sum_assignment

        def worth(own: Value, theirs: Value) -> float:
            """In a tie, a wrong value is likelier than one missed and one invented."""
            found = [each.outcome for each in matches((own,), (theirs,), alike, path)]
            return found.count(RIGHT) + 1e-9 * found.count(WRONG)

        worths = np.array([[worth(own, theirs) for theirs in given] for own in wanted])
        wanted, given = (
            [items[at] for at in (*chosen, *np.setdiff1d(np.arange(len(items)), chosen))]
            for items, chosen in zip(
                (wanted, given), linear_sum_assignment(worths, maximize=True), strict=True
            )
        )
    return [*((each, each) for each in same.elements()), *zip_longest(wanted, given, fillvalue=())]
