"""Answers on disk, by model and input. It holds hashes of the inputs, and never a failure."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.wording import printable

DEFAULT_FOLDER = ".howsure-cache"
_FORMAT = 1


class Cache:
    """Without a folder, it remembers for as long as the run lasts."""

    def __init__(self, folder: Path | None) -> None:
        self.path = None if folder is None else folder / f"answers-{_FORMAT}.sqlite"
        with self._guarded():
            if folder is not None:
                folder.mkdir(parents=True, exist_ok=True)
            self._store = sqlite3.connect(self.path or ":memory:", timeout=60)
            # A commit then survives the death of the process, without waiting for the disk.
            self._store.execute("PRAGMA journal_mode = WAL")
            self._store.execute("PRAGMA synchronous = NORMAL")
            self._store.execute(
                "CREATE TABLE IF NOT EXISTS answers "
                "(model BLOB, question BLOB, answer TEXT, PRIMARY KEY (model, question))"
            )

    def get(self, model: str, question: bytes) -> Any:
        query = "SELECT answer FROM answers WHERE model = ? AND question = ?"
        with self._guarded():
            found = self._store.execute(query, (_digest(model), question)).fetchone()
            return found and json.loads(found[0])

    def put(self, model: str, answers: Mapping[bytes, Any]) -> None:
        rows = [(_digest(model), question, json.dumps(said)) for question, said in answers.items()]
        with self._guarded(), self._store:
            self._store.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def forget(self, model: str) -> None:
        with self._guarded(), self._store:
            self._store.execute("DELETE FROM answers WHERE model = ?", (_digest(model),))

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, json.JSONDecodeError) as fault:
            where = printable(str(self.path))
            # Answers may have been paid for, so a sound cache is not to be deleted.
            is_sound = isinstance(fault, OSError | sqlite3.OperationalError)
            remedy = "Check its disk and folder" if is_sound else "Delete it"
            reason = getattr(fault, "strerror", fault)
            raise InputError(
                f"The cache {where} cannot be used ({reason}). {remedy}, or name another."
            ) from fault


def _digest(model: str) -> bytes:
    return hashlib.sha256(model.encode(errors="surrogatepass")).digest()[:16]
