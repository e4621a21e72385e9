"""What writing one file leaves beside it, and what it leaves out."""

import hashlib
import io
import re

import numpy as np
from PIL import Image

from tf_glrender._files.meshes import images


class Job:
    """The writing of the file of this name.

    Attributes:
        beside: further files, by name.
        losses: what the format cannot hold, in words.
    """

    def __init__(self, name: str) -> None:
        self.beside: dict[str, bytes] = {}
        self.losses: list[str] = []
        # A name must stay one word in a line of text, and differ from any other mesh's.
        word = re.sub(r"[^A-Za-z0-9_.]", "_", name[:80])
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
        self._stem = word if word == name else f"{word}.{digest}"
        self._pictures: dict[bytes, str] = {}

    def add(self, extension: str, data: bytes) -> str:
        """Return the name of a new file."""
        self.beside[f"{self._stem}.{extension}"] = data
        return f"{self._stem}.{extension}"

    def add_picture(self, image: np.ndarray) -> str:
        """Return the name of a PNG file, which serves all pictures that are the same."""
        if (data := as_png(image)) not in self._pictures:
            self._pictures[data] = self.add(f"{len(self._pictures)}.png", data)
        return self._pictures[data]


def as_png(image: np.ndarray) -> bytes:
    """[H,W], [H,W,3] or [H,W,4]."""
    file = io.BytesIO()
    Image.fromarray(images.as_bytes(image)).save(file, "PNG")
    return file.getvalue()
