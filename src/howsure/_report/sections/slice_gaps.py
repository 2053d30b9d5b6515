"""How far the declared slices lie apart."""

import math
from collections.abc import Callable

from howsure._core.results import Estimate
from howsure._evaluation.record import ColumnGaps
from howsure._report.document import Cell, Finding, Section, Table
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import Written, written, written_change, written_percent
from howsure._report.phrases import left_to_json, methods_note
from howsure._report.tables import Draft, Entry, column, estimate_cell, table
from howsure._report.text import Text, capitalised, joined, name, say, strong
from howsure.slices import Gaps

_MOST_COLUMNS, _MOST_SLICES = 12, 24


def section(results: Results) -> Section | None:
    columns = [c for c in results.evaluation.gaps if any(g.reference for g in c.figures)]
    if not columns:
        return None
    finding = headline(results) or say(
        "No gap between slices is shown. The intervals say how large one could still be."
    )
    shown = foremost(columns, _MOST_COLUMNS, lambda c: -max(map(_surely, c.figures)))
    omitted = left_to_json(len(shown), len(columns), "columns", "widest gaps first")
    tables = (_largest(results, shown, omitted), *_by_slice(results, shown))
    return Section("slice-gaps", "Gaps between slices", (Finding(finding), *tables))


def headline(results: Results) -> Text:
    """The surest gaps in the two kinds of error, or failing those in any figure."""
    shown = [(c, g) for c in results.evaluation.gaps for g in c.figures if _surely(g) > 0]
    if not shown:
        return ()
    first = ("false positive rate", "false negative rate")
    ranked = sorted(shown, key=lambda pair: -_surely(pair[1]))
    best = {gaps.metric: (own, gaps) for own, gaps in reversed(ranked)}
    chosen = [best[each] for each in first if each in best] or ranked[:1]
    return joined(
        say(
            say("By ", name(own.column), f", the largest gap in {gaps.metric} is "),
            say(_size(own, gaps.largest).in_full(), ", from ", name(gaps.lowest or "")),
            say(" up to ", name(gaps.highest or ""), "."),
        )
        for own, gaps in chosen
    )


def _surely(gaps: Gaps) -> float:
    return gaps.largest.low or 0


def _size(own: ColumnGaps, gap: Estimate) -> Written:
    return written_change(gap, share=own.share, signed=False)


def _largest(results: Results, shown: list[ColumnGaps], omitted: Text) -> Table:
    lines = [
        Draft(
            [
                capitalised(each.metric),
                name(each.highest) if each.highest else "",
                name(each.lowest) if each.lowest else "",
                estimate_cell(each.largest, _size(own, each.largest)),
                strong("shown") if _surely(each) else "not shown",
            ],
            name(own.column),
        )
        for own in shown
        for each in own.figures
    ]
    words = [column(title, numeric=False) for title in ("Figure", "Highest", "Lowest")]
    columns = [
        *words,
        column("Gap", "in points" * shown[0].share),
        column("A gap is", numeric=False),
    ]
    note = (
        "The gap seen is the widest of many, and runs high. Its interval allows for that, and "
        "holds for all the columns at once. Slices with under 30 rows behind a figure take no "
        "part in it. Where base rates differ, some of these gaps cannot be avoided."
    )
    methods = methods_note(
        results, "Intervals", [g.largest.method for c in shown for g in c.figures]
    )
    caption = f"The largest gap in each column, with {results.level} confidence intervals"
    return table(caption, columns, lines, [joined([note, methods]), omitted])


def _by_slice(results: Results, shown: list[ColumnGaps]) -> list[Table]:
    room = max(_MOST_SLICES // len(shown), 6)
    places = [(own, at) for own in shown for at in _places(own, room)]
    total = sum(len(own.figures[0].slices) for own in shown)
    omitted = left_to_json(len(places), total, "slices", "the largest and the furthest apart")
    columns = [column("Slice", numeric=False)]
    columns += [column(capitalised(each.metric)) for each in shown[0].figures]

    def lines(cell: Callable[[ColumnGaps, Gaps, int], Entry]) -> list[Draft]:
        return [
            Draft(
                [name(own.figures[0].slices[at].slice), *(cell(own, g, at) for g in own.figures)],
                name(own.column),
            )
            for own, at in places
        ]

    unit, level = ", in points" * shown[0].share, results.level
    gaps = (
        f"Each slice minus its column's largest{unit}, with {level} intervals that hold all at once"
    )
    rates = table(
        f"Each slice, with {level} confidence intervals", columns, lines(_level), [omitted]
    )
    # Any other figure is the primary metric, which the slices' own section has.
    return [
        *[rates] * (shown[0].figures[0].metric != results.primary.title),
        table(gaps, columns, lines(_gap), [omitted]),
    ]


def _places(own: ColumnGaps, most: int) -> list[int]:
    """Those of the slices that are furthest apart, and then of the largest."""
    slices = own.figures[0].slices
    ends = {end for each in own.figures for end in (each.highest, each.lowest, each.reference)}
    ranks = [-math.inf if each.slice in ends else -each.estimate.n for each in slices]
    return foremost(range(len(slices)), most, ranks.__getitem__)


def _level(own: ColumnGaps, gaps: Gaps, place: int) -> Entry:
    found = gaps.slices[place].estimate
    return estimate_cell(found, written_percent(found) if own.share else written(found))


def _gap(own: ColumnGaps, gaps: Gaps, place: int) -> Entry:
    found = gaps.slices[place]
    if found.difference is None:
        return Cell((), say("reference" if found.slice == gaps.reference else "too few rows"))
    return estimate_cell(found.difference, written_change(found.difference, share=own.share))
