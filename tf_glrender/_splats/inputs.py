"""Checks what `render_splats` is given, and makes the operation's tensors of it."""

from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_shape, may_match, shape_of
from tf_glrender._core.conversion import as_color, as_double, as_float, has_dtype
from tf_glrender._core.protocol import Extent
from tf_glrender._core.records import restored
from tf_glrender._core.sizes import empty
from tf_glrender._splats.records import HARMONIC_COUNTS, Splats

_AXES: dict[str, tuple[int | str, ...]] = {
    "splats.means": ("N", 3),
    "splats.scales": ("N", 3),
    "splats.rotations": ("N", 4),
    "splats.opacities": ("N",),
    "splats.colors": ("N", "C"),
    "splats.harmonics": ("N", "K", 3),
    "camera.view": (4, 4),
    "camera.projection": (4, 4),
    "depth_limit": ("H", "W", 1),
}
_REMEDIES = {
    "splats.rotations": "give quaternions (w, x, y, z)",
    "depth_limit": 'pass the "depth" of render_mesh as it is',
}


def gather_inputs(
    splats: Any, camera: Any, size: tuple[Extent, Extent], depth_limit: Any, background: Any
) -> dict[str, Any]:
    """Return the arguments of `RenderSplats` that stand for these."""
    if (record := restored(splats, Splats)) is None:
        raise TypeError(f"render_splats: splats must be a Splats, got {type(splats).__name__}")
    if getattr(camera, "_fields", None) != ("view", "projection"):
        raise TypeError(f"render_splats: camera must be a Camera, got {type(camera).__name__}")
    given = {f"splats.{name}": value for name, value in record[0].items()}
    given |= {"camera.view": camera.view, "camera.projection": camera.projection}
    given |= {} if depth_limit is None else {"depth_limit": depth_limit}
    in_doubles = has_dtype(camera.view, "float64")
    tensors = {name: _convert(name, value, in_doubles) for name, value in given.items()}
    _check_together(tensors, size, background)

    found: dict[str, Any] = {name.rpartition(".")[2]: each for name, each in tensors.items()}
    if in_doubles:
        found["means"], found["view"] = _move_to_origin(found["means"], found["view"])
    found["depth_limit"] = (
        empty((*size, 0)) if depth_limit is None else backend.stop_gradient(found["depth_limit"])
    )
    if "harmonics" in found:
        return found | {"colors": found["harmonics"], "harmonics": "true"}
    *leading, channels = backend.extents(found["colors"])
    colors = backend.reshape(found["colors"], [*leading, 1, channels])
    return found | {"colors": colors, "harmonics": "false"}


def _convert(name: str, value: Any, in_doubles: bool) -> Tensor:
    is_double = in_doubles and name in ("splats.means", "camera.view")
    convert: Any = as_double if is_double else as_color if name == "splats.colors" else as_float
    label = f"render_splats: {name}"
    return check_shape(label, convert(label, value), *_AXES[name], remedy=_REMEDIES.get(name, ""))


def _check_together(tensors: dict[str, Tensor], size: Any, background: Any) -> None:
    shapes = {name: shape_of(tensor) for name, tensor in tensors.items()}
    own = {name: shape[-len(_AXES[name]) :] for name, shape in shapes.items()}
    count = own["splats.means"][0]
    for name, shape in own.items():
        if name.startswith("splats") and not may_match([count], shape[:1]):
            remedy = "; drop its last axis" if name == "splats.opacities" and shape == [1] else ""
            raise ValueError(
                f"render_splats: {name} has shape {shapes[name]}, but splats.means holds {count} "
                f"Gaussians{remedy}"
            )
    if "splats.harmonics" in own and own["splats.harmonics"][1] not in (None, *HARMONIC_COUNTS):
        raise ValueError(
            "render_splats: splats.harmonics must have shape [B, N, K, 3] with K = 1, 4, 9 or 16, "
            f"got {shapes['splats.harmonics']}"
        )
    known = [side if isinstance(side, int) else None for side in size]
    if "depth_limit" in own and not may_match(own["depth_limit"][:2], known):
        raise ValueError(
            f"render_splats: depth_limit has shape {shapes['depth_limit']}, but size is {known}"
        )
    batches = {name: shape[0] for name, shape in shapes.items() if len(shape) > len(own[name])}
    if background is not None and len(shape_of(background)) > 3:
        batches["background"] = shape_of(background)[0]
    check_batches("render_splats", batches)


def _move_to_origin(means: Tensor, view: Tensor) -> tuple[Tensor, Tensor]:
    """Return both in float32, with each camera at the origin. The pictures do not depend on it."""
    turn, shift = view[..., :3, :3], view[..., :3, 3:]
    squares = backend.clip(backend.sum(turn * turn, -1, keepdims=True), 1e-300)
    eye = backend.stop_gradient(-backend.sum(turn * shift / squares, -2, keepdims=True))
    moved = view[..., 3:] + backend.sum(view[..., :3] * eye, -1, keepdims=True)
    view = backend.concat([view[..., :3], moved], -1)
    return backend.cast(means - eye, "float32"), backend.cast(view, "float32")
