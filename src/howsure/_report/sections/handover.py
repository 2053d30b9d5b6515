"""The model-plus-person curve: quality and workload as the least sure rows are handed over."""

from howsure._core.results import Comparison, Estimate
from howsure._core.wording import exact_text
from howsure._evaluation.record import MetricInfo, Process
from howsure._report.charts import Axis, Line, Plot, Point, Role
from howsure._report.document import Block, Cell, Figure, Heading, Paragraph, Table
from howsure._report.lookup import Results
from howsure._report.numbers import interval_of, share_text, written_difference
from howsure._report.tables import Draft, Entry, column, estimate_cell, judged_cell, table
from howsure._report.text import Text, capitalised, joined, name, number, say, strong

_ACCURACY = MetricInfo(
    name="accuracy", title="accuracy", description="", direction="higher", share=True
)
_MOST_POINTS = 20


def blocks(results: Results, found: Process) -> list[Block]:
    if not found.result.handover or found.result.alone is None:
        return []
    return [
        Heading(say("Together")),
        Paragraph(joined([headline(results), _doubt(results, found)])),
        _figure(results, found, found.result.alone),
        _table(results, found),
    ]


def _metric(results: Results, found: Process) -> MetricInfo:
    own = (each for each in results.every_metric if each.name == found.result.handover_metric)
    return next(own, _ACCURACY)


def headline(results: Results) -> Text:
    found = results.evaluation.process
    if found is None or not found.result.handover:
        return ()
    title = _metric(results, found).title
    winning = [each for each in found.result.handover if each.beats_both]
    opening = say("Handing the model's least confident rows to ", name(found.system))
    if not winning:
        return say(
            opening, f" is not shown to beat both of them alone on {title}, at any workload."
        )
    return say(
        say(
            opening,
            " is ",
            strong("better"),
            f" on {title} than either alone, at {len(winning)} of ",
        ),
        f"{len(found.result.handover)} workloads. ",
        f"The lightest is {share_text(winning[0].workload)}.",
    )


def _doubt(results: Results, found: Process) -> str:
    is_moved = results.model.threshold not in (None, 0.5)
    gains = any(each.versus_model.verdict == "better" for each in found.result.handover)
    if not (is_moved and gains and found.result.handover_metric == "accuracy"):
        return ""
    return "The model's threshold may not suit accuracy, and moving it could give part of the gain."


def _figure(results: Results, found: Process, alone: tuple[Estimate, Estimate]) -> Figure:
    steps: list[tuple[float, Estimate, Role]] = [(0.0, alone[0], "model")]
    steps += [
        (each.workload, each.quality, "model") for each in found.result.handover[:_MOST_POINTS]
    ]
    steps.append((1.0, alone[1], "current"))
    points = tuple(
        Point(at, each.value, y_interval=interval_of(each), role=role)
        for at, each, role in steps
        if each.value is not None
    )
    lines = [Line("together", tuple(p.x for p in points), tuple(p.y for p in points))]
    ends: tuple[tuple[str, Role], ...] = ((results.model.name, "naive"), (found.system, "current"))
    lines += [
        Line(f"{system} alone", (0, 1), (each.value, each.value), role)
        for (system, role), each in zip(ends, alone, strict=True)
        if each.value is not None
    ]
    metric = _metric(results, found)
    axes = (
        Axis("Workload: the share of rows handed over", (-0.02, 1.02)),
        Axis(capitalised(metric.title)),
    )
    plot = Plot("Model plus current process", "", *axes, lines=tuple(lines), points=points)
    caption = (
        f"Bars are {results.level} confidence intervals. They can overlap and still hide a real "
        "difference: the paired comparisons in the table decide."
    )
    return Figure((plot,), say(caption))


def _table(results: Results, found: Process) -> Table:
    metric, points = _metric(results, found), found.result.handover[:_MOST_POINTS]

    def versus(comparison: Comparison) -> Entry:
        return judged_cell(comparison, written_difference(comparison.difference, metric))

    efforts = [field for field in ("seconds", "cost") if getattr(points[0].effort, field)]
    lines = [
        Draft(
            [
                Cell(
                    number(share_text(each.workload)), number(f"under {exact_text(each.threshold)}")
                ),
                estimate_cell(each.quality),
                versus(each.versus_model),
                versus(each.versus_current),
                *(estimate_cell(getattr(each.effort, field)) for field in efforts),
            ]
        )
        for each in points
    ]
    unit = "in points" * metric.share
    columns = [
        column("Handed over", "confidence", numeric=False),
        column(capitalised(metric.title)),
    ]
    columns += [column(say("Against ", name(s)), unit) for s in (results.model.name, found.system)]
    columns += [column(capitalised(field), "per item") for field in efforts]
    lacking = " and ".join(e for e in efforts if not getattr(found.result.model_effort, e))
    unknown = lacking and f"Not given, and so left out: the model's {lacking}."
    note = (
        f"Verdicts, but not intervals, are adjusted for {len(points)} workloads by Holm's method. "
        "It is assumed that people answer a row that is handed to them as they did unaided."
    )
    return table(
        f"At each workload, with {results.level} confidence intervals",
        columns,
        lines,
        [note, unknown],
    )
