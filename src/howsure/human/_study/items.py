"""The items of a study, read from a wide table, a long one or logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.columns.objects import Whole
from howsure._core.data.images import image_files
from howsure._core.errors import InputError
from howsure._core.logs import read_logs
from howsure._core.logs.replies import replies
from howsure._core.logs.run import Retention
from howsure._core.tables import Table
from howsure._core.tables.column import TableColumn
from howsure._core.tables.names import folded, tidied
from howsure._core.tables.reading import read_table
from howsure._core.wording import counted, listed, quoted
from howsure.human._conversations import as_json, turns_in
from howsure.human._study.description import Description, TaskStudy
from howsure.human._study.screens import Cell, Kind, Question, Typed
from howsure.human._study.toml_tables import MOST_SYSTEMS, distinct, refuse_unknown

MOST_CHARACTERS = 100_000
_NO_OUTPUT = 'Write what raters should see there, such as "(no answer)", or delete the items.'


@dataclass(frozen=True)
class Item:
    """`cells` can be shown. For a task, `right` has the label and each probe's answer, if any."""

    id: str | None
    cells: dict[str, Cell]
    right: tuple[str | None, ...] = ()
    advice: str | None = None


def open_table(study: Description, folder: Path) -> tuple[Description, Table]:
    """With a description that names the systems which a long table or the logs have."""
    sources: list[object] = [_within(folder, each) for each in study.items.files]
    names: list[str] = [*map(Whole, study.shown)]
    if isinstance(study, TaskStudy):
        names += [study.items.label, study.items.advice, *(q.answer for q in study.understanding)]
        return study, read_table(sources, names=names, id=study.items.id)
    items, fields = study.items, (folded(each).removeprefix("metadata.") for each in study.shown)
    if runs := read_logs(sources, Retention(frozenset(fields), MOST_CHARACTERS + 1, turns=True)):
        sources = [replies(runs, items.systems)]
        items = items.model_copy(update={"id": "item", "system": "system", "output": "output"})
    if not items.is_long:
        return study, read_table(sources, names=[*names, *map(Whole, items.systems)], id=items.id)
    system = items.system or "system"
    names += [system, Whole(items.output)]
    if not runs and not read_table(sources[:1], names=[*names, items.id]).has(system):
        raise InputError(
            f"{quoted(items.files[0])} has no column {quoted(system)}. In [items], give systems = "
            '[...] if each has a column, or system = "..." and output = "..." if each has a row.'
        )
    table = read_table(sources, names=names, id=items.id, within=[system])
    _refuse_gaps(table.column(system), "Fill them in, or delete them.")
    found = sorted(set(map(tidied, table.column(system).texts().levels)))
    refuse_unknown(items.systems, found, "a system")
    systems, least = distinct(items.systems or found), 2 if study.kind == "pairwise" else 1
    if not least <= len(systems) <= MOST_SYSTEMS:
        raise InputError(
            f"A {study.kind} study takes {least} to {MOST_SYSTEMS} systems, and the "
            f"{table.column(system).describe()} has {len(systems):,}."
        )
    given = items.model_dump() | {"system": system, "systems": systems}
    distinct([*items.show, *systems, system])
    return study.model_copy(update={"items": items.model_validate(given)}), table


def _within(folder: Path, given: str) -> str:
    """`new=path` names a log's system."""
    name, _, path = given.partition("=")
    is_named = path and not (folder / given).exists() and (folder / path).exists()
    return f"{name}={folder / path}" if is_named else str(folder / given)


