import json

from bs4 import BeautifulSoup
from howsure._report.drawing.svg import to_svg

from howsure._report.charts import Axis, Dot, IntervalChart, Line, Plot
from howsure._report.drawing.intervals import interval_spec
from howsure._report.drawing.plots import plot_spec


def drawn(*dots, **options):
    return interval_spec(IntervalChart("Title", "", dots, **options), 344)["layer"]


def values(layers, **mark):
    matching = [each for each in layers if mark.items() <= each["mark"].items()]
    return [value for each in matching for value in each["data"]["values"]]


def test_dots_and_bars_stand_where_the_axis_says():
    layers = drawn(Dot("a", 0.4, 0.2, 0.8, ""), reference=0)
    ticks = {each["text"]: each["x"] for each in values(layers, type="text", align="center")}
    [dot], [bar] = values(layers, type="point"), values(layers, type="rule", strokeWidth=2)
    assert (bar["x"], dot["x"], bar["x2"]) == (ticks["0.2"], ticks["0.4"], ticks["0.8"])


def test_one_vast_interval_gets_an_arrowhead_and_leaves_the_others_legible():
    usual = [Dot("usual", value, value - 5, value + 5, "") for value in (80, 90)]
    layers = drawn(*usual, Dot("tiny", 70, 60, 1e30, ""))
    assert len(values(layers, shape="triangle-right")) == 1
    assert not values(layers, shape="triangle-left")
    assert all(bar["x2"] - bar["x"] > 20 for bar in values(layers, type="rule", strokeWidth=2))


def test_each_role_has_a_marker_of_its_own_without_colour():
    roles = ("model", "baseline", "naive", "flagged")
    layers = drawn(*(Dot(role, 1, 0, 2, "", role) for role in roles))
    markers = [each["mark"] for each in layers if each["mark"]["type"] == "point"]
    assert len({(mark["shape"], mark["fill"] == "white") for mark in markers}) == len(roles)


def test_users_text_enters_a_spec_only_as_data():
    line = Line("theirs", (0, 1), (0, 1))
    specs = [
        interval_spec(
            IntervalChart("theirs", "", (Dot("theirs", 1, 0, 2, "", group="theirs"),)), 344
        ),
        plot_spec(Plot("theirs", "", Axis("x"), Axis("y"), lines=(line,)), 344),
    ]
    for spec in specs:
        assert "theirs" in json.dumps([each.pop("data") for each in spec["layer"]])
        assert "theirs" not in json.dumps(spec)


def test_a_chart_of_undefined_values_still_draws():
    chart = IntervalChart("Title", "", (Dot("a", None, None, None, "undefined"),))
    assert "undefined" in BeautifulSoup(to_svg(chart, 344), "html.parser").text


def test_a_value_without_an_interval_gets_words_and_no_dot():
    layers = drawn(Dot("sure", 0.7, 0.6, 0.8, "0.700"), Dot("unsure", 0, None, None, "0.000"))
    assert len(values(layers, type="point")) == 1
    assert {"no interval", "0.000"} <= {each["text"] for each in values(layers, type="text")}
