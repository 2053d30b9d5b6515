"""An automatic judge beside the people: its bias, its agreement, and what it was worth."""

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
from howsure.labels._judge._saved import JudgeCheck, JudgeInfo, JudgePart

_MOST_SYSTEMS = 6


def section(results: Results) -> Section | None:
    found = results.of(JudgePart).judge
    if found is None:
        return None
    used = {e.metric for e in results.evaluation.estimates if e.method == "prediction-powered"}
    helped = [results.metric(each).title for each in found.metrics if each in used]
    parts = [f"The judge labelled {found.rows:,} rows, and people {found.labelled:,} of them."]
    if helped:
        parts.append(
            f"For {listed(helped, 9)}, the judge's labels narrow the estimates and comparisons, on "
            "slices too, and the people's labels take out its bias. A difference is estimated on "
            "its own, so it need not equal the gap between two estimates."
        )
    elif found.metrics:
        parts.append(
            "The judge got no weight. For that it has to go with the labels, and they have to "
            "cover ten rows, groups or blocks of time of like size."
        )
    parts.append(
        f"Everything{' else' * bool(helped)}, with the tests of whether a slice is weaker, rests "
        "on the people's labels alone."
    )
    checks = [_checks(results, found)] if found.checks else []
    details: tuple[Block, ...] = Paragraph(joined(parts)), *checks
    finding, line = _finding(results, found)
    text = say(finding, f", and {found.labelled:,} human labels correct for any bias.")
    briefs = (Brief(GOOD, Status("Judged", "good"), text, pinned=True),) if found.checks else ()
    return Section("judge", "The judge", finding, (line,), details=details, briefs=briefs)


def _worth(results: Results, check: JudgeCheck) -> float:
    return check.worth(results.estimate(results.metric(check.metric), results.system(check.system)))


def _finding(results: Results, found: JudgeInfo) -> tuple[Text, Text]:
    if not found.checks:
        return say("The judge was not used"), say("None of the metrics is a finite mean over rows.")
    check = found.checks[0]
    metric, worth = results.metric(check.metric), _worth(results, check)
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
        "Further labels that it is worth": [number(f"{_worth(results, c):,.0f}") for c in checks],
    }
    columns = [column("Figure", numeric=False), *(column(name(c.system)) for c in checks)]
    notes = [
        say("The judge's own interval does not allow for its bias, so do not quote it."),
        *dict.fromkeys(say(c.agreement.reason) for c in checks if c.agreement.reason),
        left_to_json(len(checks), len(found.checks), "systems"),
    ]
    caption = f"The judge and the people on {metric.title}"
    return table(caption, columns, [Draft([title, *cells]) for title, cells in rows.items()], notes)
