"""From what a user gave to a `Table`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from howsure._core.errors import InputError
from howsure._core.forks import refuse_after_fork
from howsure._core.tables.files.encoding import decode
from howsure._core.tables.files.finding import (
    PIPED,
    PIPED_NAME,
    PIPED_STEM,
    Files,
    column_names,
    find_files,
)
from howsure._core.tables.files.unpacking import content_of
from howsure._core.tables.formats.dispatch import read_file
from howsure._core.tables.formats.frames import read_frame
from howsure._core.tables.formats.huggingface import refuse_unlike_numbering
from howsure._core.tables.formats.numpy import read_npy
from howsure._core.tables.input_table import InputTable, TableSource, from_columns, stack
from howsure._core.tables.join import Aligned, Join, join, side_by_side
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.table import Table
from howsure._core.wording import counted, listed, option, printable


@dataclass(frozen=True)
class LineFiles:
    """In place of a table: text files whose lines match one another, each of them a column."""

    paths: Sequence[str | os.PathLike[str]]


def read_table(
    sources: Sequence[object],
    *,
    names: Sequence[str],
    id: str | None = None,
    rater: str | None = None,
    keep_all: bool = False,
    called: str = "the table",
    echoed: Sequence[str] = (),
) -> Table:
    """Read paths and frames as one table, joined on the column `id` and then sorted by it.

    NumPy arrays have no ids, and are matched by position. The path `-` is standard input.
    `names` is all that the user may have meant as a column: names, patterns with one `*`, and
    `STEM.column`. They need not exist. They pick the header row, the separator and the sheet,
    and but for `keep_all`, only the columns that they match are kept. With `rater`, an id may
    have several rows. A lone frame is `called` so in messages. Of the columns that a sheet
    has `echoed`, perhaps altered on the way, the largest table's copy counts.
    """
    refuse_after_fork("polars")
    if not sources:
        raise InputError("There is no table to read. Give a file or a data frame.")
    if isinstance(sources[0], LineFiles):
        return Table(_read_lines(sources[0]))
    paths = [os.fsdecode(each) if isinstance(each, str | os.PathLike) else None for each in sources]
    files = [None if path is None else find_files(path) for path in paths]
    has_ids = [found is None or not found.are_columns for found in files]
    if sum(has_ids) > 1 and id is None:
        raise InputError(
            f"The {sum(has_ids)} tables can be joined only by id, never by position. Name the "
            f"column that identifies a row in each with {option('id')}. To stack files with the "
            "same columns instead, give their folder or a quoted pattern."
        )
    if not all(has_ids):
        _refuse_unknown_order([e for e, is_table in zip(files, has_ids, strict=True) if is_table])
    read = []
    for source, path, found, stem in zip(sources, paths, files, _stems(files), strict=True):
        wanted = Wanted(names if id is None else [*names, id], stem, keep_all)
        if isinstance(source, InputTable):
            read.append(source)
        elif path is None or found is None:
            name = stem if len(sources) > 1 else called
            read.append(stack([read_frame(source, name, wanted)], name=name, stem=stem))
        else:
            read.append(_read_files(found, path, stem, wanted))
    refuse_unlike_numbering(read)
    if id is not None and all(has_ids):
        return Table(join(read, id, rater), echoed)
    return Table(side_by_side(read, id, rater), echoed)


def _refuse_unknown_order(tables: Sequence[Files | None]) -> None:
    if len(tables) > 1 or not all(each is None or each.in_order for each in tables):
        raise InputError(
            "A .npy file has no ids, so it is matched by position, and the rows of several files "
            "have no fixed order. Give it beside a single file, or save it in a table with ids."
        )


def _read_files(files: Files, given: str, stem: str, wanted: Wanted) -> InputTable:
    names = [printable(str(path) if files.in_parts else given) for path in files.paths]
    if not files.paths:
        part, digest = read_file(None, files, PIPED_NAME, wanted)
        return stack([part], name=PIPED_NAME, stem=stem, digests=[digest])
    if files.are_columns and files.in_parts:
        contents = list(map(content_of, files.paths, names))
        arrays = dict(zip(column_names(files.paths), (e.data for e in contents), strict=True))
        parts, digests = [read_npy(arrays, printable(given), wanted)], [e.digest for e in contents]
    else:
        read = [read_file(p, files, n, wanted) for p, n in zip(files.paths, names, strict=True)]
        parts, digests = [part for part, _ in read], [digest for _, digest in read]
    return stack(
        parts,
        name=given,
        stem=stem,
        paths=files.paths,
        digests=digests,
        notes=files.notes,
        in_parts=files.in_parts and not files.are_columns,
    )


def _stems(files: Sequence[Files | None]) -> list[str]:
    """A distinct stem for each source: those that clash move on to their next choice."""
    choices = [
        [*filter(None, found.stems() if found else []), f"table{number}"]
        for number, found in enumerate(files, 1)
    ]
    while True:
        taken = Counter(folded(each[0]) for each in choices)
        clashing = [each for each in choices if taken[folded(each[0])] > 1 and len(each) > 1]
        if not clashing:
            return [each[0] for each in choices]
        for each in clashing:
            del each[0]


def _read_lines(files: LineFiles) -> Join:
    given = [os.fspath(each) for each in files.paths]
    paths = [Path(PIPED_STEM if each == PIPED else each) for each in given]
    sources = []
    for each, path, header in zip(given, paths, column_names(paths), strict=True):
        name, own = (PIPED_NAME, ()) if each == PIPED else (str(path), (path,))
        content = content_of(path if own else None, printable(name))
        text, notes = decode(content.data, printable(name))
        # Only a newline ends a line: a text may hold the other separators of Unicode.
        lines = pl.Series(text.removesuffix("\n").split("\n"), dtype=pl.String)
        record = TableSource(name, "lines of text", len(lines), content.digest, own)
        sources.append(from_columns({header: lines}, record, header, "line", notes))
    if len({each.record.rows for each in sources}) > 1:
        sizes = listed((f"{s.name} has {counted(s.record.rows, 'line')}" for s in sources), most=9)
        raise InputError(f"The files must match line for line, but {sizes}.")
    return Join([Aligned(each) for each in sources])
