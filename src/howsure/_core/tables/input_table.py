"""One table that a user gave: a file, a frame, or parts stacked in order."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howsure._core.arrays import Ints
from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.cells.numbers import DecimalCommas
from howsure._core.tables.cells.series import of_one_type
from howsure._core.tables.names import NameIndex, folded
from howsure._core.tables.raw_table import RawTable, numbered
from howsure._core.wording import listed, printable, quoted, suggestion

_DAYS_TO_YEAR_10000 = 2_932_897  # from 1970


@dataclass(frozen=True)
class TableSource:
    """Where a table's rows came from."""

    name: str  # as the user gave it
    format: str
    rows: int
    sha256: str | None  # of the file; for several parts, of their digests in order, one per line
    paths: tuple[Path, ...]


@dataclass(frozen=True, kw_only=True)
class InputTable:
    record: TableSource
    stem: str
    headers: Sequence[str]
    columns: Mapping[int, pl.Series]
    notes: Sequence[Note]
    decimal_commas: DecimalCommas
    class_names: Mapping[int, tuple[str, ...]]  # as for a `RawTable`
    part_names: Sequence[str]  # empty unless it was given in parts
    part_units: Sequence[str]
    part_ends: Ints
    places: Ints

    @property
    def name(self) -> str:
        return printable(self.record.name)

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.headers)

    def find(self, name: str) -> int | None:
        """The place of the one header that a name means, if it means any."""
        found = self.index.matching(name)
        if len(found) > 1:
            spellings = [self.headers[index] for index in found]
            exactly = ", or give one name exactly" if len(set(spellings)) > 1 else ""
            raise InputError(
                f"{self.name} has {len(found)} columns that {quoted(name)} could mean: "
                f"{listed(f'{quoted(self.headers[at])} (column {at + 1})' for at in found)}. "
                f"Rename all but one{exactly}."
            )
        return found[0] if found else None

    def locate(self, rows: Ints, *, name_file: bool = False) -> str:
        """Where these rows of the source are in its files."""
        rows = np.sort(rows)
        if not self.part_names:
            where = numbered(self.part_units[0], self.places[rows])
            return f"{where} of {self.name}" if name_file else where
        shown = rows[:5]
        parts = np.searchsorted(self.part_ends, shown, side="right")
        phrases = [
            f"{numbered(self.part_units[part], self.places[shown[parts == part]])} "
            f"of {self.part_names[part]}"
            for part in np.unique(parts)
        ]
        if len(rows) > len(shown):
            phrases.append(f"{len(rows) - len(shown):,} more")
        return listed(phrases, most=6)


def unknown_column(name: str, files: Sequence[str], known: Sequence[str]) -> InputError:
    known = [each for each in known if each.strip()]
    has, its = ("has", "Its") if len(files) == 1 else ("have", "Their")
    kind = "column that matches" if "*" in name else "column"
    inner = [each for each in known if folded(each).startswith(folded(name) + ".")]
    hint = f" Did you mean {quoted(inner[0])}?" if inner else suggestion(name, known[:5000])
    return InputError(
        f"{listed(files)} {has} no {kind} {quoted(name)}.{hint} "
        f"{its} columns are {listed(map(quoted, known), most=30) or 'unnamed'}."
    )


def stack(
    parts: Sequence[RawTable],
    *,
    name: str,
    stem: str,
    paths: Sequence[Path] = (),
    digests: Sequence[str] = (),
    notes: Sequence[Note] = (),
    in_parts: bool = False,
) -> InputTable:
    """The parts as one source, whose headers are spelled and ordered as in the first."""
    filled = [part for part in parts if len(part.places)]
    if not filled:
        raise InputError(
            f"{printable(name)} has no rows of data. Give a table with a row per item."
        )
    first = filled[0]
    orders = [_order_in(part, first) for part in filled]
    for part, at in zip(filled, orders, strict=True):
        _refuse_impossible_dates(part)
        for index, names in first.class_names.items():
            if part.class_names.get(at[index], names) != names:
                raise InputError(
                    f"{first.name} and {part.name} number the classes in column "
                    f"{quoted(first.headers[index])} differently. Save both with one ClassLabel."
                )
    columns = {
        index: pl.concat(
            of_one_type([part.columns[at[index]] for part, at in zip(filled, orders, strict=True)])
        )
        for index in first.columns
    }
    places = np.concatenate([part.places for part in filled])
    return InputTable(
        record=record_of(name, [part.format for part in parts], len(places), digests, paths),
        stem=stem,
        headers=first.headers,
        columns=columns,
        notes=[*notes, *condensed([note for part in parts for note in part.notes])],
        decimal_commas=min(part.decimal_commas for part in filled),
        class_names=first.class_names,
        part_names=[part.name for part in filled] if in_parts else [],
        part_units=[part.unit for part in filled],
        part_ends=np.cumsum([len(part.places) for part in filled]),
        places=places,
    )


