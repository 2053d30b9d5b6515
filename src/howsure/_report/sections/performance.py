"""How good each system is, on every metric."""

from collections.abc import Sequence

from howsure._evaluation.record import MetricInfo, SystemInfo
from howsure._report.charts import IntervalChart, dot_of
from howsure._report.document import Block, Cell, Figure, Finding, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import written
from howsure._report.phrases import direction, left_to_json, sample, system_name, why
from howsure._report.tables import Draft, Entry, column, estimate_cell, table
from howsure._report.text import Text, capitalised, joined, name, say, sentence, series

_MOST_CHARTS = 8
_SYSTEMS_IN_A_CHART = 6
_SYSTEMS_IN_A_TABLE = 4
_STEADIER = {
    **dict.fromkeys(("mse", "rmse", "r2"), "MAE"),
    "log_loss": "The Brier score",
    "mae": "The median absolute error",
    "bias": "The median error",
}


def section(results: Results) -> Section:
    systems = results.systems
    charts = tuple(_chart(results, metric) for metric in results.metrics[:_MOST_CHARTS])
    caption = (
        f"Dots are estimates and bars are {results.level} confidence intervals. "
        "Each metric has its own axis."
    )
    if len(systems) > 1:
        caption += " Bars that overlap can hide a real difference: the paired comparisons decide."
    if len(results.metrics) > _MOST_CHARTS or len(systems) > _SYSTEMS_IN_A_CHART:
        caption += " The tables below have more than is drawn."
    tables = [
        metrics_table(results, systems[start : start + _SYSTEMS_IN_A_TABLE], with_methods=True)
        for start in range(0, len(systems), _SYSTEMS_IN_A_TABLE)
    ]
    context = joined([thresholds_sentence(systems), _naive(systems)])
    blocks: tuple[Block, ...] = (
        Finding(result_sentence(results)),
        *([Paragraph(context)] if context else []),
        Figure(charts, say(caption)),
        *tables,
    )
    return Section("performance", "Performance", blocks)


def result_sentence(results: Results) -> Text:
    """How good the model is on the primary metric, and how sure that is."""
    metric, estimate = results.primary, results.estimate(results.primary)
    subject = say(f"The {metric.title} of ", name(results.model.name))
    if estimate is None or estimate.value is None:
        return say(subject, " is undefined. ", why(estimate.reason if estimate else None))
    aside = "" if metric.direction == "higher" else f"; {direction(metric)}"
    found = say(
        subject, " is ", written(estimate).in_full(), ", ", sample(results, estimate), f"{aside}."
    )
    return joined([found, why(estimate.reason) if estimate.low is None else ""])


def tail_sentence(results: Results) -> Text:
    """That a few rows carry the primary metric, and which metric they would move less."""
    metric, estimate = results.primary, results.estimate(results.primary)
    for note in estimate.warnings if estimate else ():
        if note.code in ("dominant_row", "heavy_tail"):
            steadier = _STEADIER.get(metric.name, "The median")
            return say(sentence(note.message), f" {steadier} would be a steadier metric.")
    return ()


def metrics_table(results: Results, systems: Sequence[SystemInfo], *, with_methods: bool) -> Table:
    """Every metric of these systems."""
    columns = [column("Metric", numeric=False), *(column(name(each.name)) for each in systems)]
    lines = []
    for metric in results.metrics:
        label = Cell(say(capitalised(metric.title)), say(direction(metric) if with_methods else ""))
        entries: list[Entry] = [label]
        entries += [estimate_cell(results.estimate(metric, system)) for system in systems]
        lines.append(
            Draft([*entries, _basis(results, metric, systems)] if with_methods else entries)
        )
    if with_methods:
        columns.append(column("n and method", numeric=False))
    evaluation = results.evaluation
    shown = results.systems if with_methods else systems
    notes = [
        left_to_json(len(results.metrics), len(evaluation.metrics), "metrics"),
        left_to_json(len(shown), len(evaluation.systems), "systems"),
    ]
    return table(f"Estimates with {results.level} confidence intervals", columns, lines, notes)


def _basis(results: Results, metric: MetricInfo, systems: Sequence[SystemInfo]) -> Cell:
    estimates = [found for each in systems if (found := results.estimate(metric, each))]
    sizes = [f"{each.n:,}" for each in estimates]
    methods = results.method_titles(each.method for each in estimates if each.method != "exact")
    return Cell(say(" / ".join(sizes if len(set(sizes)) > 1 else sizes[:1])), joined(methods, "; "))


def _chart(results: Results, metric: MetricInfo) -> IntervalChart:
    dots = [
        dot_of(system.name, found, system.role)
        for system in results.foremost_systems(_SYSTEMS_IN_A_CHART)
        if (found := results.estimate(metric, system))
    ]
    reference = 0 if metric.direction == "zero" else None
    return IntervalChart(
        capitalised(metric.title),
        direction(metric),
        tuple(dots),
        reference,
        full_width=len(results.metrics) == 1,
    )


def thresholds_sentence(systems: Sequence[SystemInfo]) -> Text:
    users: dict[float, list[Text]] = {}
    for system in systems:
        if system.threshold is not None:
            users.setdefault(system.threshold, []).append(system_name(system))
    each = [say(f"{value:.10g} for ", series(names)) for value, names in users.items()]
    return say("Scores become decisions at ", joined(each, "; at "), ".") if each else ()


def _naive(systems: Sequence[SystemInfo]) -> Text:
    last = systems[-1]
    if last.role != "naive":
        return ()
    return say("What the naive baseline predicts: ", sentence(last.description))
