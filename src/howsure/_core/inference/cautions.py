"""Warnings: where an interval deserves less trust than its level suggests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.inference.methods.bootstrap import FEW_ROWS_FOR_TAILS
from howsure._core.inference.methods.means import heavy_tail
from howsure._core.measures.base import Measure, contrast
from howsure._core.measures.means import Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.rankings import Ranked
from howsure._core.results import Note
from howsure._core.wording import counted, listed, quoted

FEW_ROWS = 30
FEW_ROWS_IN_CLASS = 10
FEW_EVENTS = 5
FEW_DISAGREEMENTS = 10
FEW_GROUPS = 20
VERY_FEW_GROUPS = 10
# Rows dominate a total from this share on. One alone must also be this many times the mean.
_DOMINANT_SHARE, _DOMINANT_MULTIPLE = 0.1, 15


def cautions(systems: Sequence[Measure]) -> Iterator[Note]:
    first = systems[0]
    yield from _of_design(systems)
    if first.sides:
        yield from _of_ranking(cast(Ranked, first), paired=len(systems) == 2)
    elif classes := first.rows_by_class:
        yield from _of_classes(classes)
    elif first.support.rows < FEW_ROWS:
        yield Note("small_sample", f"This is based on only {_rows_behind(systems)}.")
    if len(systems) == 2:
        yield from _of_pair(*systems)
    elif first.family == "proportion":
        yield from _of_proportion(cast(Proportion, first))
    elif first.family == "mean":
        yield from _of_mean(cast(Mean, first))
    if first.family == "resampled" and first.support.effective_units < FEW_ROWS_FOR_TAILS:
        unit = first.design.unit_name
        message = (
            f"With under {FEW_ROWS_FOR_TAILS} {unit}s, a bootstrap interval can be too narrow."
        )
        yield Note("small_bootstrap", message)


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
    support, is_proportion = measure.support, measure.family == "proportion"
    if is_proportion or measure.sides:
        share = cast(Proportion, measure).share if is_proportion else measure.value
        if min(share, 1 - share) * support.effective_rows < FEW_EVENTS:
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
        if round(support.effective_units) < support.units:
            units += f" (as informative as about {support.effective_units:.0f} of equal size)"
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


def _of_proportion(measure: Proportion) -> Iterator[Note]:
    rows, rare = measure.support.rows, measure.rarer
    events = measure.design.count(rare)
    if events < FEW_EVENTS and rows >= FEW_ROWS:
        found = f"All but {events}" if events else "All"
        message = f"{found} of the {rows:,} rows behind this figure have the same outcome."
        yield Note("few_events", message)
    elif events >= FEW_EVENTS and measure.design.groups is not None:
        groups = measure.design.support(rare).units
        if groups < FEW_EVENTS <= measure.support.units:
            message = (
                f"The rarer outcome occurs in only {counted(groups, measure.design.unit_name)}, "
                "so the interval may be too narrow."
            )
            yield Note("concentrated_events", message)


def _of_classes(rows: Mapping[str, float]) -> Iterator[Note]:
    if rare := [quoted(name) for name, count in rows.items() if 0 < count < FEW_ROWS_IN_CLASS]:
        yield Note(
            "rare_class", f"Fewer than {FEW_ROWS_IN_CLASS} rows are of class {listed(rare)}."
        )
    if absent := [quoted(name) for name, count in rows.items() if count == 0]:
        yield Note(
            "untested_class", f"No row is of class {listed(absent)}, so that class was not tested."
        )


def _of_ranking(measure: Ranked, *, paired: bool) -> Iterator[Note]:
    for side, name in zip(measure.sides, ("positive", "negative"), strict=True):
        if side.rows < FEW_ROWS:
            message = f"This is based on only {counted(side.rows, name)}."
            if measure.if_few_positives and name == "positive":
                message += f" {measure.if_few_positives}"
            yield Note("rare_class", message)
    if measure.value > 1 - 1e-14 and not paired:
        message = "The scores separate the classes perfectly. Check that the label has not leaked."
        yield Note("perfect_separation", message)


def _of_mean(measure: Mean) -> Iterator[Note]:
    if all(map(math.isfinite, measure.bounds)):
        return
    design = measure.design
    if dominance := _dominance(measure):
        yield dominance
    elif measure.is_error:
        if FEW_ROWS <= design.n < FEW_ROWS_FOR_TAILS:
            message = (
                f"With fewer than {FEW_ROWS_FOR_TAILS} rows, rare large errors may be missing, so "
                "the true error may be higher."
            )
            yield Note("unseen_tail", message)
    elif design.n < 10 * FEW_ROWS_FOR_TAILS:
        at_end = max(measure.rows_at_ends)
        if 2 * at_end > design.n and design.n - at_end < FEW_ROWS:
            message = (
                "Most values equal the highest or the lowest one, so the interval may be too "
                "narrow. If the scale has bounds, declare them."
            )
            yield Note("ceiling", message)


def _dominance(measure: Mean) -> Note | None:
    """Whether one row, or a heavy tail, carries a total of values from 0 upwards."""
    design = measure.design
    if design.n < FEW_ROWS or measure.ends[0] < 0 or measure.total <= 0:
        return None
    share = measure.heaviest[0] / measure.total
    if share > max(_DOMINANT_SHARE, _DOMINANT_MULTIPLE / design.support().effective_rows):
        message = (
            f"One row accounts for {share:.0%} of the total, so the interval is a rough guide."
        )
        return Note("dominant_row", message)
    tail = heavy_tail(measure)
    if not tail or (share := sum(measure.heaviest[: tail.rows]) / measure.total) <= _DOMINANT_SHARE:
        return None
    message = (
        f"Just {tail.rows} of the {design.n:,} rows account for {share:.0%} of the total, so the "
        "interval may be too narrow."
    )
    return Note("heavy_tail", message)


def _of_pair(first: Measure, second: Measure) -> Iterator[Note]:
    disagreements = first.disagreements(second)
    if disagreements == 0 or (disagreements is None and first.is_like(second)):
        yield Note("no_disagreement", "The two systems do not differ on any of these rows.")
    elif disagreements is not None and disagreements < FEW_DISAGREEMENTS:
        yield Note("few_disagreements", f"They disagree on only {counted(disagreements, 'row')}.")
    elif first.family == "mean" and first.design.n >= FEW_ROWS:
        yield from _of_two_means(cast(Mean, first), cast(Mean, second))


def _of_two_means(first: Mean, second: Mean) -> Iterator[Note]:
    _, squares = first.gaps_to(second)
    if 0 < squares < 2:
        message = (
            "One row accounts for most of the difference between the systems, so this is a "
            "rough guide."
        )
        yield Note("dominant_row", message)
    elif any(heavy_tail(each) and _dominance(each) for each in (first, second)):
        message = "A few rows account for much of the total, so the interval may be too narrow."
        yield Note("heavy_tail", message)
