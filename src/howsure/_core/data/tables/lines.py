"""Text files whose lines match one another, each read as a column."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from howsure._core.data.tables.files import PIPED, PIPED_NAME, PIPED_STEM, column_names
from howsure._core.data.tables.formats import content_of
from howsure._core.data.tables.join import Join, Placed
from howsure._core.data.tables.part import Part
from howsure._core.data.tables.source import Source, stack
from howsure._core.data.tables.text import decode
from howsure._core.errors import InputError
from howsure._core.wording import counted, listed, printable


@dataclass(frozen=True)
class LineFiles:
    """In place of a table."""

    paths: Sequence[str | os.PathLike[str]]


def read_lines(files: LineFiles) -> Join:
    given = [os.fspath(each) for each in files.paths]
    paths = [Path(PIPED_STEM if each == PIPED else each) for each in given]
    sources = [
        _read(None if each == PIPED else path, header)
        for each, path, header in zip(given, paths, column_names(paths), strict=True)
    ]
    if len({each.record.rows for each in sources}) > 1:
        sizes = listed((f"{s.name} has {counted(s.record.rows, 'line')}" for s in sources), most=9)
        raise InputError(f"The files must match line for line, but {sizes}.")
    return Join([Placed(each) for each in sources])


def _read(path: Path | None, header: str) -> Source:
    given = PIPED_NAME if path is None else str(path)
    name = printable(given)
    content = content_of(path, name)
    text, notes = decode(content.data, name)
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
    paths = [] if path is None else [path]
    return stack([part], name=given, stem=header, paths=paths, digests=[content.digest])
