"""Reading what a plan names: the tables, the predictions in them, the metrics and the slices."""

from dataclasses import dataclass

from howsure._core.data.assemble import assemble
from howsure._core.data.column import Column
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.slices import MOST_SLICES, Slicing, cut
from howsure._core.data.tables import Table, read_table
from howsure._core.errors import InputError
from howsure._core.metrics import Metric
from howsure._core.metrics.means import mean_score
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._evaluation.plan import Plan
from howsure._evaluation.systems import possible_columns, systems_of
from howsure._evaluation.task import kind_of, usual_metrics


@dataclass(frozen=True)
class Inputs:
    table: Table
    systems: list[SystemColumns]
    predictions: Predictions
    metrics: list[Metric]
    slicings: list[Slicing]
    # Column and value of each slice that the user marked.
    critical: set[tuple[str, str]]


def read_inputs(plan: Plan) -> Inputs:
    names = [plan.label, plan.id, plan.group, plan.stratum, plan.weight, plan.time, *plan.slices]
    names += [name for spec in (plan.model, *plan.baselines) for name in possible_columns(spec)]
    names += [name for mark in plan.critical for name in (mark, mark.partition("=")[0])]
    table = read_table(plan.tables, names=[name for name in names if name], id=plan.id)

    def column(name: str | None) -> Column | None:
        return None if name is None else table.column(name)

    label, systems = column(plan.label), systems_of(plan, table)
    for system in systems:
        if label is not None and [each.name for each in system.columns] == [label.name]:
            raise InputError(
                f"{quoted(label.name)} is given both as the truth and as a system's predictions."
            )
    roles = Roles(
        kind_of(plan, label, systems),
        label,
        systems,
        Sampling(column(plan.group), column(plan.stratum), column(plan.weight), column(plan.time)),
        positive=plan.positive,
        must_be_binary=plan.task == "binary",
        logits=plan.logits,
        missing=plan.missing,
        bounds=plan.bounds,
        greater_is_better=None if plan.better is None else plan.better == "higher",
    )
    predictions = assemble(roles)
    _refuse_idle_options(plan, predictions)
    metrics = list(plan.metrics) or usual_metrics(predictions)
    if roles.kind == "scores":
        metrics = [mean_score(plan.better, plan.bounds, predictions.systems)]
    marks = [(m, None) if table.has(m) or "=" not in m else m.split("=", 1) for m in plan.critical]
    for name in plan.slices:
        if not table.has(name) and "," in name and all(map(table.has, name.split(","))):
            raise InputError(
                f"There is no column {quoted(name)}. Give each slice column on its own."
            )
    wanted = [table.column(name) for name in (*plan.slices, *(str(name) for name, _ in marks))]
    slicings = {each.name: cut(each, predictions.rows) for each in wanted}
    if (count := sum(len(each.values) for each in slicings.values())) > MOST_SLICES:
        raise InputError(
            f"The slice columns make {count:,} slices, and a report takes at most {MOST_SLICES}. "
            "Give fewer columns, or merge rare values."
        )
    critical = {
        mark
        for name, value in marks
        for mark in _marked(slicings[table.column(str(name)).name], value)
    }
    return Inputs(table, systems, predictions, metrics, list(slicings.values()), critical)


def _marked(slicing: Slicing, value: str | None) -> list[tuple[str, str]]:
    values = [v for v in slicing.values if value is None or loose_key(v) == loose_key(value)]
    if not values and loose_key(str(value)) not in map(loose_key, slicing.lost):
        raise InputError(
            f"The critical slice {quoted(value)} is not among those of {quoted(slicing.column)}: "
            f"{listed(map(quoted, slicing.values), 12)}.{suggestion(str(value), slicing.values)}"
        )
    return [(slicing.column, each) for each in values]


def _refuse_idle_options(plan: Plan, predictions: Predictions) -> None:
    systems, kind = predictions.systems, predictions.truth.kind
    for system in systems:
        if system.name in plan.thresholds and not system.has("scores"):
            raise InputError(f"{system.name} gives {system.description}, so takes no threshold.")
    own_scale = kind == "scores" or any(each._kind == "custom" for each in plan.metrics)
    idle = {
        "positive": (plan.positive is not None and kind != "classes", "classes"),
        "better": (plan.better and not own_scale, "ready-made scores"),
        "bounds": (plan.bounds and not own_scale, "ready-made scores"),
    }
    for name, (is_idle, purpose) in idle.items():
        if is_idle:
            raise InputError(
                f"{option(name).rstrip('=')} is for {purpose}, and {plan.model} gives "
                f"{systems[0].description}. Leave it out."
            )
