"""The primary metric over time."""

from collections.abc import Sequence

from howsure._core.results import Estimate
from howsure._evaluation.record import Period
from howsure._report.charts import Dot, IntervalChart, dot_of
from howsure._report.document import Block, Figure, Finding, Paragraph, Section
from howsure._report.lookup import Results
from howsure._report.numbers import written, written_change
from howsure._report.phrases import direction, left_to_json, p_clause
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, capitalised, name, number, plain, say, sentence

_MOST_PERIODS = 40


def section(results: Results) -> Section | None:
    found = results.evaluation.timeline
    if found is None or not found.periods:
        return None
    metric, periods, positive = (
        results.primary,
        found.periods[-_MOST_PERIODS:],
        results.evaluation.settings.positive,
    )
    title, has_labels = capitalised(metric.title), periods[0].labels is not None
    labels = say("Mean true value") if positive is None else say("Share of class ", name(positive))
    charts = [
        IntervalChart(title, direction(metric), _dots(periods, [p.estimate for p in periods]))
    ]
    columns = [column("Period", numeric=False), column("Rows"), column(title)]
    if has_labels:
        charts.append(
            IntervalChart(plain(labels), "the labels", _dots(periods, [p.labels for p in periods]))
        )
        columns.append(column(labels))
    lines = [
        Draft(
            [
                *(name(each.name), count_cell(each.rows), estimate_cell(each.estimate)),
                *[estimate_cell(each.labels)] * has_labels,
            ]
        )
        for each in periods
    ]
    caption = say("By ", name(found.column), f", with {results.level} confidence intervals")
    blocks: list[Block] = [
        Finding(headline(results)),
        *(Paragraph(say(sentence(each))) for each in _jumps(results)),
        Figure(tuple(charts), say(caption, ".")),
        table(
            caption,
            columns,
            lines,
            [left_to_json(len(periods), len(found.periods), "periods", "the last")],
        ),
    ]
    return Section("over-time", "Over time", tuple(blocks))


def headline(results: Results) -> Text:
    """Where the labels jump, a change is not called a drift: it may be in the labels alone."""
    found, metric = results.evaluation.timeline, results.primary
    if found is None:
        return ()
    change, title = found.change.comparison, capitalised(metric.title)
    if change.p_value is None:
        return say(
            f"{title} cannot be compared over time. {sentence(change.difference.reason or '')}"
        )
    opening = f"{title} drifts: it is {change.verdict}"
    if change.verdict == "inconclusive":
        opening = f"{title} is not shown to be different"
    elif _jumps(results):
        opening = f"The labels jump, and {metric.title} reads {change.verdict}"
    return say(
        say(opening, " in ", name(found.later), " than in ", name(found.earlier), ": "),
        say(number(written(found.change.other).value), " against "),
        say(number(written(found.change.reference).value), ", a change of "),
        say(written_change(change.difference, share=metric.share).in_full()),
        say(p_clause(change.p_value, 1), "."),
    )


def in_verdict(results: Results) -> Text:
    """Where the shift is between these very periods, finding nothing need not be said twice."""
    found, shift = results.evaluation.timeline, results.evaluation.shift
    is_said = found and shift and shift.column == found.column
    return (
        ()
        if is_said and found and found.change.comparison.verdict == "inconclusive"
        else headline(results)
    )


def _jumps(results: Results) -> list[str]:
    return [each.message for each in results.evaluation.warnings if each.code == "label_jump"]


def _dots(periods: Sequence[Period], estimates: Sequence[Estimate | None]) -> tuple[Dot, ...]:
    return tuple(
        dot_of(period.name, each)
        for period, each in zip(periods, estimates, strict=True)
        if each is not None
    )
