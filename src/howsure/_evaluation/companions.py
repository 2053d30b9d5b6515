"""Rows beside the test rows: those of training, of another setting, and edge cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.tables import Table, read_table
from howsure._core.data.unanswered import is_zero_one
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import listed, option, quoted
from howsure._evaluation.marks import edge_sets, is_mark, marked
from howsure._evaluation.plan import Plan
from howsure._evaluation.sheet import Sheet
from howsure._evaluation.systems import columns_named, possible_columns, unused_name
from howsure._evaluation.task import task_of
from howsure._evaluation.validation import Validation, fitted_to, with_cuts
from howsure.leakage._sides import Rows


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
    if validation is not None and seen:
        seen.append(
            Rows("the validation rows", validation.sheet.table, validation.predictions.positions)
        )
    other = None
    if plan.shift is not None and not is_mark(sheet.table, plan.shift):
        other = reader.other_setting(plan.shift)
    edges: list[Companion] = []
    for each in (found for given in plan.edge_cases for found in reader.edge_cases(given)):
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
        spec = possible_columns(plan.model)
        has_model = any(map(table.has, spec)) or self.sheet.roles.systems[0].is_matrix
        if has_model and (plan.label is None or table.has(plan.label)):
            return self._scored(name, self._sheet(plan, table))
        message = f"Only the inputs of {name} are compared, as it lacks the label or the model."
        self.notes.append(Note("inputs_only", message))
        design = (plan.group, plan.stratum, plan.weight, plan.time)
        sampling = Sampling(*(None if each is None else table.column(each) for each in design))
        nothing = SystemColumns(name, [ArrayColumn(np.zeros(table.rows), name)])
        rows = assemble(Roles("scores", None, [nothing], sampling, missing=plan.missing))
        self._account_for(name, rows, 0)
        return Companion(name, table, rows, is_scored=False)

    def edge_cases(self, given: object) -> Iterator[Companion]:
        """They were picked and not sampled, so of the design only their groups count."""
        picked, table = replace(self.plan, stratum=None, weight=None, time=None), self.sheet.table
        if is_mark(table, given):
            whole = self._sheet(replace(picked, edge_cases=(), train=()), table)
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
        table = read_table([given], names=names)
        theirs = {each.sha256 for each in self.sheet.table.sources} - {None}
        if table.sources[0].sha256 in theirs or any(given is each for each in self.plan.tables):
            raise InputError(
                f"{option(role).rstrip('=')} is the test table itself. Give other rows."
            )
        if by_id and id is not None and table.has(id) and self.plan.rater is None:
            return read_table([given], names=names, id=id)
        return table

    def _sheet(self, plan: Plan, table: Table) -> Sheet:
        """Read as the test rows were, with their classes."""
        truth, systems = self.test.truth, self.test.systems[: 1 + len(plan.baselines)]
        own = {each.name.casefold() for each in systems}
        thresholds = {k: t for k, t in plan.thresholds.items() if k is None or k.casefold() in own}
        plan = replace(plan, task=task_of(self.test), thresholds=thresholds)
        sheet = Sheet.of(replace(plan, current=None, interval=None), table)
        positive = None if truth.positive is None else truth.classes.names[truth.positive]
        roles = replace(sheet.roles, classes=truth.classes.names, positive=positive)
        return replace(sheet, roles=roles)

    def _scored(self, name: str, sheet: Sheet, among: Mask | None = None) -> Companion:
        sheet = sheet if among is None else sheet.without(~among, "they are in no such set")
        rows = with_cuts(sheet.in_scope(), self.cuts)
        self._account_for(name, rows, 0 if among is None else 1)
        if among is None:
            self.notes.extend(note for each in rows.systems for note in each.notes)
        if rows.truth.kind == "scores" and _are_verdicts(self.test) > _are_verdicts(rows):
            raise InputError(f"The test rows score 0 or 1, and those of {quoted(name)} do not.")
        return Companion(name, sheet.table, rows)

    def _account_for(self, name: str, rows: Predictions, reasons_known: int) -> None:
        reasons = [f"{n:,} because {why}" for n, why in rows.left_out[reasons_known:]]
        if reasons:
            self.notes.append(Note("rows_left_out", f"Left out of {name}: {listed(reasons)}."))


def _are_verdicts(rows: Predictions) -> bool:
    return all(is_zero_one(each.need_values()) for each in rows.systems)


def _name_of(source: object, otherwise: str) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else otherwise
