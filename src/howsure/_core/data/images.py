"""Image files that a column names: where they are, and a small copy for a page."""

import base64
import io
from pathlib import Path

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.tables import TableColumn
from howsure._core.errors import InputError

THUMBNAIL_PIXELS = 128
# Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")


def image_files(column: TableColumn, rows: Ints) -> list[Path | None]:
    """Relative paths count from the table's folder, or else from the working one."""

    def found(name: str) -> Path | None:
        try:
            return next((p for p in (column.folder / name, Path(name)) if p.is_file()), None)
        except (OSError, ValueError):
            return None

    return [found(name.strip()) if name else None for name in column.spelled(rows)]


def need_pillow() -> None:
    try:
        import PIL  # noqa: F401
    except ImportError:
        raise InputError("Thumbnails need Pillow: pip install 'howsure[images]'") from None


def thumbnail(path: Path) -> str | None:
    """A JPEG in base64, without the file's metadata; `None` if the file is no readable image."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=_FORMATS) as opened:
            opened.draft("RGB", (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
            image = ImageOps.exif_transpose(opened)
            if image.mode[0] in "IF":  # More than 8 bits, which a plain conversion turns white.
                levels = np.nan_to_num(np.asarray(image, np.float64))
                scaled = 255 * (levels - levels.min()) / (np.ptp(levels) or 1)
                image = Image.fromarray(scaled.astype(np.uint8))
            image = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    page, content = Image.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(content, "JPEG", quality=85)
    return base64.b64encode(content.getvalue()).decode()
