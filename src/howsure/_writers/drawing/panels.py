"""Small charts of intervals side by side, which share the labels at their left."""

from dataclasses import replace
from math import ceil

from howsure._core.document.charts import Panels
from howsure._writers.drawing.canvas import SMALL, TITLE_HEIGHT, Canvas, Label
from howsure._writers.drawing.intervals import draw_backdrop, draw_interval, extent_of
from howsure._writers.drawing.labels import fitted, text_width
from howsure._writers.drawing.scale import Scale

_NARROWEST, _GAP = 104, 20
_HEAD_HEIGHT, _ROW_HEIGHT, _AXIS_HEIGHT = 32, 18, 28


def draw_panels(canvas: Canvas, chart: Panels) -> None:
    names, left, across = _layout(chart, canvas.width)
    step = (canvas.width - left) / across
    canvas.heading(chart.title, chart.subtitle)
    for at, panel in enumerate(chart.panels):
        top = TITLE_HEIGHT + at // across * _height(chart) + _HEAD_HEIGHT
        bottom = top + _ROW_HEIGHT * len(names)
        start, room = left + at % across * step + _GAP / 2, step - _GAP
        x, middle = Scale.around(extent_of(panel), start, start + room), start + room / 2
        canvas.labels += [
            Label(fitted(panel.title, room), middle, top - 23, "ink", "middle", bold=True),
            Label(fitted(panel.subtitle, step), middle, top - 9, "quiet", "middle", SMALL),
        ]
        canvas.line([(start, bottom), (x.end, bottom)], "quiet")
        draw_backdrop(canvas, panel, x, top, bottom, 26)
        for row, (name, dot) in enumerate(zip(names, panel.dots, strict=True)):
            y = top + row * _ROW_HEIGHT + _ROW_HEIGHT // 2
            canvas.labels += [Label(name, 0, y)] * (at % across == 0)
            if dot.value is None:
                canvas.labels.append(Label(dot.remark, middle, y, "quiet", "middle", SMALL))
            with canvas.tip(f"{dot.label}: {dot.tip}", start, y - 9, x.end, y + 9):
                draw_interval(canvas, dot, x, y)
        canvas.height = bottom + _AXIS_HEIGHT - 8


def in_pages(chart: Panels, width: int, tallest: int) -> list[Panels]:
    size = _layout(chart, width)[2] * max((tallest - TITLE_HEIGHT) // _height(chart), 1)
    starts = range(0, len(chart.panels), size)
    return [replace(chart, panels=chart.panels[at : at + size]) for at in starts]


def _layout(chart: Panels, width: int) -> tuple[list[str], float, int]:
    """The labels, the room that they take, and how many panels stand in a row."""
    names = [fitted(dot.label, width * 0.3) for dot in chart.panels[0].dots]
    left, count = max(map(text_width, names)) + 4, len(chart.panels)
    return names, left, ceil(count / ceil(count / max((width - left) // _NARROWEST, 1)))


def _height(chart: Panels) -> int:
    return _HEAD_HEIGHT + _ROW_HEIGHT * len(chart.panels[0].dots) + _AXIS_HEIGHT
