"""What the readers of files share: the truth's images and classes, and finding a box's own."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.errors import InputError
from howsure._core.tables.cells.series import from_objects, lists_of_records
from howsure._core.wording import counted, listed, printable, quoted
from howsure._tasks.detection.boxes import SIDES, as_name
from howsure._tasks.files import Items, OwnFile

# The column that says where each image is, if their folder was given.
PATH = "path"


@dataclass(frozen=True)
class Listing:
    """The truth's images, in the order that breaks ties, and its classes."""

    ids: Sequence[str]
    classes: Sequence[str]
    columns: dict[str, Sequence[Any]] = field(default_factory=dict)

    def items(self, format: str, rows: Ints, labels: Ints, sides: Floats, **more: Any) -> Items:
        """The truth is what has no scores."""
        fields = {"label": labels, **dict(zip(SIDES, sides.T, strict=True)), **more}
        cells = lists_of_records(
            fields | {"image_order": rows}, rows, len(self.ids), {"label": self.classes}
        )
        columns = {}
        if "score" not in more:
            counts = np.bincount(rows[~more["crowd"]], minlength=len(self.ids))
            named = self.columns | {"objects": counts.tolist()}
            columns = {name: from_objects(values) for name, values in named.items()}
        return Items(format, from_objects(self.ids), cells, columns)


def distinct(file: OwnFile, what: str, ids: list[str]) -> list[str]:
    if twice := [quoted(each) for each, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{file} lists the {what} {listed(twice)} more than once.")
    return ids


def names_by_id(file: OwnFile, categories: Any) -> dict[str, str]:
    try:
        ids = [as_name(each["id"]) for each in categories]
        names = [printable(as_name(each.get("name") or each["id"])) for each in categories]
    except (KeyError, TypeError, ValueError):
        raise InputError(f'The "categories" of {file} must be a list, each with an id.') from None
    counts = Counter(names)
    pairs = zip(distinct(file, "category", ids), names, strict=True)
    return {id: name if counts[name] == 1 else f"{name} ({id})" for id, name in pairs}


def places_of(
    file: OwnFile, what: str, given: Sequence[Any], known: Mapping[str, int], lacks: str
) -> Ints:
    places = {each: known.get(as_name(each), -1) for each in dict.fromkeys(given)}
    found = np.fromiter(map(places.__getitem__, given), np.intp, len(given))
    if unknown := [quoted(str(each)) for each, place in places.items() if place < 0]:
        boxes = counted(int(np.count_nonzero(found < 0)), "box", "boxes")
        raise InputError(f"{file} has {boxes} for the {what} {listed(unknown)}, which {lacks}.")
    return found


def numbered(names: Collection[str]) -> dict[str, int]:
    return {name: at for at, name in enumerate(names)}
