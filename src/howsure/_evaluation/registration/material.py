"""The test rows as they can be known without any prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.design import Design
from howsure._core.data.marks import marked, marks_a_column
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.slices import Slicing, cut
from howsure._core.data.tables import read_table
from howsure._core.data.truth import read_class_truth
from howsure._evaluation.inputs import Inputs
from howsure._evaluation.plan_file import PlanFile
from howsure._evaluation.record import Condition, Slice
from howsure._evaluation.registration.sources import has_classes, words_of
from howsure._evaluation.writeup.asking import slices_of
from howsure._evaluation.writeup.naming import slice_named


@dataclass(frozen=True)
class Material:
    """`classes` has each row's code, if there are labels. `awaited` slice columns are not there."""

    design: Design
    classes: Ints | None
    positive: int | None
    slicings: Sequence[Slicing]
    awaited: Sequence[str] = ()

    @classmethod
    def of_inputs(cls, inputs: Inputs) -> Self:
        truth = inputs.predictions.truth
        classes = truth.codes if truth.kind == "classes" else None
        return cls(inputs.predictions.design, classes, truth.positive, inputs.slicings)

    @classmethod
    def of_tables(cls, plan: PlanFile, paths: Sequence[str]) -> Self:
        data = plan.data
        table = read_table(paths, names=words_of(plan), id=data.id, rater=plan.systems.rater)
        design = (data.group, data.stratum, data.weight, data.time)
        sampling = Sampling(*(table.column(e) if e and table.has(e) else None for e in design))
        marks = [data.validation, *data.train, data.out_of_scope]
        aside = [marked(table, e, "train") for e in marks if e and marks_a_column(table, e)]
        nothing, truth = SystemColumns("none", [ArrayColumn(np.zeros(table.rows), "none")]), None
        label = table.column(data.label) if data.label and table.has(data.label) else None
        if label is not None and label.texts().levels:
            aside.append(label.texts().codes < 0)
            if has_classes(plan):
                roles = Roles("classes", label, [], positive=data.positive)
                truth = read_class_truth(label, roles)[0]
        set_aside = [(rows, "they are no test rows") for rows in (*aside, table.repeats)]
        rows = assemble(
            Roles("scores", None, [nothing], sampling, missing="drop", set_aside=set_aside)
        )
        return cls(
            rows.design,
            None if truth is None else truth.codes[rows.rows],
            None if truth is None else truth.positive,
            [cut(table.column(name), rows.rows) for name in slices_of(plan) if table.has(name)],
            [name for name in slices_of(plan) if not table.has(name)],
        )

    def rows_of(self, wanted: str | None) -> Mask | None:
        """Those of a slice, which is refused if its column has no such value."""
        if wanted is None:
            return np.ones(self.design.n, np.bool_)
        if wanted.partition("=")[0].strip() in self.awaited:
            return None
        known: dict[Slice, tuple[Slicing, int]] = {
            (Condition(column=each.column, value=value),): (each, code)
            for each in self.slicings
            for code, value in enumerate(each.values)
        }
        slicing, code = known[slice_named(wanted, known)]
        return np.asarray(slicing.codes == code)
