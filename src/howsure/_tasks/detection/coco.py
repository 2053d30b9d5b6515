"""COCO's JSON files, and the answers of a pipeline beside them."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.errors import InputError
from howsure._core.wording import listed, printable, quoted
from howsure._tasks.detection.boxes import are_fractions, as_name, records_in
from howsure._tasks.detection.listing import (
    PATH,
    Listing,
    distinct,
    names_by_id,
    numbered,
    places_of,
)
from howsure._tasks.files import Items, OwnFile

_LIKE_TRUTH = 'a COCO file of objects, with lists of "images", "annotations" and "categories"'


def from_coco(files: Sequence[OwnFile], folder: Path | None) -> list[Items]:
    truth, *systems = files
    whole = _json(truth)
    try:
        images, records = list(whole["images"]), list(whole["annotations"])
        # pycocotools takes the images by id.
        images.sort(key=lambda each: (isinstance(each["id"], str), each["id"]))
        ids = distinct(truth, "image", [as_name(each["id"]) for each in images])
        names = names_by_id(truth, whole["categories"])
    except (KeyError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{truth} is not {_LIKE_TRUTH}, each with an id. That comes first."
        ) from None
    if not ids:
        raise InputError(f"{truth} lists no images.")
    keys = dict.fromkeys(key for each in images for key in each if key not in ("id", "image_id"))
    columns: dict[str, Sequence[Any]] = {key: [each.get(key) for each in images] for key in keys}
    columns = {k: v for k, v in columns.items() if not any(isinstance(e, list | dict) for e in v)}
    if folder is not None:
        paths = [folder / str(each.get("file_name", "")) for each in images]
        if not any(map(os.path.isfile, paths)):
            raise InputError(
                f"{printable(str(folder))} holds none of the images of {truth}, which are found "
                'by their "file_name".'
            )
        columns[PATH] = list(map(str, paths))
    listing = Listing(ids, list(names.values()), columns)
    items = [_coco_items(truth, truth, listing, names, records)]
    for file in systems:
        found = _json(file)
        if isinstance(found, dict) and "annotations" not in found:
            items.append(_pipeline_items(file, truth, listing, found))
            continue
        if isinstance(found, dict):  # With a list of its own, it may number the classes otherwise.
            own = names_by_id(file, found["categories"]) if found.get("categories") else names
            items.append(_coco_items(file, truth, listing, own, found["annotations"]))
        else:
            items.append(_coco_items(file, truth, listing, names, found))
    return items


def _json(file: OwnFile) -> Any:
    try:
        return json.loads(file.text())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file} is not valid JSON at line {error.lineno:,}, column {error.colno:,} "
            f"({error.msg.removesuffix(' at')}). Write the file again."
        ) from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply to be a COCO file.") from None


def _lacks(truth: OwnFile) -> str:
    return f"{truth} does not list. Check that both are of one test set, and name things alike"


def _coco_items(
    file: OwnFile, truth: OwnFile, listing: Listing, names: Mapping[str, str], records: Any
) -> Items:
    keys = ["image_id", "category_id", "bbox", *["score"] * (file is not truth)]
    form = f"Each needs {listed(map(quoted, keys))}."
    if not isinstance(records, list):
        raise InputError(f"{file} has no list of boxes. {form}")
    fields: dict[str, list[Any]] = {}
    for key in keys:
        fields[key] = [each.get(key) if isinstance(each, dict) else None for each in records]
        if None in fields[key]:
            entry = fields[key].index(None) + 1
            raise InputError(f'Box {entry:,} of {file} has no "{key}". {form}')
    classes = numbered(listing.classes)
    by_id = {id: classes[name] for id, name in names.items() if name in classes}
    try:
        sides = np.array(fields["bbox"], np.float64).reshape(len(records), 4)
        if file is truth:
            more = {
                key: np.array([e.get(key) for e in records], float) for key in ("area", "iscrowd")
            }
            more["crowd"] = more.pop("iscrowd") > 0
        else:
            more = {"score": np.array(fields["score"], np.float64).reshape(len(records))}
        rows = places_of(file, "image", fields["image_id"], numbered(listing.ids), _lacks(truth))
        labels = places_of(file, "category", fields["category_id"], by_id, _lacks(truth))
    except (TypeError, ValueError, OverflowError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f'In {file}, each "bbox" must be four numbers, and any other field one value.'
        ) from None
    _refuse_other_form(file, sides, rows, listing)
    return listing.items("COCO", rows, labels, sides, **more)


def _refuse_other_form(file: OwnFile, sides: Floats, rows: Ints, listing: Listing) -> None:
    wanted = "COCO wants the left, the top, the width and the height, in pixels."
    if are_fractions(sides):
        raise InputError(f"The boxes of {file} look like fractions of the image. {wanted}")
    given = [listing.columns.get(each, [None] * len(listing.ids)) for each in ("width", "height")]
    sizes = [[e if isinstance(e, int | float) and e else np.nan for e in each] for each in given]
    edges, place, size = 1.1 * np.array(sizes).T[rows], sides[:, :2], sides[:, 2:]
    outside = np.count_nonzero((place + size > edges).any(1))
    if 10 * outside > len(sides) and (size >= place).all() and not (size > edges).any():
        raise InputError(
            f"The boxes of {file} look like two corners: as widths and heights, {outside:,} of "
            f"{len(sides):,} reach far outside their images. {wanted}"
        )


def _pipeline_items(file: OwnFile, truth: OwnFile, listing: Listing, found: Any) -> Items:
    """What the pipeline of transformers gave for each image, under the image's file name."""
    try:
        boxes = [(name, *each) for name, cell in found.items() for each in records_in(cell)]
        numbers = np.array([each[2:7] for each in boxes], np.float64).reshape(-1, 5)
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{file} is neither a list of COCO detections, nor each image's file name with a list "
            'of "score", "label" and "box".'
        ) from None
    names = numbered([str(each) for each in listing.columns.get("file_name", listing.ids)])
    rows = places_of(file, "image", [each[0] for each in boxes], names, _lacks(truth))
    classes = numbered(listing.classes)
    lacks = f'{truth} does not list. Name them alike, or add them to its "categories"'
    labels = places_of(file, "class", [each[1] for each in boxes], classes, lacks)
    return listing.items("detections by image", rows, labels, numbers[:, :4], score=numbers[:, 4])
