"""Libraries whose threads a fork leaves behind, so that the child would wait on them for ever."""

import os
import sys
from contextlib import suppress

# How polars names its workers, which it starts on first use. Only Linux shows these names.
_POLARS_WORKERS = ("polars-0", "async-executor")

_started: set[str] = set()
_lost: set[str] = set()


def refuse_after_fork(library: str) -> None:
    if library in _lost:
        from howsure._core.errors import InputError

        raise InputError(
            f"This process was forked from one that had used {library}, which would hang here. "
            'Start workers with multiprocessing.get_context("spawn"), or use threads.'
        )


def starting_workers(library: str) -> None:
    """For a library whose workers have no name by which to find them."""
    refuse_after_fork(library)
    _started.add(library)


def _look() -> None:
    if "polars" in sys.modules and "polars" not in _started:
        from pathlib import Path

        for thread in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):  # It has just ended.
                if thread.read_text(errors="replace").startswith(_POLARS_WORKERS):
                    _started.add("polars")


if sys.platform == "linux":
    os.register_at_fork(before=_look, after_in_child=lambda: _lost.update(_started))
