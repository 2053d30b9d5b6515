"""The SHA-256 of a file, as `sha256sum` prints it."""

import hashlib
from pathlib import Path


def sha256_of(file: Path | bytes) -> str:
    """A reader that holds the bytes passes those, so that the digest is of just what it read."""
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
