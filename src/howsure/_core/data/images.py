"""Image files that a column names: where they are, and a small copy for a page."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from howsure._core.arrays import Ints

if TYPE_CHECKING:
    from howsure._core.tables import TableColumn

THUMBNAIL_PIXELS = 128
# Of one on which a task has drawn.
DRAWING_PIXELS = 400
READING_FAULTS = (OSError, ValueError, SyntaxError)
# Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")


def image_files(column: "TableColumn", rows: Ints) -> list[Path | None]:
    """Relative paths count from the table's folder, or else from the working one."""

    def found(name: str) -> Path | None:
        try:
            return next((p for p in (column.folder / name, Path(name)) if p.is_file()), None)
        except (OSError, ValueError):
            return None

    return [found(name.strip()) if name else None for name in column.spelled(rows)]


def images_in(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() in _ENDINGS)


def pixels_in(path: Path) -> int:
    """From its header alone. Raises as `opened` does."""
    from PIL import Image

    try:
        with Image.open(path, formats=_FORMATS) as file:
            return file.width * file.height
    except Image.DecompressionBombError as fault:
        raise ValueError(str(fault)) from fault


def opened(path: Path) -> Any:
    """The right way up, and in 8 bits. Raises one of `READING_FAULTS` if it is no image."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=_FORMATS) as file:
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as fault:
        raise ValueError(str(fault)) from fault
    if image.mode[0] not in "IF":
        return image
    # A plain conversion would turn these white.
    levels = np.nan_to_num(np.asarray(image, np.float64))
    return Image.fromarray((255 * (levels - levels.min()) / (np.ptp(levels) or 1)).astype(np.uint8))


def if_readable(path: Path | None) -> Any:
    """`None` if there is no file, or it is no image."""
    try:
        return path and opened(path)
    except READING_FAULTS:
        return None


def small_jpeg(image: Any, pixels: int = THUMBNAIL_PIXELS) -> str:
    """In base64, and without the image's metadata."""
    from PIL import Image

    image = image.convert("RGBA")
    if (growth := pixels // 2 // max(image.size)) > 1:  # JPEG would smear so few pixels.
        image = image.resize(
            (growth * image.width, growth * image.height), Image.Resampling.NEAREST
        )
    image.thumbnail((pixels, pixels))
    page, content = Image.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(content, "JPEG", quality=85)
    return base64.b64encode(content.getvalue()).decode()
