"""Rows beside the test rows: those of training, of another setting, and edge cases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.marks import edge_sets, is_mark, marked
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.specs import possible_columns
from howsure._core.data.tables import Table, read_table
from howsure._core.data.unanswered import is_zero_one
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, option_name, quoted
from howsure._evaluation.plan import Plan
from howsure._evaluation.sheet import Sheet
from howsure._evaluation.systems import columns_named, unused_name
from howsure._evaluation.task import task_of
from howsure._evaluation.validation import Validation, fitted_to, is_test_table, with_cuts
from howsure.leakage._identical import shared_ids
from howsure.leakage._sides import NotRun, Rows, Sides

_ELSEWHERE = "they are not in the set"


@dataclass(frozen=True)
class Companion:
    """Without a label or the model's column, `predictions` holds only the rows and their design."""

    name: str
    table: Table
    predictions: Predictions
    is_scored: bool = True


@dataclass(frozen=True)
class Companions:
    seen: list[Rows]
    other_setting: Companion | None
    edge_cases: list[Companion]
    notes: list[Note]

    @property
    def tables(self) -> list[Table]:
        scored = filter(None, [self.other_setting, *self.edge_cases])
        return [*(each.table for each in self.seen), *(each.table for each in scored)]


def read_companions(
    plan: Plan,
    sheet: Sheet,
    test: Predictions,
    validation: Validation | None,
    cuts: Mapping[str, float],
) -> Companions:
    reader = _Reader(plan, sheet, test, cuts, [])
    seen = [reader.training_rows(each) for each in plan.train]
    if validation is not None:
        seen.append(
            Rows("the validation rows", validation.sheet.table, validation.predictions.positions)
        )
    other = None
    if plan.shift is not None and not is_mark(sheet.table, plan.shift):
        other = reader.other_setting(plan.shift)
    edges: list[Companion] = []
    for each in (found for given in plan.edge_cases for found in reader.edge_cases(given, seen)):
        edges.append(replace(each, name=unused_name(each.name, [edge.name for edge in edges])))
    return Companions(seen, other, edges, reader.notes)


@dataclass(frozen=True)
class _Reader:
    plan: Plan
    sheet: Sheet
    test: Predictions
    cuts: Mapping[str, float]
    notes: list[Note]

    def training_rows(self, given: object) -> Rows:
        if is_mark(self.sheet.table, given):
            rows = marked(self.sheet.table, str(given), "train")
            return Rows("the training rows", self.sheet.table, np.flatnonzero(rows))
        table = self._read(given, "train", by_id=False)
        return Rows(_name_of(given, "the training rows"), table, np.arange(table.rows))

    def other_setting(self, given: object) -> Companion:
        table, name = self._read(given, "shift"), _name_of(given, "the other rows")
        plan = replace(fitted_to(self.plan, table, name, self.notes), baselines=())
        self._note_shared_ids(name, table)
        has_label = plan.label is None or (
            table.has(plan.label) and table.column(plan.label).texts().levels
        )
        if has_label and any(map(table.any_named, possible_columns(plan.model))):
            return self._scored(name, self._sheet(plan, table))
        message = f"Only the inputs of {name} are compared, as it lacks the label or the model."
        self.notes.append(Note("inputs_only", message))
        design = (plan.group, plan.stratum, plan.weight, plan.time)
        sampling = Sampling(*(None if each is None else table.column(each) for each in design))
        nothing = SystemColumns(name, [ArrayColumn(np.zeros(table.rows), name)])
        rows = assemble(Roles("scores", None, [nothing], sampling, missing=plan.missing))
        self._account_for(name, rows)
        return Companion(name, table, rows, is_scored=False)

    def _note_shared_ids(self, name: str, table: Table) -> None:
        test = Rows("the test rows", self.sheet.table, self.test.positions)
        sides = Sides(test=test, seen=[Rows(name, table, np.arange(table.rows))], id=self.plan.id)
        with suppress(NotRun):
            if (shared := shared_ids(sides)).status == "found":
                message = (
                    f"{name} shares {counted(len(shared.rows), 'id')} with the test rows, and is "
                    "still compared as other rows. For the same rows under two conditions, join "
                    f"the files and give one as {option('baseline')}."
                )
                self.notes.append(Note("shared_ids", message))

    def edge_cases(self, given: object, seen: Sequence[Rows]) -> Iterator[Companion]:
        """They were picked and not sampled, so of the design only their groups count."""
        picked, table = replace(self.plan, stratum=None, weight=None, time=None), self.sheet.table
        if is_mark(table, given):
            whole = self._sheet(replace(picked, edge_cases=(), train=()), table)
            for each in (each for each in seen if each.table is table):
                known = np.isin(np.arange(table.rows), each.rows)
                whole = whole.without(known, f"they are among {each.name}")
            for name, rows in edge_sets(table, str(given)):
                yield self._scored(name, whole, rows)
            return
        if isinstance(given, str) and "=" in given and not Path(given).exists():
            given = tuple(given.split("=", 1))
        name, source = given if isinstance(given, tuple) else (_name_of(given, "edge cases"), given)
        table = self._read(source, "edge_cases")
        plan = fitted_to(picked, table, name, self.notes)
        yield self._scored(name, self._sheet(plan, table))

    def _read(self, given: Any, role: str, *, by_id: bool = True) -> Table:
        names, id = columns_named(self.plan), self.plan.id
        called = f"the table of {option_name(role)}"
        table = read_table([given], names=names, called=called)
        if is_test_table(given, table, self.plan, self.sheet):
            raise InputError(f"{option_name(role)} is the test table itself. Give other rows.")
        if by_id and id is not None and table.has(id) and self.plan.rater is None:
            return read_table([given], names=names, id=id, called=called)
        return table

    def _sheet(self, plan: Plan, table: Table) -> Sheet:
        """Read as the test rows were, with their classes."""
        truth, systems = self.test.truth, self.test.systems[: 1 + len(plan.baselines)]
        own = {each.name.casefold() for each in systems}
        thresholds = {k: t for k, t in plan.thresholds.items() if k is None or k.casefold() in own}
        plan = replace(plan, task=task_of(self.test), thresholds=thresholds)
        sheet = Sheet.of(replace(plan, current=None, interval=None), table)
        positive = None if truth.positive is None else truth.classes.names[truth.positive]
        vetted = [replace(each, is_vetted=True) for each in sheet.roles.systems]
        roles = replace(sheet.roles, systems=vetted, classes=truth.classes.names, positive=positive)
        return replace(sheet, roles=roles)

    def _scored(self, name: str, sheet: Sheet, among: Mask | None = None) -> Companion:
        sheet = sheet if among is None else sheet.without(~among, _ELSEWHERE)
        rows = with_cuts(sheet.in_scope(), self.cuts)
        self._account_for(name, rows)
        if among is None:
            self.notes.extend(note for each in rows.systems for note in each.notes)
        if rows.truth.kind == "scores" and _are_verdicts(self.test) > _are_verdicts(rows):
            raise InputError(f"The test rows score 0 or 1, and those of {quoted(name)} do not.")
        return Companion(name, sheet.table, rows)

    def _account_for(self, name: str, rows: Predictions) -> None:
        reasons = [f"{n:,} because {why}" for n, why in rows.left_out if why != _ELSEWHERE]
        if reasons:
            self.notes.append(Note("rows_left_out", f"Left out of {name}: {listed(reasons)}."))


def _are_verdicts(rows: Predictions) -> bool:
    return all(is_zero_one(each.need_values()) for each in rows.systems)


def _name_of(source: object, otherwise: str) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else otherwise
