"""Reading one mask: a picture, a NumPy file, a NIfTI scan or an array."""

import io
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats
from howsure._core.checks import needed
from howsure._core.columns.tensors import without_tensors

MOST_PIXELS = 10**9
_NIFTI = (".nii", ".nii.gz")
ENDINGS = (".png", ".npy", *_NIFTI, ".gif", ".bmp", ".tif", ".tiff", ".jpg", ".jpeg")
# Added to a colour's number, so that it is taken for no grey level.
COLOUR = 2**24
_MOST_SHADES = 64
_MILLIMETRES = {"meter": 1000, "micron": 0.001}
AS_CLASSES = "Give each pixel its class: apply a threshold, or take the likeliest class."

# A file, the bytes of a NumPy file, or an array.
Source = Any


class Fault(Exception):
    """What is wrong with a mask, and what to do about it."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A scan has the `spacing` of its voxels in millimetres, and an `affine` that places them."""

    pixels: NDArray[Any]
    spacing: tuple[float, ...] | None = None
    affine: Floats | None = None


def read_mask(source: Source) -> Grid:
    try:
        grid = _opened(source)
    except FileNotFoundError:
        raise Fault("a mask that does not exist", "Paths count from the table's folder.") from None
    except (OSError, ValueError, SyntaxError, EOFError, zlib.error):
        remedy = "Save it again as PNG, .npy or NIfTI."
        raise Fault("a mask that cannot be read", remedy) from None
    pixels = grid.pixels
    while pixels.ndim > 2 and 1 in pixels.shape and grid.spacing is None:
        pixels = pixels.squeeze(pixels.shape.index(1))
    if pixels.ndim not in (2, 3) or not pixels.size or pixels.dtype.kind not in "biuf":
        raise Fault(
            "what is no mask",
            "Give a path or an array for each image, with a number for each pixel in two "
            "dimensions or three.",
        )
    if pixels.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            if not np.array_equal(whole := pixels.astype(np.int32), pixels):
                raise Fault("a mask with fractions or gaps", AS_CLASSES)
        pixels = whole
    pixels = pixels.view(np.uint8) if pixels.dtype == np.bool_ else pixels
    return Grid(pixels, grid.spacing, grid.affine)


def is_one_hot(pixels: NDArray[Any]) -> bool:
    """Taken for a volume, such a mask would score its background as a region."""
    return pixels.ndim == 3 and any(
        np.count_nonzero(pixels) * pixels.shape[at] == pixels.size and pixels.any(at).all()
        for at in (0, 2)
    )


def _opened(source: Source) -> Grid:
    if isinstance(source, bytes):
        return Grid(np.load(io.BytesIO(source)))
    if not isinstance(source, Path):
        return Grid(np.asarray(without_tensors(source)))
    if not source.is_file():
        raise FileNotFoundError
    if source.name.lower().endswith(_NIFTI):
        return _scan(source)
    if source.suffix.lower() != ".npy":
        return Grid(_picture(source))
    pixels = np.lib.format.open_memmap(source, "r")
    _check_size(pixels.shape)
    return Grid(np.array(pixels))


def _check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MOST_PIXELS:
        raise Fault(f"a mask of over {MOST_PIXELS:,} pixels, the limit,", "Cut it into tiles.")


def _scan(path: Path) -> Grid:
    nibabel = needed("nibabel", "NIfTI files")
    try:
        scan = nibabel.load(path)
    except (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError) as error:
        raise ValueError from error
    _check_size(scan.shape)
    pixels, scale = np.asarray(scan.dataobj), _MILLIMETRES.get(scan.header.get_xyzt_units()[0], 1)
    # In a scan of one slice, every voxel would lie on the surface.
    axes = [at for at, size in enumerate(pixels.shape) if size > 1]
    zooms = scan.header.get_zooms()
    return Grid(pixels.squeeze(), tuple(float(zooms[at]) * scale for at in axes), scan.affine)


def _picture(path: Path) -> NDArray[Any]:
    pillow = needed("PIL.Image", "Masks in pictures")
    try:
        image = pillow.open(path, formats=("PNG", "GIF", "BMP", "TIFF", "JPEG"))
    except pillow.DecompressionBombError:
        raise Fault("a picture that is too large", "Save it as .npy.") from None
    with image:
        if image.format in ("JPEG", "MPO") or getattr(image, "n_frames", 1) > 1:
            raise Fault(
                "a JPEG, or a picture with several frames,",
                "JPEG blurs the classes. Save a mask as PNG, and a volume as .npy or NIfTI.",
            )
        # In a palette of black and white, either may come first.
        palette = np.reshape(image.getpalette() or [], (-1, 3))
        is_plain = image.mode == "P" and np.isin(palette.sum(axis=1), (0, 3 * 255)).all()
        pixels = np.asarray(image.convert("L") if is_plain else image)
        has_alpha = image.mode.endswith("A")
    if has_alpha and np.ptp(pixels[..., -1]):
        raise Fault("a mask with transparent parts", "Save it without transparency.")
    if pixels.ndim == 3:
        red, *others = np.moveaxis(pixels[..., : 1 if pixels.shape[2] == 2 else 3], 2, 0)
        green, blue = (each.astype(np.int32) for each in others or (red, red))
        colours = COLOUR + red.astype(np.int32) * 2**16 + green * 2**8 + blue
        pixels = np.where((red == green) & (green == blue), red, colours)
    if image.mode in ("L", "LA", "RGB", "RGBA") and len(counts_of(pixels)) > _MOST_SHADES:
        raise Fault("a picture with smooth shades, and so no mask,", AS_CLASSES)
    return pixels


def counts_of(pixels: NDArray[Any]) -> dict[int, int]:
    """Of each value that occurs. Most pixels are 0, and need not be looked at twice."""
    others = pixels[pixels != 0]
    if others.dtype == np.uint8:
        values, counts = np.arange(256), np.bincount(others, minlength=256)
    else:
        values, counts = np.unique(others, return_counts=True)
    pairs = [(0, pixels.size - others.size), *zip(values.tolist(), counts.tolist(), strict=True)]
    return {value: count for value, count in pairs if count}
