"""What a calibrator would gain: the same rows before and after."""

from howsure._core.document.blocks import Block, Cell, Heading, Paragraph, Table
from howsure._core.document.numbers import PERCENT, PLAIN, written
from howsure._core.document.tables import (
    Draft,
    column,
    estimate_cell,
    judged_cell,
    p_cell,
    table,
    written_cell,
)
from howsure._core.document.text import Words, capitalised, joined, name, say, sentence
from howsure._engine.page.results import Results
from howsure.calibration._recalibration import Recalibration
from howsure.calibration._saved import CalibrationPart


def blocks(results: Results) -> list[Block]:
    found = results.of(CalibrationPart).recalibration
    if found is None:
        return []
    return [Heading(say(f"After {found.title}")), *before_and_after(found)]


def before_and_after(found: Recalibration) -> list[Block]:
    if found.before is None or found.after is None or not found.changes:
        return [Paragraph(say(sentence(found.reason or "Nothing was fitted")))]
    brier = found.changes[0].comparison
    effect = {"better": "improves", "worse": "worsens"}.get(
        brier.verdict, "does not clearly change"
    )
    source = f"It was fitted on {found.rows_fitted:,} validation rows, and scored on the test rows."
    if found.fitted_on == "cross-fitting":
        source = f"It was cross-fitted in {found.folds} folds: no row was scored by its own fit."
    sentences: list[Words] = [
        say(
            say(f"{capitalised(found.title)} {effect} the Brier score of ", name(found.system)),
            say(": ", PLAIN.change(brier.difference).in_full(), "."),
        ),
        source,
        ""
        if found.temperature is None
        else say("The temperature is ", written(found.temperature).in_full(), "."),
    ]
    return [Paragraph(joined(sentences)), _table(found)]


def _table(found: Recalibration) -> Table:
    tests = [each for each in (found.before, found.after) if each]
    lines = [
        Draft(
            [
                capitalised(each.title),
                estimate_cell(each.before),
                estimate_cell(each.after),
                judged_cell(each.comparison),
            ]
        )
        for each in found.changes
    ]
    off = [written_cell(t.debiased, PERCENT.change(t.debiased, signed=False)) for t in tests]
    lines += [
        Draft([Cell(say("Off by"), say("beyond chance")), *off, ""]),
        Draft(["ECE", *(PERCENT.gap(each.ece) for each in tests), ""]),
        Draft(["ECE if calibrated", *(PERCENT.gap(each.noise_floor) for each in tests), ""]),
        Draft(["p", *(p_cell(each.p_value) for each in tests), ""]),
    ]
    columns = [column("Figure", numeric=False), *map(column, ("Before", "After", "Paired change"))]
    note = "The errors of the folds' fits tend to cancel, so the ECE after reads low." * bool(
        found.folds
    )
    return table("Before and after", columns, lines, [note])
