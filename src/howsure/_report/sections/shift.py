"""Other periods, sites or sources: how the results, the labels and the inputs differ there."""

from collections.abc import Sequence

from howsure._core.wording import counted
from howsure._evaluation.record import SavedShift
from howsure._report.charts import IntervalChart, Role, dot_of
from howsure._report.document import Block, Figure, Finding, Heading, Paragraph, Section, Table
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import p_digits, written, written_change
from howsure._report.phrases import ADJUSTMENTS, direction, left_to_json, methods_note, p_words, why
from howsure._report.sections import shift_causes
from howsure._report.tables import Draft, column, estimate_cell, judged_cell, table
from howsure._report.text import (
    Text,
    Words,
    capitalised,
    joined,
    name,
    number,
    say,
    sentence,
    series,
)
from howsure.slices._shift_results import Change, Setting

_MOST_SETTINGS = 12


def section(results: Results) -> Section | None:
    found = results.evaluation.shift
    if found is None or not found.result.settings:
        return None
    settings = foremost(found.result.settings, _MOST_SETTINGS, _concern)
    about: list[Words] = [
        _reference(found),
        *(sentence(each.message) for each in found.result.warnings),
        "What follows shows what differs, and not why.",
        left_to_json(len(settings), len(found.result.settings), "settings", "the worse ones first"),
    ]
    blocks: list[Block] = [Finding(headline(results)), Paragraph(joined(about))]
    if settings[0].metrics:
        timeline = results.evaluation.timeline
        if timeline is None or timeline.column != found.column:
            blocks.append(_figure(results, found, settings))
        blocks.append(_metrics(results, settings))
    if settings[0].calibration:
        blocks += [Heading(say("Calibration")), _calibration(results, settings)]
    blocks += [*shift_causes.moves(results, settings), *shift_causes.mixes(results, settings)]
    return Section("shift", "Shift", tuple(blocks))


def headline(results: Results) -> Text:
    found = results.evaluation.shift
    if found is None or not found.result.settings:
        return ()
    settings, metric, reference = found.result.settings, results.primary, _called(found)
    moved = shift_causes.moved_sentence(settings)
    if not settings[0].metrics and not settings[0].inputs:
        return say("Nothing could be compared with ", name(settings[0].name), ".")
    if not settings[0].metrics:
        return moved or say("No input is shown to have moved from ", reference, ".")
    compared = [each for each in settings if each.metrics[0].comparison.p_value is not None]
    changed = [each for each in compared if each.metrics[0].comparison.verdict != "inconclusive"]
    unlike = [w.message for w in found.result.warnings if w.code == "classes_differ"]
    moved = joined(
        [*unlike, _uncompared(metric.title, [s for s in settings if s not in compared]), moved]
    )
    if not changed:
        result = say(f"{capitalised(metric.title)} is not shown to change from ", reference, " to ")
        names = series([name(each.name) for each in compared], last="or")
        return joined([say(result, names, ".") if compared else "", moved])
    first = min(changed, key=_concern)
    change = first.metrics[0].comparison
    alike = [
        name(s.name)
        for s in changed
        if s is not first and s.metrics[0].comparison.verdict == change.verdict
    ]
    result = say(
        say(f"{capitalised(metric.title)} is {change.verdict} in ", name(first.name)),
        say(" than in ", reference, ": ", number(written(first.metrics[0].other).value)),
        say(" against ", number(written(first.metrics[0].reference).value), ", a change of "),
        written_change(change.difference, share=metric.share).in_full(),
        say(p_words(change.p_value or 0, change.p_adjusted or 0), "."),
    )
    return joined(
        [
            result,
            say(f"It is also {change.verdict} in ", series(alike), ".") if alike else "",
            moved,
        ]
    )


def _uncompared(title: str, settings: Sequence[Setting]) -> Text:
    if not settings:
        return ()
    reason = why(settings[0].metrics[0].comparison.difference.reason)
    names = series([name(each.name) for each in settings])
    return say(f"{capitalised(title)} could not be compared in ", names, ". ", reason)


