"""Gaps between declared slices, with intervals that hold although the widest gap was picked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from howsure._array_options import Options, Values, inference_from, input_notes
from howsure._core.arrays import rows_by_code
from howsure._core.columns.indexes import by_index
from howsure._core.data.slices import cut
from howsure._core.inference.cautions import FEW_ROWS
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.unpaired import Unpaired
from howsure._core.measures.base import Measure
from howsure._core.metric import MetricLike
from howsure._core.results import Estimate, Note, undefined
from howsure._core.wording import quoted
from howsure.slices._arrays import scored_by


@dataclass(frozen=True, kw_only=True)
class SliceValue:
    """`difference` is from the reference. That slice has none, nor has one that is too small."""

    slice: str
    estimate: Estimate
    difference: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Gaps:
    """One metric on each slice of a column.

    `largest` is the gap from the `lowest` slice to the `highest`. Picking the extremes makes its
    value too high, but its interval allows for that: a lower limit of 0 means no clear gap. Each
    slice is also compared with the `reference`, which has the most rows, and those intervals hold
    together. Slices with under 30 rows behind the metric are left out.
    """

    metric: str
    slices: tuple[SliceValue, ...]
    largest: Estimate
    reference: str | None = None
    lowest: str | None = None
    highest: str | None = None
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        ends = f", from {quoted(self.lowest)} to {quoted(self.highest)}" if self.lowest else ""
        lines = [f"Largest gap in {self.metric}{ends}: {self.largest}", *map(str, self.warnings)]
        return "\n".join(lines)


@by_index
def gaps(
    metric: MetricLike, y_true: Values, y_pred: Values, by: Values, **options: Unpack[Options]
) -> Gaps:
    """How far a metric differs between the slices of `by`.

    Besides the usual metrics, there is `"error_rate"`.

    >>> chosen, team = [1] * 150 + [0] * 50, ["a"] * 100 + ["b"] * 100
    >>> found = gaps("selection_rate", [0, 1] * 100, chosen, team)
    >>> found.lowest, found.highest, found.largest.value, found.largest.low > 0
    ('b', 'a', 0.5, True)
    """
    chosen, predictions, column = scored_by(metric, y_true, y_pred, by, options)
    slicing, design = cut(column, predictions.rows), predictions.design
    whole = chosen._over(predictions.truth, predictions.systems[0], design)
    parts = rows_by_code(slicing.codes, 0)
    measures = [whole.take(rows, design.unstratified.take(rows)) for rows in parts]
    found = gaps_of(chosen.title, measures, slicing.values, inference_from(options))
    return replace(found, warnings=(*input_notes(predictions), *slicing.notes))


def gaps_of(
    title: str,
    measures: Sequence[Measure],
    names: Sequence[str],
    inference: Inference,
    columns: int = 1,
    named: int | None = None,
) -> Gaps:
    """That a gap is clear allows for this many `columns`. The reference may be `named`."""
    designs = [each.design for each in measures]
    for each in (each for each in measures if each.is_defined):
        each.design.prefetch([each], inference.method)
    judged = [at for at, m in enumerate(measures) if m.is_defined and m.support.rows >= FEW_ROWS]
    judged = [at for at in judged if min(d.support().units for d in designs[at].layers()) > 1]
    pairs = max(math.comb(len(judged), 2), 1)
    apart = Unpaired([measures[at] for at in judged], inference, among=pairs * columns)
    estimates = dict(zip(judged, apart.estimates, strict=True))
    slices = [
        SliceValue(slice=name, estimate=estimates.get(at) or infer([each], inference).estimate)
        for at, (name, each) in enumerate(zip(names, measures, strict=True))
    ]
    reason = f"Fewer than two slices have enough data for it: {FEW_ROWS} rows, from several groups."
    largest = undefined(reason, inference.confidence_level, sum(each.n for each in apart.estimates))
    if len(judged) < 2:
        return Gaps(metric=title, slices=tuple(slices), largest=largest)
    reference = max(range(len(judged)), key=lambda e: (judged[e] == named, designs[judged[e]].n))
    for place, at in enumerate(judged):
        if place != reference:
            slices[at] = replace(slices[at], difference=apart.limits_only(place, reference))
    lowest, *_, highest = sorted(judged, key=lambda at: measures[at].value)
    largest = replace(largest, value=measures[highest].value - measures[lowest].value)
    low, high = apart.largest()
    if math.isfinite(high):
        largest = replace(largest, low=low, high=high, method=apart.method, reason=None)
    else:
        largest = replace(largest, reason="One of the slices has no interval.")
    return Gaps(
        metric=title,
        slices=tuple(slices),
        largest=largest,
        reference=names[judged[reference]],
        lowest=names[lowest],
        highest=names[highest],
    )
