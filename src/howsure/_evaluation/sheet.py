"""A table with the roles of its columns, and the rows that have a use of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.data.assemble import assemble
from howsure._core.data.column import Column, refuse_rows
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.tables import Table, read_table
from howsure._core.errors import InputError
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._evaluation.plan import Plan
from howsure._evaluation.systems import columns_named, systems_of
from howsure._evaluation.task import kind_of

_YES, _NO = ("1", "yes"), ("0", "no")
_FURTHER = "they are further judgements of a case, and count only for the current process"


def table_for(plan: Plan) -> Table:
    return read_table(plan.tables, names=columns_named(plan), id=plan.id, rater=plan.rater)


@dataclass(frozen=True)
class Sheet:
    """`roles` are those of the model and its baselines. `outside` marks what is out of scope."""

    table: Table
    roles: Roles
    current: SystemColumns | None
    outside: Mask | None

    @classmethod
    def of(cls, plan: Plan, table: Table) -> Self:
        def column(name: str | None) -> Column | None:
            return None if name is None else table.column(name)

        label, systems = column(plan.label), systems_of(plan, table)
        for system in systems:
            if label is not None and [each.name for each in system.columns] == [label.name]:
                raise InputError(
                    f"{quoted(label.name)} is given both as the truth and as a system's "
                    "predictions."
                )
        current, outside = systems.pop() if plan.current else None, None
        if plan.out_of_scope is not None:
            outside = marked(table, plan.out_of_scope, "out_of_scope")
            # Whatever those rows are labelled with is no class of the task.
            label = table.column(plan.label).without(outside) if plan.label else None
        roles = Roles(
            kind_of(plan, label, systems),
            label,
            systems,
            Sampling(*map(column, (plan.group, plan.stratum, plan.weight, plan.time))),
            positive=plan.positive,
            must_be_binary=plan.task == "binary",
            logits=plan.logits,
            missing=plan.missing,
            bounds=plan.bounds,
            greater_is_better=None if plan.better is None else plan.better == "higher",
            extras=[(table.column(name), "end of an interval") for name in plan.interval or ()],
        )
        if table.repeats.any():
            _refuse_differing_copies(plan, table, systems)
            roles = replace(roles, set_aside=[(table.repeats, _FURTHER)])
        return cls(table, roles, current, outside)

    def without(self, rows: Mask, reason: str) -> Self:
        aside = [(rows, reason), *self.roles.set_aside]
        return replace(self, roles=replace(self.roles, set_aside=aside))

    def in_scope(self) -> Predictions:
        if self.outside is None:
            return assemble(self.roles)
        reason = "they are out of scope, and count only for abstention and detection"
        return assemble(
            replace(self.roles, set_aside=[*self.roles.set_aside, (self.outside, reason)])
        )

    def in_or_out_of_scope(self, detectors: Sequence[Column]) -> Predictions:
        """The model alone. A row that is out of scope has no class."""
        extras = [(column, "detector score") for column in detectors]
        model = self.roles.systems[:1]
        roles = replace(self.roles, systems=model, need_no_label=self.outside, extras=extras)
        return assemble(roles)


def split_mark(table: Table, mark: str) -> tuple[str, str | None]:
    """The column and value of `COL=VALUE`. A column's whole name wins, and has no value."""
    if table.has(mark):
        return mark, None
    header, _, value = mark.partition("=")
    return header, value


def marks_a_column(table: Table, mark: str) -> bool:
    return table.has(split_mark(table, mark)[0])


def marked(table: Table, mark: str, name: str) -> Mask:
    """The rows of `COL=VALUE`, or those where `COL` says yes."""
    header, value = split_mark(table, mark)
    column = table.column(header)
    texts = column.texts()
    keys = [loose_key(level) for level in texts.levels]
    if value is None:
        unclear = np.array([*(key not in _YES + _NO for key in keys), True])[texts.codes]
        example = option(name, f"{column.name}={texts.levels[0] if texts.levels else 'VALUE'}")
        refuse_rows(
            column, unclear, "neither yes nor no", f"Give 1 or 0, or name a value: {example}."
        )
    wanted = _YES if value is None else (loose_key(value),)
    rows = np.array([*(key in wanted for key in keys), False])[texts.codes]
    if rows.all() or not rows.any():
        raise InputError(
            f"{option(name, mark)} marks {'every' if rows.any() else 'no'} row. The values in "
            f"{column.describe()} are {listed(map(quoted, texts.levels), 8)}."
            + suggestion(value or "", texts.levels)
            * (not rows.any())
        )
    return np.asarray(rows)


def _refuse_differing_copies(plan: Plan, table: Table, systems: Sequence[SystemColumns]) -> None:
    """A long table repeats what is known of a case on each of its rows."""
    names = [plan.label, plan.group, plan.stratum, plan.weight, plan.time, *plan.slices]
    names += [*plan.detectors, *(plan.interval or ())]
    marks = [m for m in (*plan.critical, plan.out_of_scope, plan.validation) if isinstance(m, str)]
    names += [split_mark(table, m)[0] for m in marks if marks_a_column(table, m)]
    names += [c.name for each in systems for c in (*each.columns, each.confidence) if c is not None]
    for column in (table.column(name) for name in names if name):
        refuse_rows(
            column,
            column.changes() & table.repeats,
            "a value that differs between the judgements of one case",
            f"Correct it, or give the case as {option('group')} and not {option('id')}.",
        )
