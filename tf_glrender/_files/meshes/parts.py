"""Builds, splits and joins meshes of NumPy arrays."""

from collections.abc import Callable, Iterator

import numpy as np

from tf_glrender._files.meshes import atlas
from tf_glrender._mesh.records import Mesh

# float32 loses a shape if it moves a vertex by these shares of the whole, or of a usual edge.
_SHARE_OF_EXTENT = 1e-4
_SHARE_OF_EDGE = 1e-2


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
        triangles=key.reshape(-1, 3),
        **{name: table[indices.reshape(-1)[firsts]] for name, (table, indices) in fields.items()},
    )


def groups(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each distinct key, from the lowest, with the places that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1. A vector that is zero or not finite becomes zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    usable = np.isfinite(lengths) & (lengths > 0)
    return np.where(usable, vectors, 0) / np.where(usable, lengths, 1)


def vertex_colors(colors: np.ndarray, warn: Callable[[str], None]) -> np.ndarray:
    """Return [N,3] colours in which 1 is full.

    Integers count to their type's largest value if they are unsigned and narrow, else to 255.
    Floats count to 255 only if all are whole and one exceeds 2.
    """
    if colors.dtype.kind != "f":
        return colors / np.float32(65535 if colors.dtype == np.uint16 else 255)
    finite = colors[is_finite(colors)]
    is_bytes = finite.max(initial=0) > 2 and not (finite % 1).any()
    return finite_colors(colors / 255 if is_bytes else colors, warn)


def is_finite(values: np.ndarray) -> np.ndarray:
    """Whether each will be finite as float32."""
    return np.abs(values) <= np.finfo(np.float32).max


def finite_colors(colors: np.ndarray, warn: Callable[[str], None]) -> np.ndarray:
    usable = is_finite(colors).all(axis=-1, keepdims=True)
    if usable.all():
        return colors
    warn("some vertex colours are not finite numbers, so they are left out; export them again")
    return np.where(usable, colors, 1)


def from_top(uv: np.ndarray) -> np.ndarray:
    """Convert texture coordinates whose v counts upward."""
    return uv * [1, -1] + [0, 1]


def tint(mesh: Mesh, color: np.ndarray) -> Mesh:
    colors = np.ones(mesh.vertices.shape, np.float32) if mesh.colors is None else mesh.colors
    return mesh._replace(colors=(colors * color).astype(np.float32))


def narrow(meshes: list[Mesh]) -> list[Mesh]:
    """Return int32 and float32, but float64 vertices where float32 would lose the file's shape."""
    types = dict.fromkeys(("vertices", "colors", "normals", "uv"), "f4") | {"triangles": "i4"}
    if needs_doubles(meshes):
        types["vertices"] = "f8"

    def convert(mesh: Mesh) -> Mesh:
        fields = {name: x for name in types if (x := getattr(mesh, name)) is not None}
        return mesh._replace(**{k: np.require(x, types[k], ["C", "W"]) for k, x in fields.items()})

    return [convert(mesh) for mesh in meshes]


def merge(parts: list[Mesh]) -> Mesh:
    """Join parts into one mesh. Textures that differ go into one atlas.

    A part that lacks another's field gets white colours, zero uv, or zero normals, which are flat.
    """
    if len(parts) == 1:
        return parts[0]
    texture, *others = {id(part.texture): part.texture for part in parts}.values()
    if not all(np.array_equal(other, texture) for other in others):
        parts, texture = atlas.gather(parts)

    def join(name: str, columns: int, filling: int = 0) -> np.ndarray | None:
        if all(getattr(part, name) is None for part in parts):
            return None
        return np.concatenate(
            [
                np.full((len(part.vertices), columns), filling, np.float32)
                if getattr(part, name) is None
                else getattr(part, name)
                for part in parts
            ]
        )

    starts = np.cumsum([0] + [len(part.vertices) for part in parts], dtype=np.int32)
    triangles = np.concatenate([p.triangles + n for p, n in zip(parts, starts, strict=False)])
    return Mesh(
        join("vertices", 3),
        triangles,
        join("colors", 3, 1),
        join("normals", 3),
        join("uv", 2),
        texture,
    )


def needs_doubles(meshes: list[Mesh]) -> bool:
    """Whether float32 would lose their shape."""
    if all(mesh.vertices.dtype == np.float32 for mesh in meshes):
        return False
    points = np.concatenate([mesh.vertices for mesh in meshes], dtype=np.float64)
    points = points[np.isfinite(points).all(axis=-1)]
    error = np.abs(points - points.astype(np.float32)).max(initial=0)
    if not error:
        return False
    step = 1 + sum(len(mesh.triangles) for mesh in meshes) // 10_000  # A sample is enough.
    corners = np.concatenate([mesh.vertices[mesh.triangles[::step]] for mesh in meshes])
    edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=-1).max(axis=-1)
    usual_edge = np.median(edges[edges > 0]) if (edges > 0).any() else np.inf
    return error > min(_SHARE_OF_EXTENT * np.ptp(points, axis=0).max(), _SHARE_OF_EDGE * usual_edge)
