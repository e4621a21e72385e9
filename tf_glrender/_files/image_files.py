"""Opens a stranger's image, so that its size can be checked before it is decoded."""

import io
import threading
from pathlib import Path

from PIL import Image, UnidentifiedImageError

# Pillow hands some other formats, such as EPS, to external programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "DDS", "PPM", "PSD", "TGA")
_pillows_bound = threading.Lock()


def open_image(file: Path | memoryview) -> Image.Image:
    """Read the header. Pillow's own bound is lifted for that, as it refuses a 16K texture."""
    with _pillows_bound:
        bound, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(
                file if isinstance(file, Path) else io.BytesIO(file), formats=_FORMATS
            )
        finally:
            Image.MAX_IMAGE_PIXELS = bound


def damage(error: Exception) -> str:
    """Return the cause of an error of Pillow's, which is whatever its decoder ran into."""
    return "not a known kind of image" if type(error) is UnidentifiedImageError else str(error)
