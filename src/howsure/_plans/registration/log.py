"""The decision log on disk: JSON lines, each with its own hash and that of the line before."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import filelock
import pydantic
import pydantic_core

from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.outputs import write_whole
from howsure._core.saved import MOST_BYTES
from howsure._core.wording import counted, printable
from howsure._plans.registration.entries import ENTRY, FORMAT, Entry, NoteEntry, Registration, Run
from howsure._plans.registration.git import Committed, committed

_Entry = TypeVar("_Entry", Registration, Run, NoteEntry)
_SECONDS_TO_WAIT = 120


def log_of(plan: Path) -> Path:
    return plan.with_suffix(".log.jsonl")


def digest_of(value: object) -> str:
    """Of a JSON value, however it is laid out."""
    return sha256_of(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


@dataclass
class Log:
    """`entries` are those that can be read. `faults` are those that no amendment has accepted."""

    path: Path
    git: Committed
    content: bytes
    entries: list[Entry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    # What the next entry must name as the one before it.
    head: str | None = None

    def append(self, entry: _Entry) -> _Entry:
        """Only while `locked`. The file is replaced whole, so a crash leaves no half a line."""
        time = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        entry = entry.model_copy(update={"time": time, "previous": self.head})
        fields = entry.model_dump(mode="json", exclude={"hash"})
        self.head = digest_of(fields)
        line = json.dumps({"kind": entry.kind, **fields, "hash": self.head}, allow_nan=False)
        self.content += b"\n" * (self.content[-1:] not in b"\n") + line.encode() + b"\n"
        write_whole(self.path, self.content)
        self.entries.append(entry := entry.model_copy(update={"hash": self.head}))
        return entry


@contextmanager
def locked(path: Path) -> Iterator[Log]:
    """The log, which no other writer can change meanwhile."""
    real, name = path.resolve(), printable(str(path))
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), timeout=_SECONDS_TO_WAIT)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another program keeps {name} locked. Try again later.") from None
    except OSError as error:
        raise InputError(f"Cannot write {name}: {error.strerror}.") from error
    try:
        yield read_log(path)
    finally:
        lock.release()


def read_log(path: Path) -> Log:
    name = printable(str(path))
    try:
        if path.exists() and path.stat().st_size > MOST_BYTES:
            raise InputError(f"{name} is over {MOST_BYTES >> 20} MB, the limit for a decision log.")
        log = Log(path, committed(path), path.read_bytes() if path.exists() else b"")
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    lines = log.content.removeprefix(codecs.BOM_UTF8).splitlines()
    for number, line in enumerate((each for each in lines if each.strip()), 1):
        _read_entry(log, number, line.strip())
    present = {each.hash for each in log.entries}
    if lost := [key for key in log.git.entries if key not in present]:
        log.faults.append(
            f"It lacks {counted(len(lost), 'entry', 'entries')} that git has had, the last of "
            f"them in commit {log.git.entries[lost[-1]].hash[:12]} (hash {lost[-1][:12]})."
        )
    accepted = {f for each in log.entries if isinstance(each, Registration) for f in each.faults}
    log.faults = [fault for fault in log.faults if fault not in accepted]
    return log


def _read_entry(log: Log, number: int, line: bytes) -> None:
    # A fault's wording is what an amendment accepts, so it tells this damage from any other.
    before, log.head = log.head, sha256_of(line)
    unreadable = f"Entry {number} cannot be read (its hash is now {log.head[:12]})."
    try:
        fields: dict[str, Any] = {**pydantic_core.from_json(line, allow_inf_nan=False)}
        claimed = fields.pop("hash")
    except (ValueError, TypeError, KeyError):
        return log.faults.append(unreadable)
    is_intact = (actual := digest_of(fields)) == claimed
    if is_intact and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
        raise InputError(
            f"{printable(str(log.path))} has an entry in format {fields['format']}, and this "
            f"howsure reads format {FORMAT}. Upgrade howsure to open it."
        )
    log.head = claimed if isinstance(claimed, str) else log.head
    try:
        entry = ENTRY.validate_python({**fields, "hash": claimed})
    except pydantic.ValidationError:
        return log.faults.append(unreadable)
    if not is_intact:
        log.faults.append(f"Entry {number} was changed (its hash is now {actual[:12]}).")
    elif entry.previous != before:
        log.faults.append(
            f"Entry {number} (hash {actual[:12]}) is not where it was written: what came before it "
            "was removed, moved or rewritten."
        )
    return log.entries.append(entry)


MOST_CHARACTERS = 1000


def check_text(text: str, what: str) -> None:
    if not text.strip() or len(text) > MOST_CHARACTERS:
        raise InputError(f"{what} takes from 1 to {MOST_CHARACTERS:,} characters.")
    if text.encode(errors="replace").decode() != text:
        raise InputError(f"{what} has bytes that are not text in this terminal's encoding.")