def read_items(study: Description, table: Table) -> list[Item]:
    every = np.arange(table.rows)
    spelled = table.column(study.items.id).spelled(every)
    ids = [spelled[row] for row in every[~table.repeats]]
    owners, columns = np.cumsum(~table.repeats) - 1, dict[str, Sequence[Cell]]()
    if not isinstance(study, TaskStudy):
        items, used = study.items, []
        for name in items.systems:
            column, rows = table.column(items.output if items.system else name), every
            if items.system:
                texts = table.column(items.system).texts()
                is_own = np.array([tidied(each) == name for each in texts.levels])
                rows = np.flatnonzero(is_own[texts.codes])
                if twice := rows[1:][np.diff(owners[rows]) == 0].tolist():
                    raise _refusal(table.column(items.system), twice, "has that item twice.")
                if absent := [quoted(ids[at]) for at in np.setdiff1d(owners, owners[rows])]:
                    raise InputError(
                        f"{quoted(name)} has no row for {counted(len(absent), 'item')} "
                        f"({listed(absent)}). {_NO_OUTPUT}"
                    )
            _refuse_gaps(column, _NO_OUTPUT, rows)
            columns[name] = _cells(column, rows, items.medium(name), are_outputs=True)
            used.append(rows)
        every = np.unique(used)
    for name in study.shown:
        column = table.column(name)
        columns[name] = _cells(column, _shared(column, every, owners), study.items.medium(name))
    right: list[list[str | None]] = []
    advice: Sequence[str | None] = [None] * len(ids)
    if isinstance(study, TaskStudy):
        right = [_chosen(table.column(study.items.label), study.decision)]
        advice = _chosen(table.column(study.items.advice), study.decision)
        for place, probe in enumerate(study.understanding):
            right.append(_chosen(table.column(probe.answer), study.probe(place)))
    return [
        Item(
            id,
            {name: cells[row] for name, cells in columns.items()},
            tuple(each[row] for each in right),
            advice[row],
        )
        for row, id in enumerate(ids)
    ]


def _shared(column: TableColumn, rows: Ints, owners: Ints) -> Ints:
    """A row for each item. Its others must have the same text, or none."""
    codes, chosen = column.texts().codes, dict[int, int]()
    for row in rows[np.argsort(codes[rows] < 0, kind="stable")].tolist():
        if codes[row] not in (-1, codes[chosen.setdefault(owners[row], row)]):
            raise _refusal(
                column,
                [row],
                "is not what another system has for that item. Show only what the systems share, "
                "such as the question without a system's own instructions.",
            )
    return np.array([chosen[each] for each in sorted(chosen)], np.intp)


def _refuse_gaps(column: TableColumn, remedy: str, rows: Ints | None = None) -> None:
    rows = np.arange(len(column)) if rows is None else rows
    if len(empty := rows[column.texts().codes[rows] < 0]):
        raise InputError(
            f"The {column.describe()} is empty in {len(empty):,} of {counted(len(rows), 'row')} "
            f"({column.locate(empty)}). {remedy}"
        )


def _refusal(column: TableColumn, rows: list[int], problem: str) -> InputError:
    first = np.array(rows[:1])
    also = f" {counted(len(rows), 'row')} are like this." * (len(rows) > 1)
    cell = quoted(column.spelled(first)[0])
    return InputError(f"In {column.describe()}, {cell} on {column.locate(first)} {problem}{also}")


def _cells(
    column: TableColumn, rows: Ints, medium: Kind | None, *, are_outputs: bool = False
) -> Sequence[Cell]:
    texts = [(text or "").rstrip().lstrip("\r\n") for text in column.spelled(rows)]
    if medium is None:
        if long := [row for row, e in zip(rows, texts, strict=True) if len(e) > MOST_CHARACTERS]:
            raise _refusal(column, long, f"is over the limit of {MOST_CHARACTERS:,} characters.")
        # An answer that merely looks like a conversation is shown as it was written.
        return texts if are_outputs and not all(map(turns_in, texts)) else [*map(text_cell, texts)]
    files = image_files(column, rows)
    if lost := [rows[at] for at, file in enumerate(files) if texts[at] and file is None]:
        raise _refusal(column, lost, "is not a file. Paths count from the table's folder.")
    return [file_cell(file, medium) if file else "" for file in files]


def text_cell(text: str) -> Cell:
    if not (turns := turns_in(text)):
        return text
    return turns[0].text if len(turns) == 1 else Typed("conversation", as_json(turns))


def file_cell(path: Path, medium: Kind) -> Cell:
    return path if medium == "image" else Typed(medium, str(path))


def _chosen(column: TableColumn, question: Question) -> list[str | None]:
    _refuse_gaps(column, "Fill them in, or delete them.")
    texts = column.texts()
    found = [question.with_value(level) or question.find(level) for level in texts.levels]
    values = [each and each.value for each in found]
    if strays := [row for row, code in enumerate(texts.codes) if values[code] is None]:
        known = listed((quoted(each.value) for each in question.options), last="or")
        raise _refusal(column, strays, f"is not among the choices: {known}.")
    return [values[code] for code in texts.codes]
