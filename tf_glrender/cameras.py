"""Camera matrices in OpenGL's conventions. They act on column vectors, and are differentiable.

Every argument may have a leading batch axis. The result is [B,4,4], or [4,4] if none has.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_glrender import _inputs, _vectors
from tf_glrender._entry import entry_point

__all__ = ["Camera", "from_opencv", "look_at", "orthographic", "perspective"]


class Camera(NamedTuple):
    """A point p appears at `projection @ view @ p` in clip space.

    Attributes:
        view: [B,4,4] from the scene to view space, where the camera looks down -z and y is up.
        projection: [B,4,4] from view space to clip space.
    """

    view: Any
    projection: Any


def _convert(function: str, *axes: int, **arguments: Any) -> list[tf.Tensor]:
    labelled = {f"{function}: {name}": value for name, value in arguments.items()}
    return [_inputs.check_shape(k, _inputs.as_float(k, v), *axes) for k, v in labelled.items()]


def _require(message: str, condition: Callable[..., Any], *tensors: tf.Tensor) -> None:
    """Check values that are known while tracing. Others are not worth a wait for the GPU."""
    values = [tf.get_static_value(tensor) for tensor in tensors]
    if all(value is not None for value in values) and not np.all(condition(*values)):
        raise ValueError(message.format(*(np.array2string(v, precision=6) for v in values)))


def _matrix(*rows: list[Any]) -> tf.Tensor:
    """Build [...,4,4] from numbers and tensors that broadcast to [...]."""
    entries = [entry for row in rows for entry in row]
    zero = sum(tf.zeros_like(entry) for entry in entries if tf.is_tensor(entry))
    return tf.stack([tf.stack([entry + zero for entry in row], -1) for row in rows], -2)


def _require_depth_range(function: str, near: tf.Tensor, far: tf.Tensor) -> None:
    message = function + ": near and far must satisfy 0 < near < far, got {} and {}"
    _require(message, lambda n, f: (n > 0) & (n < f), near, far)


def _depth_row(near: tf.Tensor, far: tf.Tensor) -> list[Any]:
    """The row that maps -near to -w and -far to w. In this form, far may be infinite."""
    ratio = near / far
    return [0, 0, -(1 + ratio) / (1 - ratio), -2 * near / (1 - ratio)]


@entry_point
def look_at(eye: Any, target: Any, up: Any = (0, 1, 0)) -> tf.Tensor:
    """Return the view matrix of a camera at `eye` [B,3] that faces `target` [B,3].

    `up` [B,3] is the direction that should appear upward. It must not lie along the line of sight.
    """
    eye, target, up = _convert("look_at", 3, eye=eye, target=target, up=up)
    _require(
        "look_at: eye and target must differ, and up must not lie along the line between them, "
        "got {}, {} and {}; for a view from above, try up=(0, 0, -1)",
        lambda e, t, u: np.cross(e - t, u).any(axis=-1),
        *(eye, target, up),
    )
    back = _vectors.normalize(eye - target)
    right = _vectors.normalize(_vectors.cross(up, back))
    axes = (right, _vectors.cross(back, right), back)
    rows = ([*tf.unstack(axis, 3, axis=-1), -_vectors.dot(axis, eye)[..., 0]] for axis in axes)
    return _matrix(*rows, [0, 0, 0, 1])


@entry_point
def perspective(fov_y: Any, aspect: Any, near: Any, far: Any) -> tf.Tensor:
    """Return a perspective projection.

    Args:
        fov_y: [B] the full vertical field of view, in radians.
        aspect: [B] the image's width over its height.
        near: [B] the distance of the near plane, in scene units.
        far: [B] that of the far plane. It may be infinite.
    """
    fov_y, aspect, near, far = _convert(
        "perspective", fov_y=fov_y, aspect=aspect, near=near, far=far
    )
    message = "perspective: fov_y must lie between 0 and pi, got {}; give it in radians"
    _require(message, lambda angle: (angle > 0) & (angle < math.pi), fov_y)
    _require("perspective: aspect must be positive, got {}", lambda ratio: ratio > 0, aspect)
    _require_depth_range("perspective", near, far)
    focal = 1 / tf.tan(fov_y / 2)
    return _matrix(
        [focal / aspect, 0, 0, 0], [0, focal, 0, 0], _depth_row(near, far), [0, 0, -1, 0]
    )


@entry_point
def orthographic(left: Any, right: Any, bottom: Any, top: Any, near: Any, far: Any) -> tf.Tensor:
    """Return the projection that shows a box of view space. All are [B], in scene units."""
    left, right, bottom, top, near, far = _convert(
        "orthographic", left=left, right=right, bottom=bottom, top=top, near=near, far=far
    )
    width, height, depth = right - left, top - bottom, far - near
    message = "orthographic: the box must not be flat, got a width of {}, height {} and depth {}"
    _require(message, lambda w, h, d: (w != 0) & (h != 0) & (d != 0), width, height, depth)
    return _matrix(
        [2 / width, 0, 0, -(right + left) / width],
        [0, 2 / height, 0, -(top + bottom) / height],
        [0, 0, -2 / depth, -(far + near) / depth],
        [0, 0, 0, 1],
    )


@entry_point
def from_opencv(K: Any, rotation: Any, translation: Any, size: Any, near: Any, far: Any) -> Camera:
    """Return the camera that draws each point at the pixel where OpenCV projects it.

    OpenCV's camera looks down +z with y down, and its pixel centres lie at whole numbers.

    Args:
        K: [B,3,3] the intrinsic matrix, in pixels.
        rotation: [B,3,3], and
        translation: [B,3] take the scene to the camera: `rotation @ p + translation`.
        size: (height, width) of the image that `K` describes.
        near: [B] the distance of the near plane, in scene units.
        far: [B] that of the far plane. It may be infinite.
    """
    k, rotation = _convert("from_opencv", 3, 3, K=K, rotation=rotation)
    (translation,) = _convert("from_opencv", 3, translation=translation)
    near, far = _convert("from_opencv", near=near, far=far)
    _require_depth_range("from_opencv", near, far)
    height, width = (tf.cast(n, tf.float32) for n in _inputs.as_size("from_opencv: size", size))

    def view_row(i: int, sign: int) -> list[tf.Tensor]:
        return [*(sign * rotation[..., i, j] for j in range(3)), sign * translation[..., i]]

    view = _matrix(view_row(0, 1), view_row(1, -1), view_row(2, -1), [0, 0, 0, 1])
    fx, skew, cx, fy, cy = (k[..., i, j] for i, j in ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2)))
    projection = _matrix(
        [2 * fx / width, -2 * skew / width, 1 - (2 * cx + 1) / width, 0],
        [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
        _depth_row(near, far),
        [0, 0, -1, 0],
    )
    return Camera(view, projection)
