"""Slices and classes that have too few rows to be judged."""

from howsure._core.document.blocks import Block
from howsure._core.document.numbers import PERCENT, Unit
from howsure._core.document.tables import Draft, column, count_cell, estimate_cell, table
from howsure._core.document.text import Text, capitalised, name, say
from howsure._core.wording import counted
from howsure._engine.page.phrases import left_to_json, slice_name
from howsure._engine.page.results import Results, foremost
from howsure.slices._saved import SlicesPart, TooSmall

_MOST = 20


def blocks(results: Results) -> list[Block]:
    found = results.of(SlicesPart).too_small
    if not found:
        return []
    lines = [
        Draft(
            [
                slice_name(each.slice) if each.label is None else name(each.label),
                count_cell(each.rows),
                estimate_cell(each.estimate, _unit(results, each)),
                "not known" if each.rows_needed is None else count_cell(each.rows_needed),
            ],
            _group(results, each),
        )
        for each in foremost(found, _MOST, lambda each: each.rows)
    ]
    columns = [column("Slice or class", numeric=False), column("Rows"), column("Estimate")]
    columns.append(column("Rows needed", "to get there"))
    omitted = left_to_json(len(lines), len(found), "slices and classes", "the smallest")
    return [table("Too few rows for a narrow interval", columns, lines, [omitted])]


def counts(results: Results) -> str:
    """`3 slices and 1 class`."""
    found = results.of(SlicesPart).too_small
    classes = sum(each.label is not None for each in found)
    parts = [(len(found) - classes, "slice", "slices"), (classes, "class", "classes")]
    return " and ".join(counted(*part) for part in parts if part[0])


def _unit(results: Results, found: TooSmall) -> Unit:
    return results.unit(results.primary) if found.label is None else PERCENT


def _group(results: Results, found: TooSmall) -> Text:
    kind = "slices" if found.label is None else "classes"
    aim = _unit(results, found).gap(found.aim)
    return say(f"{capitalised(found.metric)} of {kind}, to within ±", aim)
