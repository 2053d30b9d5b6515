"""The bytes of a file or of standard input, unpacked up to the limit on size."""

import codecs
import io
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from howsure._core.errors import InputError, refusing
from howsure._core.files import sha256_of
from howsure._core.tables import limits
from howsure._core.tables.files import extensions
from howsure._core.tables.files.finding import opening
from howsure._core.wording import listed, quoted

ZIP_FAILURES = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


# How each starts, and a number of bytes that never unpack to much more than 100 MB.
_COMPRESSIONS = {
    "gzip": (rb"\x1f\x8b", 2**16),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", 2**7),
    "xz": (rb"\xfd7zXZ\x00", 2**14),
    "Zstandard": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", 2**12),
}


def _decompressor(compression: str) -> tuple[Any, type[Exception]]:
    """With what it raises."""
    if compression == "gzip":
        return zlib.decompressobj(31), zlib.error
    if compression == "bzip2":
        import bz2  # Some builds of Python lack this and lzma.

        return bz2.BZ2Decompressor(), OSError
    if compression == "xz":
        import lzma

        return lzma.LZMADecompressor(memlimit=2**31), lzma.LZMAError
    largest_window = {zstd().DecompressionParameter.window_log_max: 31}
    return zstd().ZstdDecompressor(options=largest_window), zstd().ZstdError


def zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _decompressed(content: bytes, compression: str, step: int, name: str) -> bytes:
    """Of all its streams. The modules' own file readers pass over some that are cut or damaged."""
    whole, at, end = io.BytesIO(), 0, len(content.rstrip(b"\0"))
    while at < end:
        stream, failure = _decompressor(compression)
        with refusing((failure, EOFError), damaged(name, compression)):
            while not stream.eof:
                if not (piece := content[at : at + step]):
                    raise EOFError
                at += len(piece)
                whole.write(stream.decompress(piece))
                check_unpacked(whole.tell(), name)
        at -= len(stream.unused_data)
    return whole.getvalue()


@contextmanager
def zip_archive(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    with refusing(ZIP_FAILURES, damaged(name, "zip")), zipfile.ZipFile(io.BytesIO(content)) as file:
        yield file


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


def opened_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> IO[bytes]:
    # Python unpacks the other methods with no bound on their size.
    if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{name} has a password, or is packed by an unusual method. Unpack it, and give what "
            "it holds."
        )
    return archive.open(member)


def unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    """In steps, since a member may hold more than it declares. Its checksum then fails."""
    check_unpacked(member.file_size, name)
    with opened_member(archive, member, name) as file:
        shutil.copyfileobj(file, whole := io.BytesIO(), 2**24)
    return whole.getvalue()


def check_unpacked(size: int, name: str) -> None:
    if size > limits.TEXT_BYTES:
        raise InputError(
            f"{name} unpacks to more than {limits.TEXT_BYTES // 10**9} GB, which is the limit. "
            "Save it as Parquet, or as a folder of smaller files."
        )


def damaged(name: str, format: str) -> str:
    remedy = "Copy or write it again."
    return f"{name} is cut short or damaged, and cannot be read as {format}. {remedy}"


