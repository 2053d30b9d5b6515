"""Unpacks compressed files and zip archives, up to the limit on size."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from howsure._core.errors import InputError
from howsure._core.tables import limits

ZIP_FAILURES = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_ZIP_STEP = 2**24


@dataclass(frozen=True)
class Compression:
    name: str
    opening: bytes  # a pattern
    step: int  # no input of this many bytes unpacks to much more than 100 MB
    start: Callable[[], tuple[Any, type[Exception]]]  # a decompressor, and what it raises


def _bzip2() -> tuple[Any, type[Exception]]:
    import bz2  # Some builds of Python lack this and lzma.

    return bz2.BZ2Decompressor(), OSError


def _xz() -> tuple[Any, type[Exception]]:
    import lzma

    return lzma.LZMADecompressor(memlimit=2**31), lzma.LZMAError


def _zstd() -> tuple[Any, type[Exception]]:
    import zstandard

    return zstandard.ZstdDecompressor(max_window_size=2**31).decompressobj(), zstandard.ZstdError


_COMPRESSIONS = (
    Compression("gzip", rb"\x1f\x8b", 2**16, lambda: (zlib.decompressobj(31), zlib.error)),
    Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", 2**7, _bzip2),
    Compression("xz", rb"\xfd7zXZ\x00", 2**14, _xz),
    Compression("Zstandard", rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", 2**12, _zstd),
)


def compression_of(content: bytes) -> Compression | None:
    """By its first bytes, since a browser may unpack a file and leave its name."""
    return next((each for each in _COMPRESSIONS if re.match(each.opening, content)), None)


def decompressed(content: bytes, compression: Compression, name: str) -> bytes:
    """Of all its streams. The modules' own file readers pass over some that are cut or damaged."""
    whole, at, end = io.BytesIO(), 0, len(content.rstrip(b"\0"))
    while at < end:
        stream, failure = compression.start()
        while not stream.eof:
            piece = content[at : at + compression.step]
            at += len(piece)
            try:
                whole.write(stream.decompress(piece))
            except failure as error:
                raise damaged(name, compression.name) from error
            if not piece:
                raise damaged(name, compression.name)
            check_unpacked(whole.tell(), name)
        at -= len(stream.unused_data)
    return whole.getvalue()


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def zip_archive(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield archive
    except InputError:
        raise
    except ZIP_FAILURES as error:
        raise damaged(name, "zip") from error


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its files, without those that macOS and Windows add."""
    return [
        member
        for member in archive.infolist()
        if (path := PurePosixPath(member.filename.replace("\\", "/"))).name
        and not member.is_dir()
        and "__MACOSX" not in path.parts
        and not path.name.startswith(".")
        and path.name.lower() not in ("thumbs.db", "desktop.ini")
    ]


def opened_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str
) -> io.BufferedIOBase:
    # Python unpacks the other methods with no bound on their size.
    if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{name} has a password, or is packed by an unusual method. Unpack it, and give what "
            "it holds."
        )
    return archive.open(member)  # type: ignore[return-value]


def unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    """In steps, since a member may hold more than it declares. Its checksum then fails."""
    check_unpacked(member.file_size, name)
    whole = io.BytesIO()
    with opened_member(archive, member, name) as file:
        while piece := file.read(_ZIP_STEP):
            whole.write(piece)
    return whole.getvalue()


def check_unpacked(size: int, name: str) -> None:
    if size > limits.TEXT_BYTES:
        raise InputError(
            f"{name} unpacks to more than {limits.TEXT_BYTES // 10**9} GB, which is the limit. "
            "Save it as Parquet, or as a folder of smaller files."
        )


def damaged(name: str, format: str) -> InputError:
    return InputError(
        f"{name} is cut short or damaged, and cannot be read as {format}. Copy or write it again."
    )
