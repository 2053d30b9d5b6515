"""Matching a system's detections to the objects, once, and sorting its errors into kinds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, quoted
from howsure._tasks.detection.boxes import (
    THRESHOLDS,
    Boxes,
    Objects,
    Read,
    are_fractions,
    by_image,
    joined,
)

# Of one class in one image.
MOST_DETECTIONS = 100
# A box's outcome is its place here. The first is that of one under the cut, or on a crowd.
OUTCOMES = ("", "right", "wrong class", "poor box", "duplicate", "background", "missed")
UNSORTED, RIGHT, WRONG_CLASS, POOR_BOX, DUPLICATE, BACKGROUND, MISSED = range(len(OUTCOMES))
# From this overlap up, a detection is taken to be aimed at an object.
_NEAR = 0.1
_BOXES_TO_CHECK = 5000


def matched(name: str, read: Read, truth: Objects) -> tuple[NDArray[Any], list[Note]]:
    """Each image's detections by falling score, and then the objects that it missed."""
    objects, object_rows = joined(truth.values)
    order = np.lexsort((-read.boxes["score"], read.rows))
    boxes, rows = read.boxes.take(order), read.rows[order]
    boxes["label"], notes = _classes(name, read, truth.names, boxes["label"])
    boxes["rank"] = _ranks(rows * (len(truth.names) + 1) + boxes["label"])
    if beyond := int(np.count_nonzero(is_beyond := boxes["rank"] >= MOST_DETECTIONS)):
        message = (
            f"As in COCO, only the best {MOST_DETECTIONS} detections of a class in an image count. "
            f"That leaves out {beyond:,} of {name}'s."
        )
        notes.append(Note("detections_over_limit", message))
        boxes, rows = boxes[~is_beyond], rows[~is_beyond]
    starts = np.searchsorted(object_rows, np.arange(len(truth.values) + 1))
    hit, excused, partners, overlaps = _match(boxes["box"], boxes["label"], rows, objects, starts)
    _refuse_misread(name, boxes, hit, rows, objects, starts)
    boxes["hit"], boxes["counted"] = hit, hit | (boxes["counted"] & ~excused)

    is_real, is_counted = objects["counted"][:, 0] > 0, boxes["counted"][:, 0] & 1 > 0
    is_sure = is_counted & (boxes["score"] >= _cut(boxes["score"][is_counted], is_real.sum()))
    _, own, other = overlaps.T
    kinds = {
        UNSORTED: ~is_sure,
        RIGHT: hit[:, 0] & 1 > 0,
        DUPLICATE: own >= THRESHOLDS[0],
        WRONG_CLASS: (other >= THRESHOLDS[0]) | ((other >= _NEAR) & (own < _NEAR)),
        POOR_BOX: own >= _NEAR,
    }
    boxes["outcome"] = np.select([*kinds.values()], [*kinds], BACKGROUND)
    for place, outcome in enumerate((RIGHT, POOR_BOX, WRONG_CLASS)):
        is_real[partners[boxes["outcome"] == outcome, place]] = False
    missed = objects[is_real]
    missed["outcome"], missed["counted"] = MISSED, 0
    rows = np.concatenate([rows, object_rows[is_real]])
    order = np.argsort(rows, kind="stable")
    every = np.concatenate([boxes, missed]).take(order)
    return by_image(every, rows[order], len(truth.values)), notes


def _cut(scores: Floats, objects: int) -> float:
    """The score from which there are as many detections as objects. Most below it are noise."""
    return float(np.sort(scores)[-objects]) if 0 < objects < len(scores) else -np.inf


def _ranks(keys: Ints) -> Ints:
    """How many earlier entries have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.intp)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def _classes(name: str, read: Read, names: tuple[str, ...], own: Ints) -> tuple[Ints, list[Note]]:
    """Files list their classes, and their readers refuse others. Arrays have no such list."""
    places = {each: at for at, each in enumerate(names)}
    unknown = [quoted(each) for each in read.names if each not in places]
    if names and unknown and len(unknown) == len(read.names):
        raise InputError(
            f"{name} has the classes {listed(unknown)}, and the truth has "
            f"{listed(map(quoted, names))}. Give both the same names or numbers."
        )
    message = f"{name} has detections of {listed(unknown)}. No object is of such a class, so "
    notes = [Note("unknown_classes", message + "they do not count.")] if unknown else []
    return np.array([places.get(each, len(names)) for each in read.names], np.intp)[own], notes


def _match(sides: Floats, labels: Ints, rows: Ints, objects: Boxes, starts: Ints) -> Any:
    from howsure._core.kernels.boxes import match

    return match(
        *(rows, sides.copy(), labels.astype(np.intp), starts),
        *(objects["box"].copy(), objects["label"].astype(np.intp), objects["crowd"].copy()),
        *(objects["counted"] == 0, THRESHOLDS),
    )


def _refuse_misread(
    name: str, boxes: Boxes, hit: NDArray[Any], rows: Ints, objects: Boxes, starts: Ints
) -> None:
    """Where the detections fit the objects far better if their numbers are read in another way."""
    if not len(boxes) or not len(objects):
        return
    if (is_own := are_fractions(boxes["box"])) != are_fractions(objects["box"]):
        small, large = (name, "the truth") if is_own else ("the truth", name)
        raise InputError(
            f"The boxes of {small} look like fractions of the image, and those of {large} like "
            "pixels. Give both in pixels."
        )
    some = slice(_BOXES_TO_CHECK)
    boxes, rows = boxes[some], rows[some]
    seen, real = np.bitwise_count(hit[some, 0]).sum(), starts[rows[-1] + 1] * len(THRESHOLDS)
    for how, sides in _other_readings(boxes["box"]):
        other = _match(sides, boxes["label"], rows, objects, starts)[0][:, 0]
        if np.bitwise_count(other).sum() > 1.5 * seen + max(0.1 * real, 2 * len(THRESHOLDS)):
            raise InputError(
                f"The boxes of {name} fit the objects far better if {how}, going by "
                f"{counted(len(boxes), 'detection')}. Write them as the format asks."
            )


def _other_readings(sides: Floats) -> Iterator[tuple[str, Floats]]:
    place, size = sides[:, :2], sides[:, 2:]
    if (size >= place).all():
        yield "their width and height are taken for a corner", np.hstack([place, size - place])
    yield "the truth's width and height are taken for a corner", np.hstack([place, size + place])
    yield "their first two numbers are taken for the centre", np.hstack([place - size / 2, size])
    yield "their centre is taken for the top left corner", np.hstack([place + size / 2, size])
