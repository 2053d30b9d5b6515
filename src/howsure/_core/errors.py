"""The one error that bad input raises."""

import traceback

_NOT_THE_CALLER = ("howsure", "IPython", "contextlib")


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
