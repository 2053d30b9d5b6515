"""An image's boxes: how they are held, and how they are read from a column."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.objects import unpacked
from howsure._core.columns.tensors import without_tensors
from howsure._core.data.predictions import Truth
from howsure._core.errors import InputError

THRESHOLDS = np.linspace(0.5, 0.95, 10)
EVERY_THRESHOLD = 2 ** len(THRESHOLDS) - 1
# The areas in each range, with both of its ends.
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
# An object or a detection. For each range of sizes, `hit` and `counted` have a bit a threshold.
BOX = np.dtype(
    [
        ("box", np.float64, 4),  # Left, top, width and height.
        ("area", np.float64),
        ("score", np.float64),
        ("label", np.int32),
        ("image_order", np.int32),  # It breaks ties between scores.
        ("rank", np.int32),  # Among its image's detections of its class.
        ("hit", np.uint16, len(SIZES)),
        ("counted", np.uint16, len(SIZES)),
        ("crowd", np.bool_),
        ("outcome", np.int8),
    ]
)
Boxes = NDArray[Any]
SIDES = ("x", "y", "width", "height")
_FORMS = (
    'Give each image a dict of "boxes" (corners), "labels" and, for detections, "scores"; or a '
    'list of dicts with "box", "label" and "score", or with "bbox", "category_id" and "score".'
)


@dataclass(frozen=True, eq=False)
class Objects(Truth):
    """A row's value is an array of `BOX`, whose labels are places among the `names`."""

    names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Read:
    """The boxes of a whole column, in the order of their `rows`."""

    boxes: Boxes
    rows: Ints
    names: tuple[str, ...]
    absent: Mask


def joined(images: NDArray[Any]) -> tuple[Boxes, Ints]:
    """All the boxes, and the row of each. NumPy would compare the fields of every two arrays."""
    rows = np.repeat(np.arange(len(images)), np.fromiter(map(len, images), np.intp, len(images)))
    return np.frombuffer(b"".join([each.tobytes() for each in images]), BOX), rows


def by_image(boxes: Boxes, rows: Ints, count: int) -> NDArray[Any]:
    starts = np.searchsorted(rows, np.arange(count + 1)).tolist()
    return np.fromiter((boxes[starts[at] : starts[at + 1]] for at in range(count)), object, count)


def are_fractions(sides: Floats) -> bool:
    """Of the image's width and height. A detector's boxes may reach a little past its edge."""
    return bool(len(sides) and np.abs(sides).max() < 2)


def read_boxes(column: Column, *, are_scored: bool) -> Read:
    fields, counts, absent = _from_files(column) or _from_cells(column)
    rows = np.repeat(np.arange(len(column)), counts)
    boxes = np.zeros(len(rows), BOX)
    boxes["score"] = boxes["area"] = np.nan
    for name in fields.keys() & set(BOX.names or ()):
        boxes[name] = fields[name]

    def refuse(faulty: Mask, what: str, remedy: str) -> None:
        refuse_rows(column, np.bincount(rows[faulty], minlength=len(column)) > 0, what, remedy)

    sides = boxes["box"]
    refuse(~np.isfinite(sides.sum(1)), "a box that is not four finite numbers", "Correct it.")
    corners = 'COCO\'s "bbox" is left, top, width and height; "boxes" and "box" are two corners.'
    refuse(sides[:, 2:].min(1) < 0, "a box of negative width or height", corners)
    if are_scored:
        refuse(~np.isfinite(boxes["score"]), "a detection without a finite score", "Give it one.")
    if not are_fractions(sides):
        boxes["area"] = np.where(np.isnan(boxes["area"]), sides[:, 2] * sides[:, 3], boxes["area"])
    least, most = np.array([*SIZES.values()]).T
    is_within = (boxes["area"][:, None] >= least) & (boxes["area"][:, None] <= most)
    is_within[:, 0] |= np.isnan(boxes["area"])
    boxes["counted"] = is_within * EVERY_THRESHOLD
    return Read(boxes, rows, tuple(fields["names"]), absent)


_Fields = tuple[dict[str, Any], Ints, Mask]


def _from_files(column: Column) -> _Fields | None:
    """Where the cells are those that a `Listing` makes."""
    cells = getattr(column, "cells", None)
    if cells is None or "image_order" not in str(cells.dtype):
        return None
    counts = cells.list.len().fill_null(0).to_numpy().astype(np.intp)
    frame = cells.filter(counts > 0).explode().struct.unnest()
    fields = {name: frame[name].to_physical().to_numpy() for name in frame.columns}
    fields["box"] = frame.select(SIDES).to_numpy()
    return fields | {"names": frame["label"].dtype.categories}, counts, cells.is_null().to_numpy()


def _from_cells(column: Column) -> _Fields:
    cells = [unpacked(each) for each in column.objects()]
    absent = np.array(
        [each is None or (isinstance(each, str) and not each.strip()) for each in cells]
    )
    records: list[Sequence[Any]] = []
    counts = np.zeros(len(cells), np.intp)
    for row in np.flatnonzero(~absent).tolist():
        try:
            own = list(records_in(cells[row]))
        except (LookupError, TypeError, ValueError):
            refuse_rows(column, np.arange(len(cells)) == row, "a value that is not boxes", _FORMS)
        records += own
        counts[row] = len(own)
    names, labels = np.unique(np.array([each[0] for each in records], str), return_inverse=True)
    try:
        numbers = np.array([each[1:] for each in records], np.float64).reshape(-1, 7)
    except (TypeError, ValueError):
        raise InputError(f"Some boxes in {column.describe()} are not numbers. {_FORMS}") from None
    fields = {"label": labels, "names": names.tolist(), "box": numbers[:, :4]}
    fields |= {"score": numbers[:, 4], "area": numbers[:, 5], "crowd": numbers[:, 6] > 0}
    return fields, counts, absent


def records_in(cell: Any) -> Iterator[tuple[Any, ...]]:
    """Each box's label, four sides, score, area and whether it is a crowd."""
    if isinstance(cell, Mapping) and "boxes" in cell:
        blank = [None] * len(cell["boxes"])
        keys = ("scores", "area", "iscrowd")
        parts = [cell["labels"], cell["boxes"], *(cell.get(key, blank) for key in keys)]
        lists = (np.asarray(without_tensors(each)).tolist() for each in parts)
        for label, corners, *rest in zip(*lists, strict=True):
            left, top, right, bottom = map(float, corners)
            yield as_name(label), left, top, right - left, bottom - top, *rest
        return
    for each in [cell] if isinstance(cell, Mapping) else cell:
        if "bbox" in each:
            label, (left, top, width, height) = each["category_id"], each["bbox"]
        else:
            label, box = each["label"], each["box"]
            left, top = float(box["xmin"]), float(box["ymin"])
            width, height = float(box["xmax"]) - left, float(box["ymax"]) - top
        area = None if "score" in each else each.get("area")
        yield as_name(label), left, top, width, height, each.get("score"), area, each.get("iscrowd")


def as_name(value: Any) -> str:
    """Of a class or an image. 1 and 1.0 are the same."""
    if value is None:
        raise ValueError
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
