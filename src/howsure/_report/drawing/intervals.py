"""Dots with interval bars: a label at the left of each, and its value at the right."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from math import ceil
from statistics import median_high

from howsure._report.charts import Dot, IntervalChart
from howsure._report.drawing import marks
from howsure._report.drawing.marks import Spec, fitted, labels, pixels, rules, text_width
from howsure._report.drawing.scale import Scale

_ROW_HEIGHT = 21
_AXIS_HEIGHT = 22
_GAP = 12


def interval_spec(chart: IntervalChart, width: int) -> Spec:
    # A bare dot would look like the surest value of all.
    bare = [dot.value is not None and dot.low is None for dot in chart.dots]
    dots = [replace(d, value=None) if b else d for d, b in zip(chart.dots, bare, strict=True)]
    chart = replace(chart, dots=tuple(dots))
    rows, groups, bottom = _rows(chart, width)
    names = [fitted(dot.label, width * 0.36) for dot in dots]
    left = max([44, *map(text_width, names)]) + _GAP
    # Charts that stand side by side line up, unless a value is unusually long.
    right = width - max([54, *(text_width(dot.remark) for dot in dots)]) - _GAP / 2
    x = Scale.around(chart.extent or _extent(chart), left, max(right, left + 40))
    layers = [*marks.heading(chart.title, chart.subtitle, width), *_backdrop(chart, x, bottom)]
    if chart.full_width:
        guides = [{"x": x.start, "x2": x.end, "y": y, "y2": y} for y in rows]
        layers.append(rules(guides, marks.GRID, strokeDash=[1, 2]))
    unsure = [{"text": "no interval", "x": left + 4, "y": y} for y in compress(rows, bare)]
    layers.append(labels(unsure, color=marks.QUIET, fontSize=11))
    layers.append(labels(groups, fontWeight="bold", color=marks.QUIET))
    for role, colour in marks.COLOURS.items():
        own = [each for each in zip(dots, names, rows, strict=True) if each[0].role == role]
        bars = [
            {"x": x(dot.low), "x2": x(dot.high), "y": y, "y2": y}
            for dot, _, y in own
            if dot.low is not None and dot.high is not None
        ]
        centres = [{"x": x(dot.value), "y": y} for dot, _, y in own if dot.value is not None]
        remarks = [
            {"text": dot.remark.replace("-", "\N{MINUS SIGN}"), "x": width, "y": y}
            for dot, _, y in own
        ]
        ink = colour if role == "flagged" else marks.INK
        layers += [
            rules(bars, colour, strokeWidth=2),
            marks.markers(centres, role),
            *_arrowheads([(dot, y) for dot, _, y in own], x, colour),
            labels([{"text": name, "x": 0, "y": y} for _, name, y in own], color=ink),
            labels(remarks, align="right", color=ink),
        ]
    return marks.chart(width, bottom + _AXIS_HEIGHT, layers)


def in_parts(chart: IntervalChart, tallest: int) -> list[IntervalChart]:
    """Charts on one axis that are each at most `tallest` pixels high, for pages."""
    parts, extent = [chart], tuple(_extent(chart))
    while any(_rows(part, 0)[2] + _AXIS_HEIGHT > tallest for part in parts):
        size = ceil(len(chart.dots) / (len(parts) + 1))
        size = min(size, len(parts[0].dots) - 1)
        parts = [
            replace(chart, dots=chart.dots[start : start + size], extent=extent)
            for start in range(0, len(chart.dots), size)
        ]
    return [parts[0], *(replace(part, title=f"{chart.title}, continued") for part in parts[1:])]


def _extent(chart: IntervalChart) -> list[float]:
    """What the axis must hold. A tiny slice's interval may not squeeze all the others to dots."""
    anchors = [chart.reference, *(chart.band or ()), *(dot.value for dot in chart.dots)]
    held = [each for each in anchors if each is not None]
    bars = [(d.low, d.high) for d in chart.dots if d.low is not None and d.high is not None]
    widths = [high - low for low, high in bars if high > low]
    if not held or not widths:
        return held
    reach = max(4 * median_high(widths), max(held) - min(held))
    lowest, highest = min(held) - reach, max(held) + reach
    return held + [min(max(end, lowest), highest) for bar in bars for end in bar]


def _arrowheads(dots: Sequence[tuple[Dot, int]], x: Scale, colour: str) -> list[Spec]:
    """Marks the bars that go on beyond the axis."""
    ends = {
        "left": [{"x": x.start, "y": y} for d, y in dots if d.low is not None and d.low < x.low],
        "right": [{"x": x.end, "y": y} for d, y in dots if d.high is not None and d.high > x.high],
    }
    mark = {"type": "point", "filled": True, "opacity": 1, "size": 70, "color": colour}
    return [
        marks.layer(mark | {"shape": f"triangle-{side}"}, at, x=pixels("x"), y=pixels("y"))
        for side, at in ends.items()
    ]


def _rows(chart: IntervalChart, width: int) -> tuple[list[int], list[Spec], int]:
    """The height of each dot, the headings of their groups, and where the rows end."""
    rows, groups = [], []
    y, group = marks.TITLE_HEIGHT, ""
    for dot in chart.dots:
        if dot.group != group:
            group = dot.group
            groups.append({"text": fitted(group, width * 0.9), "x": 0, "y": y + 15})
            y += _ROW_HEIGHT + 4
        rows.append(y + _ROW_HEIGHT // 2)
        y += _ROW_HEIGHT
    return rows, groups, y


def _backdrop(chart: IntervalChart, x: Scale, bottom: int) -> list[Spec]:
    def upright(at: float) -> Spec:
        return {"x": at, "x2": at, "y": marks.TITLE_HEIGHT, "y2": bottom}

    ticks = x.ticks(max(34, (x.end - x.start) / 10))
    widest = max([0, *(text_width(label) for _, label in ticks)])
    if widest > 30:
        ticks = x.ticks(widest + 6)
    band = [upright(x(chart.band[0])) | {"x2": x(chart.band[1])}] if chart.band else []
    corners = {"x": pixels("x"), "y": pixels("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    numbers = [{"text": label, "x": at, "y": bottom + 10} for at, label in ticks]
    return [
        marks.layer({"type": "rect", "color": marks.WASH}, band, **corners),
        rules([upright(at) for at, _ in ticks], marks.GRID),
        rules([] if chart.reference is None else [upright(x(chart.reference))], marks.INK),
        labels(numbers, align="center", color=marks.QUIET, fontSize=11),
    ]
