"""A chart as an SVG element that can stand inside a page."""

from xml.etree import ElementTree

from howsure._core.wording import printable
from howsure._report.charts import Chart, IntervalChart
from howsure._report.drawing.intervals import interval_spec
from howsure._report.drawing.marks import FONT
from howsure._report.drawing.plots import plot_spec

# Vega's hooks for scripts and screen readers; the chart is one picture with one label.
_UNUSED = ("class", "role", "aria-hidden", "aria-roledescription", "pointer-events", "font-family")


def to_svg(chart: Chart, width: int) -> str:
    """No mark is clipped or has a gradient, so there are no ids to clash with another chart's."""
    import vl_convert  # Slow to start, and only pages need it.

    spec = (
        interval_spec(chart, width) if isinstance(chart, IntervalChart) else plot_spec(chart, width)
    )
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [
            each for each in element if each.get("class") not in ("background", "foreground")
        ]
        for attribute in _UNUSED:
            element.attrib.pop(attribute, None)
    label = printable(f"Chart: {chart.title[:200]}. The text and tables give its numbers.")
    root.attrib |= {"role": "img", "aria-label": label, "font-family": FONT}
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return ElementTree.tostring(root, encoding="unicode")
