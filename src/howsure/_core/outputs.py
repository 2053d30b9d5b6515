"""Writing a file, whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.wording import listed, printable, quoted

REPORT_ENDINGS = (".html", ".pdf", ".md", ".tex", ".json")


def checked_output(
    path: str | os.PathLike[str], inputs: Iterable[Path], endings: Sequence[str]
) -> Path:
    """Found out before the work is done, not after it."""
    target, name = Path(path).expanduser(), printable(os.fspath(path))
    if target.suffix.lower() not in endings:
        raise InputError(
            f"Cannot tell a format from the ending of {quoted(target.name)}. "
            f"End the name in {listed(endings, last='or')}."
        )
    try:
        is_input = target.exists() and any(
            each.exists() and target.samefile(each) for each in inputs
        )
        is_folder, has_folder = target.is_dir(), target.parent.is_dir()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {name}: {error}.") from error
    if is_input:
        raise InputError(f"{name} is an input, and would be overwritten. Choose another name.")
    if is_folder or not has_folder:
        fault = "it is a folder" if is_folder else "its folder does not exist"
        raise InputError(f"Cannot write {name}: {fault}.")
    return target


def write_whole(target: Path, content: bytes) -> None:
    """A crash or a full disk leaves the earlier file as it was."""
    real = target.resolve()
    draft = real.with_name(f".howsure-{secrets.token_hex(8)}.tmp")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {printable(str(target))}: {error.strerror}.") from error
