"""The one error that bad input raises."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# What code raises that looks into JSON which is not laid out as it expects.
ODD_JSON = (ValueError, LookupError, TypeError, AttributeError, RecursionError, ArithmeticError)
_NOT_THE_CALLER = ("howsure", "IPython", "contextlib", "functools")


class InputError(ValueError):
    """The `ValueError` for bad input. Its message says what is wrong, where, and what to do."""

    __module__ = "howsure"

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the caller's lines, since a screenful of ours hides the remedy."""
        callers = traceback.StackSummary.extract(
            (frame, line)
            for frame, line in traceback.walk_tb(self.__traceback__)
            if str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_THE_CALLER
        )
        cause = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*map(str.rstrip, [*cause, *callers.format()]), f"InputError: {self}"]


class Unregistered(InputError):
    """A plan has no registration to go by, or its log does not verify."""

    exit_code = 5


@contextmanager
def refusing(
    faults: tuple[type[BaseException], ...], message: str | Callable[[Any], str]
) -> Iterator[None]:
    """Raise a library's `faults` as an `InputError`, whose message may be made from the fault."""
    try:
        yield
    except InputError:
        raise
    except faults as error:
        raise InputError(message if isinstance(message, str) else message(error)) from error
