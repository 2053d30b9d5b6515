"""Reads the logs of evaluation harnesses as one table, with a row for each item.

A reader turns a log into `Run`s, one for each system. `pairing` lines those up by item.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from howsure._core.errors import InputError
from howsure._core.files import named_path, path_from
from howsure._core.forks import refuse_after_fork
from howsure._core.logs.harnesses import inspect_ai, lm_eval, promptfoo
from howsure._core.logs.harnesses.streaming import faults_of
from howsure._core.logs.run import Retention, Run
from howsure._core.wording import printable, quoted


def _logs_in(path: Path) -> tuple[ModuleType, list[Path]] | None:
    found = ((reader, reader.files_in(path)) for reader in (inspect_ai, lm_eval, promptfoo))
    return next(((reader, files) for reader, files in found if files), None)


def is_log(path: Path) -> bool:
    return _logs_in(path) is not None


def read_logs(given: Sequence[object], retention: Retention) -> list[Run]:
    """Empty if none is a log. Logs and tables do not mix. `new=path` names a system."""
    refuse_after_fork("polars")
    named = [named_path(e) if isinstance(e, str | os.PathLike) else (None, None) for e in given]
    paths = [None if path is None else path_from(path) for _, path in named]
    found = [_logs_in(path) if path else None for path in paths]
    if not any(found):
        return []
    runs = list[Run]()
    for (system, _), path, logs in zip(named, paths, found, strict=True):
        if path and not path.exists():
            raise InputError(f"{printable(str(path))} does not exist.")
        if not (path and logs):
            name = printable(str(path or "A table"))
            raise InputError(f"{name} is not a log, and cannot be joined to one.")
        reader, files = logs
        with faults_of(path, reader.TOOL):
            own = reader.read(path, files, retention)
        if system and len(own) > 1:
            raise InputError(
                f"{printable(str(path))} holds {len(own):,} systems, so they cannot all be called "
                f"{quoted(system)}. Leave the name out, or give each system's own log."
            )
        runs += [replace(each, names=[system]) for each in own] if system else own
    return runs
