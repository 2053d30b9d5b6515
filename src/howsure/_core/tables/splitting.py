"""The tables that a user gave, in parts by the value of a column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.errors import InputError
from howsure._core.tables.input_table import InputTable, unknown_column
from howsure._core.tables.join import Aligned, Join
from howsure._core.tables.names import folded, tidied
from howsure._core.tables.table import Table
from howsure._core.wording import counted, quoted


def by_value(sources: Sequence[InputTable], name: str, most: int) -> dict[str, list[InputTable]]:
    """In the order of the values. A part has none of the columns that are blank in it."""
    parts: dict[str, list[InputTable]] = {}
    for source in sources:
        if source.find(name) is None:
            raise unknown_column(name, [source.name], source.headers)
        texts = Table(Join([Aligned(source)])).column(name).texts()
        if len(blank := np.flatnonzero(texts.codes < 0)):
            raise InputError(
                f"{source.name} has no {quoted(name)} for {counted(len(blank), 'row')} "
                f"({source.locate(blank)}). Fill it in, or remove those rows."
            )
        levels, codes = np.unique([*map(tidied, texts.levels)], return_inverse=True)
        if len(levels) > most:
            raise InputError(f"{quoted(name)} has {len(levels):,} values, and the limit is {most}.")
        for level, rows in zip(levels, rows_by_code(codes[texts.codes], len(levels)), strict=True):
            parts.setdefault(str(level), []).append(_taken(source, rows))
    spellings: dict[str, str] = {}
    for value in parts:
        if (other := spellings.setdefault(folded(value), value)) != value:
            raise InputError(
                f"{quoted(name)} has both {quoted(other)} and {quoted(value)}. Spell them alike."
            )
    return dict(sorted(parts.items()))


def _taken(source: InputTable, rows: Ints) -> InputTable:
    columns = {at: each.gather(rows) for at, each in source.columns.items()}
    kept = [at for at, each in sorted(columns.items()) if not _is_blank(each)]
    return replace(
        source,
        record=replace(source.record, rows=len(rows)),
        headers=[source.headers[at] for at in kept],
        columns=dict(enumerate(columns[at] for at in kept)),
        class_names={kept.index(at): e for at, e in source.class_names.items() if at in kept},
        part_ends=np.searchsorted(rows, source.part_ends),
        places=source.places[rows],
    )


def _is_blank(cells: pl.Series) -> bool:
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").all()
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null().all()


def values_in(sources: Sequence[InputTable], name: str) -> Iterator[str]:
    for source in sources:
        if (table := Table(Join([Aligned(source)]))).has(name):
            yield from table.column(name).texts().levels
