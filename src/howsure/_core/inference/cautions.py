"""Warnings: where an interval deserves less trust than its level suggests."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.measures.base import Measure, contrast
from howsure._core.results import Note
from howsure._core.wording import counted, listed, quoted

FEW_ROWS = 30
FEW_ROWS_FOR_TAILS = 100
FEW_ROWS_IN_CLASS = 10
FEW_EVENTS = 5
FEW_DISAGREEMENTS = 10
FEW_GROUPS = 20
VERY_FEW_GROUPS = 10


def cautions(systems: Sequence[Measure], of_family: Iterable[Note]) -> Iterator[Note]:
    """Those of any metric, and then those that are particular to its family."""
    first = systems[0]
    yield from _of_design(systems)
    if first.sides:
        yield from _of_sides(first)
    elif classes := first.rows_by_class:
        yield from _of_classes(classes, first.kind)
    elif first.support.rows < FEW_ROWS:
        yield Note("small_sample", f"This is based on only {_rows_behind(systems)}.")
    alike = _of_pair(*systems) if len(systems) == 2 else None
    yield from [alike] if alike else of_family


def _rows_behind(systems: Sequence[Measure]) -> str:
    """Some figures are shown with all the rows as their n, though they rest on fewer."""
    first = systems[0]
    is_shared = len(systems) == 2 and first.picks_own_rows
    rows, shown = first.support.rows, first.design.n if is_shared else first.reported.rows
    return f"{rows} of the {shown:,} rows" if rows < shown else counted(rows, "row")


def textbook_cautions(
    systems: Sequence[Measure], method: str, limits: tuple[float, float], span: tuple[float, float]
) -> Iterator[Note]:
    (low, high), first = limits, systems[0]
    fault = None
    if high - low < 1e-11 * max(abs(first.value), 1e-290):
        fault = "has zero width here, which overstates the certainty"
    elif low < span[0] or high > span[1]:
        fault = "reaches outside the possible range here"
    elif method in ("wald", "delong", "bootstrap", "bca") and _is_thin(first):
        fault = "misses the true value too often with so little data"
    elif method == "mcnemar-exact" and (first.disagreements(systems[1]) or 0) < FEW_DISAGREEMENTS:
        fault = "takes the number of disagreements as fixed, and so is too narrow with this few"
    if fault:
        yield Note("method_unreliable", f"The {method} interval {fault}. The default is safer.")


def _is_thin(measure: Measure) -> bool:
    support, value = measure.support, measure.value
    counts_events = measure.family == "proportion" or measure.sides
    if counts_events and min(value, 1 - value) * support.effective_rows < FEW_EVENTS:
        return True
    return support.effective_units < FEW_ROWS


def _of_design(systems: Sequence[Measure]) -> Iterator[Note]:
    design, support = systems[0].design, systems[0].support
    if design.weights is not None and support.effective_rows < FEW_ROWS <= support.rows:
        worth = f"{support.effective_rows:.0f}"
        message = f"The weights are so unequal that {support.rows:,} rows count for about {worth}."
        yield Note("unequal_weights", message)
    if design.groups is None:
        return
    few = VERY_FEW_GROUPS - 1 if design.groups_are_blocks else FEW_GROUPS
    if support.effective_units < few:
        units = counted(support.units, design.unit_name)
        if support.units < design.support().units:
            units += " that have the kind of row it needs, such as a positive one"
        if round(support.effective_units) < support.units:
            worth = f"{support.effective_units:.0f}"
            units += f" (as informative as about {worth}, since the rows that count lie unevenly)"
        yield few_units_note(support.units, units)
    blocks = design.layers()[1 if design.crossing else 0]
    if blocks.groups_are_blocks and systems[0].family != "resampled":
        yield from _of_drift(contrast([each.under(blocks).influence for each in systems]).values)


def few_units_note(count: int, in_words: str) -> Note:
    if count < VERY_FEW_GROUPS:
        return Note(
            "very_few_groups", f"This is based on only {in_words}: take it as a rough guide."
        )
    return Note("few_groups", f"This is based on only {in_words}, so the interval is approximate.")


def _of_drift(by_block: Floats) -> Iterator[Note]:
    used = by_block[by_block != 0] / (np.abs(by_block).max() or 1)
    if len(used) < VERY_FEW_GROUPS:
        return
    correlation = float((used[1:] * used[:-1]).sum() / np.square(used).sum())
    if correlation > max(0.3, 2 / math.sqrt(len(used))):
        message = (
            "The results drift over time, so the interval may be too narrow, and may not hold "
            "for other periods."
        )
        yield Note("drift", message)


def _of_classes(rows: Mapping[str, float], kind: str) -> Iterator[Note]:
    are, is_ = (
        ("are of class", "is of class")
        if kind == "class"
        else (f"have the {kind}", f"has the {kind}")
    )
    if rare := [quoted(name) for name, count in rows.items() if 0 < count < FEW_ROWS_IN_CLASS]:
        yield Note("rare_class", f"Fewer than {FEW_ROWS_IN_CLASS} rows {are} {listed(rare)}.")
    if absent := [quoted(name) for name, count in rows.items() if count == 0]:
        yield Note(
            "untested_class", f"No row {is_} {listed(absent)}, so that {kind} was not tested."
        )


def _of_sides(measure: Measure) -> Iterator[Note]:
    for side, name in zip(measure.sides, measure.side_names, strict=True):
        if side.rows < FEW_ROWS:
            message = f"This is based on only {counted(side.rows, name)}."
            if measure.if_few_positives and name == "positive":
                message += f" {measure.if_few_positives}"
            yield Note("rare_class", message)


def _of_pair(first: Measure, second: Measure) -> Note | None:
    disagreements = first.disagreements(second)
    if disagreements == 0 or (disagreements is None and first.is_like(second)):
        return Note("no_disagreement", "The two systems do not differ on any of these rows.")
    if disagreements is not None and disagreements < FEW_DISAGREEMENTS:
        return Note("few_disagreements", f"They disagree on only {counted(disagreements, 'row')}.")
    return None
