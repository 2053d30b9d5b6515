"""Calibration on parts of the rows: exact buckets, classes and slices."""

from collections.abc import Sequence

from howsure._core.document.blocks import Block, Cell, Heading, Paragraph
from howsure._core.document.numbers import PERCENT, p_digits
from howsure._core.document.tables import (
    Draft,
    change_cell,
    column,
    count_cell,
    estimate_cell,
    table,
    written_cell,
)
from howsure._core.document.text import Text, Words, name, number, say, series, strong
from howsure._engine.page.phrases import left_to_json, slice_name
from howsure._engine.page.results import Results, foremost
from howsure.calibration import CalibrationTest
from howsure.calibration._results import UNPROVEN
from howsure.calibration._saved import SystemCalibration

_MOST_PARTS = 25


def buckets(results: Results, found: SystemCalibration) -> list[Block]:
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
        for each in found.result.buckets[:_MOST_PARTS]
    ]
    weighted = "The observed fractions allow for the weights." * bool(
        results.evaluation.design.weight
    )
    return [
        table(say("Exact buckets of ", name(found.system)), columns, lines, [UNPROVEN, weighted])
    ]


def by_class(found: SystemCalibration) -> list[Block]:
    parts = [(name(each.label or ""), each) for each in found.result.classes]
    return _blocks("Class", "classes", parts)


def by_slice(found: SystemCalibration) -> list[Block]:
    parts = [(slice_name(each.slice), each.result) for each in found.slices]
    return _blocks("Slice", "slices", parts)


def _blocks(title: str, plural: str, parts: Sequence[tuple[Text, CalibrationTest]]) -> list[Block]:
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
    columns = [column(title, numeric=False), column("Rows"), column("Off by", "beyond chance")]
    columns += [column("ECE", "and if calibrated"), column("Observed minus predicted")]
    columns.append(column("Adjusted p"))
    lines = [
        Draft(
            [
                label,
                count_cell(test.n),
                written_cell(test.debiased, PERCENT.change(test.debiased, signed=False)),
                Cell(PERCENT.gap(test.ece), PERCENT.gap(test.noise_floor)),
                change_cell(test.excess, PERCENT),
                (strong if test.miscalibrated else number)(p_digits(test.p_adjusted)),
            ]
        )
        for label, test in shown
    ]
    notes: list[Words] = [
        left_to_json(len(shown), len(parts), plural, "those most clearly off"),
    ]
    caption = f"Calibration by {title.lower()}"
    return [
        Heading(say(f"By {title.lower()}")),
        Paragraph(finding),
        table(caption, columns, lines, notes),
    ]
