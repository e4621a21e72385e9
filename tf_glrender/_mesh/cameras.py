"""Camera matrices. `tf_glrender.cameras` publishes them, and gives their conventions."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape, may_match, shape_of
from tf_glrender._core.conversion import as_double, has_dtype
from tf_glrender._core.entry import entry_point
from tf_glrender._core.sizes import as_size
from tf_glrender._mesh import vectors

# float32 loses a view if its rounding is this share of what is seen: a pixel in two thousand.
_LOST_SHARE = 5e-4


class Camera(NamedTuple):
    """A point p appears at `projection @ view @ p` in clip space.

    Attributes:
        view: [B,4,4] from the scene to view space, where the camera looks down -z and y is up.
        projection: [B,4,4] from view space to clip space.
    """

    view: Any
    projection: Any


def _convert(function: str, *axes: int, **arguments: Any) -> list[Tensor]:
    labelled = {f"{function}: {name}": value for name, value in arguments.items()}
    return [check_shape(k, as_double(k, v), *axes) for k, v in labelled.items()]


def _require(message: str, condition: Callable[..., Any], *tensors: Tensor) -> None:
    """Check values that are known while tracing. Others are not worth a wait for the GPU."""
    values: list[Any] = [backend.known_value(tensor) for tensor in tensors]
    if all(value is not None for value in values) and not np.all(condition(*values)):
        raise ValueError(message.format(*(np.array2string(v, precision=6) for v in values)))


def _choose_type(
    function: str, dtype: Any, given: Sequence[Any] = (), in_views: Any = None, *tensors: Tensor
) -> str:
    """`in_views(*tensors)` is how far the view is from the origin, in the sizes of what it shows.

    It counts only if the arguments that place the view, `given`, were not float32 already.
    """
    if dtype is not None:
        with contextlib.suppress(TypeError):
            if (name := backend.dtype_name(dtype)) in ("float32", "float64"):
                return name
        raise TypeError(f"{function}: dtype must be float32 or float64, got {dtype!r}")
    if all(has_dtype(value, "float32") for value in given):
        return "float32"
    values = [backend.known_value(tensor) for tensor in tensors]
    is_lost = all(x is not None for x in values) and np.any(
        in_views(*values) * 2**-24 > _LOST_SHARE
    )
    return "float64" if is_lost else "float32"


def _matrix(dtype: str, *rows: list[Any]) -> Tensor:
    """Build [...,4,4] from numbers and tensors that broadcast to [...]."""
    entries = [entry for row in rows for entry in row]
    zero = sum(
        backend.zeros(backend.extents(x), "float64") for x in entries if backend.is_tensor(x)
    )
    return backend.cast(
        backend.stack([backend.stack([x + zero for x in row], -1) for row in rows], -2), dtype
    )


def _require_depth_range(function: str, near: Tensor, far: Tensor) -> None:
    message = function + ": near and far must satisfy 0 < near < far, got {} and {}"
    _require(message, lambda n, f: (n > 0) & (n < f), near, far)


def _depth_row(near: Tensor, far: Tensor, dtype: str) -> list[Any]:
    """The row that maps -near to -w and -far to w. In this form, far may be infinite."""
    ratio = near / far
    excess = 2 * ratio / (1 - ratio)
    if dtype == "float32":  # Rounding 1 + excess up could bring the far plane halfway in.
        excess = excess - backend.stop_gradient(excess % 2**-23)
    return [0, 0, -1 - excess, -2 * near / (1 - ratio)]


@entry_point
def look_at(eye: Any, target: Any, up: Any = (0, 1, 0), *, dtype: Any = None) -> Tensor:
    """Return the view matrix of a camera at `eye` [B,3] that faces `target` [B,3].

    `up` [B,3] is the direction that should appear upward. Where it lies along the line of sight, -z
    serves, or +y for a camera that looks along z.
    """
    given = eye, target
    eye, target, up = _convert("look_at", 3, eye=eye, target=target, up=up)
    message = "look_at: eye and target must differ, got {} and {}"
    _require(message, lambda e, t: (e != t).any(axis=-1), eye, target)
    _require("look_at: up must not be zero, got {}", lambda u: u.any(axis=-1), up)

    def in_views(eye: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.abs(eye).max(axis=-1) / np.linalg.norm(eye - target, axis=-1)

    dtype = _choose_type("look_at", dtype, given, in_views, eye, target)
    back = vectors.normalize(eye - target)
    right = vectors.cross(up, back)
    # Beside an `up` that is an axis, even the least tilt is exact, and says which way is up.
    lengths = abs(up * backend.concat([back[..., 2:], back[..., :2]], -1))
    rounding = 1e-10 * backend.sum(lengths, axis=-1, keepdims=True)
    is_clear = backend.max(abs(right), axis=-1, keepdims=True) > rounding + 1e-30
    spare_up = backend.where(
        abs(back[..., 2:]) > 0.7, np.array([0, 1.0, 0]), np.array([0, 0, -1.0])
    )
    right = vectors.normalize(backend.where(is_clear, right, vectors.cross(spare_up, back)))
    axes = (right, vectors.cross(back, right), back)
    rows = ([*backend.unstack(axis, 3, -1), -vectors.dot(axis, eye)[..., 0]] for axis in axes)
    return _matrix(dtype, *rows, [0, 0, 0, 1])


@entry_point
def perspective(fov_y: Any, aspect: Any, near: Any, far: Any, *, dtype: Any = None) -> Tensor:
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
    dtype, focal = _choose_type("perspective", dtype), 1 / backend.tan(fov_y / 2)
    return _matrix(
        dtype,
        [focal / aspect, 0, 0, 0],
        [0, focal, 0, 0],
        _depth_row(near, far, dtype),
        [0, 0, -1, 0],
    )


@entry_point
def orthographic(
    left: Any, right: Any, bottom: Any, top: Any, near: Any, far: Any, *, dtype: Any = None
) -> Tensor:
    """Return the projection that shows a box of view space. All are [B], in scene units."""
    given = left, right, bottom, top
    left, right, bottom, top, near, far = _convert(
        "orthographic", left=left, right=right, bottom=bottom, top=top, near=near, far=far
    )
    width, height, depth = right - left, top - bottom, far - near
    message = "orthographic: the box must not be flat, got a width of {}, height {} and depth {}"
    _require(message, lambda w, h, d: (w != 0) & (h != 0) & (d != 0), width, height, depth)

    def in_views(left: Any, bottom: Any, width: Any, height: Any) -> np.ndarray:
        return np.maximum(np.abs(left / width), np.abs(bottom / height))

    return _matrix(
        _choose_type("orthographic", dtype, given, in_views, left, bottom, width, height),
        [2 / width, 0, 0, -(right + left) / width],
        [0, 2 / height, 0, -(top + bottom) / height],
        [0, 0, -2 / depth, -(far + near) / depth],
        [0, 0, 0, 1],
    )


def _without_column(tensor: Tensor, convert: Callable[[Tensor], Tensor] = lambda x: x) -> Tensor:
    """Convert vectors that come as OpenCV's columns, or alone. Return anything else as it is."""
    shape = shape_of(tensor)
    if shape[-1:] == [1] and may_match(shape[-2:], [3, 1]):
        return convert(tensor[..., 0])
    return convert(tensor) if may_match(shape, [3]) else tensor


