"""Writing a file, whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.paths import path_from
from howsure._core.wording import listed, printable, quoted

REPORT_ENDINGS = (".html", ".pdf", ".md", ".tex", ".json", ".yaml")
TABLE_ENDINGS = (".csv", ".parquet")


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
    path: str | os.PathLike[str], inputs: Iterable[Path], endings: Sequence[str]
) -> Path:
    """Found out before the work is done, not after it."""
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
        return "it is a folder" if real.is_dir() else "it is no ordinary file"
    if real.exists() and not os.access(real, os.W_OK):
        return "it is read-only"
    return None if os.access(real.parent, os.W_OK) else "you may not write to its folder"


def write_whole(target: Path, content: bytes) -> None:
    """A crash or a full disk leaves the earlier file as it was."""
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


@contextmanager
def _explaining(target: Path, deed: str = "write") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {deed} {printable(str(target))}: {error.strerror}.") from error
