"""Named sets of edge cases, apart from the test rows."""

from howsure._core.wording import counted
from howsure._evaluation.record import EdgeCases, MetricEstimate
from howsure._report.document import Finding, Section
from howsure._report.lookup import Results
from howsure._report.numbers import written
from howsure._report.phrases import left_to_json
from howsure._report.tables import Draft, column, estimate_cell, table
from howsure._report.text import Text, Words, capitalised, name, number, say, series

_MOST_LINES, _MOST_METRICS = 60, 6


def section(results: Results) -> Section | None:
    sets = results.evaluation.edge_cases
    if not sets:
        return None
    metrics = results.metrics[:_MOST_METRICS]
    pairs = [
        (each, system)
        for each in sets
        for system in dict.fromkeys(e.system for e in each.estimates)
    ]
    lines = [
        Draft(
            [name(system), *(estimate_cell(_of(each, system, metric.name)) for metric in metrics)],
            say(name(each.name), f", {counted(each.rows, 'row')}"),
        )
        for each, system in pairs[:_MOST_LINES]
    ]
    notes: list[Words] = [
        "These rows are in no other figure of the report. They were picked and not sampled, so "
        "their intervals speak only of further cases that are picked in the same way.",
        left_to_json(len(metrics), len(results.every_metric), "metrics"),
        left_to_json(len(lines), len(pairs), "lines"),
    ]
    columns = [column("System", numeric=False), *(column(capitalised(m.title)) for m in metrics)]
    caption = f"Each set, with {results.level} confidence intervals"
    blocks = Finding(headline(results)), table(caption, columns, lines, notes)
    return Section("edge-cases", "Edge cases", blocks)


def headline(results: Results) -> Text:
    """The worst sets first."""
    metric, whole = results.primary, results.estimate(results.primary)
    found = [
        (s, e)
        for s in results.evaluation.edge_cases
        if (e := _of(s, results.model.name, metric.name))
    ]
    if not found or whole is None:
        return ()
    sign = {"higher": 1, "lower": -1}.get(metric.direction or "", 0)
    found.sort(key=lambda pair: (pair[1].value is None, sign * (pair[1].value or 0)))
    parts = [say(written(estimate).in_full(), " on ", name(each.name)) for each, estimate in found]
    return say(
        say(f"{capitalised(metric.title)} is ", series(parts, 3)),
        say(", beside ", number(written(whole).value), " on the test rows."),
    )


def _of(cases: EdgeCases, system: str, metric: str) -> MetricEstimate | None:
    return next((e for e in cases.estimates if (e.system, e.metric) == (system, metric)), None)
