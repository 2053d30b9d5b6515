"""Reading large JSON a record at a time."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from howsure._core.errors import ODD_JSON, InputError, refusing
from howsure._core.tables.files.finding import opening
from howsure._core.tables.files.unpacking import zstd
from howsure._core.wording import printable, shortened

MOST_RECORD_BYTES = 2**28
MOST_DEPTH = 200
HEAD_BYTES = 2**16
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NOT_A_NUMBER = re.compile(rb"NaN|-?Infinity")
_UNFINISHED = re.compile(rb"(?:\\|-|NaN?|N|-?I[nfit]{0,6})\Z")


@contextmanager
def faults_of(path: Path, tool: str) -> Iterator[None]:
    """A log that was cut short or edited can fail anywhere in a reader."""
    import ijson

    def damaged(error: Exception) -> str:  # The fault's own words may quote the log, and its keys.
        return (
            f"{printable(shortened(str(path), 200))} looks like a log of {tool}, but is cut short "
            f"or has an unknown layout ({type(error).__name__}). Have it written again."
        )

    packing = (zipfile.BadZipFile, zlib.error, zstd().ZstdError, EOFError, NotImplementedError)
    with opening(printable(str(path))), refusing((*ODD_JSON, *packing, ijson.JSONError), damaged):
        yield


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
    """Python writes NaN, which JSON lacks. Outside of texts it is passed on as null.

    It also holds the file to the limits, since ijson's memory grows with the square of the depth.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._held = b""
        self._quotes = self._depth = self._open_text = 0

    def read(self, size: int) -> bytes:
        # ijson scans an unfinished text again with every chunk, so they grow with it.
        chunk, plain = self._whole_words(size and max(size, self._open_text))
        self._check_limits(plain)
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

    def _check_limits(self, plain: bytes) -> None:
        marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote) ^ bool(self._quotes % 2))]
        depths = (
            self._depth + np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1).cumsum()
        )
        self._depth = int(depths[-1]) if len(depths) else self._depth
        if depths.max(initial=0) > MOST_DEPTH:
            raise InputError(
                f"{printable(self._file.name)} is nested more than {MOST_DEPTH} levels deep, which "
                "is the limit for a log."
            )
        if self._quotes % 2:
            self._open_text += len(plain.partition(b'"')[0])
            if self._open_text >= MOST_RECORD_BYTES:
                raise too_large(Path(self._file.name))
        if is_quote.any():
            self._open_text = len(plain) - plain.rfind(b'"') - 1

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