# For what has no ending to go by: standard input, and a file such as test.gz.
_OPENINGS = {
    ".parquet": rb"PAR1[\0-\x1f]",
    ".arrow": rb"ARROW1\0|FEA1\0|\xff{4}",
    ".npy": rb"\x93NUMPY",
    ".pkl": rb"\x80[\2-\5]",
    ".tar": rb"(?s:.{257})ustar[\0 ]",
    ".json": rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+(?:\{[\s\0]*+"|\[[\s\0]*+[\[{\]])',
}


@dataclass(frozen=True)
class Content:
    """What a file holds, once it is unpacked."""

    data: bytes
    ending: str
    packing: str  # such as "gzip", or nothing
    digest: str  # of the file as it is


def content_of(path: Path | None, name: str) -> Content:
    """Of a file, or else of standard input."""
    with opening(name):
        size = len(_piped(sys.stdin)) if path is None else path.stat().st_size
        if size > limits.TEXT_BYTES:
            raise InputError(
                f"{name} is larger than {limits.TEXT_BYTES // 10**9} GB, which is the limit for "
                "its format. Save it as Parquet, or as a folder of smaller files."
            )
        data = _piped(sys.stdin) if path is None else path.read_bytes()
    ending, digest, packing = extensions.ending_of(path.name if path else ""), sha256_of(data), ""
    # By its first bytes, since a browser may unpack a file and leave its name.
    for compression, (start, step) in _COMPRESSIONS.items():
        if not packing and re.match(start, data):
            data, packing = _decompressed(data, compression, step, name), compression
    is_named_zip = path is not None and path.suffix.lower() == ".zip"
    is_zip = data.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if is_zip and (is_named_zip or ending not in (*extensions.WORKBOOK, ".npz")):
        with zip_archive(data, name) as archive:
            members = members_of(archive)
            if not (ending := _zipped_format([each.filename for each in members])):
                member, packing = _only_table(members, name), "zip"
                data = unzipped(archive, member, name)
                ending = Path(member.filename).suffix.lower()
    if ending not in (*extensions.TABLES, *extensions.PICKLES):
        ending = next((e for e, start in _OPENINGS.items() if re.match(start, data)), ".csv")
    return Content(data, ending, packing, digest)


def first_lines(path: Path, size: int = 4096) -> list[str]:
    """The whole lines in a file's first bytes, to tell its format by. None if it cannot be read."""
    data = _first_bytes(path, size)
    lines = _roughly_decoded(data).splitlines()
    return lines[:-1] if len(data) == size else lines


def first_text(path: Path, size: int = 4096) -> str:
    """The same for a format without lines, such as JSON."""
    return _roughly_decoded(_first_bytes(path, size))


def _first_bytes(path: Path, size: int) -> bytes:
    try:
        if not path.is_file():  # A pipe can be read only once.
            return b""
        with path.open("rb") as file:
            data = file.read(size)
            for compression, (start, step) in _COMPRESSIONS.items():
                if re.match(start, data):
                    file.seek(0)
                    (stream, failure), data = _decompressor(compression), b""
                    with suppress(failure, EOFError):
                        while len(data) < size and (piece := file.read(min(step, size))):
                            data = (data + stream.decompress(piece))[:size]
                    break
    except OSError:
        return b""
    return data


def _roughly_decoded(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


@lru_cache(maxsize=1)
def _piped(stream: Any) -> bytes:
    """It is kept, as a command may read its table more than once."""
    if stream is None or stream.isatty():
        raise InputError(
            "A file given as - is read from standard input, but nothing is piped in. Pipe a table "
            "into the command, or give a path."
        )
    if not hasattr(stream, "buffer"):
        return str(stream.read(limits.TEXT_BYTES + 1)).encode(errors="surrogatepass")
    data = bytearray()
    while len(data) <= limits.TEXT_BYTES and (piece := stream.buffer.read(2**24)):
        data += piece
    return bytes(data)


def _zipped_format(members: list[str]) -> str:
    """The ending of a format that is itself a zip archive, if this is one."""
    if "[Content_Types].xml" in members:
        return ".xlsx"
    if any(each.endswith("/data.pkl") for each in members):
        return ".pt"
    return ".npz" if members and all(each.endswith(".npy") for each in members) else ""


def _only_table(members: list[zipfile.ZipInfo], name: str) -> zipfile.ZipInfo:
    tables = [
        each
        for each in members
        if extensions.is_table(each.filename)
        and not re.match("readme|licen[cs]e", Path(each.filename).name, re.IGNORECASE)
    ]
    if len(found := tables or members) != 1 or extensions.is_packed(found[0].filename):
        held = listed(quoted(each.filename) for each in found) or "nothing"
        raise InputError(
            f"{name} holds {held}, and a zip archive is read only if it holds one plain table. "
            "Unpack it, and give the file or the folder that you mean."
        )
    return found[0]
