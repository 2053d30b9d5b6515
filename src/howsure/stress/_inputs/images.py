"""Images as inputs: arrays, or files that stay files for the model."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats
from howsure._core.checks import needed
from howsure._core.data.images import READING_FAULTS, opened, small_jpeg
from howsure._core.errors import InputError
from howsure._core.wording import quoted
from howsure.stress._inputs.base import Inputs, Kind

Pixels = NDArray[Any]


class ImageInputs(Inputs):
    """`low` and `high` are black and white: 0 and 255 for 8 bits, and else as in the images."""

    kind: ClassVar[Kind] = "image"

    def __init__(self, items: Sequence[Any]) -> None:
        self.are_files = isinstance(items[0], str | PathLike)
        self._are_objects = not self.are_files and hasattr(items[0], "getbands")
        super().__init__([self._item(each, place) for place, each in enumerate(items)])
        self._keys: dict[Path, bytes] = {}
        self.low, self.high = 0.0, 255.0
        if not self.are_files and any(each.dtype != np.uint8 for each in self.items):
            self.low = min(0.0, *(float(each.min()) for each in self.items))
            self.high = max(1.0, *(float(each.max()) for each in self.items))

    def _item(self, given: Any, place: int) -> Path | Pixels:
        if self.are_files:
            if not isinstance(given, str | PathLike) or not Path(given).is_file():
                raise InputError(f"There is no image file {quoted(given)} (position {place}).")
            return Path(given)
        pixels = np.asarray(_plain(given) if self._are_objects else given)
        fits = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
        if not (fits and pixels.size and pixels.dtype.kind in "iuf" and np.isfinite(pixels).all()):
            raise InputError(
                f"The image at position {place} has the shape {pixels.shape} and type "
                f"{pixels.dtype}. Give finite numbers by height, width and up to four channels."
            )
        return pixels

    def editable(self, item: Any) -> Pixels:
        if not isinstance(item, Path):
            return np.array(item)
        needed("PIL", "Image files")
        try:
            return np.array(_plain(opened(item)))
        except READING_FAULTS as fault:
            raise InputError(f"{quoted(item)} cannot be read as an image.") from fault

    def key(self, item: Any) -> bytes:
        if isinstance(item, Path) and item not in self._keys:
            self._keys[item] = super().key(self.editable(item))
        return self._keys[item] if isinstance(item, Path) else super().key(item)

    def _content(self, item: Any) -> bytes:
        return f"{item.shape} {item.dtype}".encode() + bytes(item.tobytes())

    def checked(self, edited: Any, original: Any) -> Pixels:
        pixels, dtype = np.asarray(edited), np.uint8 if self.are_files else original.dtype
        if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "iuf":
            raise ValueError(
                f"an array of shape {pixels.shape} and type {pixels.dtype} is not an image"
            )
        if np.dtype(dtype).kind in "iu" and pixels.dtype != dtype:
            pixels = np.clip(np.rint(pixels), np.iinfo(dtype).min, np.iinfo(dtype).max)
        return pixels.astype(dtype)

    def as_bytes(self, pixels: Pixels | Floats) -> NDArray[np.uint8]:
        """On the scale of 8 bits, and without an axis for a lone channel."""
        scaled = np.rint((pixels - self.low) * (255 / (self.high - self.low))).clip(0, 255)
        return np.asarray(scaled[..., 0] if scaled.shape[2:] == (1,) else scaled, np.uint8)

    def png(self, item: Any) -> bytes:
        content = io.BytesIO()
        self._image(item).save(content, "PNG", compress_level=1)
        return content.getvalue()

    def _image(self, item: Any) -> Any:
        return needed("PIL.Image", "Images").fromarray(self.as_bytes(self.editable(item)))

    @contextmanager
    def batch(self, items: Sequence[Any]) -> Iterator[Any]:
        """Unchanged files are written again too, so that only the perturbation sets them apart."""
        if not self.are_files:
            yield [self._image(each) if self._are_objects else each.copy() for each in items]
            return
        with tempfile.TemporaryDirectory(prefix="howsure-") as folder:
            paths = [Path(folder, f"{place}.png") for place in range(len(items))]
            for path, item in zip(paths, items, strict=True):
                path.write_bytes(self.png(item))
            yield list(map(str, paths))

    def fields(self, item: Any) -> dict[str, Any]:
        return {"image": self.png(item)}

    def words(self, item: Any, beside: Any) -> str:
        return item.name if isinstance(item, Path) else ""

    def picture(self, item: Any) -> str:
        return small_jpeg(self._image(item))


def _plain(image: Any) -> Any:
    """Levels of grey or colour, and no palette."""
    has_alpha = image.has_transparency_data
    return image if image.mode in ("L", "RGB") else image.convert("RGBA" if has_alpha else "RGB")
