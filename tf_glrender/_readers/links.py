"""Finds the files that a mesh file names, on a machine other than the one that wrote it."""

import io
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image, UnidentifiedImageError

from tf_glrender._readers.text import legible

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# Pillow hands some other formats, such as EPS, to external programs.
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "DDS", "PPM", "PSD", "TGA")


class Links:
    """Reads what the files in `folder` name, and tells `warn` what is left out."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder = folder
        self.warn = warn
        self._textures: dict[Path, np.ndarray] = {}

    def find(self, name: str, beside: Path | None = None) -> Path:
        """Return the regular file that `name` means, or raise an OSError that says why not."""
        name = name.strip("\"'")
        spellings = [re.split(r"[\\/]", each) for each in dict.fromkeys([name, unquote(name)])]
        folders = dict.fromkeys([beside or self.folder, self.folder])
        tries = [(Path("/"), parts[1:]) for parts in spellings if parts[0] in ("", "file:")]
        # The longest tail of a foreign path that exists here is the likeliest.
        for first in range(len(spellings[0])):
            tries += [(folder, parts[first:]) for folder in folders for parts in spellings]
        for folder, parts in tries:
            if found := _follow(folder, parts):
                return found
        raise FileNotFoundError(
            "is a URL, and those are never opened" if _URL.match(name) else "was not found"
        )

    def texture(self, name: str, beside: Path | None = None) -> np.ndarray | None:
        """Return uint8 RGB, or None after a warning."""
        try:
            path = self.find(name, beside)
        except OSError as error:
            self.warn(f"the texture '{name}' {error}, so it is left out; put it beside the file")
            return None
        if path not in self._textures:
            texture = self.pixels(path, f"the texture '{name}'")
            if texture is None:
                return None
            self._textures[path] = texture
        return self._textures[path]

    def pixels(self, source: Path | io.BytesIO, label: str) -> np.ndarray | None:
        """Decode an image as uint8 RGB, or return None after a warning."""
        try:
            with Image.open(source, formats=_IMAGE_FORMATS) as image:
                return to_rgb(image)
        except Exception as error:  # Pillow reports damage with whatever its decoder ran into.
            cause = "not a known kind of image" if type(error) is UnidentifiedImageError else error
            self.warn(f"{label} cannot be read ({cause}), so it is left out; save it as PNG")
            return None


def to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode == "P":  # Pillow warns if a palette's transparency is dropped in one step.
        image = image.convert("RGBA")
    return np.array(image.convert("RGB"))


def _fold(name: str) -> str:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", legible(name)).casefold()


def _follow(path: Path, parts: list[str]) -> Path | None:
    for part in parts:
        if not os.path.exists(path / part):
            try:
                matches = [name for name in os.listdir(path) if _fold(name) == _fold(part)]
            except OSError:
                return None
            if len(matches) > 1:
                raise FileNotFoundError(f"could be any of {sorted(matches)}")
            if not matches:
                return None
            part = matches[0]
        path /= part
    return path if os.path.isfile(path) else None
