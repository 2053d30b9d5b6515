"""Checks of options' values, with messages that name the option as the user typed it."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, TypeVar

from howsure._core.errors import InputError
from howsure._core.wording import listed, option, option_name, quoted, suggestion

_PACKAGES = {"PIL": "pillow", "markdown_it": "markdown-it-py", "sklearn": "scikit-learn"}
RESAMPLES = 2000  # by default

_Choice = TypeVar("_Choice", bound=str)


def several(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def tables(given: object) -> list[object]:
    """One table or several. A list of records is one."""
    if not isinstance(given, list | tuple):
        return [given]
    if given and all(map(_is_record, given)):
        names = dict.fromkeys(name for record in given for name in record)
        return [{name: [record.get(name) for record in given] for name in names}]
    return list(given)


def _is_record(item: object) -> bool:
    """One row as a dict, where a table as a dict would hold nothing but columns."""
    return isinstance(item, Mapping) and any(
        isinstance(value, str) or not isinstance(value, Iterable) for value in item.values()
    )


def column(argument: str, name: object) -> str:
    if argument == "model" and isinstance(name, list | tuple):
        raise InputError(
            "model must name a column of the table. For a column for each class, name them as in "
            'p_cat and p_dog, and give "p_*". Values that are held in lists go into the table, or '
            "to estimate or compare."
        )
    if not isinstance(name, str | int) or not str(name).strip():
        raise InputError(
            f"{argument} must name a column of the table. Values that are held in arrays go into "
            "the table, or to estimate or compare."
        )
    return str(name)


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{option_name(name)} must be a finite number, not {quoted(value)}.")
    return float(value)


def whole_number(name: str, value: object, least: int, most: int) -> int:
    is_flag = isinstance(value, bool)
    if is_flag or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"from {least:,} to {most:,}" if most < 10**9 else f"from {least:,} up"
        raise InputError(f"{option_name(name)} must be a whole number {span}, not {quoted(value)}.")
    return int(value)


def flag(name: str, value: object) -> bool:
    if type(value).__name__ != "bool":
        raise InputError(f"{option_name(name)} must be True or False, not {quoted(value)}.")
    return bool(value)


def one_of(name: str, value: object, choices: Sequence[_Choice]) -> _Choice:
    for choice in choices:
        if isinstance(value, str) and value.strip().lower() == choice:
            return choice
    raise InputError(
        f"{option_name(name)} must be {listed(choices, last='or')}, not {quoted(value)}."
        + suggestion(str(value), choices)
    )


def confidence_level(value: object) -> float:
    level = number("confidence_level", value)
    if not 0.5 <= level < 1:
        raise InputError(
            f"{option_name('confidence_level')} must be at least 0.5 and under 1, such as 0.95, "
            f"not {level:g}."
        )
    return level


def seed(value: object) -> int:
    return whole_number("seed", value, 0, 2**63 - 1)


def same_length(sizes: Mapping[str, int]) -> None:
    """`sizes` are those of a call's arguments, by name."""
    if len(set(sizes.values())) > 1:
        lengths = listed((f"{name} has {size:,}" for name, size in sizes.items()), most=9)
        raise InputError(f"Every argument needs one value for each row, but {lengths}.")


def share(name: str, value: object, *, up_to_one: bool = False) -> float:
    found = number(name, value)
    if not (0 < found < 1 or (up_to_one and found == 1)):
        raise InputError(
            f"{option_name(name)} must lie between 0 and 1, such as 0.9, not {found:g}."
        )
    return found


def margin(value: object) -> float | None:
    if value is not None and number("margin", value) < 0:
        raise InputError(
            f"{option_name('margin')} is the largest difference that does not matter, either way, "
            "so it cannot be negative."
        )
    return None if value is None else number("margin", value)


def margin_fits(margin: float | None, title: str, span: tuple[float, float]) -> None:
    if margin is not None and margin >= span[1] - span[0]:
        raise InputError(
            f"A margin of {margin:g} spans the whole range of {title}, so any two systems would "
            f"be equivalent. It is in the metric's own units: {margin:g}% is {margin / 100:g}."
        )


def is_pair(value: Any) -> bool:
    """In a list, a tuple or an array."""
    return (isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1) and len(value) == 2


def bounds(value: Any) -> tuple[float, float] | None:
    """A side that is `None` or infinite is open."""
    if value is None:
        return None
    if is_pair(value):
        low = -math.inf if value[0] is None else value[0]
        high = math.inf if value[1] is None else value[1]
        if isinstance(low, numbers.Real) and isinstance(high, numbers.Real) and low < high:
            return float(low), float(high)
    raise InputError(
        f"{option_name('bounds')} must be the lowest and the highest possible value, as in "
        f"{option('bounds', (1, 5))}, not {quoted(value)}."
    )


def is_given(value: object) -> bool:
    """It may be a data frame, which has no truth value and cannot be compared."""
    is_empty = isinstance(value, list | tuple | dict) and not value
    return value is not None and value is not False and not is_empty


def needed(module: str, purpose: str) -> Any:
    """The module, or a refusal that says how to get it."""
    try:
        return import_module(module)
    except ImportError:
        package = _PACKAGES.get(top := module.partition(".")[0], top)
        raise InputError(f"{purpose} need the package {package}: pip install {package}") from None
