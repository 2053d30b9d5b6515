"""Reads the logs of evaluation harnesses as one table, with a row for each item.

A reader turns a log into `Run`s, one for each system. `pairing` lines those up by item.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.forks import refuse_after_fork
from howsure._core.logs.harnesses import inspect_ai, lm_eval, promptfoo
from howsure._core.logs.harnesses.streaming import faults_of
from howsure._core.logs.run import Retention, Run
from howsure._core.wording import printable

_READERS = (inspect_ai, lm_eval, promptfoo)


def is_log(path: Path) -> bool:
    return any(each.recognises(path) for each in _READERS)


def read_logs(given: Sequence[object], retention: Retention) -> list[Run]:
    """Empty if none is a log. Logs and tables do not mix."""
    refuse_after_fork("polars")
    paths = [path_from(each) if isinstance(each, str | os.PathLike) else None for each in given]
    readers = [next((r for r in _READERS if path and r.recognises(path)), None) for path in paths]
    if not any(readers):
        return []
    runs = []
    for path, reader in zip(paths, readers, strict=True):
        if path is None or reader is None:
            name = "A table" if path is None else printable(str(path))
            fault = (
                "does not exist"
                if path and not path.exists()
                else "is not a log, and cannot be joined to one"
            )
            raise InputError(f"{name} {fault}.")
        with faults_of(path, reader.TOOL):
            runs += reader.read(path, retention)
    return runs
