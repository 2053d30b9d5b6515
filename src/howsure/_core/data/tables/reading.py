"""From what a user gave to a `Table`."""

import os
from collections import Counter
from collections.abc import Sequence

from howsure._core.data.tables.files import Files, find_files, read_file
from howsure._core.data.tables.frames import read_frame
from howsure._core.data.tables.join import Join, Placed, join
from howsure._core.data.tables.lines import LineFiles, read_lines
from howsure._core.data.tables.names import Wanted, folded
from howsure._core.data.tables.source import Source, stack
from howsure._core.data.tables.table import Table
from howsure._core.errors import InputError
from howsure._core.forks import refuse_after_fork
from howsure._core.wording import option, printable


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
        return Table(read_lines(sources[0]))
    paths = [os.fsdecode(each) if isinstance(each, str | os.PathLike) else None for each in sources]
    files = [None if path is None else find_files(path) for path in paths]
    if len(sources) > 1 and id is None:
        raise InputError(
            f"The {len(sources)} tables can be joined only by id, never by position. Name the "
            f"column that identifies a row in each with {option('id')}. To stack files with the "
            "same columns instead, give their folder or a quoted pattern."
        )
    read = []
    for source, path, found, stem in zip(sources, paths, files, _stems(files), strict=True):
        wanted = Wanted(names if id is None else [*names, id], stem, keep_all)
        if isinstance(source, Source):
            read.append(source)
        elif path is None or found is None:
            name = stem if len(sources) > 1 else called
            read.append(stack([read_frame(source, name, wanted)], name=name, stem=stem))
        else:
            read.append(_read_files(found, path, stem, wanted))
    return Table(Join([Placed(read[0])]) if id is None else join(read, id, rater), echoed)


def _read_files(files: Files, given: str, stem: str, wanted: Wanted) -> Source:
    read = [
        read_file(path, files, printable(str(path) if files.in_parts else given), wanted)
        for path in files.paths
    ]
    return stack(
        [part for part, _ in read],
        name=given,
        stem=stem,
        paths=files.paths,
        digests=[digest for _, digest in read],
        notes=files.notes,
        in_parts=files.in_parts,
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
