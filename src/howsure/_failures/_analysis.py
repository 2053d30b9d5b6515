"""Error analysis: which rows fail, what changed from the baseline, and what is worth checking."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, quantiles
from howsure._core.checks import needed
from howsure._core.data.features import feature_of
from howsure._core.data.predictions import Output
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Note
from howsure._core.tables import Extract, TableColumn
from howsure._core.task import RowLoss
from howsure._core.wording import listed, option
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.shown_cells import named_columns
from howsure._engine.systems import unused_name
from howsure._failures._options import Options
from howsure._failures._saved import (
    Category,
    Example,
    Failures,
    FailuresPart,
)
from howsure._failures.examples import Examples
from howsure._failures.section import section
from howsure._failures.sets import WORST, Failing, Key, top

MOST_CATEGORIES = 30
# Where row content is withheld, a category of fewer rows may be a note on one of them.
_FEWEST_WITHHELD = 5


def _run(context: Context) -> FailuresPart:
    if context.rows.are_here:
        found = _failures_of(context)
    else:
        from howsure._failures._on_cluster import failures_of

        found = failures_of(context)
    compared = [each.baseline for each in found.turnover] if found else []
    skipped = [e.name for e in context.inputs.predictions.systems[1:] if e.name not in compared]
    if found and skipped:
        why = "whose output is of another kind"
        message = f"Failures are not compared with {listed(skipped)}, {why}."
        context.notes.append(Note("baseline_skipped", message))
    return FailuresPart(failures=found)


def _failures_of(context: Context) -> Failures | None:
    """It also keeps every failure, as a table to export."""
    plan, inputs, inference = context.plan, context.inputs, context.inference
    test, shown = inputs.predictions, Examples(inputs)
    if (loss := test.task.row_loss(test, inputs.metrics[0])) is None:
        if plan.of(Options).error_category is not None:
            raise InputError(
                "To find the failures, say whether higher or lower scores are better, with "
                f"{option('better')}."
            )
        return None
    model, names = next(iter(loss.values)), [each.name for each in test.systems]
    cut = 0.0 if loss.is_error else _cut(loss.values[model], test.design.weights)
    fails = {name: values > cut for name, values in loss.values.items()}
    # The stream is our own, or data that was simulated from the same seed would steer it.
    lots = inference.randomness.generator().spawn(1)[0].random(test.design.n)
    severity = shown.confidence if loss.is_error else loss.values[model]
    ranked = Failing(fails).ranked(loss, severity, lots, test.design.weights)

    def examples(key: Key) -> tuple[Example, ...]:
        baseline = None if key[1] is None else names.index(key[1])
        return shown.examples(top(*ranked[key]), baseline) if key in ranked else ()

    found = Failing(fails).saved(loss, test.design, examples, inference)
    if not plan.redact:
        inputs.keep(_extract(shown, loss, fails, severity))
    categories = tuple(_categories(inputs, fails[model], inference))
    return found.model_copy(update={"categories": categories})


def _cut(losses: Floats, weights: Floats | None) -> float:
    """Above it lies the worst tenth; or just the very worst, where more than that tie for it."""
    (cut,) = quantiles(losses, [1 - WORST], weights)
    return cut if cut < losses.max() else float(losses[losses < cut].max(initial=losses.min()))


def _categories(inputs: Inputs, fails: Mask, inference: Inference) -> Iterator[Category]:
    if (name := inputs.plan.of(Options).error_category) is None:
        return
    test, column = inputs.predictions, inputs.dataset.table.column(name)
    feature = feature_of([(column, test.rows)], "category")
    rows = np.flatnonzero(fails & ~np.isnan(feature.values))
    if fails.any() and not len(rows):
        raise InputError(
            f"None of the {fails.sum():,} failures has a value in {column.describe()}."
        )
    codes, design = feature.values[rows].astype(np.intp), test.design.take(rows)
    counts, least = np.bincount(codes), _FEWEST_WITHHELD if inputs.plan.redact else 1
    ranked = np.argsort(-np.bincount(codes, design.weights), kind="stable")
    named = ranked[counts[ranked] >= least][:MOST_CATEGORIES]
    parts = [(feature.levels[code], codes == code) for code in named]
    for name, inside in [*parts, ("(others)", ~np.isin(codes, named))]:
        if inside.any():
            share = infer([Proportion(design, inside)], inference).estimate
            yield Category(name=name, rows=int(inside.sum()), share=share)


def _extract(
    shown: Examples, loss: RowLoss, fails: dict[str, Mask], severity: Floats | None
) -> Extract:
    """The worst first, with the table's columns that the user named."""
    test, table = shown.inputs.predictions, shown.inputs.dataset.table
    (_, own), *others = fails.items()
    places = np.flatnonzero(own)
    rows = test.positions[places]
    added: dict[str, Any] = {} if shown.inputs.plan.id else {"row": rows + 1}
    model = test.systems[0]
    if model.has("decisions") and not model.gives_labels and model.confidence is None:
        added["predicted"] = shown.decisions(model, places)
    if severity is not None and model.confidence is None:
        unanswered = False if model.absent is None or not loss.is_error else model.absent[places]
        added["confidence" if loss.is_error else "loss"] = np.where(
            unanswered, np.nan, severity[places]
        )
    added |= {f"{name} fails too": theirs[places] for name, theirs in others}
    columns: list[TableColumn] = []
    for name in table.every_name():
        with suppress(InputError):  # Two columns of one name: neither was used.
            columns.append(table.column(name))
    # A task's own files bring all their columns. Only the user's own star names them all.
    if shown.inputs.plan.reads_every_column or "*" not in shown.inputs.plan.inputs:
        named = named_columns(shown.inputs)
        columns = [each for each in columns if each.name in named]
    if test.task.takes_objects:
        columns = [_as_text(shown.inputs, each, places) for each in columns]
    taken = [each.name for each in columns]
    added = {unused_name(name, taken): values for name, values in added.items()}
    return Extract(columns, rows, added, None if severity is None else severity[places])


def _as_text(inputs: Inputs, column: TableColumn, places: Ints) -> TableColumn:
    """The lists of the truth or of a system, on these rows, as their task writes them."""
    test, roles = inputs.predictions, inputs.dataset.roles
    whose: dict[str, Output | None] = {roles.label.name: None} if roles.label else {}
    whose |= {k.columns[0].name: e for k, e in zip(roles.systems, test.systems, strict=False)}
    if column.name not in whose or not column.cells.dtype.is_nested():
        return column
    rows, output = test.positions[places], whose[column.name]
    pairs = zip(places.tolist(), column.cells.gather(rows).to_list(), strict=True)
    return column.with_texts(rows, [test.task.exported(test.truth, output, *e) for e in pairs])


def _check(plan: Plan) -> Plan:
    if plan.image is not None and not plan.redact:
        needed("PIL", "Thumbnails")
    return plan


def _fit(inputs: Inputs) -> Inputs:
    if column := inputs.plan.of(Options).error_category:
        inputs.dataset.table.select(column)
    return inputs


ANALYSIS = Analysis(
    check=_check,
    fit=_fit,
    run=_run,
    on_cluster=OnCluster(),
    saved=FailuresPart,
    part="errors",
    sections=[section],
    holds_anytime=True,
)
