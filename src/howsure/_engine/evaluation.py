"""What every evaluation has, wherever it is run: its systems, metrics, estimates and tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from howsure._core import checks
from howsure._core.data.predictions import Output, Predictions
from howsure._core.errors import InputError
from howsure._core.inference import choice
from howsure._core.inference.estimates import Inference
from howsure._core.measures.base import Measure
from howsure._core.method_descriptions import METHODS
from howsure._core.metric import Metric
from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.wording import listed, quoted
from howsure._engine import adjusting, summary
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition, Record
from howsure._engine.record.evaluation import (
    Evaluation,
    MethodInfo,
    MetricInfo,
    SliceInfo,
    methods_in,
    with_parts,
)
from howsure._engine.rows import Rows
from howsure._engine.scoring import Measured, Scores, measured


def measures_of(
    plan: Plan, metrics: Sequence[Metric], predictions: Predictions, naive: Mapping[str, Output]
) -> list[Measured]:
    by = plan.inference.estimator
    wholes = [measured(each, predictions, naive.get(each.name), by) for each in metrics]
    wholes[0] = replace(wholes[0], is_primary=True)
    _refuse_useless_baselines(wholes, wholes[0].naive)
    checks.margin_fits(plan.margin, metrics[0].title, wholes[0].model.bounds)
    return wholes


def outlined(
    rows: Rows,
    predictions: Predictions,
    results: Sequence[Scores],
    notes: Sequence[Note],
    parts: Sequence[Record],
) -> Evaluation:
    """`predictions` are the rows as they were `counted`, and `parts` the analyses' results."""
    inputs, systems = rows.inputs, rows.systems
    plan, model = inputs.plan, systems[0].name
    naive = next((each.name for each in systems if each.role == "naive"), None)
    read = [note for table in inputs.tables for note in table.notes]
    # A sheet of labels is meant to lack most of the pool's ids.
    read = [note for note in read if note.code != "unmatched_ids" or plan.drawn is None]
    routine = [
        *filter(None, [plan.guessed]),
        *read,
        *(note for note in notes if note.code in ROUTINE_CODES),
    ]
    common: dict[str, Any] = {
        "title": plan.title or ("Evaluation" if "*" in model else f"Evaluation of {model}"),
        "about": plan.about,
        "task": predictions.task.name,
        "rows": summary.rows_of(plan, predictions),
        "classes": tuple(summary.classes_of(predictions)),
        "design": summary.design_of(plan, predictions),
        "settings": summary.settings_of(plan, inputs),
        "systems": tuple(systems),
        "metrics": tuple(metric_info(each, plan) for each in inputs.metrics),
        "slices": tuple(_slices_info(inputs)),
        "estimates": tuple(adjusting.estimates_of(results)),
        "comparisons": tuple(adjusting.comparisons_of(results, model, naive, plan)),
        "slice_tests": tuple(adjusting.slice_tests_of(results, model, plan)),
        "not_assessed": tuple(
            each.model_copy(update={"remedy": plan.allowed(each.remedy)})
            for each in summary.gaps_of(plan, inputs)
        ),
        "refused": dict(sorted(plan.refused.items())),
        "notes": tuple(dict.fromkeys(routine)),
        "warnings": tuple(dict.fromkeys(note for note in notes if note.code not in ROUTINE_CODES)),
        "provenance": summary.provenance_of(plan, inputs),
    }
    found = {name: value for part in parts for name, value in part}
    return with_methods(with_parts(*(each.saved for each in plan.analyses))(**common | found))


def with_methods(evaluation: Evaluation) -> Evaluation:
    used = set(methods_in(evaluation))
    methods = tuple(MethodInfo(name=m, **asdict(each)) for m, each in METHODS.items() if m in used)
    return evaluation.model_copy(update={"methods": methods})


def metric_info(metric: Metric, plan: Plan) -> MetricInfo:
    return MetricInfo(
        name=metric.name,
        title=metric.title,
        description=metric.description,
        direction=metric.direction,
        share=metric._is_share,
        uses_decisions=metric._needs == "decisions",
        requested=plan.requests(metric),
    )


def _slices_info(inputs: Inputs) -> Iterator[SliceInfo]:
    for slicing in inputs.slicings:
        for value, rows in zip(slicing.values, slicing.sizes, strict=True):
            yield SliceInfo(
                slice=(Condition(column=slicing.column, value=value),),
                rows=int(rows),
                critical=(slicing.column, value) in inputs.critical,
            )


def _refuse_useless_baselines(wholes: list[Measured], naive: str | None) -> None:
    for name, primary in wholes[0].measures.items():
        if name != naive and all(isinstance(whole.measures[name], str) for whole in wholes):
            raise InputError(
                f"The baseline {name} cannot be scored on any of the metrics. {primary}"
            )


def method_notes(wholes: list[Measured], inference: Inference) -> Iterator[Note]:
    """A method that is asked for by name is used where it fits, and the report says where not."""
    estimates, comparisons = [], []
    for whole in wholes:
        pair = [each for each in whole.measures.values() if isinstance(each, Measure)][:2]
        if not choice.applies(inference.method, pair[:1]):
            estimates.append(whole.metric.title)
        if len(pair) < 2 or not choice.applies(inference.method, pair):
            comparisons.append(whole.metric.title)
    if len(estimates) == len(comparisons) == len(wholes):
        raise choice.refuse(inference.method)
    for what, titles in (("estimates", estimates), ("comparisons", comparisons)):
        if titles and inference.method in choice.TEXTBOOK:
            message = (
                f"The method {quoted(inference.method)} does not fit the {what} of "
                f"{listed(titles, most=9)}, which use the default."
            )
            yield Note("method_partly_used", message)