def _from_axis_angle(vector: Tensor) -> Tensor:
    """[B,3] -> [B,3,3], by Rodrigues' formula. Near zero its two factors are series."""
    squared = vectors.dot(vector, vector)[..., None]
    is_small = squared < 1e-8
    usable = backend.where(is_small, np.float64(1), squared)
    angle = usable * backend.rsqrt(usable)
    first = backend.where(is_small, 1 - squared / 6, backend.sin(angle) / angle)
    second = backend.where(is_small, 0.5 - squared / 24, 2 * (backend.sin(angle / 2) / angle) ** 2)
    identity = backend.convert(np.eye(3))
    turn = vectors.cross(identity, vector[..., None, :])
    outer = vector[..., :, None] * vector[..., None, :]
    return (1 - second * squared) * identity + first * turn + second * outer


@entry_point
def rotation(axis_angle: Any, *, dtype: Any = None) -> Tensor:
    """Return [B,3,3], the turn about a vector [B,3] by its length in radians.

    It is counter-clockwise, seen from the vector's tip. The gradient is right at zero too.
    """
    (vector,) = _convert("rotation", 3, axis_angle=axis_angle)
    return backend.cast(_from_axis_angle(vector), _choose_type("rotation", dtype))


@entry_point
def from_opencv(
    K: Any, rotation: Any, translation: Any, size: Any, near: Any, far: Any, *, dtype: Any = None
) -> Camera:
    """Return the camera that draws each point at the pixel where OpenCV projects it.

    OpenCV's camera looks down +z with y down, and its pixel centres lie at whole numbers.

    Args:
        K: [B,3,3] the intrinsic matrix, in pixels.
        rotation: [B,3,3]; or OpenCV's `rvec`, as [B,3,1] or a lone [3].
        translation: [B,3]; or OpenCV's `tvec`, [B,3,1]. A point p of the scene lies at
            `rotation @ p + translation` before the camera.
        size: (height, width) of the image that `K` describes.
        near: [B] the distance of the near plane, in scene units.
        far: [B] that of the far plane. It may be infinite.
    """
    given = [translation]
    (k,) = _convert("from_opencv", 3, 3, K=K)
    rotation = _without_column(as_double("from_opencv: rotation", rotation), _from_axis_angle)
    remedy = "give a batch of rvec as rvec[..., None]"
    check_shape("from_opencv: rotation", rotation, 3, 3, remedy=remedy)
    translation = _without_column(as_double("from_opencv: translation", translation))
    check_shape("from_opencv: translation", translation, 3)
    near, far = _convert("from_opencv", near=near, far=far)
    _require_depth_range("from_opencv", near, far)
    height, width = (as_double("from_opencv: size", n) for n in as_size("from_opencv: size", size))

    def in_views(translation: np.ndarray, near: Any, far: Any) -> np.ndarray:
        return np.abs(translation).max(axis=-1) / np.sqrt(near * np.minimum(far, 1e4 * near))

    dtype = _choose_type("from_opencv", dtype, given, in_views, translation, near, far)

    def view_row(i: int, sign: int) -> list[Tensor]:
        return [*(sign * rotation[..., i, j] for j in range(3)), sign * translation[..., i]]

    view = _matrix(dtype, view_row(0, 1), view_row(1, -1), view_row(2, -1), [0, 0, 0, 1])
    fx, skew, cx, fy, cy = (k[..., i, j] for i, j in ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2)))
    projection = _matrix(
        dtype,
        [2 * fx / width, -2 * skew / width, 1 - (2 * cx + 1) / width, 0],
        [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
        _depth_row(near, far, dtype),
        [0, 0, -1, 0],
    )
    return Camera(view, projection)
