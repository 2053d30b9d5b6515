"""A path as a user gave it, and the digest of its file."""

import hashlib
import os
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.wording import printable, shortened

_NO_NAME_ON_WINDOWS = 123  # As a pattern such as *.csv is.


def path_from(given: object) -> Path:
    """With `~` as the home folder. Asking whether it exists then raises no error."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"Expected the path of a file, but got a value of type {type(given).__name__}."
        )
    text = os.fsdecode(given)
    try:
        # Path.expanduser fails on a name that only starts with a tilde, such as ~old.csv.
        (path := Path(os.path.expanduser(text))).stat()  # noqa: PTH111
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        if getattr(error, "winerror", None) == _NO_NAME_ON_WINDOWS:
            return path
        reason = getattr(error, "strerror", None) or "no file can have such a name"
        raise InputError(f"Cannot use {printable(shortened(text, 200))}: {reason}.") from error
    return path


def named_path(given: str | os.PathLike[str]) -> tuple[str | None, str]:
    """The name and the path in `new=path`, unless only the whole can be a path, as `day=3` may."""
    text = os.fsdecode(given)
    name, _, path = text.partition("=")
    is_name = isinstance(given, str) and name.strip() and path and os.sep not in name
    if is_name and not path_from(text).exists() and path_from(path).exists():
        return name.strip(), path
    return None, text


def sha256_of(file: Path | bytes) -> str:
    """A reader that holds the bytes passes those, so that the digest is of just what it read."""
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
