"""Joining tables that are too large to hold: rows whose ids hash alike meet in one bucket."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from io import BytesIO

import numpy as np
import polars as pl

from howsure._core.arrays import Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.results import Note
from howsure._core.tables import join
from howsure._core.tables.chunks import Hashes, id_hashes
from howsure._core.tables.input_table import InputTable
from howsure._core.tables.raw_table import RawTable
from howsure._core.tables.table import Table

_SHOWN = 5


@dataclass(frozen=True)
class Bucket:
    """Rows of one table, and their hashes. As bytes, since texts would keep others' alive."""

    packed: bytes

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Bucket":
        return cls(rows.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())

    @property
    def rows(self) -> pl.DataFrame:
        return pl.read_ipc(BytesIO(self.packed))

    def __sizeof__(self) -> int:
        return len(self.packed)


def hashed(source: InputTable, id: str, skipped: int) -> Bucket:
    columns = {str(index): values for index, values in source.columns.items()}
    return Bucket.of(pl.DataFrame({**columns, "hash": id_hashes(source, id)})[skipped:])


def dealt(ends: Hashes, *buckets: Bucket) -> list[Bucket]:
    """One for each range of hashes."""
    rows = pl.concat([each.rows for each in buckets])
    ranges = np.searchsorted(ends, rows["hash"].to_numpy(), "right")
    return [Bucket.of(rows.filter(ranges == at)) for at in range(len(ends) + 1)]


@dataclass(frozen=True)
class Matches:
    """How many ids there are. For each table: those that it lacks, and how many it shares."""

    ids: int
    lacking: Ints
    first_lacking: Sequence[pl.Series]
    shared: Ints

    def __add__(self, other: "Matches") -> "Matches":
        pairs = zip(self.first_lacking, other.first_lacking, strict=True)
        first = [pl.concat(join.comparable(pair)).sort().head(_SHOWN) for pair in pairs]
        lacking, shared = self.lacking + other.lacking, self.shared + other.shared
        return Matches(self.ids + other.ids, lacking, first, shared)

    def notes(self, sources: Sequence[InputTable], id: str) -> list[Note]:
        """Or the error of `join`, for a table that shares no id."""
        for alone in np.flatnonzero(self.shared == 0).tolist():
            keys = [join.id_keys(each, join.id_column(each, id)) for each in sources]
            raise join.nothing_shared(sources[alone], sources, keys)
        every = zip(sources, self.first_lacking, self.lacking.tolist(), strict=True)
        return [join.unmatched(e, first, count, self.ids) for e, first, count in every if count]


def lined_up(
    buckets: Sequence[Bucket], sources: Sequence[InputTable], id: str, span: str
) -> tuple[tuple[RawTable, ...], Matches]:
    """Each table with a row for each of the ids, in their order. Its place is 0 if it has none.

    The `sources` are those that the buckets come from, and `span` is added to their names.
    """
    frames, indexes = [each.rows for each in buckets], [join.id_column(e, id) for e in sources]
    keys = join.comparable(
        [join.keys_of(rows[str(index)]) for rows, index in zip(frames, indexes, strict=True)]
    )
    both, *others = (e.to_frame("id").with_row_index(str(at)) for at, e in enumerate(keys))
    for each in others:
        both = both.join(each, "id", "full", coalesce=True)
    both = both.sort("id")
    ids, places = both["id"], [both[str(at)] for at in range(len(frames))]
    has = np.array([each.is_not_null().to_numpy() for each in places])
    tables = tuple(
        RawTable(
            source.name + span,
            source.record.format,
            source.headers,
            # As text in every bucket, so that none differs from the others in type.
            {at: rows[str(at)].gather(own) for at in source.columns} | {index: ids.cast(pl.String)},
            is_there.astype(np.intp),
            decimal_commas=source.decimal_commas,
            class_names=source.class_names,
        )
        for source, rows, index, own, is_there in zip(
            sources, frames, indexes, places, has, strict=True
        )
    )
    first = [ids.filter(~each).head(_SHOWN) for each in has]
    return tables, Matches(len(ids), (~has).sum(1), first, (has & (has.sum(0) > 1)).sum(1))


@dataclass(frozen=True, kw_only=True)
class _KnownById(InputTable):
    """Rows that have left their files."""

    ids: pl.Series

    def locate(self, rows: Ints, *, name_file: bool = False) -> str:
        return join.some_ids(self.ids.gather(np.sort(rows))) + f" of {self.name}" * name_file


class _Joined(Table):
    @cached_property
    def repeats(self) -> Mask:
        """None. A row may follow a copy of itself, which is there to represent the whole."""
        return np.zeros(self.rows, np.bool_)


def joined(sources: Sequence[InputTable], id: str) -> Table:
    """Of tables that were `lined_up`."""
    aligned = []
    for each in sources:
        index, has = join.id_column(each, id), each.places > 0
        own = {field.name: getattr(each, field.name) for field in fields(each)}
        rows = None if has.all() else np.where(has, np.arange(len(has)), -1)
        aligned.append(join.Aligned(_KnownById(**own, ids=each.columns[index]), rows, index))
    return _Joined(join.Join(aligned, each.columns[index]))


def bytes_in(table: RawTable) -> int:
    return table.places.nbytes + sum(int(each.estimated_size()) for each in table.columns.values())
