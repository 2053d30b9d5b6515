"""Dots with interval bars: a label at the left of each, and its value at the right."""

from dataclasses import replace
from math import ceil
from statistics import median_high

from howsure._core.document.charts import Dot, IntervalChart
from howsure._writers.drawing.canvas import SMALL, TITLE_HEIGHT, Canvas, Colour, Label
from howsure._writers.drawing.labels import fitted, text_width, wrapped
from howsure._writers.drawing.scale import Scale

_ROW_HEIGHT, _AXIS_HEIGHT, _MARK_HEIGHT = 22, 18, 12
_GAP, _PARTS_HEIGHT = 12, 14


def draw_intervals(canvas: Canvas, chart: IntervalChart) -> None:
    width, (rows, top, bottom) = canvas.width, _rows(chart)
    names = [wrapped(dot.label, width * 0.42) for dot in chart.dots]
    left = max([60, *(text_width(line) for name in names for line in name)]) + _GAP
    # Charts that stand one above the other line up, unless a value is unusually long.
    right = width - max([54, *(text_width(dot.remark) for dot in chart.dots)]) - _GAP
    x = Scale.around(chart.extent or extent_of(chart), left, max(right, left + 40))
    canvas.heading(chart.title, chart.subtitle)
    canvas.height = bottom + _AXIS_HEIGHT * bool(chart.ticks and not chart.bars)
    if not chart.bars:
        draw_backdrop(canvas, chart, x, top, bottom)
    group = ""
    for dot, name, y in zip(chart.dots, names, rows, strict=True):
        if dot.group != group:
            group = dot.group
            heading = fitted(group, width * 0.9)
            canvas.labels.append(Label(heading, 0, y - _ROW_HEIGHT + 2, "quiet", bold=True))
        ink: Colour = dot.role if dot.role in ("flagged", "good") else "ink"
        remark = dot.remark.replace("-", "\N{MINUS SIGN}")
        if len(name) == 1:
            canvas.labels.append(Label(name[0], 0, y, ink))
        else:
            canvas.labels += [
                Label(e, 0, y - 6 + 11 * at, ink, size=SMALL) for at, e in enumerate(name)
            ]
        canvas.labels.append(Label(remark, width, y, ink, "end"))
        tip = f"{dot.label or chart.title}: {dot.tip or dot.remark}"
        with canvas.tip(tip, 0, y - _ROW_HEIGHT / 2, width, y + _ROW_HEIGHT / 2):
            if chart.bars:
                canvas.box(x(0), y - 7, max(x(dot.value or 0), x(0) + 1), y + 7, dot.role)
            else:
                draw_interval(canvas, dot, x, y)


def draw_interval(canvas: Canvas, dot: Dot, x: Scale, y: int) -> None:
    if dot.value is None:
        return
    if dot.low is None or dot.high is None:  # A bare dot would look like the surest of all.
        canvas.labels.append(Label("no interval", x.start + 4, y, "quiet", size=SMALL))
        return
    for at, part in enumerate(dot.parts):  # In two lines above the bar, so that few are hidden.
        canvas.speck((x(part), y - 9 - 5 * (at % 2)), dot.role)
    canvas.line([(x(dot.low), y), (x(dot.high), y)], dot.role, 2.5)
    canvas.marker((x(dot.value), y), dot.role)
    for goes_on, end, way in ((dot.low < x.low, x.start, -1), (dot.high > x.high, x.end, 1)):
        if goes_on:
            canvas.area([(end + 6 * way, y), (end, y - 4), (end, y + 4)], dot.role)


def in_parts(chart: IntervalChart, tallest: int) -> list[IntervalChart]:
    """Charts on one axis that are each at most `tallest` pixels high, for pages."""
    parts, extent = [chart], tuple(extent_of(chart))
    while any(_rows(part)[2] + _AXIS_HEIGHT > tallest for part in parts):
        size = ceil(len(chart.dots) / (len(parts) + 1))
        size = min(size, len(parts[0].dots) - 1)
        parts = [
            replace(chart, dots=chart.dots[start : start + size], extent=extent)
            for start in range(0, len(chart.dots), size)
        ]
    return [parts[0], *(replace(part, title=f"{chart.title}, continued") for part in parts[1:])]


def extent_of(chart: IntervalChart) -> list[float]:
    """What the axis must hold. A tiny slice's interval may not squeeze all the others to dots."""
    drawn = [dot for dot in chart.dots if chart.bars or dot.low is not None]
    anchors = [0 if chart.bars else chart.reference, *(chart.band or ()), *(d.value for d in drawn)]
    held = [each for each in anchors if each is not None] + [e for d in drawn for e in d.parts]
    bars = [(d.low, d.high) for d in drawn if d.low is not None and d.high is not None]
    widths = [high - low for low, high in bars if high > low]
    if not held or not widths:
        return held
    reach = max(2 * median_high(widths), (max(held) - min(held)) / 2)
    lowest, highest = min(held) - reach, max(held) + reach
    return held + [min(max(end, lowest), highest) for bar in bars for end in bar]


def _rows(chart: IntervalChart) -> tuple[list[int], int, int]:
    """The height of each dot, and where the rows start and end."""
    y = top = TITLE_HEIGHT - 2 + _MARK_HEIGHT * bool(chart.mark)
    rows, group = [], ""
    for dot in chart.dots:
        y += (_ROW_HEIGHT + 2) * (dot.group != group) + _PARTS_HEIGHT * bool(dot.parts)
        rows.append(y + _ROW_HEIGHT // 2)
        y, group = y + _ROW_HEIGHT, dot.group
    return rows, top, y


def draw_backdrop(
    canvas: Canvas, chart: IntervalChart, x: Scale, top: int, bottom: int, spacing: int = 38
) -> None:
    if chart.band:
        canvas.box(x(chart.band[0]), top, x(chart.band[1]), bottom, "wash")
    ticks = x.ticks(max(spacing, (x.end - x.start) / 8), chart.ticks) if chart.ticks else []
    if (
        chart.ticks
        and (widest := max([0, *(text_width(label) for _, label in ticks)])) > spacing - 8
    ):
        ticks = x.ticks(widest + 8, chart.ticks)
    if chart.ticks and len(ticks) < 2:  # One tick gives no scale.
        finer = x.ticks((x.end - x.start) / 8, chart.ticks)
        ticks = [finer[0], finer[-1]]
    for at, label in ticks:
        canvas.line([(at, top), (at, bottom)], "grid")
        canvas.labels.append(Label(label, at, bottom + 9, "quiet", "middle", SMALL))
    if chart.reference is not None:
        at = x(chart.reference)
        canvas.line([(at, top), (at, bottom)], "ink", 1.2, "3 2")
        mark = fitted(chart.mark, canvas.width)
        half = text_width(mark) * 0.46
        middle = min(max(at, half), canvas.width - half)
        canvas.labels.append(Label(mark, middle, top - 7, "ink", "middle", SMALL))
