"""pandas columns are matched by their index where it tells which rows belong together."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sized
from itertools import combinations
from typing import Any, ParamSpec, TypeVar

from howsure._core.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_HOW_TO_SAY = (
    "To match them by index, call .sort_index() on each; to match them by position, .to_numpy()."
)


def by_index(call: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a public call whose arguments hold a value for each row."""
    names = list(inspect.signature(call).parameters)

    @functools.wraps(call)
    def matched(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        given = dict(zip(names, args, strict=False)) | kwargs
        for name in ("labels", "tests", "history"):  # None has a value for each row.
            given.pop(name, None)
        # Positions in a result are those of the first parameter, however the call was spelt.
        moved = _with_tables({name: given[name] for name in (*names, *given) if name in given})
        first: Any = [moved.get(name, each) for name, each in zip(names, args, strict=False)]
        rest: Any = {name: moved.get(name, each) for name, each in kwargs.items()}
        first += args[len(names) :]
        return call(*first, **rest)

    return matched


def _with_tables(given: Mapping[str, Any]) -> dict[str, Any]:
    """`reordered`, where an argument may be a dict of columns."""
    tables = {name: each for name, each in given.items() if isinstance(each, Mapping)}
    columns: dict[str, Any] = {}
    for name, each in given.items():
        columns |= (
            {f"{name}[{k!r}]": v for k, v in each.items()} if name in tables else {name: each}
        )
    moved = reordered(columns)
    for name, table in tables.items() if moved else ():
        moved[name] = {k: moved.get(f"{name}[{k!r}]", v) for k, v in table.items()}
    return moved


def reordered(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that have the first one's index in another order, put into its order.

    Indexes that are not the same set say nothing, since one was reset.
    """
    indexes = {name: each.index for name, each in columns.items() if hasattr(type(each), "iloc")}
    pairs = combinations(indexes.items(), 2)
    clash = next(((a, b) for (a, one), (b, other) in pairs if _is_shuffle(one, other)), None)
    if clash is None:
        return {}
    order = indexes[clash[0]]
    found = f"{clash[0]} and {clash[1]} have the same index in different orders"
    if not order.is_unique:
        raise InputError(f"{found}, and it has repeats. Put them in one order, and reset it.")
    moved = {}
    for name, values in columns.items():
        index = indexes.get(name)
        if index is not None and (index.equals(order) or _is_shuffle(index, order)):
            if index.nlevels == 1 and index.tolist() == list(range(len(index))):
                raise InputError(
                    f"{found}, but that of {name} counts from 0, as a new one does. {_HOW_TO_SAY}"
                )
            moved[name] = values.iloc[index.get_indexer(order)]
        elif _has_rows(values, len(order)):
            raise InputError(
                f"{found}, and {name} could follow either. Give it that index too, or put them "
                "all in one order."
            )
    return moved


def _is_shuffle(one: Any, other: Any) -> bool:
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    return bool(one.isin(other).all() and other.isin(one).all())


def _has_rows(values: object, rows: int) -> bool:
    """A column or a table, in memory or in a file."""
    if isinstance(values, str | os.PathLike):
        return os.path.isfile(values)  # noqa: PTH113 (Path's own raises on a long name)
    is_column = isinstance(values, Sized) and not isinstance(values, Mapping)
    return is_column and getattr(values, "ndim", 1) > 0 and len(values) == rows  # type: ignore[arg-type]