def _called(found: SavedShift) -> Text:
    return name(found.result.reference) if found.column else say(found.result.reference)


def _concern(setting: Setting) -> float:
    """Worse first, and then by the size of the change."""
    if not setting.metrics:
        return 0
    change = setting.metrics[0].comparison
    size = abs(change.difference.value or 0)
    return {"worse": 0, "inconclusive": 4, "better": 2}.get(change.verdict, 2) - size / (1 + size)


def _reference(found: SavedShift) -> Text:
    rows = counted(found.result.rows, "row")
    if found.column is None:
        other = found.result.settings[0]
        return say(
            f"The test set's {rows} are the reference for the {other.rows:,} of ",
            name(other.name),
            ".",
        )
    reference = say(name(found.column), " = ", name(found.result.reference))
    return say(
        "The reference is ", reference, f" ({rows}). The rest of the report pools all settings."
    )


def _figure(results: Results, found: SavedShift, settings: Sequence[Setting]) -> Figure:
    # Against a setting that lacks some classes, the reference is without them too.
    first = max((each.metrics[0].reference for each in settings), key=lambda each: each.n)
    metric = results.primary
    dots = [dot_of(found.result.reference, first, "baseline")]
    for each in settings:
        own, is_worse = each.metrics[0].other, each.metrics[0].comparison.verdict == "worse"
        role: Role = "flagged" if is_worse else "model"
        dots.append(dot_of(each.name, own, role))
    title = f"{capitalised(metric.title)} by setting"
    chart = IntervalChart(title, direction(metric), tuple(dots), first.value, full_width=True)
    caption = f"Each setting's own {results.level} confidence interval. The line is the reference."
    return Figure((chart,), say(caption))


def _line(label: str, change: Change, setting: Setting, *, share: bool) -> Draft:
    comparison = change.comparison
    digits = written_change(comparison.difference, share=share)
    cells = [
        estimate_cell(change.reference),
        estimate_cell(change.other),
        judged_cell(comparison, digits),
    ]
    group = say(name(setting.name), f", {counted(setting.rows, 'row')}")
    return Draft([label, *cells, number(p_digits(comparison.p_adjusted))], group)


def _changes(
    results: Results, caption: str, lines: list[Draft], note: str, methods: list[str]
) -> Table:
    columns = [column("Figure", numeric=False), column("Reference"), column("There")]
    columns += [column("Change"), column("Adjusted p")]
    notes = [joined([note, methods_note(results, "Changes", methods)])]
    return table(f"{caption}, with {results.level} confidence intervals", columns, lines, notes)


def _metrics(results: Results, settings: Sequence[Setting]) -> Table:
    room = max(48 // len(settings), 1)
    pairs = [(each, c) for each in settings for c in each.metrics[:room]]
    lines = []
    for setting, change in pairs:
        metric = results.metric(change.name)
        label = capitalised(metric.title) + ", change in points" * metric.share
        lines.append(_line(label, change, setting, share=metric.share))
    note = (
        "Changes are unpaired. Each metric's settings are one family, adjusted "
        f"by {ADJUSTMENTS[results.evaluation.settings.adjust]}."
        + " The JSON report has the other metrics."
        * (room < len(settings[0].metrics))
    )
    methods = [change.comparison.difference.method for _, change in pairs]
    return _changes(results, "The change in each metric", lines, note, methods)


def _calibration(results: Results, settings: Sequence[Setting]) -> Table:
    pairs = [(each, change) for each in settings for change in each.calibration]
    lines = [_line(capitalised(c.name), c, setting, share=False) for setting, c in pairs]
    note = (
        "Observed minus predicted is above 0 where the probabilities run low. The change in ECE "
        "has an interval, but no test."
    )
    methods = [change.comparison.difference.method for _, change in pairs]
    return _changes(results, "The change in calibration", lines, note, methods)
