"""The critical-difference diagram of Demšar (2006)."""

from math import ceil

from howsure._core.document.charts import RankDiagram
from howsure._writers.drawing.canvas import SMALL, TITLE_HEIGHT, Canvas, Label
from howsure._writers.drawing.labels import fitted, text_width
from howsure._writers.drawing.scale import Scale

_ROW_HEIGHT, _BAR_HEIGHT = 18, 8


def draw_ranks(canvas: Canvas, chart: RankDiagram) -> None:
    count, half = len(chart.ranks), ceil(len(chart.ranks) / 2)
    names = [f"{fitted(name, canvas.width * 0.2)} ({rank:.2f})" for name, rank in chart.ranks]
    left, right = (max(map(text_width, side)) + 14 for side in (names[:half], names[half:]))
    x, axis = Scale(1, count, left, canvas.width - right), TITLE_HEIGHT + 48
    canvas.heading(chart.title, chart.subtitle)
    # Cut short, it would look like a difference that the systems could reach.
    if chart.critical <= count - 1:
        start, end, y = x(1), x(1 + chart.critical), axis - 30
        canvas.line([(start, y), (end, y)], "ink", 1.2)
        for tick in (start, end):
            canvas.line([(tick, y - 3), (tick, y + 3)], "ink", 1.2)
    critical = f"critical difference {chart.critical:.2f}"
    canvas.labels.append(Label(critical, x(1), axis - 41, size=SMALL))
    canvas.line([(x.start, axis), (x.end, axis)], "ink")
    for rank in range(1, count + 1, ceil(18 * count / (x.end - x.start))):
        canvas.line([(x(rank), axis - 4), (x(rank), axis)], "ink")
        canvas.labels.append(Label(str(rank), x(rank), axis - 12, "quiet", "middle", SMALL))
    below = axis + _BAR_HEIGHT * len(chart.alike) + _ROW_HEIGHT
    for at, (name, (_, mean)) in enumerate(zip(names, chart.ranks, strict=True)):
        is_left = at < half
        y = below + _ROW_HEIGHT * (at if is_left else count - 1 - at)
        edge, way = (x.start - 6, -1) if is_left else (x.end + 6, 1)
        canvas.line([(x(mean), axis), (x(mean), y), (edge, y)], "quiet")
        canvas.labels.append(Label(name, edge + 4 * way, y, "ink", "end" if is_left else "start"))
    for at, (low, high) in enumerate(chart.alike, 1):
        y = axis + at * _BAR_HEIGHT
        canvas.line([(x(low) - 3, y), (x(high) + 3, y)], "model", 3.5)
    canvas.height = below + _ROW_HEIGHT * half - 6
