"""The model-plus-person curve: quality and workload as the least sure rows are handed over."""

from howsure._core.document.blocks import Block, Cell, Figure, Heading, Table
from howsure._core.document.charts import Axis, Line, Plot, Point, Role, ticks_of
from howsure._core.document.numbers import Unit, interval_of, share_text
from howsure._core.document.tables import Draft, Entry, column, estimate_cell, judged_cell, table
from howsure._core.document.text import Text, capitalised, name, number, plain, say
from howsure._core.results import Comparison, Estimate
from howsure._core.wording import exact_text
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import MetricInfo
from howsure.process._saved import Process

_ACCURACY = MetricInfo(
    name="accuracy", title="accuracy", description="", direction="higher", share=True
)
_MOST_POINTS = 20


def blocks(results: Results, found: Process) -> list[Block]:
    if not found.result.handover or found.result.alone is None:
        return []
    return [
        Heading(say("Together")),
        _table(results, found),
    ]


def _metric(results: Results, found: Process) -> MetricInfo:
    own = (each for each in results.every_metric if each.name == found.result.handover_metric)
    return next(own, _ACCURACY)


def told(results: Results, found: Process) -> Text:
    if not found.result.handover:
        return ()
    metric, alone, current = _metric(results, found), say(), name(found.system)
    if metric.name != results.primary.name and found.result.alone:
        unit = Unit.of(found.result.alone, share=metric.share)
        own, theirs = (unit.level(each).alone for each in found.result.alone)
        alone = say(f"Its {metric.title} is ", own, ", and that of ", current, " is ", theirs, ". ")
    winning = [each for each in found.result.handover if each.beats_both]
    rows = f"{winning[0].workload:.0%} of rows" if winning else "rows"
    gain = "beats" if winning else "does not clearly beat"
    handing = say(f"Handing its least confident {rows} to ", current)
    return say(alone, handing, f" {gain} either alone on {metric.title}.")


def doubt(results: Results, found: Process) -> str:
    is_moved = results.model.threshold not in (None, 0.5)
    gains = any(each.versus_model.verdict == "better" for each in found.result.handover)
    if not (is_moved and gains and found.result.handover_metric == "accuracy"):
        return ""
    return "A threshold nearer 0.5 could give part of that gain too."


def figure(results: Results, found: Process) -> Figure | None:
    if not found.result.handover or (alone := found.result.alone) is None:
        return None
    metric = _metric(results, found)
    unit = Unit.of(alone, share=metric.share)
    steps: list[tuple[float, Estimate, Role]] = [(0.0, alone[0], "model")]
    steps += [
        (each.workload, each.quality, "model") for each in found.result.handover[:_MOST_POINTS]
    ]
    steps.append((1.0, alone[1], "current"))
    points = tuple(
        Point(
            at,
            each.value,
            None,
            interval_of(each),
            role,
            f"{at:.0%} handed over: {plain(unit.level(each).in_full())}",
        )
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
    axes = (
        Axis("Rows handed over", (-0.02, 1.02), "percent"),
        Axis(capitalised(metric.title), ticks=ticks_of(unit)),
    )
    return Figure((Plot("The two together", "", *axes, lines=tuple(lines), points=points),), ())


def _table(results: Results, found: Process) -> Table:
    metric, points = _metric(results, found), found.result.handover[:_MOST_POINTS]
    unit = Unit.of([points[0].quality], share=metric.share)

    def versus(comparison: Comparison) -> Entry:
        return judged_cell(comparison, unit)

    efforts = [field for field in ("seconds", "cost") if getattr(points[0].effort, field)]
    lines = [
        Draft(
            [
                Cell(
                    number(share_text(each.workload)), number(f"under {exact_text(each.threshold)}")
                ),
                estimate_cell(each.quality, unit),
                versus(each.versus_model),
                versus(each.versus_current),
                *(estimate_cell(getattr(each.effort, field)) for field in efforts),
            ]
        )
        for each in points
    ]
    columns = [
        column("Handed over", "confidence", numeric=False),
        column(capitalised(metric.title)),
    ]
    columns += [column(say("Against ", name(s))) for s in (results.model.name, found.system)]
    columns += [column(capitalised(field), "per item") for field in efforts]
    lacking = " and ".join(e for e in efforts if not getattr(found.result.model_effort, e))
    unknown = lacking and f"Not given, and so left out: the model's {lacking}."
    note = (
        f"The verdicts allow for having tried {len(points)} shares. "
        "It is assumed that a row that is handed over gets the answer that it got here."
    )
    return table(
        "At each share of rows handed over",
        columns,
        lines,
        [note, unknown],
    )
