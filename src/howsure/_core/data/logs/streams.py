"""Reading large JSON a record at a time."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from howsure._core.errors import InputError
from howsure._core.wording import printable, shortened

MOST_RECORD_BYTES = 2**28
HEAD_BYTES = 2**16
_NOT_A_NUMBER = re.compile(rb"NaN|-?Infinity")
_UNFINISHED = re.compile(rb"(?:\\|-|NaN?|N|-?I[nfit]{0,6})\Z")


@contextmanager
def faults_of(path: Path, tool: str) -> Iterator[None]:
    """A log that was cut short or edited can fail anywhere in a reader."""
    import ijson
    import zstandard

    damage = (ValueError, LookupError, TypeError, AttributeError, RecursionError, ArithmeticError)
    packing = (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, EOFError, NotImplementedError)
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{printable(str(path))} cannot be opened ({error.strerror}).") from error
    except (*damage, *packing, ijson.JSONError) as error:
        # The fault's own words may quote the log, and so its keys.
        raise InputError(
            f"{printable(shortened(str(path), 200))} looks like a log of {tool}, but is cut short "
            f"or has an unknown layout ({type(error).__name__}). Have it written again."
        ) from error


def head_of(path: Path, *endings: str) -> bytes:
    """Empty if it is no file with one of these endings."""
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES) if path.suffix.lower() in endings else b""
    except (OSError, ValueError):
        return b""


def too_large(path: Path) -> InputError:
    limit = MOST_RECORD_BYTES >> 20
    return InputError(
        f"{printable(str(path))} has a sample of over {limit} MB, which is the limit."
    )


def lines_of(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while line := file.readline(MOST_RECORD_BYTES):
            if len(line) == MOST_RECORD_BYTES:
                raise too_large(path)
            if line.strip():
                yield json.loads(line)


def items_at(path: Path, prefix: str) -> Iterator[Any]:
    """The values at one place of a JSON file, such as `samples.item`."""
    import ijson

    with path.open("rb") as file:
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        yield from ijson.items(_Strict(file), prefix, use_float=True)


class _Strict:
    """Python writes NaN, which JSON lacks. Outside of texts it is passed on as null."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._held = b""
        self._quotes = 0

    def read(self, size: int) -> bytes:
        chunk, plain = self._whole_words(size)
        parts, copied, seen = [], 0, 0
        if b"NaN" in plain or b"Infinity" in plain:
            for word in _NOT_A_NUMBER.finditer(plain):
                self._quotes += plain.count(b'"', seen, word.start())
                seen = word.end()
                if self._quotes % 2 == 0:
                    parts += [chunk[copied : word.start()], b"null"]
                    copied = seen
        self._quotes += plain.count(b'"', seen)
        return b"".join([*parts, chunk[copied:]])

    def _whole_words(self, size: int) -> tuple[bytes, bytes]:
        """A chunk that ends within no such word or escape, and a copy with escapes blanked."""
        while True:
            fresh = self._file.read(size)
            chunk = self._held + fresh
            plain = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            rest = _UNFINISHED.search(plain, max(len(plain) - 8, 0)) if fresh else None
            end = rest.start() if rest else len(chunk)
            self._held = chunk[end:]
            if end or not fresh:
                return chunk[:end], plain[:end]
