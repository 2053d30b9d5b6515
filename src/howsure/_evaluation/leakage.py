"""Leakage in a report: the checks, and the primary metric without the rows that they flag."""

from collections.abc import Iterator, Sequence

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.inference.estimates import Inference, infer
from howsure._core.metrics.base import Measure
from howsure._core.results import Estimate
from howsure._evaluation.examples import cells, row_names
from howsure._evaluation.inputs import Inputs
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import Flagged, LeakCheck, Match, SavedLeakage
from howsure.leakage import Check
from howsure.leakage._check import examined
from howsure.leakage._results import TITLES
from howsure.leakage._sides import Rows, Sides

_EXAMPLES = 3


def leakage_of(plan: Plan, inputs: Inputs, inference: Inference) -> SavedLeakage | None:
    """Without training rows, the checks within the test rows still run on what is described."""
    if not (plan.inputs or plan.text or plan.image):
        return None
    test, table = inputs.predictions, inputs.sheet.table
    is_named = bool(plan.inputs) and "*" not in plan.inputs
    # A copy is a copy, whenever it was made.
    timing = set() if is_named or plan.time is None else {table.column(plan.time).name}
    sides = Sides(
        test=Rows("the test rows", table, test.positions),
        seen=inputs.companions.seen,
        inputs=[each for each in inputs.model_inputs if each.name not in timing],
        inputs_are_named=is_named,
        label_is_quantity=test.truth.kind == "quantity",
        seed=inference.randomness.seed,
        text_similarity=plan.text_similarity,
        embedding_similarity=plan.embedding_similarity,
        **{
            role: getattr(plan, role)
            for role in ("id", "group", "time", "label", "text", "image", "embedding")
        },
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
    return SavedLeakage(
        seen=sum(len(each.rows) for each in sides.seen),
        checks=checks,
        leaked=_flagged(primary, found.leaked, inference),
        predictors=found.predictors,
    )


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
    table, shown = (
        sides.test.table,
        plan.image if check.name == "images" else plan.text or plan.image,
    )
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


def _located(sources: Sequence[Rows], place: int) -> tuple[Rows, Ints]:
    starts = np.cumsum([0, *(len(each.rows) for each in sources)])
    at = int(np.searchsorted(starts, place, "right")) - 1
    return sources[at], sources[at].rows[[place - starts[at]]]
