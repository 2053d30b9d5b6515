"""Slices and classes that have too few rows to be judged."""

from howsure._core.wording import counted
from howsure._evaluation.record import TooSmall
from howsure._report.document import Block, Heading, Paragraph
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import rounded
from howsure._report.phrases import left_to_json, slice_name
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, capitalised, joined, name, say

_MOST = 20


def blocks(results: Results) -> list[Block]:
    found = results.evaluation.too_small
    if not found:
        return []
    lines = [
        Draft(
            [
                slice_name(each.slice) if each.label is None else name(each.label),
                count_cell(each.rows),
                estimate_cell(each.estimate),
                "not known" if each.rows_needed is None else count_cell(each.rows_needed),
            ],
            _group(each),
        )
        for each in foremost(found, _MOST, lambda each: each.rows)
    ]
    columns = [column("Rows of", numeric=False), column("Rows")]
    columns += [column("Estimate", f"{results.level} CI"), column("Rows needed", "about")]
    note = (
        "Rows needed: how many like its own, in as many more groups if there are groups, would "
        "narrow the interval that far."
    )
    omitted = left_to_json(len(lines), len(found), "slices and classes", "the smallest")
    return [
        Heading(say("Too small to judge")),
        Paragraph(say(f"The intervals of {counts(results)} are too wide to judge them by.")),
        table("Slices and classes that need more rows", columns, lines, [joined([note, omitted])]),
    ]


def counts(results: Results) -> str:
    """`3 slices and 1 class`."""
    found = results.evaluation.too_small
    classes = sum(each.label is not None for each in found)
    parts = [(len(found) - classes, "slice", "slices"), (classes, "class", "classes")]
    return " and ".join(counted(*part) for part in parts if part[0])


def _group(found: TooSmall) -> Text:
    kind = "slices" if found.label is None else "classes"
    return say(f"{capitalised(found.metric)} of {kind}, to within ±{rounded(found.aim, digits=2)}")
