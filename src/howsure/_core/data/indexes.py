"""Series that pandas would pair otherwise than by position, as they are paired here."""

from collections.abc import Mapping
from typing import Any

from howsure._core.results import Note


def index_notes(named: Mapping[str, Any]) -> list[Note]:
    """No fault for sure: predictions made from a shuffled frame often get a fresh index."""
    indexes = [(name, each.index) for name, each in named.items() if hasattr(each, "iloc")]
    for name, index in indexes[1:]:
        first, expected = indexes[0]
        if not index.equals(expected) and _are_alike(index, expected):
            message = (
                f"{first} and {name} have the same index in different orders, and were matched by "
                "position. If the index tells which rows belong together, sort both by it."
            )
            return [Note("indexes_differ", message)]
    return []


def _are_alike(index: Any, other: Any) -> bool:
    return bool(index.nlevels == other.nlevels and index.is_unique and index.isin(other).all())
