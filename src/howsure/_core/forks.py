"""Libraries whose threads a fork leaves behind, so that the child would wait on them for ever."""

import os
import sys
from contextlib import suppress

# How each names its workers, which it starts on first use. Only Linux shows these names.
_WORKERS = {"polars": ("polars-0", "async-executor")}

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
    if loaded := [each for each in _WORKERS if each in sys.modules and each not in _started]:
        names = _thread_names()
        _started.update(e for e in loaded if any(n.startswith(_WORKERS[e]) for n in names))


def _thread_names() -> list[str]:
    from pathlib import Path

    names = []
    for path in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # It has just ended.
            names.append(path.read_text(errors="replace"))
    return names


if sys.platform == "linux":
    os.register_at_fork(before=_look, after_in_child=lambda: _lost.update(_started))
