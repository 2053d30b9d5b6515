"""Leakage in a report: the checks, and the primary metric without the rows that they flag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.marked_rows import is_mark, marked
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.base import Measure
from howsure._core.results import Estimate
from howsure._core.tables import Table
from howsure._core.wording import on_a_page
from howsure._engine.analysis import Analysis, Context
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.shown_cells import cells, row_names
from howsure._engine.validation import name_of, other_table
from howsure.leakage import Check
from howsure.leakage._check import examined
from howsure.leakage._options import Options
from howsure.leakage._results import TITLES
from howsure.leakage._saved import Flagged, LeakagePart, LeakCheck, Match, SavedLeakage
from howsure.leakage._section import alert, section
from howsure.leakage._sides import Sides, TableRows, checked_similarity

_EXAMPLES = 3


@dataclass(frozen=True)
class Seen:
    """The rows that the model was trained or tuned on."""

    rows: Sequence[TableRows]


def _run(context: Context) -> LeakagePart:
    """Without training rows, the checks within the test rows still run on what is described."""
    plan, inputs, inference = context.plan, context.inputs, context.for_metrics
    if not (plan.inputs or plan.text or plan.image):
        return LeakagePart()
    test, table = inputs.predictions, inputs.dataset.table
    is_named = bool(plan.inputs) and "*" not in plan.inputs
    # A copy is a copy, whenever it was made.
    timing = set() if is_named or plan.time is None else {table.column(plan.time).name}
    sides = Sides(
        test=TableRows("the test rows", table, test.positions),
        seen=(inputs.kept(Seen) or Seen([])).rows,
        inputs=[each for each in inputs.model_inputs if each.name not in timing],
        inputs_are_named=is_named,
        label_is_quantity=test.task.is_quantity,
        seed=inference.randomness.seed,
        embedding=plan.of(Options).embedding,
        **_similarities(plan),
        **{role: getattr(plan, role) for role in ("id", "group", "time", "label", "text", "image")},
    )
    found = examined(sides, inference)
    primary = inputs.metrics[0]._over(test.truth, test.systems[0], test.design)
    checks = tuple(
        LeakCheck(
            name=each.name,
            title=TITLES[each.name],
            status=each.status,
            detail=each.detail,
            flagged=_flagged(primary, each.rows, inference),
            examples=() if plan.redact else tuple(_matches(plan, sides, each)),
        )
        for each in found.checks.values()
    )
    saved = SavedLeakage(
        seen=sum(len(each.rows) for each in sides.seen),
        checks=checks,
        leaked=_flagged(primary, found.leaked, inference),
        predictors=found.predictors,
    )
    return LeakagePart(leakage=saved)


def _flagged(primary: Measure, rows: Ints, inference: Inference) -> Flagged | None:
    def on(some: Ints) -> Estimate:
        return infer([primary.take(some, primary.design.take(some))], inference).estimate

    if not len(rows):
        return None
    rest = np.setdiff1d(np.arange(primary.design.n), rows, assume_unique=True)
    return Flagged(rows=len(rows), on_them=on(rows), without=on(rest) if len(rest) else None)


def _matches(plan: Plan, sides: Sides, check: Check) -> Iterator[Match]:
    if check.status != "found" or check.name in ("time", "predictors"):
        return
    table = sides.test.table
    shown = plan.image if check.name == "images" else plan.text or plan.image
    for place, match in zip(check.rows[:_EXAMPLES], check.matches, strict=False):
        source, other = _located([sides.test] if check.name == "repeats" else sides.seen, match)
        row = sides.test.rows[[place]]
        yield Match(
            row=row_names(table, plan.id, row)[0],
            text=cells(table, shown, row)[0],
            source=source.name,
            other_row=row_names(source.table, plan.id, other)[0],
            other_text=cells(source.table, shown, other)[0],
        )


def _located(sources: Sequence[TableRows], place: int) -> tuple[TableRows, Ints]:
    starts = np.cumsum([0, *(len(each.rows) for each in sources)])
    at = int(np.searchsorted(starts, place, "right")) - 1
    return sources[at], sources[at].rows[[place - starts[at]]]


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if not inputs.plan.of(Options).train:
        yield NotChecked(
            topic="Leakage",
            reason="The training rows were not given, so overlap with the test rows could not be "
            "checked.",
            remedy=f"Give them with {on_a_page('train')}.",
        )


def _similarities(plan: Plan) -> dict[str, Any]:
    given = {k: getattr(plan.of(Options), k) for k in ("text_similarity", "embedding_similarity")}
    return {k: checked_similarity(k, value) for k, value in given.items() if value is not None}


def _check(plan: Plan) -> Plan:
    _similarities(plan)
    return plan.with_every_column() if plan.of(Options).train else plan


def _set_aside(plan: Plan, table: Table) -> Iterator[tuple[Mask, str]]:
    for mark in (str(each) for each in plan.of(Options).train if is_mark(table, each)):
        yield marked(table, mark, "train"), "they are the training rows"


def _fit(inputs: Inputs) -> Inputs:
    options, own = inputs.plan.of(Options), inputs.dataset.table

    def training_rows(given: object) -> TableRows:
        if is_mark(own, given):
            return TableRows(
                "the training rows", own, np.flatnonzero(marked(own, str(given), "train"))
            )
        table = other_table(inputs.plan, inputs.dataset, given, "train")
        return TableRows(name_of(given, "the training rows"), table, np.arange(table.rows))

    if options.embedding is not None:
        own.select(options.embedding)
    seen = [*map(training_rows, options.train)]
    if (tuning := inputs.validation) is not None:
        seen.append(
            TableRows("the validation rows", tuning.dataset.table, tuning.predictions.positions)
        )
    inputs.keep(Seen(seen))
    return inputs.adding(tables=[each.table for each in seen])


ANALYSIS = Analysis(
    check=_check,
    set_aside=_set_aside,
    fit=_fit,
    run=_run,
    saved=LeakagePart,
    not_checked=_not_checked,
    sections=[section],
    alerts=[alert],
)
