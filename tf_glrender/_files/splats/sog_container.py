"""Finds and decodes the parts of a SOG, in a zip archive or beside its meta.json."""

import contextlib
import io
import json
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.errors import RefusalError
from tf_glrender._files.file_types import SOG_INDEX
from tf_glrender._files.image_files import damage, open_image
from tf_glrender._files.links import LinkError, Links

_ZIP_MAGIC = b"PK"
# With other methods, zipfile unpacks a whole block at once, however large it grows.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BYTE_MODES = ("RGB", "RGBA", "P", "L", "LA")


class Container:
    """Its `index` is what meta.json holds. Images are admitted together before one is decoded."""

    def __init__(self, data: bytes, links: Links) -> None:
        self._links = links
        self._files: dict[str, Path | memoryview] = {}
        self._archive, self._folder = None, ""
        if data.startswith(_ZIP_MAGIC):
            with _zip_errors():
                self._archive = zipfile.ZipFile(io.BytesIO(data))
            # Zipping a folder puts its name before each file's.
            indices = [x for x in self._archive.namelist() if posixpath.basename(x) == SOG_INDEX]
            self._folder = posixpath.dirname(indices[0]) if len(indices) == 1 else ""
            data = self._unzip(self._archive, SOG_INDEX, Bound.UNZIPPED_JSON)
        try:
            self.index: dict[str, Any] = json.loads(data)
        except ValueError as error:
            raise ValueError(f"its {SOG_INDEX} is cut off, or is not JSON ({error})") from None

    def admit(self, names: list[str]) -> dict[str, tuple[int, int]]:
        """Hold these images to the bounds, and return the width and height of each."""
        self._files = {name: self._find(name) for name in names}
        sizes = {}
        for name, file in self._files.items():
            with _image_errors(name), open_image(file) as image:
                sizes[name] = image.size
        self._links.budget.spend(Bound.TEXELS, sum(sizes[x][0] * sizes[x][1] for x in names))
        return sizes

    def texels(self, name: str, count: int) -> np.ndarray:
        """Return the first ones, as uint8 [count,4]."""
        with _image_errors(name), open_image(self._files[name]) as image:
            if image.mode not in _BYTE_MODES:
                raise ValueError("not of 8-bit channels")
            texels = np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
        return texels.reshape(-1, 4)[:count]

    def _find(self, name: str) -> Path | memoryview:
        if self._archive:
            return memoryview(self._unzip(self._archive, name, Bound.UNZIPPED_IMAGES))
        try:
            return self._links.admit(self._links.find(name))
        except LinkError as error:
            raise RefusalError(
                f"the image '{name[:200]}' {error}; put it, alone of its name, beside {SOG_INDEX}"
            ) from None

    def _unzip(self, archive: zipfile.ZipFile, name: str, bound: Bound) -> bytes:
        try:
            member = archive.getinfo(posixpath.normpath(posixpath.join(self._folder, name)))
        except KeyError:
            raise ValueError(f"its archive lacks '{name[:200]}'") from None
        if member.compress_type not in _ZIP_METHODS:
            raise RefusalError(f"'{name[:200]}' is neither stored nor deflated; unzip the file")
        self._links.budget.spend(bound, member.file_size)
        with _zip_errors(), archive.open(member) as file:
            return file.read(member.file_size + 1)  # With no size, a false one would not stop it.


@contextlib.contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"its archive is cut off, or damaged ({error})") from None


@contextlib.contextmanager
def _image_errors(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the image '{name[:200]}' cannot be read ({damage(error)})") from None
