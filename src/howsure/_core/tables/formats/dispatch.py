"""Unpacks a file, tells its format, and hands it to the reader of that format."""

import re
import sys
import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.tables import limits
from howsure._core.tables.files import compression as archives
from howsure._core.tables.files import extensions
from howsure._core.tables.files.finding import Files, unreadable, with_partitions
from howsure._core.tables.formats.arrow import read_arrow, read_parquet
from howsure._core.tables.formats.csv import read_delimited
from howsure._core.tables.formats.excel import read_workbook
from howsure._core.tables.formats.json import read_json
from howsure._core.tables.formats.numpy import read_npy, read_npz
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable
from howsure._core.wording import listed, quoted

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


def read_file(path: Path, files: Files, name: str, wanted: Wanted) -> tuple[RawTable, str]:
    """One file's cells, and the SHA-256 of its bytes."""
    if not extensions.is_table(path.name):
        raise _other_format(extensions.ending_of(path.name), name)
    if path.suffix.lower() in (*extensions.PARQUET, *extensions.ARROW):
        try:
            digest = sha256_of(path)
        except OSError as error:
            raise unreadable(name, error) from error
        read = read_parquet if path.suffix.lower() in extensions.PARQUET else read_arrow
        part = read(path, name, wanted)
    else:
        content = content_of(path, name)
        part, digest = read_content(content, files, name, wanted), content.digest
    return with_partitions(part, path, files, wanted), digest


def read_content(content: Content, files: Files, name: str, wanted: Wanted) -> RawTable:
    data, ending = content.data, content.ending
    if ending in extensions.SEPARATORS:
        part = read_delimited(data, name, wanted, extensions.SEPARATORS[ending])
    elif ending in extensions.JSON:
        part = read_json(data, name, wanted, ending in extensions.JSON_LINES or files.in_parts)
    elif ending in extensions.WORKBOOK:
        part = read_workbook(data, name, wanted, files.sheet)
    elif ending in extensions.PARQUET:
        part = read_parquet(data, name, wanted)
    elif ending in extensions.ARROW:
        part = read_arrow(data, name, wanted)
    elif ending == ".npz":
        part = read_npz(data, name, wanted)
    elif ending == ".npy":
        part = read_npy({files.stems()[0]: data}, name, wanted)
    else:
        raise _other_format(ending, name)
    return replace(part, format=f"{part.format} ({content.packing})") if content.packing else part


def content_of(path: Path | None, name: str) -> Content:
    """Of a file, or else of standard input."""
    try:
        size = len(_piped(sys.stdin)) if path is None else path.stat().st_size
        if size > limits.TEXT_BYTES:
            raise InputError(
                f"{name} is larger than {limits.TEXT_BYTES // 10**9} GB, which is the limit for "
                "its format. Save it as Parquet, or as a folder of smaller files."
            )
        data = _piped(sys.stdin) if path is None else path.read_bytes()
    except OSError as error:
        raise unreadable(name, error) from error
    ending, digest, packing = extensions.ending_of(path.name if path else ""), sha256_of(data), ""
    if compression := archives.compression_of(data):
        data, packing = archives.decompressed(data, compression, name), compression.name
    is_named_zip = path is not None and path.suffix.lower() == ".zip"
    if archives.is_zip(data) and (is_named_zip or ending not in (*extensions.WORKBOOK, ".npz")):
        with archives.zip_archive(data, name) as archive:
            members = archives.members_of(archive)
            if not (ending := _zipped_format([each.filename for each in members])):
                member, packing = _only_table(members, name), "zip"
                data = archives.unzipped(archive, member, name)
                ending = Path(member.filename).suffix.lower()
    if ending not in (*extensions.TABLES, *extensions.PICKLES):
        ending = next((e for e, opening in _OPENINGS.items() if re.match(opening, data)), ".csv")
    return Content(data, ending, packing, digest)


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


def _other_format(ending: str, name: str) -> InputError:
    if ending in extensions.PICKLES:
        return InputError(
            f"{name} is a pickle, which is never opened, since that can run any code. Save a frame "
            'with frame.to_parquet("test.parquet"), and arrays or tensors with '
            'numpy.savez("test.npz", y=y, p=p), after tensor.detach().float().cpu().numpy().'
        )
    if ending in (".tar", ".tgz"):
        return InputError(f"{name} is a tar archive. Unpack it, and give the file or the folder.")
    return InputError(
        f"{name} is not in a format that can be read. Save it as {extensions.USUAL}, or rename it "
        "if it is one of those."
    )