def from_columns(
    columns: Mapping[str, pl.Series], format: str, unit: str, *, name: str, **origin: Any
) -> InputTable:
    """Of columns that were made, and not read, such as a log's scores. `origin` is for `stack`."""
    cells = dict(enumerate(columns.values()))
    places = np.arange(1, len(cells[0]) + 1)
    raw = RawTable(printable(name), format, list(columns), cells, places, unit)
    return stack([raw], name=name, **origin)


def record_of(
    name: str, formats: Sequence[str], rows: int, digests: Sequence[str], paths: Sequence[Path]
) -> TableSource:
    """`formats` has an entry for each part."""
    format, digest = listed(dict.fromkeys(formats)), digests[0] if digests else None
    if len(formats) > 1:
        format += f", in {len(formats):,} parts"
    if len(digests) > 1:
        digest = hashlib.sha256("".join(f"{each}\n" for each in digests).encode()).hexdigest()
    return TableSource(name, format, rows, digest, tuple(paths))


def _refuse_impossible_dates(part: RawTable) -> None:
    """Typed dates beyond the year 9999 come from a wrong unit, and can make polars panic."""
    per_day = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
    for index, values in part.columns.items():
        if values.dtype in (pl.Date, pl.Datetime):
            unit = values.dtype.time_unit if isinstance(values.dtype, pl.Datetime) else ""
            days = values.to_physical().to_numpy() / per_day.get(unit, 1)
            if (impossible := np.abs(days) > _DAYS_TO_YEAR_10000).any():
                where = numbered(part.unit, part.places[impossible])
                raise InputError(
                    f"{part.name} has dates that are thousands of years away in column "
                    f"{quoted(part.headers[index])} ({where}). "
                    "Check the unit of the timestamps that they were made from."
                )


def _order_in(part: RawTable, first: RawTable) -> dict[int, int]:
    """For each named column of the first part, its place in this one."""
    if list(part.headers) == list(first.headers):
        return {index: index for index in first.columns}

    def keyed(headers: Sequence[str]) -> dict[tuple[str, int], int]:
        seen: Counter[str] = Counter()
        places = {}
        # Sorted, so that headers which differ only in case pair off alike in any column order.
        for index in sorted(range(len(headers)), key=headers.__getitem__):
            if key := folded(headers[index]):
                places[key, seen[key]] = index
                seen[key] += 1
        return places

    expected, found = keyed(first.headers), keyed(part.headers)
    for one, own, other, others in ((first, expected, part, found), (part, found, first, expected)):
        if extra := [quoted(one.headers[index]) for key, index in own.items() if key not in others]:
            raise InputError(
                f"{one.name} has the {numbered('column', extra)}, which {other.name} lacks. Parts "
                "of one table need the same columns: choose the parts with a pattern such as "
                "'part-*.csv', or give different tables one by one to join them."
            )
    return {index: found[key] for key, index in expected.items()}


def condensed(notes: Sequence[Note]) -> list[Note]:
    """At most three notes of a kind, since a thousand parts tend to share their quirks."""
    totals, seen = Counter(note.code for note in notes), Counter[str]()
    kept = []
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] == 3 and (more := totals[note.code] - 3):
            kept.append(Note(note.code, f"{note.message} Likewise for {more:,} more of the parts."))
        elif seen[note.code] <= 3:
            kept.append(note)
    return kept
