"""What a calibrator would gain: the same rows before and after."""

from howsure._report.document import Block, Cell, Heading, Paragraph, Table
from howsure._report.lookup import Results
from howsure._report.numbers import p_digits, written, written_signed
from howsure._report.tables import Draft, column, estimate_cell, judged_cell, table
from howsure._report.text import Words, capitalised, joined, name, number, say, sentence
from howsure.calibration._recalibration import Recalibration


def blocks(results: Results) -> list[Block]:
    found = results.evaluation.recalibration
    if found is None:
        return []
    return [Heading(say(f"After {found.title}")), *before_and_after(found, results.level)]


def before_and_after(found: Recalibration, level: str) -> list[Block]:
    if found.before is None or found.after is None or not found.changes:
        return [Paragraph(say(sentence(found.reason or "Nothing was fitted")))]
    brier = found.changes[0].comparison
    effect = {"better": "improves", "worse": "worsens"}.get(brier.verdict, "is not shown to change")
    source = f"It was fitted on {found.rows_fitted:,} validation rows, and scored on the test rows."
    if found.fitted_on == "cross-fitting":
        source = f"It was cross-fitted in {found.folds} folds: no row was scored by its own fit."
    sentences: list[Words] = [
        say(
            say(f"{capitalised(found.title)} {effect} the Brier score of ", name(found.system)),
            say(": ", written_signed(brier.difference).in_full(), "."),
        ),
        source,
        ""
        if found.temperature is None
        else say("The temperature is ", written(found.temperature).in_full(), "."),
        "No other figure is of the calibrated scores.",
    ]
    return [Paragraph(joined(sentences)), _table(found, level)]


def _table(found: Recalibration, level: str) -> Table:
    tests = [each for each in (found.before, found.after) if each]
    lines = [
        Draft(
            [
                capitalised(each.title),
                estimate_cell(each.before),
                estimate_cell(each.after),
                judged_cell(each.comparison, written_signed(each.comparison.difference)),
            ]
        )
        for each in found.changes
    ]
    plain = [Cell(number(f"{t.ece:.3f}"), number(f"floor {t.noise_floor:.3f}")) for t in tests]
    lines += [
        Draft(["ECE", *plain, ""]),
        Draft(["Debiased ECE", *(estimate_cell(each.debiased) for each in tests), ""]),
        Draft(["p, if calibrated", *(number(p_digits(each.p_value)) for each in tests), ""]),
    ]
    columns = [column("Figure", numeric=False), *map(column, ("Before", "After", "Paired change"))]
    note = "The errors of the folds' fits tend to cancel, so the ECE after reads low." * bool(
        found.folds
    )
    return table(f"Before and after, with {level} confidence intervals", columns, lines, [note])
