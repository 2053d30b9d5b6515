"""Where the model is weaker: the primary metric in full, the others in brief."""

import math
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.document.blocks import Block, Cell, Figure, Paragraph, Section, Table
from howsure._core.document.charts import IntervalChart, dot_of, ticks_of
from howsure._core.document.tables import (
    Noted,
    column,
    count_cell,
    estimate_cell,
    p_cell,
    reason_notes,
    table,
)
from howsure._core.document.text import capitalised, joined, number, plain, say
from howsure._core.results import Note
from howsure._core.wording import counted
from howsure._engine.page.phrases import direction, methods_note, system_name
from howsure._engine.page.results import Results, foremost
from howsure._engine.record.evaluation import MetricInfo, SliceInfo, SliceTest
from howsure.slices._fairness._saved import FairnessPart
from howsure.slices._saved import SlicesPart
from howsure.slices._sections import gaps, too_small
from howsure.slices._sections import weak as weak_slices
from howsure.slices._sections.baselines import against_baselines
from howsure.slices._sections.rows import (
    columns_of,
    slice_row,
    slices_omitted,
    slices_shown,
    values_of,
)
from howsure.slices._sections.weak import is_flagged

_MOST_DRAWN = 14
_METRICS_IN_A_TABLE = 7
_HARDER = "Harder rows: the classes' shares differ here, which alone explains the gap."


def section(results: Results) -> Section | None:
    if not results.evaluation.slices or _is_told_as_fairness(results):
        return None
    shown, weak = slices_shown(results), weak_slices.ranked(results)
    finding, lines, briefs = weak_slices.told(results, weak)
    picked = weak_slices.allowing_for_the_pick(results, weak[0]) if weak else ()
    details = (
        *[Paragraph(picked)] * bool(picked),
        _primary_table(results, shown),
        *_other_metrics(results, shown),
        *against_baselines(results, shown),
        *([] if gaps.has_section(results) else gaps.tables(results)),
        *too_small.blocks(results),
    )
    figure = _figure(results, shown, weak[0] if weak else None)
    return Section("slices", "Slices", finding, lines, figure, details, briefs)


def _is_told_as_fairness(results: Results) -> bool:
    is_marked = any(each.critical for each in results.evaluation.slices)
    is_alone = [each.name for each in results.metrics] == ["selection_rate"]
    return is_alone and not (
        is_marked or results.baselines or not results.of(FairnessPart).fairness
    )


def _figure(results: Results, shown: Sequence[SliceInfo], worst: SliceTest | None) -> Figure:
    """Of the metric that the finding is about. Slices too small to judge give way first."""
    metric = results.metric(worst.metric) if worst else results.primary
    unit, small = results.unit(metric), {each.slice for each in results.of(SlicesPart).too_small}

    def is_weak(info: SliceInfo) -> bool:
        return weak_slices.is_weak(results, results.slice_test(metric, info.slice))

    def rank(info: SliceInfo) -> float:
        return (
            -math.inf
            if is_weak(info) or info.critical
            else (info.slice in small) - 1 + 1 / info.rows
        )

    dots = []
    for info in (drawn := foremost(shown, _MOST_DRAWN, rank)):
        if (found := results.estimate(metric, rows=info.slice)) is not None:
            label, group = plain(values_of(results, info)), plain(columns_of(info))
            dots.append(dot_of(label, found, unit, "flagged" if is_weak(info) else "model", group))
    overall = results.estimate(metric)
    chart = IntervalChart(
        f"{capitalised(metric.title)} by slice",
        direction(metric),
        tuple(dots),
        overall.value if overall else None,
        mark="all rows",
        ticks=ticks_of(unit),
    )
    left = len(results.evaluation.slices) - len(drawn)
    stand = "are clearly weaker than" if metric.direction else "clearly differ from"
    caption = [
        f"Diamonds {stand} the other rows, even if a range touches the line."
        * any(dot.role == "flagged" for dot in dots),
        f"{counted(left, 'more slice is', 'more slices are')} in the details." * bool(left),
    ]
    return Figure((chart,), joined(caption))


def _primary_table(results: Results, shown: Sequence[SliceInfo]) -> Table:
    metric, unit = results.primary, results.unit(results.primary)
    columns = [
        column("Slice", numeric=False),
        column("Rows"),
        column("On the slice"),
        column("Elsewhere"),
        column("Verdict", numeric=False),
        column("p"),
        column("Adjusted p"),
    ]
    lines, intervals, tests, is_outside = [], [], [], False
    overall = results.estimate(metric)
    for info in shown:
        estimate = results.estimate(metric, rows=info.slice)
        test = results.slice_test(metric, info.slice)
        if estimate is None or test is None:
            continue
        size = count_cell(estimate.n)
        if estimate.n != info.rows:
            size = replace(size, detail=number(f"of {info.rows:,}"))
        verdict = Noted(Cell(weak_slices.verdict(results, test)), reason_notes(test.reason))
        p_values = map(p_cell, (test.p_value, test.p_adjusted))
        estimates = [estimate_cell(estimate, unit), estimate_cell(test.rest, unit)]
        lines.append(slice_row(results, info, [size, *estimates, verdict, *p_values]))
        intervals += [estimate.method, test.rest.method]
        if overall and overall.value and test.verdict != "untested":
            own, rest = weak_slices.values_of(results, test)
            is_outside |= (own - overall.value) * (rest - overall.value) > 1e-12
        tests += [] if test.verdict == "untested" else [test]
    outside = (
        f"{capitalised(metric.title)} is no average over rows, so a slice and the other rows can "
        "both score above, or both below, all the rows together."
    )
    notes = [say(outside * is_outside), methods_note(results, "Intervals", intervals)]
    if tests:
        notes.append(
            methods_note(results, "Test against the other rows", [t.method for t in tests])
        )
        notes.append(say("p tests only whether the slice is worse." * bool(metric.direction)))
        notes.append(say(f"The adjusted p allows for testing {tests[0].family_size:,} slices."))
    caption = say(f"{capitalised(metric.title)} of ", system_name(results.model), " by slice")
    return table(caption, columns, lines, [joined(notes), slices_omitted(results, shown)])


def _other_metrics(results: Results, shown: Sequence[SliceInfo]) -> list[Block]:
    others = results.metrics[1:]
    starts = range(0, len(others), _METRICS_IN_A_TABLE)
    return [_compact_table(results, shown, others[at : at + _METRICS_IN_A_TABLE]) for at in starts]


def _compact_table(
    results: Results, shown: Sequence[SliceInfo], metrics: Sequence[MetricInfo]
) -> Table:
    lines, methods = [], []
    for info in shown:
        entries = []
        for metric in metrics:
            estimate = results.estimate(metric, rows=info.slice)
            entry, test = (
                estimate_cell(estimate, results.unit(metric)),
                results.slice_test(metric, info.slice),
            )
            if test and is_flagged(test):
                is_weak = weak_slices.is_weak(results, test)
                words = f"Clearly {test.verdict} than the other rows." if is_weak else _HARDER
                entry = Noted(
                    replace(entry.cell, shade=2 * is_weak), (Note("", words), *entry.notes)
                )
            entries.append(entry)
            methods += [estimate.method] if estimate else []
        lines.append(slice_row(results, info, entries))
    columns = [column("Slice", numeric=False), *(column(capitalised(m.title)) for m in metrics)]
    caption = "The other metrics by slice"
    note = joined(
        [methods_note(results, "Intervals", methods), "The JSON report has each n and p."]
    )
    return table(caption, columns, lines, [note])
