"""A chart as SVG: an element that can stand inside a page, or a file of its own."""

from xml.etree import ElementTree

from howsure._core.forks import refuse_after_fork
from howsure._report.charts import Chart, IntervalChart
from howsure._report.drawing.intervals import interval_spec
from howsure._report.drawing.marks import FONT, legal
from howsure._report.drawing.plots import plot_spec

# Vega's hooks for scripts and screen readers; the chart is one picture with one label.
_UNUSED = ("class", "role", "aria-hidden", "aria-roledescription", "pointer-events", "font-family")
# In pixels: half the page or a whole phone, and the whole page.
NARROW, WIDE = 344, 736
_MARGIN = 12


def is_wide(chart: Chart) -> bool:
    return isinstance(chart, IntervalChart) and chart.full_width


def described(chart: Chart) -> str:
    return legal(f"Chart: {chart.title[:200]}. The text and tables give its numbers.")


def to_svg(chart: Chart, width: int, font: str = FONT) -> str:
    return ElementTree.tostring(_drawn(chart, width, font), encoding="unicode")


def to_svg_file(chart: Chart) -> bytes:
    """On a white card, since the file may be shown on any background."""
    root = _drawn(chart, WIDE if is_wide(chart) else NARROW, FONT)
    size = {side: str(int(root.attrib[side]) + 2 * _MARGIN) for side in ("width", "height")}
    card = {"x": str(-_MARGIN), "y": str(-_MARGIN)} | size
    root.attrib |= size | {"viewBox": " ".join(card.values())}
    root.insert(0, ElementTree.Element("rect", card, fill="white", rx="6"))
    return ElementTree.tostring(root, encoding="unicode").encode()


def _drawn(chart: Chart, width: int, font: str) -> ElementTree.Element:
    """No mark is clipped or has a gradient, so there are no ids to clash with another chart's."""
    import vl_convert  # Slow to start, and only pages need it.

    refuse_after_fork("vl_convert")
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
    root.attrib |= {"role": "img", "aria-label": described(chart), "font-family": font}
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return root
