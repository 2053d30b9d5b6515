"""An image with its objects and a system's detections drawn on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from howsure._core.data.images import DRAWING_PIXELS
from howsure._core.wording import shortened
from howsure._tasks.detection.boxes import Boxes, are_fractions
from howsure._tasks.detection.matching import MISSED, OUTCOMES, RIGHT, UNSORTED

LEGEND = (
    "Right detections are blue, wrong ones red, and missed objects yellow. Other objects have a "
    "thin white line."
)
# Of the line, and of the letters on it.
_COLOURS = {RIGHT: ("#0072ff", "white"), MISSED: ("#ffd500", "black")}
_WRONG = ("#e00000", "white")
# More labels would hide the picture.
_MOST_LABELS = 8


def with_boxes(image: Any, objects: Boxes, found: Boxes, names: Sequence[str]) -> Any:
    from PIL import ImageDraw, ImageFont

    scale = DRAWING_PIXELS / max(image.size)
    picture = image.convert("RGB").resize([max(round(scale * each), 1) for each in image.size])
    is_fraction = are_fractions(np.concatenate([objects["box"], found["box"]]))
    factors, edge = picture.size if is_fraction else scale, np.array(picture.size) - 1
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)

    def corners(box: Any) -> list[float]:
        ends = np.array([box[:2], box[:2] + box[2:]]) * factors
        return [*np.clip(ends, 0, edge).ravel()]

    for each in objects:
        pen.rectangle(corners(each["box"]), outline="white")
    shown = found[found["outcome"] != UNSORTED]
    for each in shown:
        pen.rectangle(corners(each["box"]), None, _COLOURS.get(each["outcome"], _WRONG)[0], 2)
    for each in shown[np.argsort(shown["outcome"] == RIGHT, kind="stable")][:_MOST_LABELS][::-1]:
        fill, ink = _COLOURS.get(each["outcome"], _WRONG)
        name = shortened(" ".join([*names, "other"][each["label"]].split()), 20)
        text = name if each["outcome"] == RIGHT else f"{name}: {OUTCOMES[each['outcome']]}"
        (left, top, *_), width = corners(each["box"]), pen.textlength(text, font) + 4
        left, top = max(min(left, edge[0] - width), 0), max(top - 16, 0)
        pen.rectangle([left, top, left + width, top + 16], fill)
        pen.text((left + 2, top), text, ink, font)
    return picture
