"""The functions that `tf_glrender.meshes` publishes."""

import numbers
from typing import Any

import numpy as np

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor
from tf_glrender._core.checks import check_flag, check_shape, shape_of
from tf_glrender._core.conversion import as_double, as_float
from tf_glrender._core.entry import entry_point
from tf_glrender._core.indices import as_indices, check_indices
from tf_glrender._mesh import origin, vectors
from tf_glrender._mesh.naming import as_kind
from tf_glrender._mesh.records import Mesh

_MOST_RINGS = 4096


def sphere(rings: int = 32, radius: float = 1.0, *, uv: bool = True) -> Mesh:
    """Return a sphere about the origin, of NumPy arrays, with its fronts outward.

    Args:
        rings: of faces, from pole to pole along y. Each has twice as many sides.
        radius: its radius.
        uv: whether it has texture coordinates, as a globe has: v = 0 is at +y, and u = 0.5 faces
            +z. They need two vertices at each place of their seam. Without them all faces share
            their vertices, so the mesh stays closed however those move.
    """
    if not isinstance(rings, numbers.Integral) or not 2 <= rings <= _MOST_RINGS:
        raise ValueError(f"sphere: rings must be an int from 2 to {_MOST_RINGS}, got {rings!r}")
    if not isinstance(radius, numbers.Real) or not 0 < radius < np.inf:
        raise ValueError(f"sphere: radius must be a positive number, got {radius!r}")
    check_flag("sphere: uv", uv)
    sides = 2 * rings
    row, column = np.indices((rings + 1, sides + 1))
    is_pole = row % rings == 0
    polar, around = np.pi * row / rings, np.pi * (column % sides / rings - 1)
    ring = np.where(is_pole, 0, np.sin(polar))
    places = np.stack([ring * np.sin(around), np.cos(polar), ring * np.cos(around)], -1) + 0.0
    at = row * (sides + 1) + (column if uv else np.where(is_pole, 0, column % sides))
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    # At a pole, one triangle of each square would have no area.
    faces = np.concatenate([np.stack([a, b, c], -1)[:-1], np.stack([a, c, d], -1)[1:]])
    used, triangles = np.unique(faces, return_inverse=True)
    u = (column + np.select([row == 0, row == rings], [0.5, -0.5])) / sides
    return Mesh(
        (radius * places.reshape(-1, 3)[used]).astype(np.float32),
        triangles.reshape(-1, 3).astype(np.int32),
        uv=np.stack([u, row / rings], -1).reshape(-1, 2)[used].astype(np.float32) if uv else None,
    )


@entry_point
def normals(mesh: Mesh) -> Tensor:
    """Return [B,V,3], the unit normals of `shading="smooth"`: the faces' mean, by area.

    Vertices at the same place count as one. One with no faces gets 0. Differentiable.
    """
    return vectors.normalize(operations.call("VertexNormals", **_shape("normals", mesh))["normals"])


@entry_point
def laplacian(mesh: Mesh) -> Tensor:
    """Return [B,V,3], each vertex less the mean of its neighbours. Its square is a smoothness loss.

    Vertices at the same place count as one. One with no faces gets 0. Differentiable.
    """
    return operations.call("Laplacian", **_shape("laplacian", mesh))["offsets"]


def _shape(function: str, given: Any) -> dict[str, Tensor]:
    mesh = as_kind(f"{function}: mesh", given, Mesh)
    label = f"{function}: mesh."
    is_remote = origin.needs_doubles([("vertices", mesh.vertices)])
    vertices = (as_double if is_remote else as_float)(f"{label}vertices", mesh.vertices)
    check_shape(f"{label}vertices", vertices, "V", 3)
    triangles = as_indices(f"{label}triangles", mesh.triangles)
    check_indices(f"{label}triangles", mesh.triangles, shape_of(vertices)[-2])
    return {"vertices": origin.centred(vertices) if is_remote else vertices, "triangles": triangles}
