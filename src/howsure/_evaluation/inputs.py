"""Reading what a plan names: the tables, the predictions in them, the metrics and the slices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.features import ColumnRows, Feature, chosen_columns, feature_of
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import MOST_SLICES, Slicing, cut
from howsure._core.data.tables import Table, TableColumn
from howsure._core.data.truth import ID_DOUBT, id_doubt
from howsure._core.errors import InputError
from howsure._core.metrics import Metric
from howsure._core.metrics.losses import mean_score
from howsure._core.metrics.perplexity import of_logs
from howsure._core.results import Note
from howsure._core.wording import disclose, listed, option_name, quoted, suggestion
from howsure._evaluation.companions import Companions, read_companions
from howsure._evaluation.current import Judged, read_judged
from howsure._evaluation.judge import People, judged_rows, with_people
from howsure._evaluation.naive import class_shares
from howsure._evaluation.plan import Plan
from howsure._evaluation.record.labels import SampleInfo
from howsure._evaluation.sample import as_drawn
from howsure._evaluation.sheet import Sheet, table_for
from howsure._evaluation.systems import columns_with_roles
from howsure._evaluation.task import usual_metrics, with_primary_first
from howsure._evaluation.validation import (
    Validation,
    chosen_cuts,
    overlap_notes,
    refuse_copies,
    split_off,
    with_cuts,
)
from howsure.calibration import expected_cost
from howsure.calibration._bins import Binning
from howsure.calibration._forecast import gives_forecast
from howsure.labels._assisted import TAKEN_AS_RANDOM


@dataclass(frozen=True)
class Inputs:
    """`sheet` holds the test rows. `cuts` are the thresholds that were chosen, by system."""

    sheet: Sheet
    predictions: Predictions
    metrics: list[Metric]
    slicings: list[Slicing]
    # Column and value of each slice that the user marked.
    critical: set[tuple[str, str]]
    validation: Validation | None
    cuts: dict[str, float]
    judged: Judged | None
    notes: list[Note]
    companions: Companions
    # What the model saw, and with that the slices and the text: all that describes a row.
    model_inputs: list[TableColumn]
    columns: list[TableColumn]
    plan: Plan
    sample: SampleInfo | None
    # With a judge: the people's labels, every row as the judge labelled it, and those rows' slices.
    people: People | None
    judged_rows: Predictions | None
    judged_slicings: list[Slicing]

    @property
    def tables(self) -> list[Table]:
        own = [self.validation.sheet.table] if self.validation else []
        own += [self.people.table] if self.people else []
        return list(dict.fromkeys([self.sheet.table, *own, *self.companions.tables]))

    def feature(self, parts: Sequence[ColumnRows]) -> Feature:
        """One of the `columns`. Where content is withheld, only declared slices show values."""
        name, text = parts[0][0].name, self.plan.text
        is_text = text is not None and self.sheet.table.column(text).name == name
        found = feature_of(parts, "length" if is_text else None)
        is_open = not self.plan.redact or name in (each.column for each in self.slicings)
        return found if is_open else found.withheld()


def read_inputs(plan: Plan) -> Inputs:
    table = table_for(plan)
    sheet, people, sample, of_labels = Sheet.of(plan, table), None, None, list[Note]()
    if plan.human is not None:
        sheet, people = with_people(plan, sheet)
        of_labels += [TAKEN_AS_RANDOM] * (plan.sample is None and plan.weight is None)
    if plan.sample is not None:
        sheet, sample = as_drawn(plan, plan.sample, sheet, of_labels)
    sheet, validation = split_off(plan, sheet)
    predictions, pool = sheet.in_scope(), None
    if people is not None:
        sheet, pool = judged_rows(people, sheet, predictions, of_labels)
        predictions = sheet.in_scope()
    disclose(predictions.truth.classes.names)
    refuse_idle_options(plan, predictions)
    if validation is not None:
        refuse_copies(plan, table, predictions, validation)
    cuts, notes = chosen_cuts(plan, validation)
    predictions = with_cuts(predictions, cuts)
    pool = pool and with_cuts(pool, cuts)
    notes += [
        *of_labels,
        *predictions.notes,
        *(note for each in predictions.systems for note in each.notes),
    ]
    if id_doubt(predictions.truth):
        notes.append(ID_DOUBT)
    if validation is not None:
        notes += [*validation.notes, *overlap_notes(plan, table, predictions, validation)]
    judged, systems = read_judged(plan, sheet, predictions), list(predictions.systems)
    if judged is not None:
        judged = replace(judged, predictions=with_cuts(judged.predictions, cuts))
        systems.append(judged.predictions.systems[1])
        notes += [*judged.predictions.notes, *systems[-1].notes]
        _refuse_idle_threshold(plan, systems[-1])
    metrics, rows = metrics_for(plan, predictions, systems), (pool or predictions).rows
    slicings = [cut(each, rows) for each in slice_columns(plan, table)]
    critical = critical_among(plan, table, slicings)
    judged_slicings = slicings
    if pool is not None:
        slicings = [
            each.on(np.searchsorted(pool.positions, predictions.positions)) for each in slicings
        ]
    notes += [note for each in slicings for note in each.notes]
    for name in filter(None, (plan.text, plan.image, plan.embedding, plan.error_category)):
        table.select(name)
    model_inputs = []
    if plan.inputs:
        model_inputs = chosen_columns(table, plan.inputs, columns_with_roles(plan), notes)
    described = [*(each.column for each in slicings), *filter(None, [plan.text])]
    columns = {each.name: each for each in (*model_inputs, *map(table.column, described))}
    companions = read_companions(plan, sheet, predictions, validation, cuts)
    return Inputs(
        *(sheet, predictions, metrics, slicings, critical, validation, cuts, judged),
        notes=[*notes, *companions.notes],
        companions=companions,
        model_inputs=model_inputs,
        columns=list(columns.values()),
        plan=plan,
        sample=sample,
        people=people,
        judged_rows=pool,
        judged_slicings=judged_slicings,
    )


def metrics_for(
    plan: Plan, predictions: Predictions, systems: Sequence[Output], classes: Floats | None = None
) -> list[Metric]:
    """`classes` is the weight of each, where the `predictions` only stand for the test set."""
    if predictions.truth.kind == "scores":
        mean = mean_score(plan.better, plan.bounds, systems)
        return [mean if plan.logs is None else of_logs(mean, plan.logs)]
    costs = [expected_cost(*plan.error_costs)] if plan.error_costs else []
    named = [*plan.metrics, *(each for each in costs if each not in plan.metrics)]
    truth = predictions.truth
    if plan.metrics and (truth.kind == "text" or not plan.with_usual_metrics):
        return named
    usual = [m for m in usual_metrics(predictions) if m.name not in [e.name for e in named]]
    if named or truth.kind != "classes" or plan.in_listed_order:
        return [*named, *usual]
    shares = class_shares(truth, predictions.design) if classes is None else classes / classes.sum()
    return with_primary_first(plan, usual, replace(predictions, systems=tuple(systems)), shares)


def _marks(plan: Plan, table: Table) -> list[tuple[str, str | None]]:
    return [
        (mark, None) if table.has(mark) or "=" not in mark else mark.partition("=")[::2]
        for mark in plan.critical
    ]


def slice_columns(plan: Plan, table: Table) -> list[TableColumn]:
    for name in plan.slices:
        if not table.has(name) and "," in name and all(map(table.has, name.split(","))):
            raise InputError(
                f"There is no column {quoted(name)}. Give each slice column on its own."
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
    if system.name in plan.thresholds and not system.has("scores"):
        raise InputError(f"{system.name} gives {system.description}, so takes no threshold.")


def refuse_idle_options(plan: Plan, predictions: Predictions) -> None:
    systems, kind = predictions.systems, predictions.truth.kind
    model = systems[0]
    for system in systems:
        _refuse_idle_threshold(plan, system)
    is_sure = model.confidence is not None or (model.has("scores") and not model.gives_labels)
    own_scale = kind == "scores" or any(each._kind == "custom" for each in plan.metrics)
    idle = {
        "positive": (plan.positive is not None and kind != "classes", "classes"),
        "classes": (plan.classes and kind != "classes", "classes"),
        "better": (plan.better and not own_scale, "ready-made scores"),
        "bounds": (plan.bounds and not own_scale, "ready-made scores"),
        "references": (plan.references and kind != "text", "generated text"),
        "interval": (plan.interval and kind != "quantity", "regression"),
        "error_costs": (plan.error_costs and kind != "classes", "classes"),
        "min_accuracy": (plan.min_accuracy and not is_sure, "a classifier's scores or confidence"),
        "calibrate": (
            plan.calibrate and (model.gives_labels or not model.has("probabilities")),
            "probabilities or logits",
        ),
        "bins": (plan.binning != Binning() and not gives_forecast(model), "probabilities"),
    }
    for name, (is_idle, purpose) in idle.items():
        if is_idle:
            raise InputError(
                f"{option_name(name)} is for {purpose}, and {plan.model} gives "
                f"{systems[0].description}. Leave it out."
            )
