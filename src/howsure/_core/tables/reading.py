"""From what a user gave to a `Table`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.forks import refuse_after_fork
from howsure._core.tables.files import extensions
from howsure._core.tables.files.encoding import decode
from howsure._core.tables.files.finding import (
    PIPED,
    PIPED_NAME,
    PIPED_STEM,
    Files,
    column_names,
    find_files,
    opening,
)
from howsure._core.tables.files.unpacking import content_of
from howsure._core.tables.formats.arrow import read_arrow, read_parquet
from howsure._core.tables.formats.csv import read_csv
from howsure._core.tables.formats.excel import read_workbook
from howsure._core.tables.formats.frames import read_frame
from howsure._core.tables.formats.huggingface import refuse_unlike_numbering
from howsure._core.tables.formats.json import read_json
from howsure._core.tables.formats.numpy import read_npy, read_npz
from howsure._core.tables.input_table import InputTable, from_columns, stack
from howsure._core.tables.join import Aligned, Join, join, side_by_side
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.raw_table import RawTable
from howsure._core.tables.table import Table
from howsure._core.wording import counted, listed, option, printable

# Of these, only the wanted columns are loaded, and not the whole file.
_READ_FROM_DISK = {
    **dict.fromkeys(extensions.PARQUET, read_parquet),
    **dict.fromkeys(extensions.ARROW, read_arrow),
}


@dataclass(frozen=True)
class LineFiles:
    """In place of a table: text files whose lines match one another, each of them a column."""

    paths: Sequence[str | os.PathLike[str]]


def read_table(
    sources: Sequence[object],
    *,
    names: Sequence[str],
    id: str | None = None,
    within: Sequence[str] = (),
    keep_all: bool = False,
    called: str = "the table",
    echoed: Sequence[str] = (),
) -> Table:
    """Read paths and frames as one table, joined on the column `id` and then sorted by it.

    NumPy arrays have no ids, and are matched by position. The path `-` is standard input.
    `names` is all that the user may have meant as a column: names, patterns with one `*`, and
    `STEM.column`. They need not exist. They pick the header row, the separator and the sheet,
    and but for `keep_all`, only the columns that they match are kept. An id may have several rows
    if they differ `within` those columns. A lone frame is `called` so in messages. Of the columns
    that a sheet has `echoed`, perhaps altered on the way, the largest table's copy counts.
    """
    if sources and isinstance(sources[0], LineFiles):
        refuse_after_fork("polars")
        return Table(_read_lines(sources[0]))
    files = _files_of(sources)
    has_ids = [found is None or not found.are_columns for found in files]
    if sum(has_ids) > 1 and id is None:
        raise without_id(sum(has_ids))
    if not all(has_ids):
        _refuse_unknown_order([e for e, is_table in zip(files, has_ids, strict=True) if is_table])
    read = _read_all(sources, files, names if id is None else [*names, id], keep_all, called)
    if id is not None and all(has_ids):
        return Table(join(read, id, within), echoed)
    return Table(side_by_side(read, id, within), echoed)


def read_sources(sources: Sequence[object], names: Sequence[str]) -> list[InputTable]:
    """With all their columns, and not joined. `read_table` takes them, or parts of them."""
    return _read_all(sources, _files_of(sources), names, True, "the table")


def _files_of(sources: Sequence[object]) -> list[Files | None]:
    refuse_after_fork("polars")
    if not sources:
        raise InputError("There is no table to read. Give a file or a data frame.")
    return [
        find_files(os.fsdecode(e)) if isinstance(e, str | os.PathLike) else None for e in sources
    ]


def _read_all(
    sources: Sequence[object],
    files: Sequence[Files | None],
    names: Sequence[str],
    keep_all: bool,
    called: str,
) -> list[InputTable]:
    read = []
    for source, found, stem in zip(sources, files, distinct_stems(files), strict=True):
        wanted = Wanted(names, stem, keep_all)
        if isinstance(source, InputTable):
            read.append(source)
        elif found is None:
            name = stem if len(sources) > 1 else called
            read.append(stack([read_frame(source, name, wanted)], name=name, stem=stem))
        else:
            read.append(_read_files(found, stem, wanted))
    refuse_unlike_numbering(read)
    return read


def without_id(tables: int) -> InputError:
    return InputError(
        f"The {tables} tables can be joined only by id, never by position. Name the column that "
        f"identifies a row in each with {option('id')}. To stack files with the same columns "
        "instead, give their folder or a quoted pattern."
    )


def _refuse_unknown_order(tables: Sequence[Files | None]) -> None:
    if len(tables) > 1 or not all(each is None or each.in_order for each in tables):
        raise InputError(
            "A .npy file has no ids, so it is matched by position, and the rows of several files "
            "have no fixed order. Give it beside a single file, or save it in a table with ids."
        )


def _read_files(files: Files, stem: str, wanted: Wanted) -> InputTable:
    paths = files.paths or [None]  # Standard input has no path.
    named = list(zip(paths, files.names() or [PIPED_NAME], strict=True))
    if files.are_columns and files.in_parts:
        contents = [content_of(path, name) for path, name in named]
        arrays = dict(zip(column_names(files.paths), (e.data for e in contents), strict=True))
        parts = [read_npy(arrays, printable(files.given), wanted)]
        digests = [each.digest for each in contents]
    else:
        read = [read_file(path, files, name, wanted) for path, name in named]
        parts, digests = [part for part, _ in read], [digest for _, digest in read]
    return stack(
        parts,
        name=files.given,
        stem=stem,
        paths=files.paths,
        digests=digests,
        notes=files.notes,
        in_parts=files.in_parts and not files.are_columns,
    )


def distinct_stems(files: Sequence[Files | None]) -> list[str]:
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
        origin = {"stem": header, "paths": own, "digests": [content.digest], "notes": notes}
        sources.append(from_columns({header: lines}, "lines of text", "line", name=name, **origin))
    if len({each.record.rows for each in sources}) > 1:
        sizes = listed((f"{s.name} has {counted(s.record.rows, 'line')}" for s in sources), most=9)
        raise InputError(f"The files must match line for line, but {sizes}.")
    return Join([Aligned(each) for each in sources])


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
        raw = read_workbook(data, name, wanted, files.sheet)
        # An empty cell may be an empty list. It is blank text, as in a CSV file.
        whole = {at: e for at, e in raw.columns.items() if wanted.is_whole(raw.headers[at])}
        blank = {at: e.fill_null("") for at, e in whole.items() if e.dtype == pl.String}
        return replace(raw, columns={**raw.columns, **blank})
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
