"""The smallest count that is enough, given that every larger one is too."""

from bisect import bisect_left
from collections.abc import Callable

from howsure._core.errors import InputError

_MOST_UNITS = 10**12


def smallest_count(is_enough: Callable[[int], bool], fewest: int, remedy: str) -> int:
    low = high = fewest
    while high <= _MOST_UNITS and not is_enough(high):
        low, high = high + 1, 2 * high
    if high > _MOST_UNITS:
        raise InputError(f"That would take hundreds of billions of rows, or more. {remedy}")
    return low + bisect_left(range(low, high), True, key=is_enough)
