"""Perturbations of images. Size, type and transparency stay as they were."""

import io
from collections.abc import Callable
from functools import wraps

import numpy as np
from numpy.random import Generator

from howsure._core.arrays import Floats
from howsure._core.checks import needed
from howsure.stress._inputs.images import ImageInputs, Pixels

_Edit = Callable[[ImageInputs, Floats, float, Generator], Floats]


def on_colours(edit: _Edit) -> Callable[[ImageInputs, Pixels, float, Generator], Pixels]:
    """The edit sees height, width and the channels of colour, from 0 for black to 1 for white."""

    @wraps(edit)
    def applied(images: ImageInputs, pixels: Pixels, severity: float, rng: Generator) -> Pixels:
        if severity == 0:
            return pixels
        whole, span = np.atleast_3d(pixels).astype(np.float64), images.high - images.low
        colours = whole[..., : 3 if whole.shape[2] > 2 else 1]
        before = (colours - images.low) / span
        colours += span * (np.clip(edit(images, before, severity, rng), 0, 1) - before)
        return whole.reshape(pixels.shape)

    return applied


@on_colours
def noise(_: ImageInputs, colours: Floats, spread: float, rng: Generator) -> Floats:
    return colours + spread * rng.standard_normal(colours.shape)


@on_colours
def blur(_: ImageInputs, colours: Floats, pixels: float, __: Generator) -> Floats:
    from scipy.ndimage import gaussian_filter

    blurred = gaussian_filter(colours, (pixels, pixels, 0), mode="nearest")
    return np.where(np.abs(blurred - colours) < 1e-12, colours, blurred)


@on_colours
def jpeg(_: ImageInputs, colours: Floats, loss: float, __: Generator) -> Floats:
    image, content = needed("PIL.Image", "JPEG tests"), io.BytesIO()
    levels = np.rint(255 * colours).astype(np.uint8)
    image.fromarray(levels if levels.shape[2] > 1 else levels[..., 0]).save(
        content, "JPEG", quality=max(round(100 - loss), 1)
    )
    return np.atleast_3d(np.asarray(image.open(content), np.float64)) / 255


@on_colours
def lighting(_: ImageInputs, colours: Floats, change: float, rng: Generator) -> Floats:
    return colours * (1 + change * float(rng.choice([-1, 1])))


@on_colours
def contrast(_: ImageInputs, colours: Floats, loss: float, __: Generator) -> Floats:
    return colours if np.ptp(colours) == 0 else colours + loss * (float(colours.mean()) - colours)


def rotation(_: ImageInputs, pixels: Pixels, degrees: float, rng: Generator) -> Pixels:
    """About the centre. The corners repeat the edge, since black ones would be a change too."""
    from scipy.ndimage import rotate

    if degrees == 0:
        return pixels
    angle = degrees * rng.choice([-1, 1])
    turned = rotate(pixels.astype(np.float64), angle, reshape=False, order=1, mode="nearest")
    return np.where(np.abs(turned - pixels) < 1e-12, pixels, turned)
