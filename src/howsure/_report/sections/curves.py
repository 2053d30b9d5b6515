"""What every other threshold would give: the ROC and precision-recall curves."""

from collections.abc import Sequence

from howsure._evaluation.record import Curve
from howsure._report.charts import Axis, Line, Plot, Point
from howsure._report.document import Block, Figure, Finding, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import interval_of, share_text, written
from howsure._report.phrases import left_to_json, methods_note
from howsure._report.sections import decisions
from howsure._report.tables import Draft, column, estimate_cell, table
from howsure._report.text import Text, Words, joined, name, number, say

_MOST_CURVES = 4
_UNIT = (0.0, 1.0)


def section(results: Results) -> Section | None:
    every = results.evaluation.curves
    systems = list(dict.fromkeys(curve.system for curve in every))
    if not systems:
        return None
    shown = [curve for curve in every if curve.system in systems[:_MOST_CURVES]]
    roc = [curve for curve in shown if curve.kind == "roc"]
    precision = [curve for curve in shown if curve.kind == "precision-recall"]
    prevalence = _prevalence(results)
    charts = []
    if roc:
        axes = Axis("False positive rate", _UNIT), Axis("Recall", _UNIT)
        chance = [Line("chance", _UNIT, _UNIT, "naive")]
        charts.append(_plot(results, "ROC curve", "top left is best", axes, roc, chance))
    if precision:
        axes = Axis("Recall", _UNIT), Axis("Precision", _UNIT)
        chance = []
        if prevalence is not None:
            label = f"chance: {share_text(prevalence)} are positive"
            chance = [Line(label, _UNIT, (prevalence, prevalence), "naive")]
        title = "Precision and recall"
        charts.append(_plot(results, title, "top right is best", axes, precision, chance))
    decided = any(curve.operating_point for curve in shown)
    caption: list[Words] = [
        "Each curve runs through every threshold, and has no interval of its own.",
        f"Markers are the thresholds in use, with {results.level} confidence intervals." * decided,
        "A threshold picked from these curves would need fresh rows to be judged on.",
        left_to_json(_MOST_CURVES, len(systems), "systems"),
    ]
    blocks: list[Block] = [
        Finding(_finding(results, roc, prevalence)),
        Figure(tuple(charts), joined(caption)),
    ]
    if decided:
        blocks.append(_operating_points(results, roc, precision))
    blocks[1:1] = decisions.choice_blocks(results)
    blocks += decisions.net_benefit_blocks(results)
    return Section("curves", "Thresholds", tuple(blocks))


def _prevalence(results: Results) -> float | None:
    positive = results.evaluation.settings.positive
    return next((each.share for each in results.evaluation.classes if each.name == positive), None)


def _finding(results: Results, roc: Sequence[Curve], prevalence: float | None) -> Text:
    whole = "weight" if results.evaluation.design.weight else "rows"
    base = (
        "" if prevalence is None else f"Positives make up {share_text(prevalence)} of the {whole}."
    )
    system = results.system(roc[0].system) if roc else results.model
    point = roc[0].operating_point if roc else None
    if point is None or system.threshold is None:
        opening = say("No threshold applies to ", name(system.name), ", so none is marked for it.")
        return joined([opening, base])
    opening = say(
        say(
            f"At its threshold of {system.threshold:.10g}, ", name(system.name), " has a recall of "
        ),
        say(written(point.y).in_full(), " and a false positive rate of "),
        say(written(point.x).in_full(), "."),
    )
    return joined([opening, base])


def _plot(
    results: Results,
    title: str,
    subtitle: str,
    axes: tuple[Axis, Axis],
    curves: Sequence[Curve],
    chance: Sequence[Line],
) -> Plot:
    lines, points = [], []
    for curve in curves:
        role, at = results.system(curve.system).role, curve.operating_point
        lines.append(Line(curve.system, *_path(curve), role))
        if at and at.x.value is not None and at.y.value is not None:
            points.append(Point(at.x.value, at.y.value, interval_of(at.x), interval_of(at.y), role))
    return Plot(title, subtitle, *axes, lines=(*lines, *chance), points=tuple(points))


def _path(curve: Curve) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Precision moves in steps: a straight line between two of its points would flatter it."""
    if curve.kind == "roc":
        return curve.x, curve.y
    starts = (0.0, *curve.x)
    x = tuple(end for step in zip(starts, curve.x, strict=False) for end in step)
    return x, tuple(height for height in curve.y for _ in range(2))


def _operating_points(results: Results, roc: Sequence[Curve], precision: Sequence[Curve]) -> Table:
    precisions = {c.system: c.operating_point.y for c in precision if c.operating_point}
    lines, methods = [], []
    for curve in roc:
        if point := curve.operating_point:
            threshold = results.system(curve.system).threshold
            estimates = [point.y, point.x, precisions.get(curve.system)]
            cut = number("none" if threshold is None else f"{threshold:.10g}")
            sizes = " / ".join(f"{each.n:,}" for each in estimates if each)
            lines.append(Draft([name(curve.system), cut, *map(estimate_cell, estimates), sizes]))
            methods += [each.method for each in estimates if each]
    titles = ["Threshold", "Recall", "False positive rate", "Precision", "n of each"]
    columns = [column("System", numeric=False), *map(column, titles)]
    caption = f"At the thresholds in use, with {results.level} confidence intervals"
    return table(caption, columns, lines, [methods_note(results, "Intervals", methods)])
