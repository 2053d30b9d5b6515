"""Charts as SVG. Users' text enters one only as the content of an element."""

from howsure._core.document.charts import Chart, IntervalChart, Panels, RankDiagram
from howsure._core.wording import printable
from howsure._writers.drawing.canvas import Canvas
from howsure._writers.drawing.intervals import draw_intervals
from howsure._writers.drawing.panels import draw_panels
from howsure._writers.drawing.plots import draw_plot
from howsure._writers.drawing.ranks import draw_ranks

# In pixels: on a phone or beside other charts, beside a section's text, and across a page.
NARROW, WIDE, FULL = 344, 520, 680


def drawn(chart: Chart, width: int) -> Canvas:
    canvas = Canvas(width, described(chart))
    if isinstance(chart, IntervalChart):
        draw_intervals(canvas, chart)
    elif isinstance(chart, Panels):
        draw_panels(canvas, chart)
    elif isinstance(chart, RankDiagram):
        draw_ranks(canvas, chart)
    else:
        draw_plot(canvas, chart)
    return canvas


def described(chart: Chart) -> str:
    return printable(f"Chart: {chart.title[:200]}. The text and tables give its numbers.")
