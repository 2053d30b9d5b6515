"""Reading a chunk by the rules of a local run, so that it comes out as it would in the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from traceback import walk_tb
from types import CodeType
from typing import Any, cast

import numpy as np

from howsure._cluster.keys import in_float_order
from howsure._cluster.limits import refuse_objects, unsupported
from howsure._cluster.workers import OwnFault
from howsure._core.arrays import Floats
from howsure._core.columns.column import Column, Texts
from howsure._core.data.assemble import NoRowsLeft, assemble
from howsure._core.data.predictions import Predictions
from howsure._core.data.sampling import moments_in
from howsure._core.errors import InputError
from howsure._core.tables import Table, TableColumn, buckets, chunks
from howsure._core.tables.chunks import Chunk, Hashes
from howsure._core.tables.input_table import InputTable, stack
from howsure._core.tables.join import Aligned, Join
from howsure._core.tables.names import Wanted
from howsure._core.tables.raw_table import RawTable
from howsure._core.tables.representatives import representative_rows, rows_of
from howsure._engine.dataset import Dataset
from howsure._engine.plan import Plan
from howsure._engine.reading import slice_columns
from howsure._engine.systems import systems_of

# The same rows in each of the tables that are joined.
Part = tuple[RawTable, ...]

_BORROWED = "they are representatives"


@dataclass(frozen=True)
class Piece:
    """A chunk of a file, as yet unread, or a part of the joined tables.

    `number` is its place among the pieces, and `offset` counts the rows of those before.
    """

    rows: Chunk | Part
    number: int
    offset: int = 0

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves pieces to disk."""
        return 0 if isinstance(self.rows, Chunk) else sum(map(buckets.bytes_in, self.rows))


@dataclass(frozen=True)
class Read:
    """A piece. `rows` is `None` if all were left out; its design is not that of the whole."""

    dataset: Dataset
    borrowed: int
    rows: Predictions | None
    left_out: Sequence[tuple[int, str]]
    # By role, "group", "stratum" or "time": the column, and a key for each row, or 0 for none.
    keys: dict[str, tuple[TableColumn, Hashes]]


@dataclass(frozen=True)
class Reader:
    """Each table has a name and a stem. Each piece is read with the `representatives`."""

    plan: Plan
    names: tuple[str, ...]
    stems: tuple[str, ...]
    representatives: Sequence[Part] = ()
    # Whether it is for one of several tables, and so cannot yet find the columns' roles.
    awaits_join: bool = False

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.plan.columns(), self.stems[0])

    def part_of(self, rows: Chunk | Part) -> Part:
        return (chunks.read_chunk(rows, self.wanted),) if isinstance(rows, Chunk) else rows

    @property
    def borrowed(self) -> int:
        return sum(len(first.places) for first, *_ in self.representatives)

    def sources(self, *parts: Part) -> list[InputTable]:
        every = [*self.representatives, *parts]
        return [
            stack([each[at] for each in every], name=name, stem=stem, in_parts=True)
            for at, (name, stem) in enumerate(zip(self.names, self.stems, strict=True))
        ]

    def alone(self, rows: Chunk | Part, part: Part) -> list[InputTable]:
        span = f" (from row {rows.start + 1:,})" if isinstance(rows, Chunk) and rows.start else ""
        pairs = zip(part, self.stems, strict=True)
        return [stack([each], name=each.name + span, stem=stem) for each, stem in pairs]

    def table(self, sources: Sequence[InputTable]) -> Table:
        if len(sources) > 1:
            return buckets.joined(sources, str(self.plan.id))
        return Table(Join([Aligned(sources[0])]))

    def read(self, piece: Piece, part: Part) -> Read:
        """A fault is counted without the rows that are borrowed, if it shows without them."""
        sources = self.sources(part)
        try:
            return self.assembled(sources, self.borrowed)
        except InputError as error:
            try:
                self.assembled(self.alone(piece.rows, part), 0)
            except InputError as own:
                if _raised_by(own) == _raised_by(error):
                    raise OwnFault(str(own)) from None
            raise error from None

    def assembled(
        self, sources: Sequence[InputTable], borrowed: int, like: Predictions | None = None
    ) -> Read:
        """`like` tells the task and the classes, where no representatives do."""
        table = self.table(sources)
        plan = self.plan if like is None else replace(self.plan, task=like.task)
        dataset = Dataset.of(plan, table).without(np.arange(table.rows) < borrowed, _BORROWED)
        if not dataset.roles.task.is_numeric:
            raise unsupported([dataset.roles.task.purpose])
        keys = {
            role: (table.column(name), key(table.column(name)))
            for role, name, key in (
                ("group", plan.group, chunks.name_hashes),
                ("stratum", plan.stratum, chunks.name_hashes),
                ("time", plan.time, _moments),
            )
            if name is not None
        }
        present: dict[str, Any] = {role: _Present(*each) for role, each in keys.items()}
        roles = replace(dataset.roles, sampling=replace(dataset.roles.sampling, **present))
        roles = roles if like is None else replace(roles, classes=like.truth.classes.names)
        try:
            rows = assemble(roles)
            left_out = rows.left_out
        except NoRowsLeft as error:
            rows, left_out = None, tuple(error.left_out)
        return Read(dataset, borrowed, rows, [e for e in left_out if e[1] != _BORROWED], keys)

    def represented_by(self, parts: Sequence[Part]) -> "Reader":
        """With the few of their rows that settle how all of them are read."""
        if not parts:
            return self
        plan, table = self.plan, self.table(replace(self, representatives=parts).sources())
        rows = np.empty(0, np.intp)
        if not self.awaits_join:
            refuse_objects(plan, table)
            systems = systems_of(plan, table)
            own = [c for each in systems for c in (*each.columns, each.confidence) if c]
            columns = [*map(table.column, filter(None, [plan.label, plan.weight, plan.time]))]
            columns += [*cast(list[TableColumn], own), *slice_columns(plan, table)]
            # Of names, only a moment is spelled in a way that depends on the other rows.
            named = map(table.column, filter(None, [plan.id, plan.group, plan.stratum]))
            columns += [each for each in named if each.cells.dtype.is_temporal()]
            matrices = [cast(list[TableColumn], e.columns) for e in systems if e.is_matrix]
            rows = representative_rows(columns, matrices)
        picked = (rows_of(each, rows) for each in zip(*parts, strict=True))
        return replace(self, representatives=list(zip(*picked, strict=True)))


def _moments(column: TableColumn) -> Hashes:
    moments = moments_in(column)
    return np.where(np.isnan(moments), np.uint64(0), in_float_order(moments))


def _raised_by(error: InputError) -> list[tuple[CodeType, int]]:
    """The calls that led to it, from the work on. They tell one check from another."""
    return [(frame.f_code, line) for frame, line in walk_tb(error.__traceback__)][1:]


class _Present:
    """A column that tells only which rows have a name or a time. Millions are too many to list."""

    def __init__(self, column: Column, hashes: Hashes) -> None:
        self._column, self._hashes = column, hashes

    def texts(self) -> Texts:
        return Texts(-(self._hashes == 0).astype(np.intp), ["present"])

    def dates(self) -> None:
        return None

    def numeric_share(self) -> float:
        return 1.0

    def numbers(self) -> Floats:
        return np.where(self._hashes == 0, np.nan, 0.0)

    def __len__(self) -> int:
        return len(self._hashes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._column, name)
