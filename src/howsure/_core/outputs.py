"""Writing a file, whole or not at all, and never over someone's work.

A file is replaced only if it shows that howsure wrote it. A page, a PDF and saved JSON say so
themselves. What people go on to edit must also match its checksum: that is the last line of
Markdown, LaTeX, YAML and SVG, and a hidden file beside a table or a PNG.
"""

import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from howsure._core.errors import InputError, refusing
from howsure._core.files import path_from, sha256_of
from howsure._core.wording import listed, printable, quoted

REPORT_ENDINGS = (".html", ".pdf", ".md", ".tex", ".json", ".yaml")
TABLE_ENDINGS = (".csv", ".parquet")
CHART_ENDINGS = (".pdf", ".svg", ".png")

_COMMENTS = {".md": b"[//]: # (%s)", ".tex": b"%% %s", ".yaml": b"# %s", ".svg": b"<!-- %s -->"}
_CHECKSUM = b"Written by howsure, checksum "
_GENERATOR = b'<meta name="generator" content="howsure">'
_KEYWORDS = b"/Keywords(evaluation, howsure)"
# Saved JSON opens with its format, and then its kind or, for a report, these three fields.
_SAVED = re.compile(
    rb'\{\s*"format": ?\d+,\s*(?:"kind": ?"(calibrator|sample|stress run|study analysis)"'
    rb'|"title": ?".*",\s*"about": ?.*,\s*"task":)'
)
_HEAD_BYTES = 2**16
_NOT_OURS = "may be an input or your own work"
_CHANGED = "has changed since howsure wrote it"


@dataclass
class Batch:
    """Drafts with the files that they are to replace, and what to do once they have."""

    drafts: list[tuple[Path, Path]] = field(default_factory=list)
    new_folders: list[Path] = field(default_factory=list)
    afterwards: list[Callable[[], None]] = field(default_factory=list)

    def make_folder(self, folder: Path) -> None:
        """It goes again if it stays empty."""
        with _explaining(folder, "write to the folder"):
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                self.new_folders.append(folder)


_BATCH: ContextVar[Batch | None] = ContextVar("batch", default=None)


def checked_output(
    path: str | os.PathLike[str],
    inputs: Iterable[Path],
    endings: Sequence[str],
    kind: str | None = None,
    *,
    is_written: bool = True,
) -> Path:
    """Found out before the work is done, not after it. `kind` is what a `.json` is to hold."""
    target, name = path_from(path), printable(os.fspath(path))
    if target.suffix.lower() not in endings:
        raise InputError(
            f"Cannot tell a format from the ending of {quoted(target.name)}. "
            f"End the name in {listed(endings, len(endings), last='or')}."
        )
    with _explaining(target):
        if target.exists() and any(_is_same(target, each) for each in inputs):
            raise InputError(f"{name} is an input, and would be overwritten. Choose another name.")
        if fault := _obstacle(Path(os.path.realpath(target))):
            raise InputError(f"Cannot write {name}: {fault}.")
        if is_written:
            _refuse_loss(target, kind)
    return target


def _is_same(target: Path, other: Path) -> bool:
    try:
        return target.samefile(other)
    except (OSError, ValueError):  # A pattern, or a fault that its reader will explain.
        return False


def _obstacle(real: Path) -> str | None:
    if not real.parent.is_dir():
        return "its folder does not exist"
    if real.exists() and not real.is_file():
        return "it is a folder" if real.is_dir() else "it is not an ordinary file"
    if real.exists() and not os.access(real, os.W_OK):
        return "it is read-only"
    return None if os.access(real.parent, os.W_OK) else "you may not write to its folder"


def _refuse_loss(target: Path, kind: str | None) -> None:
    if target.exists() and target.stat().st_size and (reason := _reason_to_keep(target, kind)):
        raise InputError(
            f"{printable(str(target))} {reason}, so it is not overwritten. Choose another name, "
            "or move it away."
        )


