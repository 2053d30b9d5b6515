"""Areas, lines and points on two axes, with a key beneath."""

from collections.abc import Sequence

from howsure._report.charts import Axis, Line, Plot, Point
from howsure._report.drawing import marks
from howsure._report.drawing.marks import Spec, fitted, labels, pixels, rules, text_width
from howsure._report.drawing.scale import Scale

_PLOT_HEIGHT = 240
_KEY_ROW_HEIGHT = 18
_BASELINE_DASHES = ([7, 3], [9, 3, 2, 3], [3, 2])


def plot_spec(plot: Plot, width: int) -> Spec:
    top = marks.TITLE_HEIGHT + 20
    bottom = top + _PLOT_HEIGHT
    xs, ys = _extents(plot)
    y = _scale(plot.y, ys, bottom, top)
    y_ticks = y.ticks(36)
    left = max([0, *(text_width(label) for _, label in y_ticks)]) + 6
    x = _scale(plot.x, xs, left, width - 14)
    x_ticks = x.ticks(max([44, *(text_width(label) + 10 for _, label in x.ticks(44))]))
    quiet = {"color": marks.QUIET, "fontSize": 11}
    grid = [{"x": at, "x2": at, "y": top, "y2": bottom} for at, _ in x_ticks]
    grid += [{"x": left, "x2": x.end, "y": at, "y2": at} for at, _ in y_ticks]
    under = [{"text": label, "x": at, "y": bottom + 11} for at, label in x_ticks]
    under.append({"text": plot.x.title, "x": (left + x.end) / 2, "y": bottom + 28})
    beside = [{"text": label, "x": left - 6, "y": at} for at, label in y_ticks]
    layers = [
        *marks.heading(plot.title, plot.subtitle, width),
        rules(grid, marks.GRID),
        labels(under, align="center", **quiet),
        labels(beside, align="right", **quiet),
        labels([{"text": plot.y.title, "x": 0, "y": top - 15}], **quiet),
    ]
    for area in plot.areas:
        corners = zip(area.x, area.low, area.high, strict=False)
        values = [{"x": x(at), "y": y(low), "y2": y(high)} for at, low, high in corners]
        fill = {"type": "area", "color": marks.COLOURS["model"], "opacity": 0.15}
        fill |= {"orient": "vertical", "order": False}
        layers.append(marks.layer(fill, values, x=pixels("x"), y=pixels("y"), y2={"field": "y2"}))
    key_row = bottom + 50
    strokes = []
    for line, stroke in zip(plot.lines, _strokes(plot.lines), strict=True):
        path = [{"x": x(a), "y": y(b)} for a, b in zip(line.x, line.y, strict=False)]
        mark = {"type": "line", "order": False, "color": marks.COLOURS[line.role]} | stroke
        strokes.append(marks.layer(mark, path, x=pixels("x"), y=pixels("y")))
        if line.label:
            sample = {"x": left, "x2": left + 28, "y": key_row, "y2": key_row}
            label = {"text": fitted(line.label, width - left - 40), "x": left + 36, "y": key_row}
            layers += [rules([sample], marks.COLOURS[line.role], **stroke), labels([label])]
            key_row += _KEY_ROW_HEIGHT
    # The model comes first in the key, and is drawn last so that it lies on top.
    layers += [*reversed(strokes), *_points(plot.points, x, y)]
    return marks.chart(width, key_row - 8, layers)


def _extents(plot: Plot) -> tuple[list[float], list[float]]:
    xs = [value for line in plot.lines for value in line.x]
    xs += [value for area in plot.areas for value in area.x]
    ys = [value for line in plot.lines for value in line.y]
    ys += [value for area in plot.areas for value in (*area.low, *area.high)]
    for point in plot.points:
        xs += [point.x, *(point.x_interval or ())]
        ys += [point.y, *(point.y_interval or ())]
    return xs, ys


def _scale(axis: Axis, values: Sequence[float], start: float, end: float) -> Scale:
    return Scale(*axis.limits, start, end) if axis.limits else Scale.around(values, start, end)


def _strokes(lines: Sequence[Line]) -> list[Spec]:
    strokes: list[Spec] = []
    for place, line in enumerate(lines):
        if line.role in ("baseline", "current"):
            dash = _BASELINE_DASHES[place % len(_BASELINE_DASHES) - 1]
            strokes.append({"strokeWidth": 1.4, "strokeDash": dash})
        elif line.role == "naive":
            strokes.append({"strokeWidth": 1.2, "strokeDash": [1.5, 3]})
        else:
            strokes.append({"strokeWidth": 1.8, "strokeJoin": "round"})
    return strokes


def _points(points: Sequence[Point], x: Scale, y: Scale) -> list[Spec]:
    layers = []
    for role, colour in reversed(marks.COLOURS.items()):
        centres, bars = [], []
        for point in (each for each in points if each.role == role):
            centre = {"x": x(point.x), "y": y(point.y)}
            centres.append(centre)
            if across := point.x_interval:
                bars.append(centre | {"x": x(across[0]), "x2": x(across[1]), "y2": centre["y"]})
            if upright := point.y_interval:
                bars.append(centre | {"y": y(upright[0]), "y2": y(upright[1]), "x2": centre["x"]})
        layers += [rules(bars, colour, strokeWidth=1.5), marks.markers(centres, role)]
    return layers
