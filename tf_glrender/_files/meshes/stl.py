"""Reads STL files, and tells a binary one that is cut off from an ASCII one."""

import re

import numpy as np

from tf_glrender._files import text
from tf_glrender._files.links import Links
from tf_glrender._files.meshes.polygons import triangulate
from tf_glrender._mesh.records import Mesh

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def read(data: bytes, links: Links) -> list[Mesh]:
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    if len(data) != _HEADER_BYTES + count * _FACET.itemsize and _is_text(data[:512]):
        points, sizes = _read_ascii(text.decode(data).lower())
    else:
        points, sizes = _read_binary(data, count), np.full(count, 3)
    triangles = triangulate(points, sizes)
    return [Mesh(points, triangles)] if len(triangles) else []


def _is_text(start: bytes) -> bool:
    """Binary headers often start with "solid" too, so only zero bytes tell. UTF-16 has those."""
    words = text.decode(start).lower()
    return b"\0" not in start or ("solid" in words and "\0" not in words)


def _read_binary(data: bytes, count: int) -> np.ndarray:
    if len(data) < _HEADER_BYTES:
        raise ValueError("it is cut off within its header")
    held = (len(data) - _HEADER_BYTES) // _FACET.itemsize
    if held < count:
        raise ValueError(f"it is cut off after {held:,} of its {count:,} triangles")
    if data[_HEADER_BYTES + count * _FACET.itemsize :].strip(b"\0\x1a \r\n"):
        raise ValueError(
            f"it holds more than the {count:,} triangles that its header promises, as happens "
            "when a binary file is copied as text"
        )
    return np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].reshape(-1, 3)


def _read_ascii(content: str) -> tuple[np.ndarray, np.ndarray]:
    names = re.compile(r"^[ \t]*(end ?)?solid.*", re.MULTILINE)
    marks = list(names.finditer(content))
    if not marks and content.strip():
        raise ValueError("it is text with no 'solid' line")
    if marks and (not marks[-1][1] or "facet" in content[marks[-1].end() :]):
        raise ValueError("it is cut off before 'endsolid'")
    words = names.sub("", content).split()
    coordinates: list[str] = []
    ends = [0]
    for at, word in enumerate(words):
        if word == "vertex":
            coordinates += words[at + 1 : at + 4]
        elif word == "endloop":
            ends.append(len(coordinates) // 3)
    points, sizes = text.numbers(coordinates), np.diff(ends)
    if (sizes < 3).any() or len(points) != 3 * ends[-1]:
        raise ValueError(f"facet {np.argmax(np.append(sizes, 0) < 3) + 1:,} is incomplete")
    return points.reshape(-1, 3), sizes
