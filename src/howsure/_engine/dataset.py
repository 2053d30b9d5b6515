"""A table with the roles of its columns, and the rows that have a use of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.columns.column import Column
from howsure._core.columns.objects import unpacked
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import Table, read_table
from howsure._core.tables.names import folded
from howsure._core.task import CELLS_TRIED, Task, task_of_objects
from howsure._core.wording import current_audience, disclose, option, quoted
from howsure._engine.plan import Plan
from howsure._engine.systems import systems_of


def table_for(plan: Plan) -> Table:
    table = read_table(
        plan.tables,
        names=plan.columns(),
        id=plan.id,
        within=plan.id_within,
        echoed=plan.drawn or (),
    )
    disclose([*table.names, *table.headers])
    return table


def with_table(plan: Plan) -> tuple[Plan, Table]:
    """Where no task is named and the truth holds lists or objects, those say which it is."""
    table, name = table_for(plan), plan.label
    possible = [each for each in plan.tasks if each.takes_objects]
    if plan.task is not None or name is None or not possible:
        return plan, table
    if table.has(name):
        first = next(filter(None, table.column(name).objects(CELLS_TRIED)), "")
        if isinstance(unpacked(first), str) and not table.column(name).cells.dtype.is_nested():
            return plan, table
    elif not any(folded(each).startswith(folded(name) + ".") for each in table.names):
        return plan, table
    is_text = table.has(name) and not table.column(name).cells.dtype.is_nested()
    whole = table if is_text else table_for(replace(plan, task=possible[0]))
    if not whole.has(name):
        return plan, table
    # What the file held as objects is no text, although it is kept as such.
    label = whole.column(name)
    cells = label.objects(CELLS_TRIED)
    cells = cells if is_text else list(map(unpacked, cells))
    given = [unpacked(each) for each in cells if each is not None]
    if (found := task_of_objects(label, cells, possible, plan.metrics)) is None:
        if not plan.metrics and 2 * sum(map(_has_several_names, given)) > len(given):
            raise InputError(
                f"The truth in {label.describe()} holds lists. Say what they are, with "
                f"{option('task', 'ranking')} for relevant results, or "
                f"{option('task', 'multilabel')} for labels."
            )
        return plan, table
    # The plan's fingerprints were taken of the objects' plain fields alone.
    if current_audience() == "plan" and isinstance(given[0], Mapping):
        raise InputError(
            f"The truth in {label.describe()} holds objects, so the plan must name its task. Add "
            f'task = "{found[0].name}" under [data].'
        )
    plan = replace(plan, task=found[0], metrics=found[1])
    return plan, table_for(plan) if is_text else whole


def _has_several_names(cell: object) -> bool:
    return isinstance(cell, list) and sum(isinstance(each, str) for each in cell) > 1


def _label_columns(plan: Plan, table: Table, systems: Sequence[SystemColumns]) -> dict[str, Column]:
    """Those that a pattern such as `y_*` matches, or that are called `y.cat` and so on."""
    tasks = (plan.task, *(each._task for each in plan.metrics))
    if not any(e and e.takes_columns for e in tasks) or not plan.label or table.has(plan.label):
        return {}
    found = table.expand(plan.label) if "*" in plan.label else table.fields(plan.label)
    taken = {name.casefold() for name in plan.columns()}
    taken |= {each.name.casefold() for system in systems for each in system.columns}
    return {k: each for k, each in found.items() if each.name.casefold() not in taken}


@dataclass(frozen=True)
class Dataset:
    """`roles` are those of the model and its baselines. `partial` did only some rows."""

    table: Table
    roles: Roles
    partial: SystemColumns | None
    notes: Sequence[Note] = ()
    # What analyses keep for their later steps, by its class. Copies of a dataset share it.
    kept: dict[type, object] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan, table: Table) -> Self:
        def column(name: str | None) -> Column | None:
            return None if name is None else table.column(name)

        systems = systems_of(plan, table)
        by_name = _label_columns(plan, table, systems)
        label = next(iter(by_name.values())) if by_name else column(plan.label)
        for system in systems:
            if label is not None and [each.name for each in system.columns] == [label.name]:
                raise InputError(
                    f"{quoted(label.name)} is given both as the truth and as a system's "
                    "predictions."
                )
        aside = [rows for each in plan.analyses for rows in each.set_aside(plan, table)][::-1]
        if aside and plan.label is not None and not by_name:
            # Whatever only those rows are labelled with is no class of the task.
            label = table.column(plan.label).without(np.any([rows for rows, _ in aside], axis=0))
        roles = Roles(
            _task_of(plan, label, systems[: 1 + len(plan.baselines)]),
            label,
            systems,
            Sampling(*map(column, (plan.group, plan.stratum, plan.weight, plan.time))),
            label_columns=by_name,
            references=[each for name in plan.references for each in table.select(name)],
            positive=plan.positive,
            logits=plan.logits,
            missing=plan.missing,
            bounds=plan.bounds,
            greater_is_better=None if plan.better is None else plan.better == "higher",
        )
        stored = table.column(plan.label).class_names if plan.label and not by_name else ()
        roles = roles.task.prepared(roles, plan.classes, stored)
        systems = list(roles.systems)
        partial = systems.pop() if plan.partial_system else None
        roles = replace(roles, systems=systems, set_aside=aside)
        _refuse_own_references(roles)
        return cls(table, roles, partial)

    def keep(self, value: object) -> None:
        self.kept[type(value)] = value

    def without(self, rows: Mask, reason: str) -> Self:
        aside = [(rows, reason), *self.roles.set_aside]
        return replace(self, roles=replace(self.roles, set_aside=aside))

    def predictions(self) -> Predictions:
        return assemble(self.roles)


def read_dataset(plan: Plan, table: Table) -> Dataset:
    dataset = Dataset.of(plan, table)
    for each in plan.analyses:
        dataset = each.read(plan, dataset)
    return dataset


def _task_of(plan: Plan, label: Column | None, systems: Sequence[SystemColumns]) -> Task:
    """As it is named, or as the metrics imply, or as the values leave no doubt."""
    said = {each._task: each.name for each in plan.metrics if not each._is_function}
    if plan.task is not None:
        said[plan.task.general] = option("task", plan.task.name)
    if len(said) > 1:
        uses = ", but ".join(f"{name} is for {task.purpose}" for task, name in said.items())
        raise InputError(f"One report has one task: {uses}.")
    task = plan.task or next(iter(said), None)
    if label is None:
        if task is None or task.has_truth or any(each._is_function for each in plan.metrics):
            raise InputError(
                f"Which column holds the truth? Name it with {option('label')}. If the columns "
                f"are ready-made scores for each item, say so with {option('task', 'scores')}."
            )
        return task
    if task is not None and not task.has_truth:
        raise InputError(f"{task.title} need no truth: leave out {option('label')}.")
    signs = (plan.logits, plan.threshold, plan.chooses_threshold, plan.classes)
    is_classifier = any(signs) or plan.positive is not None
    possible = [each for each in plan.tasks if each.has_classes or not is_classifier]
    return task or next(each for each in reversed(possible) if each.recognises(label, systems))


def _refuse_own_references(roles: Roles) -> None:
    outputs = {each.name for system in roles.systems for each in system.columns}
    if own := next((each.name for each in roles.references if each.name in outputs), None):
        raise InputError(f"{quoted(own)} is given both as a reference and as a system's output.")
