"""Builds, splits and joins meshes of NumPy arrays."""

import numpy as np

from tf_glrender._mesh import Mesh


def from_corners(**fields: tuple[np.ndarray, np.ndarray]) -> Mesh:
    """Make a vertex for each distinct corner, in the order of the file's vertices.

    Each field of the mesh comes as a table, and [T,3] indices into it.
    """
    key = np.zeros(fields["vertices"][1].size, np.int64)
    for table, indices in fields.values():
        _, firsts, key = np.unique(
            key * len(table) + indices.reshape(-1), return_index=True, return_inverse=True
        )
    return Mesh(
        triangles=key.reshape(-1, 3).astype(np.int32),
        **{
            name: table[indices.reshape(-1)[firsts]].astype(np.float32)
            for name, (table, indices) in fields.items()
        },
    )


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def rgb(colors: np.ndarray) -> np.ndarray:
    """Return float32 from 0 to 1. Signed and float colours may run up to 255 too."""
    if colors.dtype in (np.uint8, np.uint16):
        largest = np.iinfo(colors.dtype).max
    else:
        largest = 255 if colors.dtype.kind != "f" or colors.max(initial=0) >= 2 else 1
    return (colors[..., :3] / largest).astype(np.float32)


def from_top(uv: np.ndarray) -> np.ndarray:
    """Convert texture coordinates whose v counts upward."""
    return (uv * [1, -1] + [0, 1]).astype(np.float32)


def tint(mesh: Mesh, color: np.ndarray) -> Mesh:
    return mesh._replace(colors=(_colors_or_white(mesh) * color).astype(np.float32))


def merge(parts: list[Mesh]) -> Mesh:
    """Join parts into one mesh. Textures that differ become vertex colours."""
    texture = parts[0].texture
    if not all(np.array_equal(part.texture, texture) for part in parts):
        parts, texture = [_bake_texture(part) for part in parts], None
    if any(part.colors is not None for part in parts):
        parts = [part._replace(colors=_colors_or_white(part)) for part in parts]

    def join(name: str) -> np.ndarray | None:
        values = [getattr(part, name) for part in parts]
        return None if any(value is None for value in values) else np.concatenate(values)

    starts = np.cumsum([0] + [len(part.vertices) for part in parts], dtype=np.int32)
    triangles = np.concatenate([p.triangles + n for p, n in zip(parts, starts, strict=False)])
    return Mesh(join("vertices"), triangles, join("colors"), join("normals"), join("uv"), texture)


def _colors_or_white(mesh: Mesh) -> np.ndarray:
    return np.ones_like(mesh.vertices) if mesh.colors is None else mesh.colors


def _bake_texture(mesh: Mesh) -> Mesh:
    """Give each vertex the nearest texel of the repeating texture."""
    if mesh.texture is None:
        return mesh
    height, width = mesh.texture.shape[:2]
    column, row = np.floor(np.nan_to_num(mesh.uv) % 1 * [width, height]).astype(int).T
    return tint(mesh, rgb(mesh.texture[row % height, column % width]))._replace(texture=None)
