"""Where the model is weaker: the primary metric in full, the others in brief."""

from collections.abc import Sequence
from dataclasses import replace

from howsure._core.results import Note
from howsure._evaluation.record import MetricInfo, SliceInfo
from howsure._report.charts import IntervalChart, Role, dot_of
from howsure._report.document import (
    Block,
    Bullets,
    Cell,
    Figure,
    Finding,
    Heading,
    Paragraph,
    Section,
    Table,
)
from howsure._report.lookup import Results
from howsure._report.numbers import p_digits
from howsure._report.phrases import ADJUSTMENTS, capped, direction, methods_note, slice_name
from howsure._report.sections.slice_comparisons import against_baselines
from howsure._report.sections.slice_rows import (
    columns_of,
    slice_row,
    slices_omitted,
    slices_shown,
    values_of,
)
from howsure._report.sections.slice_sentences import (
    flagged_sentence,
    flagged_tests,
    is_flagged,
    other_metrics_sentence,
    slice_finding,
    worst_sentence,
)
from howsure._report.tables import Noted, column, count_cell, estimate_cell, reason_notes, table
from howsure._report.text import Text, capitalised, joined, name, number, plain, say, series, strong

_MOST_SENTENCES = 6
_METRICS_IN_A_TABLE = 7


def section(results: Results) -> Section | None:
    if not results.evaluation.slices:
        return None
    shown = slices_shown(results)
    flagged = [flagged_sentence(results, test) for test in flagged_tests(results, results.primary)]
    worst = worst_sentence(results)
    blocks = (
        Finding(slice_finding(results)),
        *([Paragraph(worst)] if worst else []),
        *([Bullets(capped(flagged, _MOST_SENTENCES, "flagged slice"))] if flagged else []),
        _figure(results, shown),
        _primary_table(results, shown),
        *against_baselines(results, shown),
        *_other_metrics(results, shown),
    )
    return Section("slices", "Slices", blocks)


def _figure(results: Results, shown: Sequence[SliceInfo]) -> Figure:
    metric = results.primary
    dots = []
    for info in shown:
        found = results.estimate(metric, rows=info.slice)
        if found is not None:
            role: Role = (
                "flagged" if is_flagged(results.slice_test(metric, info.slice)) else "model"
            )
            label, group = plain(values_of(info)), plain(columns_of(info))
            dots.append(dot_of(label, found, role, group))
    overall = results.estimate(metric)
    reference = overall.value if overall else None
    title = f"{capitalised(metric.title)} by slice"
    chart = IntervalChart(title, direction(metric), tuple(dots), reference, full_width=True)
    caption = [
        f"Each slice's own {results.level} confidence interval.",
        "" if reference is None else "The line is the estimate on all rows.",
        "Diamonds are the slices that the adjusted test flags."
        if any(dot.role == "flagged" for dot in dots)
        else "",
        "Among many slices, a few will miss the line by chance.",
        slices_omitted(results, shown),
    ]
    return Figure((chart,), joined(caption))


def _primary_table(results: Results, shown: Sequence[SliceInfo]) -> Table:
    metric, interval = results.primary, f"{results.level} CI"
    columns = [
        column("Slice", numeric=False),
        column("n"),
        column("On the slice", interval),
        column("On other rows", interval),
        column("Verdict", numeric=False),
        column("p"),
        column("Adjusted p"),
    ]
    lines, intervals, tests = [], [], []
    for info in shown:
        estimate = results.estimate(metric, rows=info.slice)
        test = results.slice_test(metric, info.slice)
        if estimate is None or test is None:
            continue
        size = count_cell(estimate.n)
        if estimate.n != info.rows:
            size = replace(size, detail=number(f"of {info.rows:,}"))
        unshown = "not shown weaker" if metric.direction else "not shown to differ"
        words = {"inconclusive": unshown, "untested": "not tested"}.get(test.verdict)
        verdict = Noted(Cell(say(words or strong(test.verdict))), reason_notes(test.reason))
        p_values = [number(p_digits(each)) for each in (test.p_value, test.p_adjusted)]
        estimates = [estimate_cell(estimate), estimate_cell(test.rest)]
        lines.append(slice_row(info, [size, *estimates, verdict, *p_values]))
        intervals += [estimate.method, test.rest.method]
        tests += [] if test.verdict == "untested" else [test]
    notes = [methods_note(results, "Intervals", intervals)]
    if tests:
        adjustment = ADJUSTMENTS[results.evaluation.settings.adjust]
        notes.append(
            methods_note(results, "Test against the other rows", [t.method for t in tests])
        )
        notes.append(say(f"p is adjusted by {adjustment} in a family of {tests[0].family_size:,}."))
        notes.append(say("A slice can differ because its rows are harder or differently mixed."))
    caption = say(f"{capitalised(metric.title)} of ", name(results.model.name), " by slice")
    return table(caption, columns, lines, [joined(notes), slices_omitted(results, shown)])


def _other_metrics(results: Results, shown: Sequence[SliceInfo]) -> list[Block]:
    others = results.metrics[1:]
    if not others:
        return []
    flagged = [
        say(strong(capitalised(metric.title)), ": ", _named(results, metric), ".")
        for metric in others
        if flagged_tests(results, metric)
    ]
    opening = "Each metric's slices are a family of their own, so these findings are exploratory."
    found = "These slices are flagged:" if other_metrics_sentence(results) else "None is flagged."
    return [
        Heading(say("Other metrics by slice")),
        Paragraph(joined([opening, found])),
        *([Bullets(tuple(flagged))] if flagged else []),
        *(
            _compact_table(results, shown, others[start : start + _METRICS_IN_A_TABLE])
            for start in range(0, len(others), _METRICS_IN_A_TABLE)
        ),
    ]


def _named(results: Results, metric: MetricInfo) -> Text:
    return series([slice_name(test.slice) for test in flagged_tests(results, metric)], most=6)


def _compact_table(
    results: Results, shown: Sequence[SliceInfo], metrics: Sequence[MetricInfo]
) -> Table:
    lines, methods = [], []
    for info in shown:
        entries = []
        for metric in metrics:
            estimate = results.estimate(metric, rows=info.slice)
            entry, test = estimate_cell(estimate), results.slice_test(metric, info.slice)
            if test and is_flagged(test):
                flag = Note(test.verdict, f"Flagged as {test.verdict} than the other rows.")
                entry = Noted(replace(entry.cell, shade=2), (flag, *entry.notes))
            entries.append(entry)
            methods += [estimate.method] if estimate else []
        lines.append(slice_row(info, entries))
    columns = [column("Slice", numeric=False), *(column(capitalised(m.title)) for m in metrics)]
    caption = say(name(results.model.name), f" by slice, with {results.level} confidence intervals")
    note = joined(
        [methods_note(results, "Intervals", methods), "The JSON report has each n and p."]
    )
    return table(caption, columns, lines, [note])
