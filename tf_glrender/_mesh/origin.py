"""Moves a scene that lies far from the origin to it, before float32 would round its shape away."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core import batches
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import has_dtype, is_on_host, leaves
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.lights import Point
from tf_glrender._mesh.records import Mesh

# The fields that say where something is.
PLACES = ("vertices", "view", "projection", "position")

# Constants within this of the origin, and within that many times their own size, need no moving.
_NEAR = 1e4
_NEAR_IN_SIZES = 256


def needs_doubles(fields: Iterable[tuple[str, Any]]) -> bool:
    """Whether any of these named values is more precise than float32, and may need to be."""
    return any(_may_be_remote(name, value) for name, value in fields if name in PLACES)


def move_to_origin(
    meshes: Sequence[Mesh], camera: Camera, lights: Sequence[Any] | None
) -> tuple[list[Mesh], Camera, list[Any] | None]:
    """Return the same view of the same scene, in float32. The places come as float64."""
    origin = _nearest_vertex(meshes, camera)
    view = camera.view @ _translation(origin)
    # An orthographic map may hold its place in the projection, so view space moves sideways too.
    sideways = backend.stop_gradient(view[..., :3, 3]) * [1, 1, 0]
    matrices = _translation(-sideways) @ view, camera.projection @ _translation(sideways)

    def move(light: Any) -> Any:
        if not isinstance(light, Point):
            return light
        return light._replace(position=backend.cast(light.position - origin, "float32"))

    return (
        [
            x._replace(vertices=backend.cast(x.vertices - origin[..., None, :], "float32"))
            for x in meshes
        ],
        Camera(*(backend.cast(matrix, "float32") for matrix in matrices)),
        None if lights is None else [move(light) for light in lights],
    )


def _may_be_remote(name: str, value: Any) -> bool:
    if value is None or not is_on_host(value):
        return any(has_dtype(x, "float64") for x in leaves(value))
    try:
        array = np.asarray(value)
    except ValueError:  # An uneven list, which its conversion will report.
        return False
    if array.dtype.kind not in "fiu" or array.dtype in ("f2", "f4") or not array.size:
        return False
    reach = np.abs(array).max()
    if name != "vertices" or not array.ndim or not reach < _NEAR:
        return not reach < _NEAR
    points = array.reshape(-1, array.shape[-1])
    return reach > _NEAR_IN_SIZES * np.abs(points - points[0], dtype=np.float64).max()


def _nearest_vertex(meshes: Sequence[Mesh], camera: Camera) -> Tensor:
    """Return [B,3], the vertex nearest the camera. Padding and stray vertices would move a mean."""
    points = backend.concat(batches.align([mesh.vertices for mesh in meshes], 2), -2)
    to_clip = camera.projection @ camera.view
    clip = points @ backend.matrix_transpose(to_clip[..., :3]) + to_clip[..., None, :, 3]
    distances = backend.sum(abs(clip), axis=-1, keepdims=True)
    if len(distances.shape) > len(points.shape):  # Vertices that all images share stay shared.
        distances = backend.sum(distances, axis=0)
    distances = backend.where(distances < np.inf, distances, np.float64(np.inf))
    is_nearest = distances == -backend.max(-distances, axis=-2, keepdims=True)
    origin = backend.max(backend.where(is_nearest, points, np.float64(-np.inf)), axis=-2)
    return backend.stop_gradient(backend.where(abs(origin) < np.inf, origin, np.float64(0)))


def _translation(offset: Tensor) -> Tensor:
    """[B,3] -> [B,4,4]."""
    *batch, _ = backend.extents(offset)
    column = backend.concat([offset, backend.zeros([*batch, 1], "float64")], -1)
    return backend.concat(
        [backend.zeros([*batch, 4, 3], "float64"), column[..., None]], -1
    ) + np.eye(4)
