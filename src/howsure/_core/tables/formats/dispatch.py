"""Hands a file to the reader of its format."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.tables.files import extensions
from howsure._core.tables.files.finding import Files, opening
from howsure._core.tables.files.unpacking import content_of
from howsure._core.tables.formats.arrow import read_arrow, read_parquet
from howsure._core.tables.formats.csv import read_csv
from howsure._core.tables.formats.excel import read_workbook
from howsure._core.tables.formats.json import read_json
from howsure._core.tables.formats.numpy import read_npy, read_npz
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable
from howsure._core.wording import printable

# Of these, only the wanted columns are loaded, and not the whole file.
_READ_FROM_DISK = {
    **dict.fromkeys(extensions.PARQUET, read_parquet),
    **dict.fromkeys(extensions.ARROW, read_arrow),
}


def read_file(path: Path | None, files: Files, name: str, wanted: Wanted) -> tuple[RawTable, str]:
    """The cells of a file, or else of standard input, and the SHA-256 of its bytes."""
    if path and not extensions.is_table(path.name):
        raise _other_format(extensions.ending_of(path.name), name)
    if path and (read := _READ_FROM_DISK.get(path.suffix.lower())):
        with opening(name):
            digest = sha256_of(path)
        raw = read(path, name, wanted)
    else:
        content = content_of(path, name)
        raw, digest = _read(content.data, content.ending, files, name, wanted), content.digest
        raw = replace(raw, format=f"{raw.format} ({content.packing})") if content.packing else raw
    return with_partitions(raw, path, files, wanted) if path else raw, digest


def _read(data: bytes, ending: str, files: Files, name: str, wanted: Wanted) -> RawTable:
    if ending in extensions.SEPARATORS:
        return read_csv(data, name, wanted, extensions.SEPARATORS[ending])
    if ending in extensions.JSON:
        return read_json(data, name, wanted, ending in extensions.JSON_LINES or files.in_parts)
    if ending in extensions.WORKBOOK:
        return read_workbook(data, name, wanted, files.sheet)
    if ending in _READ_FROM_DISK:
        return _READ_FROM_DISK[ending](data, name, wanted)
    if ending == ".npz":
        return read_npz(data, name, wanted)
    if ending == ".npy":
        return read_npy({files.stems()[0]: data}, name, wanted)
    raise _other_format(ending, name)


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


def with_partitions(raw: RawTable, path: Path, files: Files, wanted: Wanted) -> RawTable:
    """Add the columns that a partitioned table keeps in its folders' names, such as `day=3`."""
    headers, columns = list(raw.headers), dict(raw.columns)
    for folder in path.relative_to(files.root).parts[:-1]:
        header, equals, value = printable(folder).partition("=")
        if equals and header not in headers:
            if wanted.among([header]):
                cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                columns[len(headers)] = pl.repeat(
                    cell, len(raw.places), dtype=pl.String, eager=True
                )
            headers.append(header)
    return replace(raw, headers=headers, columns=columns)
