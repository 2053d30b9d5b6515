"""One image's two masks against each other. Only their counts stay in memory."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._tasks.segmentation.masks import (
    AS_CLASSES,
    COLOUR,
    Fault,
    Grid,
    Source,
    counts_of,
    read_mask,
)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS = 4


def on_threads(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield from pool.map(work, items)


@dataclass(frozen=True)
class Coding:
    """What values mean. Where the truth has one class, 1 or 255, either stands for that `only`."""

    ignore: int | None = None
    background: int | None = 0
    only: int | None = None

    def classes(self, values: Iterable[int]) -> list[int]:
        return sorted({*values} - {self.ignore, self.background})

    def name(self, value: int) -> str:
        if value == self.only:
            return "foreground"
        return f"#{value - COLOUR:06x}" if COLOUR <= value < 2 * COLOUR else str(value)


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each class in either mask: its pixels in both, in the truth, and in the output."""

    truth: Source
    output: Source
    coding: Coding
    diagonal: float
    classes: Ints
    both: Floats
    true: Floats
    said: Floats

    @classmethod
    def of(cls, truth: Source, output: Source, coding: Coding) -> Self:
        """An output of `None` marks nothing."""
        grid, said, is_scored = _masks(truth, output, coding)
        pair = [e if is_scored is None else e[is_scored] for e in (grid.pixels, said)]
        counts = [counts_of(each) for each in (pair[0][pair[0] == pair[1]], *pair)]
        classes = coding.classes([*counts[1], *counts[2]] if output is not None else counts[1])
        own = np.array([[each.get(k, 0) for k in classes] for each in counts], np.float64)
        own[::2] *= output is not None
        diagonal = math.hypot(*np.multiply(said.shape, grid.spacing or 1))
        return cls(truth, output, coding, diagonal, np.array(classes, np.intp), *own)

    def perfect(self) -> Self:
        has = self.true > 0
        own = self.true[has]
        found = replace(
            self, output=self.truth, classes=self.classes[has], both=own, true=own, said=own
        )
        vars(found)["hd95"] = np.zeros(len(own))
        return found

    @property
    def dice(self) -> Floats:
        return 2 * self.both / (self.true + self.said)

    @property
    def iou(self) -> Floats:
        return self.both / (self.true + self.said - self.both)

    @cached_property
    def hd95(self) -> Floats:
        """It reads the masks again. A class that only one has is as far off as the diagonal."""
        grid, said, is_scored = self.masks()
        spacing = np.array(grid.spacing or [1.0] * said.ndim)
        found = np.full(len(self.classes), self.diagonal)
        for at in np.flatnonzero(self.true * self.said):
            regions = grid.pixels == self.classes[at], said == self.classes[at]
            scored = (each if is_scored is None else each & is_scored for each in regions)
            found[at] = _hausdorff(*(_outline(each) * spacing for each in scored))
        return found

    def masks(self) -> tuple[Grid, NDArray[Any], Mask | None]:
        return _masks(self.truth, self.output, self.coding)


def _masks(truth: Source, output: Source, coding: Coding) -> tuple[Grid, NDArray[Any], Mask | None]:
    """With the pixels that are scored, unless all are."""
    true = read_mask(truth)
    said = Grid(np.zeros_like(true.pixels)) if output is None else read_mask(output)
    if said.pixels.shape != true.pixels.shape:
        own, wanted = (" by ".join(map(str, each.pixels.shape)) for each in (said, true))
        raise Fault(f"a mask of {own} pixels, where the truth has {wanted},", "Resize it to that.")
    # A scan that was saved without its place has the identity.
    places = () if true.affine is None or said.affine is None else (true.affine, np.eye(4))
    if places and not any(np.allclose(said.affine, e, atol=0.01) for e in places):  # type: ignore[arg-type]
        raise Fault(
            "a scan with another spacing, orientation or origin than the truth's",
            "Resample it to the truth's grid.",
        )
    pixels = said.pixels
    if coding.only is not None:
        is_marked = np.isin(pixels, [*{1, 255} - {coding.ignore}])
        if coding.only == 255 and np.count_nonzero(pixels) > np.count_nonzero(is_marked):
            raise Fault("a mask with shades of grey, where the truth has none,", AS_CLASSES)
        pixels = np.where(is_marked, np.uint8(coding.only), pixels)
    return true, pixels, None if coding.ignore is None else true.pixels != coding.ignore


def _outline(region: Mask) -> Ints:
    """The places of its pixels that have a side on another class, or on the image's edge."""
    from scipy.ndimage import binary_erosion, find_objects

    (box,) = find_objects(region.view(np.uint8))
    inside = region[box]
    places: Ints = np.argwhere(inside & ~binary_erosion(inside))
    return places + np.array([each.start for each in box], np.intp)


def _hausdorff(one: Floats, other: Floats) -> float:
    from scipy.spatial import KDTree

    ways = [KDTree(to).query(start)[0] for start, to in ((one, other), (other, one))]
    return float(np.percentile(np.concatenate(ways), 95))
