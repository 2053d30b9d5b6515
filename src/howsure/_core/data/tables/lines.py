"""Text files whose lines match one another, each read as a column."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from howsure._core.data.tables import limits
from howsure._core.data.tables.join import Join, Placed
from howsure._core.data.tables.names import plainest
from howsure._core.data.tables.part import Part
from howsure._core.data.tables.source import Source, stack
from howsure._core.data.tables.text import decode
from howsure._core.errors import InputError
from howsure._core.fingerprints import sha256_of
from howsure._core.wording import counted, listed, printable


@dataclass(frozen=True)
class LineFiles:
    """In place of a table."""

    paths: Sequence[str | os.PathLike[str]]


def read_lines(files: LineFiles) -> Join:
    """A column goes by its file's stem; or if another has that too, by its name, or its path."""
    paths = [Path(each) for each in files.paths]
    headers = plainest([(path.stem, path.name, str(path)) for path in paths], paths)
    sources = [_read(path, header) for path, header in zip(paths, headers, strict=True)]
    if len({each.record.rows for each in sources}) > 1:
        sizes = listed((f"{s.name} has {counted(s.record.rows, 'line')}" for s in sources), most=9)
        raise InputError(f"The files must match line for line, but {sizes}.")
    return Join([Placed(each) for each in sources])


def _read(path: Path, header: str) -> Source:
    name = printable(str(path))
    try:
        if path.stat().st_size > limits.TEXT_BYTES:
            raise InputError(f"{name} is larger than {limits.TEXT_BYTES // 10**9} GB, the limit.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be opened ({error.strerror}).") from error
    text, notes = decode(content, name)
    # Only a newline ends a line: a text may hold the other separators of Unicode.
    lines = text.removesuffix("\n").split("\n")
    part = Part(
        name=name,
        format="lines of text",
        headers=[header],
        columns={0: pl.Series(lines, dtype=pl.String)},
        unit="line",
        places=np.arange(1, len(lines) + 1),
        notes=notes,
    )
    return stack([part], name=str(path), stem=header, paths=[path], digests=[sha256_of(content)])
