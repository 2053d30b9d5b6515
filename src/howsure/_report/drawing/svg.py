"""A chart as SVG: an element that can stand inside a page, or a file of its own."""

from xml.etree import ElementTree

from howsure._core.forks import refuse_after_fork
from howsure._core.wording import printable
from howsure._report.charts import Chart, IntervalChart
from howsure._report.drawing.intervals import interval_spec
from howsure._report.drawing.marks import FONT, Spec
from howsure._report.drawing.plots import plot_spec
from howsure._report.drawing.room import refuse_cramped

# In pixels: half the page or a whole phone, and the whole page.
NARROW, WIDE = 344, 736
_MARGIN = 12
# Vega's hooks for scripts and screen readers; the chart is one picture with one label.
_UNUSED = ("class", "role", "aria-hidden", "aria-roledescription", "pointer-events", "font-family")


def is_wide(chart: Chart) -> bool:
    return isinstance(chart, IntervalChart) and chart.full_width


def described(chart: Chart) -> str:
    return printable(f"Chart: {chart.title[:200]}. The text and tables give its numbers.")


def to_svg(chart: Chart, width: int) -> str:
    return _written(_drawn(chart, _spec(chart, width)))


def to_svg_file(chart: Chart) -> bytes:
    """On a white card, since the file may be shown on any background."""
    root = _drawn(chart, _spec(chart, WIDE if is_wide(chart) else NARROW))
    size = {side: str(int(root.attrib[side]) + 2 * _MARGIN) for side in ("width", "height")}
    card = {"x": str(-_MARGIN), "y": str(-_MARGIN)} | size
    root.attrib |= size | {"viewBox": " ".join(card.values())}
    root.insert(0, ElementTree.Element("rect", card, fill="white", rx="6"))
    return _written(root).encode()


def to_svg_and_labels(chart: Chart, width: int) -> tuple[str, list[Spec]]:
    """The chart without its words, and each label's text, place and style."""
    spec = _spec(chart, width)
    words = [layer for layer in spec["layer"] if layer["mark"]["type"] == "text"]
    spec["layer"] = [layer for layer in spec["layer"] if layer not in words]
    labels = [layer["mark"] | value for layer in words for value in layer["data"]["values"]]
    return _written(_drawn(chart, spec)), labels


def _spec(chart: Chart, width: int) -> Spec:
    if isinstance(chart, IntervalChart):
        return interval_spec(chart, width)
    return plot_spec(chart, width)


def _drawn(chart: Chart, spec: Spec) -> ElementTree.Element:
    """No mark is clipped or has a gradient, so there are no ids to clash with another chart's."""
    import vl_convert  # Slow to start, and only pages need it.

    refuse_after_fork("vl_convert")
    refuse_cramped()
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [
            each for each in element if each.get("class") not in ("background", "foreground")
        ]
        for attribute in _UNUSED:
            element.attrib.pop(attribute, None)
    root.attrib |= {"role": "img", "aria-label": described(chart), "font-family": FONT}
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return root


def _written(root: ElementTree.Element) -> str:
    return ElementTree.tostring(root, encoding="unicode")
