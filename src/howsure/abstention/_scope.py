"""The rows that are out of scope. They have no class, and count for no metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from howsure._core.arrays import Mask
from howsure._core.columns.column import Column
from howsure._core.data.assemble import assemble
from howsure._core.data.labels import loose_key
from howsure._core.data.marked_rows import marked, marks_a_column, split_mark
from howsure._core.data.predictions import Predictions
from howsure._core.tables import Table
from howsure._engine.dataset import Dataset
from howsure._engine.plan import Plan
from howsure._engine.record.base import OUT_OF_SCOPE
from howsure.abstention._options import Options


def set_aside(plan: Plan, table: Table) -> Iterator[tuple[Mask, str]]:
    mark = plan.of(Options).out_of_scope
    if mark is not None and (not plan.is_for_other_table or _marks_some(table, mark)):
        yield marked(table, mark, "out_of_scope"), OUT_OF_SCOPE


def _marks_some(table: Table, mark: str) -> bool:
    """A second table need not hold any."""
    if not marks_a_column(table, mark):
        return False
    header, value = split_mark(table, mark)
    keys = set(map(loose_key, table.column(header).texts().levels))
    return not keys <= {"0", "no"} if value is None else loose_key(value) in keys


def outside(dataset: Dataset) -> Mask | None:
    return next((rows for rows, why in dataset.roles.set_aside if why is OUT_OF_SCOPE), None)


def in_or_out_of_scope(dataset: Dataset, detectors: Sequence[Column]) -> Predictions:
    """The model alone."""
    roles = replace(
        dataset.roles,
        systems=dataset.roles.systems[:1],
        set_aside=[each for each in dataset.roles.set_aside if each[1] is not OUT_OF_SCOPE],
        need_no_label=outside(dataset),
        extras=[(column, "detector score") for column in detectors],
    )
    return assemble(roles)
