import re
from itertools import combinations
from xml.etree import ElementTree

import pytest

from howsure._core.document.charts import Axis, Dot, IntervalChart, Line, Plot, Point
from howsure._writers.drawing import NARROW, drawn
from howsure._writers.drawing.labels import text_width

SVG = "{http://www.w3.org/2000/svg}"


def svg_of(chart):
    return ElementTree.fromstring(drawn(chart, NARROW).svg())


def dots(*every, **options):
    return svg_of(IntervalChart("Title", "", every, **options))


def labels(svg):
    """Each label, and how far across it stands."""
    return {each.text: float(each.get("x")) for each in svg.iter(f"{SVG}text")}


def marks(svg):
    """The paths of each row or point."""
    return [each.findall(f"{SVG}path") for each in svg.iterfind(".//*[@class='tip']")]


def pixels(path):
    return [(float(x), float(y)) for x, y in re.findall(r"[ML]([\d.]+) ([\d.]+)", path.get("d"))]


def across(path):
    return [x for x, _ in pixels(path)]


def test_dots_and_bars_stand_where_the_axis_says():
    svg = dots(Dot("a", 0.4, 0.2, 0.8, ""), reference=0)
    [(bar, dot)], ticks = marks(svg), labels(svg)
    assert (across(bar), across(dot)) == ([ticks["0.2"], ticks["0.8"]], [ticks["0.4"]])


def test_counts_are_drawn_from_zero():
    svg = dots(Dot("a", 90, None, None, "90"), Dot("b", 30, None, None, "30"), bars=True)
    long, short = (max(across(box)) - min(across(box)) for [box] in marks(svg))
    assert long / short == pytest.approx(3, rel=0.01)


def test_one_vast_interval_gets_an_arrowhead_and_leaves_the_others_legible():
    usual = [Dot("usual", value, value - 5, value + 5, "") for value in (80, 90)]
    rows = marks(dots(*usual, Dot("tiny", 70, 60, 1e30, "")))
    assert [*map(len, rows)] == [2, 2, 3]
    bar, _, arrowhead = rows[-1]
    assert max(across(arrowhead)) > max(across(bar))
    assert all(across(bar)[1] - across(bar)[0] > 20 for bar, *_ in rows)


def test_each_role_has_a_marker_of_its_own_without_colour():
    roles = ("model", "baseline", "current", "naive", "flagged")
    rows = marks(dots(*(Dot(role, 1, 0, 2, "", role) for role in roles)))
    shapes = {(dot.get("d").partition("m")[2], dot.get("fill")) for _, dot in rows}
    assert len(shapes) == len(roles)


def test_users_text_is_only_the_content_of_an_element_or_the_charts_description():
    theirs = '"><theirs/>'
    line, point = Line(theirs, (0, 1), (0, 1)), Point(0.5, 0.5, tip=theirs)
    dot = Dot(theirs, 1, 0, 2, theirs, group=theirs, tip=theirs)
    for chart in (
        IntervalChart(theirs, theirs, (dot,), 0, mark=theirs),
        Plot(theirs, theirs, Axis(theirs), Axis(theirs), lines=(line,), points=(point,)),
    ):
        svg = svg_of(chart)
        assert theirs in labels(svg)
        assert theirs in svg.attrib.pop("aria-label")
        assert not [each for each in svg.iter() if "theirs" in f"{each.tag}{each.attrib}"]


def test_a_chart_of_undefined_values_still_draws():
    assert "undefined" in labels(dots(Dot("a", None, None, None, "undefined")))


def test_a_value_without_an_interval_gets_words_and_no_dot():
    svg = dots(Dot("sure", 0.7, 0.6, 0.8, "0.700"), Dot("unsure", 0, None, None, "0.000"))
    assert [*map(len, marks(svg))] == [2, 0]
    assert {"no interval", "0.000"} <= set(labels(svg))


def test_lines_that_lie_close_together_have_labels_that_do_not():
    lines = tuple(Line(f"line {at}", (0, 1), (0, 1 - at / 100)) for at in range(3))
    canvas = drawn(Plot("Title", "", Axis("x"), Axis("y"), lines=lines), NARROW)
    named = [each for each in canvas.labels if each.text.startswith("line")]
    assert len(named) == len(lines)
    for one, other in combinations(named, 2):
        assert abs(one.x - other.x) >= text_width(one.text) or abs(one.y - other.y) >= one.size
