"""The test rows as they can be known without any prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import Column
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.data.assemble import assemble
from howsure._core.data.design import Design
from howsure._core.data.marked_rows import edge_sets, marked, marks_a_column
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.slices import Slicing, cut
from howsure._core.tables import Table, read_table
from howsure._engine.inputs import Inputs
from howsure._engine.record.base import Condition, Slice
from howsure._plans.plan_file import PlanFile
from howsure._plans.registration.sources import has_classes, words_of
from howsure._plans.targets.checks import slices_of
from howsure._plans.targets.names import slice_named
from howsure._tasks.classification.reading.truth import read_class_truth
from howsure._tasks.classification.task import Classification
from howsure._tasks.scores.task import ReadyMadeScores
from howsure.labels._sampling.record import Record


@dataclass(frozen=True)
class KnownRows:
    """`classes` has each row's code, if there are labels. `awaited` slice columns are not there."""

    design: Design
    classes: Ints | None
    positive: int | None
    slicings: Sequence[Slicing]
    awaited: Sequence[str] = ()

    @classmethod
    def of_inputs(cls, inputs: Inputs) -> Self:
        truth = inputs.predictions.truth
        classes = truth.codes if truth.task.has_classes else None
        return cls(inputs.predictions.design, classes, truth.positive, inputs.slicings)

    @classmethod
    def of_tables(cls, plan: PlanFile, paths: Sequence[str], sample: Record | None) -> Self:
        data, id = plan.data, plan.data.id or (sample.id if sample else None)
        group = data.group or (sample.group if sample else None)
        names, echoed = [*words_of(plan), *filter(None, [group])], sample.shown if sample else ()
        table = read_table(paths, names=names, id=id, rater=plan.systems.rater, echoed=echoed)
        design = (group, data.stratum, data.weight, data.time)
        sampling = Sampling(*(table.column(e) if e and table.has(e) else None for e in design))
        aside = list(_marked(plan, table))
        if sample is not None:
            weights = _weights(sample, table.column(str(id)))
            aside.append(weights == 0)
            sampling = replace(sampling, weight=ArrayColumn(weights, "the sample's weights"))
        nothing, truth = SystemColumns("none", [ArrayColumn(np.zeros(table.rows), "none")]), None
        label = table.column(data.label) if data.label and table.has(data.label) else None
        if label is not None and label.texts().levels:
            aside.append(label.texts().codes < 0)
            if has_classes(plan):
                roles = Roles(Classification(), one_hot_decoded(label), [], positive=data.positive)
                truth = read_class_truth(label, roles)[0]
        set_aside = [(rows, "they are not test rows") for rows in (*aside, table.repeats)]
        rows = assemble(
            Roles(ReadyMadeScores(), None, [nothing], sampling, missing="drop", set_aside=set_aside)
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


def _marked(plan: PlanFile, table: Table) -> Iterator[Mask]:
    """The rows that have another use."""
    data = plan.data
    marks: dict[str, Sequence[str | None]] = {
        "validation": [data.validation],
        "train": data.train,
        "out_of_scope": [data.out_of_scope],
    }
    for key, own in marks.items():
        yield from (marked(table, e, key) for e in own if e and marks_a_column(table, e))
    for mark in (each for each in data.edge_cases if marks_a_column(table, each)):
        yield from (rows for _, rows in edge_sets(table, mark))


def _weights(sample: Record, ids: Column) -> Floats:
    """0 for a row that was not drawn."""
    weights = {
        id: stratum.rows / drawn
        for at, (stratum, drawn) in enumerate(zip(sample.strata, sample.rows_drawn, strict=True))
        for each in sample.rounds
        for id in each.ids[at]
    }
    return np.array([weights.get(each, 0.0) for each in ids.texts().levels])[ids.texts().codes]
