"""Gathers the textures of several meshes into one."""

import math

import numpy as np

from tf_glrender._files.meshes import images
from tf_glrender._mesh.records import Mesh

# A texture that repeats is laid out as often as its faces need. Past this many times its texels,
# and a share of so many more, it shrinks.
_MOST_GROWTH, _SPARE_TEXELS = 4, 2**22
_WHITE = np.full((1, 1, 3), 255, np.uint8)


def gather(meshes: list[Mesh]) -> tuple[list[Mesh], np.ndarray]:
    """Return the meshes with coordinates in an atlas, and that. One with no texture gets white."""
    meshes = [_near_the_origin(mesh) for mesh in meshes]
    users: dict[int, list[Mesh]] = {}
    for mesh in meshes:
        users.setdefault(id(mesh.texture), []).append(mesh)
    tiles = {key: _Tile(own, _SPARE_TEXELS // len(users)) for key, own in users.items()}
    size = _pack(list(tiles.values()))
    is_bytes = all(tile.texels.dtype == np.uint8 for tile in tiles.values())
    atlas = np.zeros((*size[::-1], 3), np.uint8 if is_bytes else np.float32)
    for tile in tiles.values():
        (left, top), (height, width) = tile.corner, tile.texels.shape[:2]
        texels = tile.texels if is_bytes else images.as_floats(tile.texels)
        atlas[top : top + height, left : left + width] = texels
    placed = ((tiles[id(mesh.texture)].locate(mesh.uv) / size, mesh) for mesh in meshes)
    return [mesh._replace(uv=uv.astype(np.float32)) for uv, mesh in placed], atlas


class _Tile:
    """The part of a repeating texture that some meshes read, with a border for filtering."""

    def __init__(self, meshes: list[Mesh], spare_texels: int) -> None:
        image = meshes[0].texture
        uv = np.concatenate([mesh.uv for mesh in meshes], dtype=np.float64)
        self._low, span = uv.min(axis=0), np.ptp(uv, axis=0)
        size = np.array(image.shape[1::-1])
        room = _MOST_GROWTH * size.prod() + spare_texels
        shrinking = min(math.sqrt(room / max((span * size + 1).prod(), 1)), 1)
        self._scale = np.maximum(size * shrinking, 1).astype(int)
        if (span * self._scale + 1).prod() > 2 * room:  # It repeats too often to show.
            self._scale, span = np.ones(2, int), np.zeros(2)
        self._high = self._low + span
        image = images.resized(image, *self._scale[::-1]) if shrinking < 1 else image
        border = 2 + self._scale.min() // 64
        self._first = np.floor(self._low * self._scale).astype(int) - border
        ends = np.ceil(self._high * self._scale).astype(int) + border
        columns, rows = map(np.arange, self._first, ends)
        self.texels = image.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
        self.corner = np.zeros(2, int)

    def locate(self, uv: np.ndarray) -> np.ndarray:
        """In the atlas's texels."""
        return np.clip(uv, self._low, self._high) * self._scale - self._first + self.corner


def _near_the_origin(mesh: Mesh) -> Mesh:
    """Move each face's coordinates by whole repeats, with new vertices where those differ."""
    if mesh.texture is None:
        return mesh._replace(texture=_WHITE, uv=np.zeros((len(mesh.vertices), 2)))
    uv = np.nan_to_num(np.float64(mesh.uv), posinf=0, neginf=0).clip(-(2**24), 2**24)
    if np.ptp(uv, axis=0).max() <= math.sqrt(_MOST_GROWTH):
        return mesh._replace(uv=uv - np.floor(uv.mean(axis=0)))
    repeats = np.floor(uv[mesh.triangles].min(axis=1)).astype(int).repeat(3, axis=0)
    corners = np.column_stack([mesh.triangles.reshape(-1), repeats])
    distinct, triangles = np.unique(corners, axis=0, return_inverse=True)
    rows = distinct[:, 0]
    own = {
        k: x[rows] for k in ("vertices", "colors", "normals") if (x := getattr(mesh, k)) is not None
    }
    triangles = triangles.reshape(-1, 3).astype(np.int32)
    return mesh._replace(**own, triangles=triangles, uv=uv[rows] - distinct[:, 1:])


def _pack(tiles: list[_Tile]) -> np.ndarray:
    """Set their corners, in rows from the tallest. Return the atlas's width and height."""
    area = sum(math.prod(tile.texels.shape[:2]) for tile in tiles)
    room = max(1.5 * math.sqrt(area), *(tile.texels.shape[1] for tile in tiles))
    left = top = right = bottom = 0
    for tile in sorted(tiles, key=lambda tile: -len(tile.texels)):
        height, width = tile.texels.shape[:2]
        if left + width > room:
            left, top = 0, bottom
        tile.corner = np.array([left, top])
        left += width
        right, bottom = max(right, left), max(bottom, top + height)
    return np.array([right, bottom])
