"""Pieces of work that do not depend on each other, and a cached property that they can share.

Here they are simply done in turn. On a cluster each waits for the workers, so what is started
together shares its passes over the data.
"""

import functools
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

__all__ = ["STARTER", "Starter", "cached_property", "gather", "start"]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

# Takes some work, and gives what to call for its result.
Starter = Callable[[Callable[[], Any]], Callable[[], Any]]
STARTER: ContextVar[Starter | None] = ContextVar("starter", default=None)


def start(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> Callable[[], _Result]:
    """Call what this gives for the result. An error in the work cannot be caught there."""
    if (starter := STARTER.get()) is not None:
        return starter(lambda: work(*arguments))
    result = work(*arguments)
    return lambda: result


def gather(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    started = [start(work, each) for each in items]
    return [result() for result in started]


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's own holds one lock for all instances while it computes for any of them."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
