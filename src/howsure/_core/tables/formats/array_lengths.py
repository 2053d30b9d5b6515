"""Picks the columns among a file's arrays or lists, which may be class names or settings too."""

from collections import Counter
from collections.abc import Mapping

from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.names import Wanted
from howsure._core.wording import listed, quoted


def is_named(header: str, wanted: Wanted) -> bool:
    """By more than a bare `*`, which stands for whatever can be read."""
    return wanted.count_in([header]) > wanted.count_in(["\0"])


def of_one_length(
    lengths: Mapping[str, int | None], name: str, wanted: Wanted
) -> tuple[list[str], list[Note]]:
    """Those as long as the named ones, or else of the commonest length. `None` is no column."""
    known = {header: length for header, length in lengths.items() if length is not None}
    named = {header: length for header, length in known.items() if is_named(header, wanted)}
    if len(set(named.values())) > 1:
        sizes = listed((f"{quoted(header)} has {size:,}" for header, size in named.items()), most=9)
        raise InputError(f"The columns of {name} need one value for each row, but {sizes}.")
    counts = Counter((named or known).values())
    rows = max(counts, key=lambda length: (counts[length], length), default=0)
    kept = [header for header, length in known.items() if length == rows]
    if skipped := [quoted(header) for header in lengths if known.get(header) != rows]:
        message = f"Skipped what is not a column of {rows:,} values in {name}: {listed(skipped)}."
        return kept, [Note("skipped_arrays", message)]
    return kept, []
