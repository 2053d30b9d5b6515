"""The look that all charts share, and the layers that they are built from."""

import unicodedata
from bisect import bisect
from collections.abc import Sequence
from typing import Any

from howsure._core.wording import printable
from howsure._report.charts import Role
from howsure._report.text import abridged

Spec = dict[str, Any]

# vl-convert carries Liberation Sans, and Arial and Helvetica have the same widths.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
FONT_SIZE = 12
INK, QUIET, GRID, WASH = "#1f2328", "#59616b", "#e4e6e9", "#dce8f2"
# Blue and vermilion stay apart under every common kind of colour blindness.
COLOURS: dict[Role, str] = {
    "model": "#14598f",
    "baseline": "#59616b",
    "current": "#1f2328",
    "naive": "#7d858e",
    "flagged": "#b8430b",
}
_SHAPES: dict[Role, Spec] = {
    "model": {"shape": "circle", "size": 56},
    "baseline": {"shape": "square", "size": 40},
    "current": {"shape": "triangle-up", "size": 64},
    "naive": {"shape": "circle", "size": 44, "fill": "white"},
    "flagged": {"shape": "diamond", "size": 130},
}
# Latin, Cyrillic, Arabic and Devanagari characters that are about as broad as they are high.
_BROAD = frozenset("MWmw@%…—ÆŒæœЖМФШЩЫЮЉЊжфшщюسشصضअआओऔख")
# Room above the marks for the title.
TITLE_HEIGHT = 26


def chart(width: int, height: int, layers: Sequence[Spec]) -> Spec:
    """Marks are placed in a frame of fixed size, so that no label can stretch a chart."""
    return {
        "width": width,
        "height": height,
        "padding": 0,
        "autosize": "none",
        "background": None,
        "config": {"font": FONT, "aria": False, "view": {"stroke": None}},
        "layer": [each for each in layers if each["data"]["values"]],
    }


def layer(mark: Spec, values: Sequence[Spec], **encoding: Spec) -> Spec:
    return {"data": {"values": list(values)}, "mark": mark, "encoding": encoding}


def pixels(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": None}


def labels(values: Sequence[Spec], **style: object) -> Spec:
    """Each value has its `text`, and its `x` and `y` in pixels."""
    mark = {"type": "text", "align": "left", "baseline": "middle", "fontSize": FONT_SIZE}
    text = {"field": "text", "type": "nominal"}
    return layer(mark | {"color": INK} | style, values, x=pixels("x"), y=pixels("y"), text=text)


def rules(values: Sequence[Spec], colour: str, **style: object) -> Spec:
    """Each value runs from `x`, `y` to `x2`, `y2`, in pixels."""
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    mark = {"type": "rule", "color": colour} | style
    return layer(mark, values, x=pixels("x"), y=pixels("y"), **ends)


def markers(values: Sequence[Spec], role: Role) -> Spec:
    mark = {"type": "point", "opacity": 1, "strokeWidth": 1.5}
    colours = {"fill": COLOURS[role], "stroke": COLOURS[role]}
    return layer(mark | colours | _SHAPES[role], values, x=pixels("x"), y=pixels("y"))


def heading(title: str, subtitle: str, width: int) -> list[Spec]:
    """The title at the left and the subtitle at the right, which gives way if they would meet."""
    title = fitted(title, width / 1.17)
    room = width - 1.17 * text_width(title) - 8
    aside = [{"text": subtitle, "x": width, "y": 10}] if text_width(subtitle) * 0.92 < room else []
    return [
        labels([{"text": title, "x": 0, "y": 10}], fontSize=13, fontWeight="bold"),
        labels(aside, align="right", color=QUIET, fontSize=11),
    ]


def text_width(text: str) -> float:
    """Roughly, in pixels, and the same whatever fonts are installed."""
    return FONT_SIZE * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "fijlrtI.,:;'|!()[] -":
        return 0.32
    if character in _BROAD:
        return 1
    if character.isascii():
        return 0.72 if character.isupper() else 0.57
    kind = unicodedata.category(character)
    if kind in ("Mn", "Me", "Cf"):  # Accents and joiners take no room of their own.
        return 0
    if kind == "So" and character >= "\u2600":  # Emoji.
        return 1.25
    return 1 if unicodedata.east_asian_width(character) in "WF" else 0.72


def fitted(text: str, width: float) -> str:
    """Users' text, made fit for XML and cut to a width in pixels."""
    text = printable(text)
    lengths = range(2, min(len(text), 120) + 1)
    fitting = bisect(lengths, width, key=lambda most: text_width(abridged(text, most)))
    return abridged(text, fitting + 1)
