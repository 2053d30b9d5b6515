"""Where the model is weaker: the primary metric in full, the others in brief."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.results import Note
from howsure._core.wording import counted
from howsure._evaluation.record import MetricComparison, MetricInfo, SliceInfo, SystemInfo
from howsure._report.charts import Dot, IntervalChart, Role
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
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import p_digits, written
from howsure._report.phrases import (
    ADJUSTMENTS,
    capped,
    direction,
    left_to_json,
    methods_note,
    rest_in_json,
    slice_name,
    system_name,
)
from howsure._report.sections.comparisons import difference_cell, verdict_cell
from howsure._report.sections.slice_sentences import (
    flagged_sentence,
    flagged_tests,
    is_flagged,
    loss_sentence,
    other_metrics_sentence,
    slice_finding,
    slice_losses,
    worst_sentence,
)
from howsure._report.tables import (
    Draft,
    Entry,
    Noted,
    column,
    count_cell,
    estimate_cell,
    reason_notes,
    table,
)
from howsure._report.text import (
    Text,
    Words,
    capitalised,
    joined,
    name,
    number,
    plain,
    say,
    series,
    strong,
)

_MOST_SLICES = 48
_MOST_BASELINES = 3
_MOST_SENTENCES = 6
_METRICS_IN_A_TABLE = 7


def section(results: Results) -> Section | None:
    if not results.evaluation.slices:
        return None
    shown = _shown(results)
    flagged = [flagged_sentence(results, test) for test in flagged_tests(results, results.primary)]
    worst = worst_sentence(results)
    blocks = (
        Finding(slice_finding(results)),
        *([Paragraph(worst)] if worst else []),
        *([Bullets(capped(flagged, _MOST_SENTENCES, "flagged slice"))] if flagged else []),
        _figure(results, shown),
        _primary_table(results, shown),
        *_against_baselines(results, shown),
        *_other_metrics(results, shown),
    )
    return Section("slices", "Slices", blocks)


def _shown(results: Results) -> list[SliceInfo]:
    lost = {each.slice for each in slice_losses(results)}
    flagged = {test.slice for test in results.evaluation.slice_tests if is_flagged(test)}

    def rank(info: SliceInfo) -> float:
        test = results.slice_test(results.primary, info.slice)
        doubt = 1 if test is None or test.p_value is None else test.p_value
        tiers = [info.critical, is_flagged(test), info.slice in lost, info.slice in flagged, True]
        return 2 * tiers.index(True) + doubt

    return foremost(results.evaluation.slices, _MOST_SLICES, rank)


def _omitted(results: Results, shown: Sequence[SliceInfo]) -> Text:
    total = len(results.evaluation.slices)
    return left_to_json(len(shown), total, "slices", "critical and flagged ones first")


def _columns_of(info: SliceInfo) -> Text:
    return joined([name(each.column) for each in info.slice], " and ")


def _values_of(info: SliceInfo) -> Text:
    return joined([name(each.value) for each in info.slice], ", ")


def _line(info: SliceInfo, entries: Sequence[Entry]) -> Draft:
    label = Cell(_values_of(info), say("critical" if info.critical else ""))
    return Draft([label, *entries], _columns_of(info))


def _figure(results: Results, shown: Sequence[SliceInfo]) -> Figure:
    metric = results.primary
    dots = []
    for info in shown:
        found = results.estimate(metric, rows=info.slice)
        if found is not None:
            role: Role = (
                "flagged" if is_flagged(results.slice_test(metric, info.slice)) else "model"
            )
            label, group = plain(_values_of(info)), plain(_columns_of(info))
            remark = written(found).value
            dots.append(Dot(label, found.value, found.low, found.high, remark, role, group))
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
        _omitted(results, shown),
    ]
    return Figure((chart,), joined(caption))


def _primary_table(results: Results, shown: Sequence[SliceInfo]) -> Table:
    metric, interval = results.primary, f"{results.level} CI"
    columns = [
        column("Slice", numeric=False),
        column("n"),
        column("On the slice", interval),
        column("On other rows", interval),
        column("p"),
        column("Adjusted p"),
        column("Verdict", numeric=False),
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
        lines.append(_line(info, [size, *estimates, *p_values, verdict]))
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
    return table(caption, columns, lines, [joined(notes), _omitted(results, shown)])


def _against_baselines(results: Results, shown: Sequence[SliceInfo]) -> list[Block]:
    metric, losses = results.primary, slice_losses(results)
    compared = [
        system
        for system in results.evaluation.systems[1:]
        if results.comparison(metric, system, shown[0].slice)
    ]
    if not compared:
        return []
    winners = {each.baseline for each in losses if each.metric == metric.name}
    baselines = foremost(compared, _MOST_BASELINES, lambda system: system.name not in winners)
    blocks: list[Block] = [Heading(say("Against the baselines, slice by slice"))]
    if not winners and metric.direction:
        names = series([system_name(each) for each in compared], last="or")
        subject = say("On no slice is ", name(results.model.name), " shown to be worse than ")
        blocks.append(Paragraph(say(subject, names, f" on {metric.title}.")))
    planned = [each for each in losses if each.metric == metric.name]
    sentences = [loss_sentence(results, each) for each in planned[:_MOST_SENTENCES]]
    sentences += [*rest_in_json(len(planned) - _MOST_SENTENCES, "such result")]
    if sentences := sentences + _other_losses(results, losses):
        blocks.append(Bullets(tuple(sentences)))
    omitted = left_to_json(len(baselines), len(compared), "baselines", "any that win a slice first")
    return [*blocks, _paired_table(results, shown, baselines, omitted)]


def _other_losses(results: Results, losses: Sequence[MetricComparison]) -> list[Text]:
    """The clearest loss on another metric, and on how many slices each such metric has one."""
    others = [each for each in losses if each.metric != results.primary.name]
    counts = Counter(metric for metric, _ in dict.fromkeys((c.metric, c.slice) for c in others))
    where = [f"{results.metric(m).title} ({counted(n, 'slice')})" for m, n in counts.most_common()]
    tally = say("In all, a baseline wins on ", series(where, most=8), ".") if others[1:] else ()
    return [joined([loss_sentence(results, first), tally]) for first in others[:1]]


def _paired_table(
    results: Results, shown: Sequence[SliceInfo], baselines: Sequence[SystemInfo], omitted: Text
) -> Table:
    metric = results.primary
    alone = len(baselines) == 1
    unit = f"{'points, ' if metric.share else ''}{results.level} CI"
    columns = [column("Slice", numeric=False)]
    for baseline in baselines:
        columns += [column(name(baseline.name), f"{results.level} CI")] if alone else []
        columns.append(column("Difference" if alone else say("vs ", name(baseline.name)), unit))
        columns.append(column("Verdict", "adjusted p", numeric=False))
    lines, compared = [], []
    for info in shown:
        entries: list[Entry] = []
        for baseline in baselines:
            entries += [estimate_cell(results.estimate(metric, baseline, info.slice))] * alone
            found = results.comparison(metric, baseline, info.slice)
            if found is None:
                entries += ["not computed"] * 2
                continue
            verdict = verdict_cell(results, found)
            tested = replace(verdict.cell, detail=number(p_digits(found.p_adjusted)))
            entries += [difference_cell(results, found), replace(verdict, cell=tested)]
            compared.append(found)
        lines.append(_line(info, entries))
    notes: list[Words] = [
        methods_note(
            results, "Paired on each slice's rows", [c.difference.method for c in compared]
        ),
        f"p is adjusted in a family of {compared[0].family_size:,}; intervals are not adjusted.",
    ]
    caption = say(f"{capitalised(metric.title)} by slice: ", name(results.model.name), " minus ")
    caption += system_name(baselines[0]) if alone else say("each baseline")
    return table(caption, columns, lines, [joined(notes), omitted])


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
        lines.append(_line(info, entries))
    columns = [column("Slice", numeric=False), *(column(capitalised(m.title)) for m in metrics)]
    caption = say(name(results.model.name), f" by slice, with {results.level} confidence intervals")
    note = joined(
        [methods_note(results, "Intervals", methods), "The JSON report has each n and p."]
    )
    return table(caption, columns, lines, [note])
