"""A picture of where two masks agree and differ."""

from typing import Any

import numpy as np

from howsure._core.checks import needed
from howsure._core.data.images import DRAWING_PIXELS
from howsure._tasks.segmentation.overlaps import Overlap

LEGEND = (
    "Grey is right, orange is missed, blue is marked wrongly, and pink has the wrong class. "
    "Of a volume, the slice with the most errors is shown."
)
# By whether the truth marks a pixel, whether the output does, and whether they differ in class.
_COLOURS = np.array(
    [(255, 255, 255), (230, 120, 0), (0, 114, 220), (175, 175, 175), (220, 60, 170)], np.uint8
)


def drawn(overlap: Overlap, image: Any) -> Any:
    pillow = needed("PIL.Image", "Overlays")
    grid, said, is_scored = overlap.masks()
    true, spacing = grid.pixels, list(grid.spacing or [1.0] * said.ndim)
    is_true, is_said = (np.isin(each, overlap.classes) for each in (true, said))
    is_said &= overlap.output is not None
    kinds = is_true + 2 * is_said.view(np.uint8) + (is_true & is_said & (true != said))
    kinds = kinds if is_scored is None else kinds * is_scored
    if kinds.ndim == 3:
        axis, image = 2 if grid.spacing else 0, None
        slices = np.moveaxis(kinds, axis, 0)
        kinds = max(slices, key=lambda each: np.count_nonzero(each % 3) + each.any() / 2)
        del spacing[axis]
    if grid.spacing:  # A scan's first axis runs across, and its second upwards.
        kinds, spacing = kinds.T[::-1], spacing[::-1]
    extent = np.multiply(kinds.shape, spacing)[::-1]
    size = tuple(np.maximum(extent * DRAWING_PIXELS / extent.max(), 1).astype(int).tolist())
    way = pillow.Resampling.BOX if size[0] < kinds.shape[1] else pillow.Resampling.NEAREST
    marks = pillow.fromarray(_COLOURS[kinds]).resize(size, way)
    if image is None:
        return marks
    cover = pillow.fromarray((kinds > 0).astype(np.uint8) * 180).resize(size, way)
    return pillow.composite(marks, image.convert("L").convert("RGB").resize(size), cover)
