"""Reading what a plan names: the tables, the predictions in them, the metrics and the slices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.columns.column import ID_DOUBT
from howsure._core.columns.column_names import crossed_parts
from howsure._core.data.features import chosen_columns
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import MOST_SLICES, Slicing, cut, numbers_to_band
from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.tables import Table, TableColumn
from howsure._core.wording import disclose, listed, option_name, quoted, suggestion
from howsure._engine.dataset import read_dataset, with_table
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.validation import overlap_notes, refuse_copies, split_off


def read_inputs(plan: Plan) -> Inputs:
    plan, table = with_table(plan)
    for each in plan.analyses:
        plan = each.expand(plan, table)
    dataset, validation = split_off(plan, read_dataset(plan, table))
    inputs = Inputs(plan, dataset, dataset.predictions(), validation)
    disclose(inputs.predictions.truth.classes.names)
    refuse_idle_options(plan, inputs.predictions)
    if validation is not None:
        refuse_copies(plan, dataset.table, inputs.predictions, validation)
    for each in plan.analyses:
        inputs = each.fit(inputs)
    systems = list(inputs.predictions.systems)
    if inputs.partial is not None:
        systems.append(inputs.partial.predictions.systems[1])
        _refuse_idle_threshold(plan, systems[-1])
    metrics = metrics_for(inputs.plan, inputs.predictions, systems)
    return _described(_sliced(replace(inputs, metrics=metrics, notes=[*_notes(inputs)])))


def _notes(inputs: Inputs) -> Iterator[Note]:
    test, validation = inputs.predictions, inputs.validation
    yield from (*inputs.dataset.notes, *test.notes)
    yield from (note for each in test.systems for note in each.notes)
    yield from [ID_DOUBT] * test.task.looks_like_ids(test.truth)
    if validation is not None:
        yield from validation.notes
        yield from overlap_notes(inputs.plan, inputs.dataset.table, test, validation)
    yield from inputs.notes


def _sliced(inputs: Inputs) -> Inputs:
    plan, table, pool = inputs.plan, inputs.dataset.table, inputs.pool or inputs.predictions
    every = own = [cut(each, pool.rows) for each in slice_columns(plan, table)]
    critical = critical_among(plan, table, every)
    if inputs.pool is not None:
        places = np.searchsorted(pool.positions, inputs.predictions.positions)
        own = [each.on(places) for each in every]
    inputs = inputs.adding(note for each in own for note in each.notes)
    return replace(inputs, slicings=own, pool_slicings=every, critical=critical)


def _described(inputs: Inputs) -> Inputs:
    plan, table, notes = inputs.plan, inputs.dataset.table, list[Note]()
    for name in filter(None, (plan.text, plan.image)):
        table.select(name)
    seen = []
    if plan.inputs:
        seen = chosen_columns(table, plan.inputs, plan.columns(describing=False), notes)
    described = [*(each.column for each in inputs.slicings), *filter(None, [plan.text])]
    columns = {each.name: each for each in (*seen, *map(table.column, described))}
    return replace(inputs.adding(notes), model_inputs=seen, columns=list(columns.values()))


def metrics_for(
    plan: Plan, predictions: Predictions, systems: Sequence[Output], classes: Floats | None = None
) -> list[Metric]:
    """`classes` is the weight of each, where the `predictions` only stand for the test set."""
    task, rows = predictions.task, replace(predictions, systems=tuple(systems))
    named = [*plan.metrics, *(each for each in plan.added_metrics if each not in plan.metrics)]
    usual = task.usual_metrics(rows) if plan.with_usual_metrics or not plan.metrics else []
    if not named and not plan.in_listed_order:
        cut_by_name = {name and name.casefold() for name in plan.threshold}
        is_cut = plan.chooses_threshold or bool({rows.model.name.casefold(), None} & cut_by_name)
        named = [*filter(None, [task.better_primary(rows, is_cut=is_cut, classes=classes)])]
    named += [each for each in usual if each.name not in [e.name for e in named]]
    metrics = [task.adapted(each, systems, plan.better, plan.bounds) for each in named]
    for each in plan.analyses:
        metrics = each.metrics(plan, metrics)
    return metrics


def _marks(plan: Plan, table: Table) -> list[tuple[str, str | None]]:
    return [
        (mark, None) if table.has(mark) or "=" not in mark else mark.partition("=")[::2]
        for mark in plan.critical
    ]


def slice_columns(plan: Plan, table: Table) -> list[TableColumn]:
    for name in plan.slices:
        if not table.has(name) and "," in name and all(map(table.has, name.split(","))):
            raise InputError(
                f"There is no column {quoted(name)}. Give each slice column on its own, or cross "
                f"them as {quoted(name.replace(',', '+'))}."
            )
        for part in map(table.column, () if table.has(name) else crossed_parts(name)):
            if part.dates() is not None or numbers_to_band(part) is not None:
                raise InputError(
                    f"Only categories can be crossed, and {part.describe()} has numbers or dates. "
                    "Add a column that puts them in bands."
                )
    wanted = map(table.column, (*plan.slices, *(name for name, _ in _marks(plan, table))))
    return list({each.name: each for each in wanted}.values())


def critical_among(plan: Plan, table: Table, found: Sequence[Slicing]) -> set[tuple[str, str]]:
    """Too many slices are refused."""
    slicings = {each.column: each for each in found}
    disclose(value for each in slicings.values() for value in each.values)
    if (count := sum(len(each.values) for each in slicings.values())) > MOST_SLICES:
        raise InputError(
            f"The slice columns make {count:,} slices, and a report takes at most {MOST_SLICES}. "
            "Give fewer columns, or merge rare values."
        )
    return {
        mark
        for name, value in _marks(plan, table)
        for mark in _marked(slicings[table.column(name).name], value)
    }


def _marked(slicing: Slicing, value: str | None) -> list[tuple[str, str]]:
    values = [v for v in slicing.values if value is None or loose_key(v) == loose_key(value)]
    if not values and loose_key(str(value)) not in map(loose_key, slicing.lost):
        raise InputError(
            f"The critical slice {quoted(value)} is not among those of {quoted(slicing.column)}: "
            f"{listed(map(quoted, slicing.values), 12)}.{suggestion(str(value), slicing.values)}"
        )
    return [(slicing.column, each) for each in values]


def _refuse_idle_threshold(plan: Plan, system: Output) -> None:
    if system.name in plan.threshold and not system.has("scores") and system.threshold is None:
        raise InputError(f"{system.name} gives {system.description}, so takes no threshold.")


def refuse_idle_options(plan: Plan, predictions: Predictions) -> None:
    systems = predictions.systems
    model = systems[0]
    for system in systems:
        _refuse_idle_threshold(plan, system)
    own_scale = not predictions.task.has_truth or any(each._is_function for each in plan.metrics)
    for name, option, _ in plan.given():
        purpose, fits = option.is_for or ("ready-made scores", lambda _: own_scale)
        if (option.is_for or name in ("better", "bounds")) and not fits(predictions):
            raise InputError(
                f"{option_name(name)} is for {purpose}, and {plan.model} gives "
                f"{model.description}. Leave it out."
            )
