"""Moves a scene that lies far from the origin to it, before float32 would round its shape away."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core import batches
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import has_dtype, is_on_host, leaves
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.tree import Converted, Group, Part

# The fields that say where something is.
PLACES = ("vertices", "view", "projection", "position", "target", "transforms")

# Constants within this of the origin, and within that many times their own size, need no moving.
_NEAR = 1e4
_NEAR_IN_SIZES = 256


def needs_doubles(fields: Iterable[tuple[str, Any]]) -> bool:
    """Whether any of these named values is more precise than float32, and may need to be."""
    return any(_may_be_remote(name, value) for name, value in fields if name in PLACES)


def move_to_origin(
    root: Group, camera: Camera, lights: Sequence[Converted] | None
) -> tuple[Any, Camera, list[Converted] | None, Tensor]:
    """Return the same view of the same scene in float32, and the point that is now the origin.

    The places come as float64.
    """
    root = _centre_instances(root)
    points = _anchors(root)
    to_clip = backend.matmul(camera.projection, camera.view)
    turned = backend.matmul(points, backend.matrix_transpose(to_clip[..., :3]))
    origin = _nearest(points, turned + to_clip[..., None, :, 3])
    view = backend.matmul(camera.view, _translation(origin))
    # An orthographic map may hold its place in the projection, so view space moves sideways too.
    sideways = backend.stop_gradient(view[..., :3, 3]) * backend.convert(np.array([1.0, 1, 0]))
    matrices = (
        backend.matmul(_translation(-sideways), view),
        backend.matmul(camera.projection, _translation(sideways)),
    )

    def move(light: Converted) -> Converted:
        places = {name: x - origin for name, x in light.fields.items() if name in PLACES}
        rounded = {name: backend.cast(x, "float32") for name, x in places.items()}
        return light._replace(fields=light.fields | rounded)

    return (
        _moved(root, origin),
        Camera(*(backend.cast(matrix, "float32") for matrix in matrices)),
        None if lights is None else [move(light) for light in lights],
        backend.cast(origin, "float32"),
    )


def centred(points: Tensor) -> Tensor:
    """Return float64 points [B,N,3] as float32, with one of them at the origin."""
    return backend.cast(points - _nearest(points, points)[..., None, :], "float32")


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


def _centre_instances(node: Any) -> Any:
    """Move what instances show to its own origin, in float32, and have their transforms undo it."""
    if isinstance(node, Part):
        return node
    items = [_centre_instances(item) for item in node.items]
    if node.choices is None:
        return node._replace(items=items)
    everywhere = [backend.reshape(_anchors(item), [-1, 3]) for item in items]
    origins = [_nearest(points, points) for points in everywhere]
    index = backend.clip(backend.cast(node.choices, "int64"), 0, len(items))
    offsets = backend.take(backend.stack([*origins, backend.zeros([3], "float64")], 0), index)
    transforms = _translation(offsets)
    if node.transforms is not None:
        transforms = backend.matmul(node.transforms, transforms)
    return node._replace(items=list(map(_moved, items, origins)), transforms=transforms)


def _anchors(node: Any) -> Tensor:
    """Return [B,N,3]: its vertices, and where its instances stand. NaN stands for none."""
    if isinstance(node, Part):
        return node.mesh.vertices
    if node.choices is None:
        points = [_anchors(item) for item in node.items] or [backend.zeros([0, 3], "float64")]
        return backend.concat(batches.align(points, 2), -2)
    is_there = backend.cast(node.choices, "int64")[..., None] < len(node.items)
    return backend.where(is_there, node.transforms[..., :3, 3], np.float64(np.nan))


def _moved(node: Any, origin: Tensor) -> Any:
    if isinstance(node, Part):
        vertices = backend.cast(node.mesh.vertices - origin[..., None, :], "float32")
        return node._replace(mesh=node.mesh._replace(vertices=vertices))
    if node.choices is None:
        return node._replace(items=[_moved(item, origin) for item in node.items])
    shift = (_translation(origin) - backend.convert(np.eye(4)))[..., None, :, :]
    return node._replace(transforms=backend.cast(node.transforms - shift, "float32"))


def _nearest(points: Tensor, offsets: Tensor) -> Tensor:
    """Return [B,3], the point whose offset is least. Padding and strays would move a mean."""
    distances = backend.sum(abs(offsets), axis=-1, keepdims=True)
    if len(shape_of(distances)) > len(shape_of(points)):  # Shared points stay shared.
        distances = backend.sum(distances, axis=0)
    distances = backend.where(distances < np.inf, distances, np.float64(np.inf))
    is_nearest = distances == -backend.max(-distances, axis=-2, keepdims=True)
    origin = backend.max(backend.where(is_nearest, points, np.float64(-np.inf)), axis=-2)
    return backend.stop_gradient(backend.where(abs(origin) < np.inf, origin, np.float64(0)))


def _translation(offset: Tensor) -> Tensor:
    """[...,3] -> [...,4,4]."""
    *batch, _ = backend.extents(offset)
    column = backend.concat([offset, backend.zeros([*batch, 1], "float64")], -1)
    shift = backend.concat([backend.zeros([*batch, 4, 3], "float64"), column[..., None]], -1)
    return shift + backend.convert(np.eye(4))
