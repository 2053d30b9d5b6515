"""Rows beside the test rows: those of another setting, and edge cases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from howsure._core.arrays import Mask, is_zero_one
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.marked_rows import edge_sets, is_mark
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import Table
from howsure._core.wording import counted, listed, option, quoted
from howsure._engine.dataset import Dataset, read_dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.systems import unused_name
from howsure._engine.validation import by_id, fitted_to, name_of, other_table, with_cuts
from howsure._tasks.scores.task import ReadyMadeScores
from howsure.leakage._analysis import Seen
from howsure.leakage._identical import shared_ids
from howsure.leakage._sides import NotRun, Sides, TableRows
from howsure.slices._shift._options import Options

_ELSEWHERE = "they are not in the set"


@dataclass(frozen=True)
class RowSet:
    """Without a label or the model's column, `predictions` holds only the rows and their design."""

    name: str
    table: Table
    predictions: Predictions
    is_scored: bool = True


@dataclass(frozen=True)
class OtherRows:
    other_setting: RowSet | None = None
    edge_cases: Sequence[RowSet] = ()


def read_other_rows(inputs: Inputs) -> Inputs:
    options = inputs.plan.of(Options)
    reader = _Reader(inputs.plan, inputs.dataset, inputs.predictions, inputs.cuts, [])
    other, seen = None, inputs.kept(Seen) or Seen([])
    if options.shift is not None and not is_mark(inputs.dataset.table, options.shift):
        other = reader.other_setting(options.shift)
    edges: list[RowSet] = []
    for each in (e for given in options.edge_cases for e in reader.edge_cases(given, seen.rows)):
        edges.append(replace(each, name=unused_name(each.name, [edge.name for edge in edges])))
    inputs.keep(OtherRows(other, edges))
    return inputs.adding(reader.notes, [each.table for each in (other, *edges) if each])


@dataclass(frozen=True)
class _Reader:
    plan: Plan
    dataset: Dataset
    test: Predictions
    cuts: Mapping[str, float]
    notes: list[Note]

    def other_setting(self, given: object) -> RowSet:
        table, name = self._read(given, "shift"), name_of(given, "the other rows")
        plan = replace(fitted_to(self.plan, table, name, self.notes), baselines=())
        self._note_shared_ids(name, table)
        has_label = plan.label is None or (
            table.has(plan.label) and table.column(plan.label).texts().levels
        )
        if has_label and any(map(table.any_named, possible_columns(plan.model))):
            return self._scored(name, self._dataset(plan, table))
        message = f"Only the inputs of {name} are compared, as it lacks the label or the model."
        self.notes.append(Note("inputs_only", message))
        design = (plan.group, plan.stratum, plan.weight, plan.time)
        sampling = Sampling(*(None if each is None else table.column(each) for each in design))
        nothing = SystemColumns(name, [ArrayColumn(np.zeros(table.rows), name)])
        rows = assemble(Roles(ReadyMadeScores(), None, [nothing], sampling, missing=plan.missing))
        self._account_for(name, rows)
        return RowSet(name, table, rows, is_scored=False)

    def _note_shared_ids(self, name: str, table: Table) -> None:
        test = TableRows("the test rows", self.dataset.table, self.test.positions)
        sides = Sides(
            test=test, seen=[TableRows(name, table, np.arange(table.rows))], id=self.plan.id
        )
        with suppress(NotRun):
            if (shared := shared_ids(sides)).status == "found":
                message = (
                    f"{name} shares {counted(len(shared.rows), 'id')} with the test rows, and is "
                    "still compared as other rows. For the same rows under two conditions, join "
                    f"the files and give one as {option('baseline')}."
                )
                self.notes.append(Note("shared_ids", message))

    def edge_cases(self, given: object, seen: Sequence[TableRows]) -> Iterator[RowSet]:
        """They were picked and not sampled, so of the design only their groups count."""
        picked, table = replace(self.plan, stratum=None, weight=None, time=None), self.dataset.table
        if is_mark(table, given):
            whole = self._dataset(picked.for_other_table(), table)
            for each in (each for each in seen if each.table is table):
                known = np.isin(np.arange(table.rows), each.rows)
                whole = whole.without(known, f"they are among {each.name}")
            for name, rows in edge_sets(table, str(given)):
                yield self._scored(name, whole, rows)
            return
        if isinstance(given, str) and "=" in given and not Path(given).exists():
            given = tuple(given.split("=", 1))
        name, source = given if isinstance(given, tuple) else (name_of(given, "edge cases"), given)
        table = self._read(source, "edge_cases")
        plan = fitted_to(picked, table, name, self.notes)
        yield self._scored(name, self._dataset(plan, table))

    def _read(self, given: object, role: str) -> Table:
        return by_id(self.plan, given, other_table(self.plan, self.dataset, given, role))

    def _dataset(self, plan: Plan, table: Table) -> Dataset:
        """Read as the test rows were, with their classes."""
        truth, systems = self.test.truth, self.test.systems[: 1 + len(plan.baselines)]
        own = {each.name.casefold() for each in systems}
        thresholds = {k: t for k, t in plan.threshold.items() if k is None or k.casefold() in own}
        plan = replace(plan, task=self.test.task, threshold=thresholds)
        dataset = read_dataset(plan, table)
        positive = None if truth.positive is None else truth.classes.names[truth.positive]
        vetted = [replace(each, is_vetted=True) for each in dataset.roles.systems]
        roles = replace(
            dataset.roles, systems=vetted, classes=truth.classes.names, positive=positive
        )
        return replace(dataset, roles=roles)

    def _scored(self, name: str, dataset: Dataset, among: Mask | None = None) -> RowSet:
        dataset = dataset if among is None else dataset.without(~among, _ELSEWHERE)
        rows = with_cuts(dataset.predictions(), self.cuts)
        self._account_for(name, rows)
        if among is None:
            self.notes.extend(note for each in rows.systems for note in each.notes)
        if not rows.task.has_truth and _are_verdicts(self.test) > _are_verdicts(rows):
            raise InputError(f"The test rows score 0 or 1, and those of {quoted(name)} do not.")
        return RowSet(name, dataset.table, rows)

    def _account_for(self, name: str, rows: Predictions) -> None:
        reasons = [f"{n:,} because {why}" for n, why in rows.left_out if why != _ELSEWHERE]
        if reasons:
            self.notes.append(Note("rows_left_out", f"Left out of {name}: {listed(reasons)}."))


def _are_verdicts(rows: Predictions) -> bool:
    return all(is_zero_one(each.need_values()) for each in rows.systems)
