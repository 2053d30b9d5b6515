"""Images as raters get them: nothing but pixels, in one format."""

import io
from contextlib import suppress
from pathlib import Path

from howsure._core.data.images import READING_FAULTS, opened
from howsure._core.errors import InputError
from howsure._core.extras import needed
from howsure._core.wording import printable

LONGEST_SIDE = 2048


def plain_png(path: Path) -> tuple[bytes, tuple[int, int]]:
    """Upright, in sRGB and on white. Also gives its size."""
    pillow, colours = (needed(f"PIL.{name}", "Studies of images") for name in ("Image", "ImageCms"))
    try:
        original = opened(path)
        image = original.convert("RGBA")
    except READING_FAULTS as fault:
        raise InputError(
            f"{printable(str(path))} cannot be read as an image ({printable(str(fault))}). Give a "
            "PNG, JPEG, WebP, GIF, BMP or TIFF file."
        ) from fault
    if profile := original.info.get("icc_profile"):
        with suppress(colours.PyCMSError):  # Browsers, too, ignore a profile that does not fit.
            srgb, mode = colours.createProfile("sRGB"), "RGBA" if original.mode == "RGBA" else "RGB"
            converted = colours.profileToProfile(
                original, io.BytesIO(profile), srgb, outputMode=mode
            )
            image = converted.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), pillow.Resampling.LANCZOS)
    page, content = pillow.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(content, "PNG", compress_level=3)
    return content.getvalue(), page.size
