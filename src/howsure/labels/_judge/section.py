"""An automatic judge beside the people: its bias, its agreement, and what it was worth."""

from dataclasses import replace

from howsure._core.document.blocks import Block, Brief, Paragraph, Section, Status, Table
from howsure._core.document.numbers import side_of
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    estimate_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Text, joined, name, number, say, series
from howsure._core.wording import listed
from howsure._engine.page.comparisons import STANDINGS
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.questions import GOOD
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import MetricInfo
from howsure.labels._judge._saved import JudgeCheck, JudgeInfo, JudgePart

_MOST_SYSTEMS = 6


def section(results: Results) -> Section | None:
    found = results.of(JudgePart).judge
    if found is None:
        return None
    metrics = results.evaluation.metrics
    helped = [each.title for each in metrics if is_helped(results, each)]
    alone = [each.title for each in metrics if not is_helped(results, each)]
    parts = [f"The judge labelled {found.rows:,} rows, and people {found.labelled:,} of them."]
    if helped:
        parts.append(
            f"For {listed(helped, 9)}, the judge's labels narrow the estimates and comparisons, on "
            "slices too, and the people's labels take out its bias."
        )
    parts.append(
        "The judge counts only where it goes with the people's labels, and where those cover ten "
        "rows, groups or blocks of time of the kind that the metric looks at."
    )
    checks = [_checks(results, found)] if found.checks else []
    details: tuple[Block, ...] = Paragraph(joined(parts)), *checks
    finding, line = _finding(results, found)
    text = say(finding, f", and {found.labelled:,} human labels correct for any bias.")
    if alone and found.checks:
        rest = f" Only the human labels count for {listed(alone, 4)}: the judge was no help."
        text, line = say(text, rest), say(line, rest)
    brief = Brief(GOOD, Status("Judged", "good"), text, pinned=True)
    if not found.checks:
        brief = replace(brief, text=say(finding, ". ", line))
    lines = (line, _why_figures_differ(results, found)) if helped else (line,)
    return Section("judge", "The judge", finding, lines, details=details, briefs=(brief,))


def _why_figures_differ(results: Results, found: JudgeInfo) -> Text:
    check = found.checks[0]
    metric = results.metric(check.metric)
    return say(
        "Each figure is corrected by itself, so a difference need not equal the gap between two "
        "estimates. Counts of mistakes, tables by class, curves and calibration rest on the human "
        f"labels alone, by which the {metric.title} is ",
        results.unit(metric).level(check.labels_alone).alone,
        ".",
    )


def is_helped(results: Results, metric: MetricInfo) -> bool:
    found = results.estimate(metric)
    return found is not None and found.method == "prediction-powered"


def _worth(results: Results, found: JudgeInfo, check: JudgeCheck) -> float:
    final = results.estimate(results.metric(check.metric), results.system(check.system))
    return check.worth(final, found.labelled)


def _finding(results: Results, found: JudgeInfo) -> tuple[Text, Text]:
    if not found.checks:
        return say("The judge was not used"), say(
            f"It cannot help with these metrics, so they rest on the {found.labelled:,} human "
            "labels alone."
        )
    check = found.checks[0]
    metric, worth = results.metric(check.metric), _worth(results, found, check)
    finding = "No sign that the judge is biased"
    if side := side_of(check.bias):
        finding = f"By itself the judge puts {metric.title} too {'high' if side > 0 else 'low'}"
    gain = f"about {float(f'{worth:.2g}'):,.0f} more" if worth >= 1 else "no more"
    return say(finding), say(
        say("It differs from people by ", results.unit(metric).change(check.bias).in_full()),
        f". Beside the {found.labelled:,} human labels, it is worth {gain}.",
    )


def changed_verdict(results: Results) -> Text:
    """For the headline, where people's labels overturn what the judge alone would have found."""
    found, changed = results.of(JudgePart).judge, dict[str, list[Text]]()
    for alone in found.verdicts_alone if found else ():
        final = results.comparison(results.primary, results.system(alone.baseline))
        if final is not None and final.verdict != alone.verdict:
            changed.setdefault(alone.verdict, []).append(name(alone.baseline))
    clauses = [
        say(STANDINGS[verdict], " ", series(names, most=3)) for verdict, names in changed.items()
    ]
    opening = "People's labels changed the verdict: by the judge alone, it is "
    return say(opening, joined(clauses, ", and "), ".") if clauses else ()


def _checks(results: Results, found: JudgeInfo) -> Table:
    checks = found.checks[:_MOST_SYSTEMS]
    metric = results.metric(checks[0].metric)
    unit = results.unit(metric)
    rows: dict[str, list[Entry]] = {
        "By the judge alone": [estimate_cell(c.judge_alone, unit) for c in checks],
        "By the people alone": [estimate_cell(c.labels_alone, unit) for c in checks],
        "By both": [
            estimate_cell(results.estimate(metric, results.system(c.system)), unit) for c in checks
        ],
        "The judge's bias": [change_cell(c.bias, unit) for c in checks],
        "The same label as the people": [percent_cell(c.agreement) for c in checks],
        "Correlation of the rows' scores": [estimate_cell(c.correlation) for c in checks],
        "Further labels that it is worth": [
            number(f"{_worth(results, found, c):,.0f}") for c in checks
        ],
    }
    columns = [column("Figure", numeric=False), *(column(name(c.system)) for c in checks)]
    notes = [
        say("The judge's own interval does not allow for its bias, so do not quote it."),
        *dict.fromkeys(say(c.agreement.reason) for c in checks if c.agreement.reason),
        left_to_json(len(checks), len(found.checks), "systems"),
    ]
    caption = f"The judge and the people on {metric.title}"
    return table(caption, columns, [Draft([title, *cells]) for title, cells in rows.items()], notes)
