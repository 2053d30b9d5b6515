"""Calibration in exact buckets, by class, by slice, and before and after a calibrator."""

from collections.abc import Sequence

from howsure._core.document.blocks import Block, Cell, Heading, Paragraph, Table
from howsure._core.document.numbers import PERCENT, PLAIN, p_digits, written
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    count_cell,
    estimate_cell,
    judged_cell,
    p_cell,
    table,
    written_cell,
)
from howsure._core.document.text import (
    Text,
    capitalised,
    joined,
    name,
    number,
    say,
    sentence,
    series,
    strong,
)
from howsure._engine.page.phrases import left_to_json, slice_name
from howsure._engine.page.results import foremost
from howsure.calibration import CalibrationTest
from howsure.calibration._recalibration import Recalibration
from howsure.calibration._results import UNPROVEN
from howsure.calibration._saved import SystemCalibration

_MOST_PARTS = 25
ERROR = Cell(say("Calibration error"), say("corrected for chance"))
PLAIN_ERROR = Cell(say("ECE"), say("the same, uncorrected"))


def off_cell(test: CalibrationTest) -> Entry:
    return written_cell(test.debiased, PERCENT.change(test.debiased, signed=False))


def buckets(found: SystemCalibration, is_weighted: bool) -> list[Block]:
    if not found.result.buckets:
        return []
    sides = ("Right", "Wrong") if found.result.label is None else ("Positives", "Negatives")
    columns = [column("Score", numeric=False), *map(column, ("Rows", *sides, "Observed", "Gap"))]
    columns += [column("Check", numeric=False), column("Observed")]
    lines = [
        Draft(
            [
                number(str(each.score)),
                *map(count_cell, (each.rows, each.positives, each.negatives)),
                number(str(each.observed)),
                number(str(each.gap)),
                "matches exactly" if each.matches else "does not match",
                estimate_cell(each.estimate, PERCENT),
            ]
        )
        for each in found.result.buckets
    ]
    notes = [UNPROVEN, "The observed fractions allow for the weights." * is_weighted]
    return [table(say("Exact buckets of ", name(found.system)), columns, lines, notes)]


def by_class(found: SystemCalibration, count: int) -> list[Block]:
    how = (
        f"The probability of each class is checked on all {found.result.n:,} rows. On most rows "
        "it is near 0, which is easy to get right, so these errors are below the overall one."
    )
    parts = [(name(each.label or ""), each) for each in found.result.classes]
    if len(parts) == count:
        return by_part("Class", "classes", parts, how)
    how = f"Of all {count:,} classes, only those furthest off were tested. {how}"
    return by_part("Class", "classes tested", parts, how)


def by_slice(found: SystemCalibration) -> list[Block]:
    return by_part("Slice", "slices", [(slice_name(e.slice), e.result) for e in found.slices])


def by_part(
    title: str, plural: str, parts: Sequence[tuple[Text, CalibrationTest]], same_rows: str = ""
) -> list[Block]:
    """`same_rows` says why, where the parts all have the same rows."""
    if not parts:
        return []
    flagged = [label for label, test in parts if test.miscalibrated]
    finding = say(f"No sign that the probabilities are off on any of the {len(parts):,} {plural}.")
    if flagged:
        among = f"The probabilities are off on {len(flagged):,} of {len(parts):,} {plural}: "
        finding = say(among, series(flagged), ".")
    shown = foremost(
        parts, _MOST_PARTS, lambda part: -(part[1].debiased.low or 0) + part[1].p_adjusted
    )
    columns = [column(title, numeric=False), *[column("Rows")] * (not same_rows)]
    columns.append(column(ERROR.text, ERROR.detail))
    columns += [column("Observed minus predicted"), column("Adjusted p")]
    lines = [
        Draft(
            [
                label,
                *[count_cell(test.n)] * (not same_rows),
                off_cell(test),
                change_cell(test.excess, PERCENT),
                (strong if test.miscalibrated else number)(p_digits(test.p_adjusted)),
            ]
        )
        for label, test in shown
    ]
    omitted = left_to_json(len(shown), len(parts), plural, "those most clearly off")
    note = (
        "p is for the calibration error. Probabilities that are too high and too low both add to "
        "that, but cancel in observed minus predicted. It is also corrected for chance, so it can "
        "be the smaller of the two."
    )
    figures = table(f"Calibration by {title.lower()}", columns, lines, [note, omitted])
    return [Heading(say(f"By {title.lower()}")), Paragraph(joined([finding, same_rows])), figures]


def before_and_after(found: Recalibration) -> list[Block]:
    if found.before is None or found.after is None or not found.changes:
        return [Paragraph(say(sentence(found.reason or "Nothing was fitted")))]
    brier, effects = found.changes[0].comparison, {"better": "improves", "worse": "worsens"}
    effect = effects.get(brier.verdict, "does not clearly change")
    opening = say(f"{capitalised(found.title)} {effect} the Brier score of ", name(found.system))
    source = f"It was fitted on {found.rows_fitted:,} validation rows, and scored on the test rows."
    if found.fitted_on == "cross-fitting":
        source = f"It was cross-fitted in {found.folds} folds: no row was scored by its own fit."
    text = say(opening, ": ", PLAIN.change(brier.difference).in_full(), ". ", source)
    if found.temperature is not None:
        text = say(text, " The temperature is ", written(found.temperature).in_full(), ".")
    return [Paragraph(text), _table(found, (found.before, found.after))]


def _table(found: Recalibration, tests: Sequence[CalibrationTest]) -> Table:
    lines = []
    for each in found.changes:
        levels = map(estimate_cell, (each.before, each.after))
        lines.append(Draft([capitalised(each.title), *levels, judged_cell(each.comparison)]))
    lines += [
        Draft([ERROR, *map(off_cell, tests), ""]),
        Draft([PLAIN_ERROR, *(PERCENT.gap(each.ece) for each in tests), ""]),
        Draft(["p", *(p_cell(each.p_value) for each in tests), ""]),
    ]
    columns = [column("Figure", numeric=False), *map(column, ("Before", "After", "Paired change"))]
    note = "The errors of the folds' fits tend to cancel, so the calibration error after reads low."
    return table("Before and after", columns, lines, [note] if found.folds else [])