def _reason_to_keep(file: Path, kind: str | None) -> str | None:
    match ending := file.suffix.lower():
        case ".html":
            return None if _GENERATOR in _head(file, _HEAD_BYTES) else _NOT_OURS
        case ".json":
            if (found := _kind_in(_head(file, _HEAD_BYTES))) is None:
                return _NOT_OURS
            return None if kind in (None, found) else f"holds a {found} and not a {kind}"
        case ".pdf":
            if _KEYWORDS not in (content := file.read_bytes()):
                return _NOT_OURS
            # A viewer appends a reader's notes, with an end mark of their own.
            return None if content.count(b"%%EOF") == 1 else _CHANGED
        case ".md" | ".tex" | ".yaml" | ".svg":
            if _CHECKSUM not in (content := file.read_bytes().replace(b"\r\n", b"\n")):
                return _NOT_OURS
            body = content.removesuffix(b"\n").rpartition(b"\n\n")[0]
            return None if _signed(body, ending) == content else _CHANGED
        case _:
            if not (record := _checksum_file(file)).is_file():
                return _NOT_OURS
            return None if _head(record, 64) == sha256_of(file).encode() else _CHANGED


def _head(file: Path, size: int) -> bytes:
    with file.open("rb") as opened:
        return opened.read(size)


def _kind_in(saved: bytes) -> str | None:
    found = _SAVED.match(saved)
    return found and (found[1] or b"report").decode()


def _signed(text: bytes, ending: str) -> bytes:
    body = text.rstrip(b"\n")
    line = _COMMENTS[ending] % (_CHECKSUM + sha256(body).hexdigest()[:12].encode())
    return b"%s\n\n%s\n" % (body, line)


def _checksum_file(table: Path) -> Path:
    real = Path(os.path.realpath(table))
    # A long name leaves no room for more, and two tables that share a start only cost a refusal.
    return real.with_name(f".{os.fsdecode(os.fsencode(real.name)[:240])}.howsure")


def write_table(target: Path, content: bytes) -> None:
    """With the checksum by which a later run knows that nobody has added to it."""
    with all_or_none():
        write_whole(target, content)
        _draft(_checksum_file(target), f"{sha256(content).hexdigest()}\n".encode())


def write_whole(target: Path, content: bytes, *, with_checksum: bool = True) -> None:
    """A crash or a full disk leaves the earlier file as it was.

    That file is checked again, since it may have been edited while the work was done. Nothing is
    lost where `content` starts with all of it, as a log's does.
    """
    if with_checksum and (ending := target.suffix.lower()) in _COMMENTS:
        content = _signed(content, ending)
    with _explaining(target):
        if target.is_file() and not content.startswith(_head(target, len(content) + 1)):
            _refuse_loss(target, _kind_in(content))
    _draft(target, content)


def _draft(target: Path, content: bytes) -> None:
    with all_or_none() as batch, _explaining(target):
        real = Path(os.path.realpath(target))
        draft = real.with_name(f".howsure-{secrets.token_hex(8)}.tmp")
        batch.drafts.append((draft, real))
        with draft.open("xb") as file:
            with suppress(OSError):  # There is no earlier file, or this disk has no permissions.
                shutil.copymode(real, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def all_or_none() -> Iterator[Batch]:
    """Files that belong together take their places only once all of them are on the disk."""
    if (batch := _BATCH.get()) is not None:
        yield batch
        return
    token = _BATCH.set(batch := Batch())
    try:
        yield batch
        for draft, real in batch.drafts:
            with _explaining(real):
                draft.replace(real)
    finally:
        _BATCH.reset(token)
        for draft, _ in batch.drafts:
            with suppress(OSError):
                draft.unlink()
        for folder in batch.new_folders:
            with suppress(OSError):
                folder.rmdir()
    for step in batch.afterwards:
        step()


def _explaining(target: Path, deed: str = "write") -> AbstractContextManager[None]:
    name = printable(str(target))
    return refusing((OSError,), lambda error: f"Cannot {deed} {name}: {error.strerror}.")
