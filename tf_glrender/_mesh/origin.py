"""Moves a scene that lies far from the origin to it, before float32 would round its shape away."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_glrender._core import batches
from tf_glrender._core.conversion import is_on_host
from tf_glrender._mesh.records import Mesh
from tf_glrender.cameras import Camera
from tf_glrender.lights import Point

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
    sideways = tf.stop_gradient(view[..., :3, 3]) * [1, 1, 0]
    matrices = _translation(-sideways) @ view, camera.projection @ _translation(sideways)

    def move(light: Any) -> Any:
        if not isinstance(light, Point):
            return light
        return light._replace(position=tf.cast(light.position - origin, tf.float32))

    return (
        [
            x._replace(vertices=tf.cast(x.vertices - origin[..., None, :], tf.float32))
            for x in meshes
        ],
        Camera(*(tf.cast(matrix, tf.float32) for matrix in matrices)),
        None if lights is None else [move(light) for light in lights],
    )


def _may_be_remote(name: str, value: Any) -> bool:
    if value is None or not is_on_host(value):
        return any(tf.float64 == getattr(x, "dtype", None) for x in tf.nest.flatten(value))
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


def _nearest_vertex(meshes: Sequence[Mesh], camera: Camera) -> tf.Tensor:
    """Return [B,3], the vertex nearest the camera. Padding and stray vertices would move a mean."""
    points = tf.concat(batches.align([mesh.vertices for mesh in meshes], 2), axis=-2)
    to_clip = camera.projection @ camera.view
    clip = tf.matmul(points, to_clip[..., :3], transpose_b=True) + to_clip[..., None, :, 3]
    distances = tf.reduce_sum(tf.abs(clip), axis=-1, keepdims=True)
    if distances.shape.rank > points.shape.rank:  # Vertices that all images share stay shared.
        distances = tf.reduce_sum(distances, axis=0)
    distances = tf.where(tf.math.is_finite(distances), distances, np.float64(np.inf))
    is_nearest = distances == tf.reduce_min(distances, axis=-2, keepdims=True)
    origin = tf.reduce_max(tf.where(is_nearest, points, np.float64(-np.inf)), axis=-2)
    return tf.stop_gradient(tf.where(tf.math.is_finite(origin), origin, np.float64(0)))


def _translation(offset: tf.Tensor) -> tf.Tensor:
    """[B,3] -> [B,4,4]."""
    return np.eye(4) + tf.pad(
        offset[..., None], [(0, 0)] * (offset.shape.rank - 1) + [(0, 1), (3, 0)]
    )
