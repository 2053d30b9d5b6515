"""The model against its baselines: the planned comparison, then the exploratory ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.results import Note
from howsure._evaluation.record import MetricComparison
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
from howsure._report.lookup import Results, concern, foremost
from howsure._report.numbers import difference_scale, margin_text, p_digits, written_difference
from howsure._report.phrases import ADJUSTMENTS, direction, left_to_json, system_name
from howsure._report.sections.comparison_sentences import (
    HOLLOW,
    comparison_sentences,
    is_hollow,
    is_unconfirmed,
    standing_words,
    standings,
)
from howsure._report.tables import Draft, Noted, column, estimate_cell, table
from howsure._report.text import Text, capitalised, joined, name, number, say, series, strong

_MOST_EXPLORATORY = 60
_UNCONFIRMED = Note(
    "unconfirmed",
    "The interval excludes 0, but that is not enough for a verdict: the interval is not adjusted "
    "for the number of comparisons, and the verdict also needs the adjusted test.",
)


def section(results: Results) -> Section | None:
    planned = results.overall_comparisons([results.primary])
    if not planned:
        return None
    names = {system.name for system in results.systems}
    shown = [each for each in planned if each.baseline in names]
    blocks = (
        Finding(comparison_finding(results, planned)),
        _figure(results, shown),
        Bullets(tuple(comparison_sentences(results, shown))),
        _table(results, f"Planned: {results.primary.title}, the primary metric", shown, planned),
        *_exploratory(results),
    )
    return Section("comparisons", "Comparisons", blocks)


def comparison_finding(results: Results, planned: Sequence[MetricComparison]) -> Text:
    """Where the model stands on the primary metric; nothing if it was compared with nothing."""
    where = standings(results, planned)
    return where and say(
        f"On {results.primary.title}, ", name(results.model.name), " is ", where, "."
    )


def exploratory_losses(results: Results) -> Text:
    """The other metrics on which a baseline wins, which the verdict must not pass over."""
    lost: dict[str, list[str]] = {}
    for each in results.overall_comparisons(results.every_metric[1:]):
        if each.verdict == "worse" and not is_hollow(results, each):
            lost.setdefault(each.baseline, []).append(results.metric(each.metric).title)
    losses = [
        say(system_name(results.system(baseline)), " (on ", series(titles), ")")
        for baseline, titles in lost.items()
    ]
    if not losses:
        return ()
    return say(
        name(results.model.name), " is ", strong("worse"), " than ", series(losses, most=3), "."
    )


def difference_cell(results: Results, comparison: MetricComparison) -> Noted:
    metric = results.metric(comparison.metric)
    return estimate_cell(comparison.difference, written_difference(comparison.difference, metric))


def verdict_cell(results: Results, comparison: MetricComparison) -> Noted:
    words = standing_words(results, comparison)
    text = say(words) if comparison.verdict == "inconclusive" else strong(words)
    detail = ""
    if comparison.verdict == "inconclusive" and comparison.rows_needed is not None:
        detail = f"needs about {comparison.rows_needed:,} rows"
    elif comparison.verdict not in ("inconclusive", "equivalent") and comparison.margin is not None:
        detail = "beyond the margin" if comparison.exceeds_margin else "not shown beyond the margin"
    ranked = results.metric(comparison.metric).direction != "zero"
    notes = [_UNCONFIRMED] if ranked and is_unconfirmed(comparison) else []
    notes += [Note("hollow", HOLLOW)] if is_hollow(results, comparison) else []
    return Noted(Cell(text, say(detail)), tuple(notes))


def _exploratory(results: Results) -> list[Block]:
    every = results.overall_comparisons(results.every_metric[1:])
    if not every:
        return []
    verdicts = Counter(each.verdict for each in every)
    tally = series([f"{count:,} {verdict}" for verdict, count in verdicts.most_common()], most=6)
    opening = say("These comparisons are exploratory: leads, not results. Verdicts: ", tally, ".")
    shown = foremost(every, _MOST_EXPLORATORY, concern)
    return [
        Heading(say("Other metrics")),
        Paragraph(joined([opening, exploratory_losses(results)])),
        _table(results, "Exploratory: the other metrics", shown, every),
    ]


def _table(
    results: Results,
    caption: str,
    shown: Sequence[MetricComparison],
    every: Sequence[MetricComparison],
) -> Table:
    planned = shown[0].metric == results.primary.name
    order = {system.name: place for place, system in enumerate(results.evaluation.systems)}
    columns = [
        column("Against" if planned else "Metric", numeric=False),
        column("Difference", f"{results.level} CI"),
        column("Verdict", numeric=False),
        column("p"),
        column("Adjusted p"),
        column("n and method", numeric=False),
    ]
    lines = [_line(results, c, planned) for c in sorted(shown, key=lambda c: order[c.baseline])]
    reading = (
        " minus the baseline, on the same rows. Intervals are not adjusted; p is, by "
        f"{ADJUSTMENTS[results.evaluation.settings.adjust]} within its family of tests."
    )
    notes = [
        say("Differences are ", name(results.model.name), reading),
        left_to_json(len(shown), len(every), "comparisons", "those least kind to the model"),
    ]
    return table(caption, columns, lines, notes)


def _line(results: Results, comparison: MetricComparison, planned: bool) -> Draft:
    metric, difference = results.metric(comparison.metric), comparison.difference
    size = difference_cell(results, comparison)
    if metric.share and difference.value is not None:
        size = replace(size, cell=replace(size.cell, text=say(size.cell.text, " points")))
    label = Cell(say(capitalised(metric.title)), say(direction(metric)))
    entries = (
        size,
        verdict_cell(results, comparison),
        number(p_digits(comparison.p_value)),
        Cell(
            number(p_digits(comparison.p_adjusted)),
            number(f"family of {comparison.family_size:,}")
            if comparison.p_value is not None
            else (),
        ),
        Cell(say(f"{difference.n:,}"), joined(results.method_titles([difference.method]))),
    )
    if planned:
        return Draft([name(comparison.baseline), *entries])
    return Draft(
        [label, *entries], say("Against ", system_name(results.system(comparison.baseline)))
    )


def _figure(results: Results, comparisons: Sequence[MetricComparison]) -> Figure:
    metric = results.primary
    scale = difference_scale(metric)
    dots = []
    for each in comparisons:
        found = each.difference
        value, low, high = (v and v * scale for v in (found.value, found.low, found.high))
        remark = written_difference(found, metric).value
        role: Role = "flagged" if each.verdict == "worse" else "model"
        dots.append(Dot(f"vs {each.baseline}", value, low, high, remark, role))
    margin = comparisons[0].margin
    unit = "in points" if metric.share else ""
    reading = "" if metric.direction == "zero" else direction(metric)
    chart = IntervalChart(
        f"Difference in {metric.title}",
        "; ".join(filter(None, [unit, reading])),
        tuple(dots),
        reference=0,
        band=None if margin is None else (-margin * scale, margin * scale),
        full_width=True,
    )
    caption = say(
        name(results.model.name),
        f" minus each baseline, with {results.level} confidence intervals. ",
        "The line marks no difference",
        "" if margin is None else say(", and the band the margin of ", margin_text(margin, metric)),
        ".",
    )
    return Figure((chart,), caption)
