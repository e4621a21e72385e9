"""Draws a whole mesh through a camera."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import control_flow_util

from tf_glrender import _ops, _vectors
from tf_glrender._inputs import as_color, as_float, as_indices, as_size, check_shape
from tf_glrender._mesh import Mesh
from tf_glrender._primitives import Fragments, interpolate, rasterize
from tf_glrender._tracing import without_autograph
from tf_glrender.cameras import Camera

OUTPUTS = ("color", "normal", "depth", "mask", "triangle_id")

# The axes of each input, after its optional batch axis.
_AXES: dict[str, tuple[int | str, ...]] = {
    "vertices": ("V", 3),
    "triangles": ("T", 3),
    "colors": ("V", "C"),
    "normals": ("V", 3),
    "view": (4, 4),
    "projection": (4, 4),
    "background": ("H", "W", "C"),
}

_NO_MASK_GRADIENT = (
    "render_mesh: the mask has no gradient, because it changes only at edges; wrap it in "
    "tf.stop_gradient, or fit color, normal or depth"
)


@without_autograph
def render_mesh(
    mesh: Mesh,
    camera: Camera,
    size: Any,
    *,
    outputs: Iterable[str] = ("color",),
    background: Any = 0.0,
    engine: str = "auto",
) -> dict[str, tf.Tensor]:
    """Draw a mesh, and return the images named in `outputs`.

    - "color" [B,H,W,C]: the vertex colours, unlit. White, with C = 3, for a mesh without them.
    - "normal" [B,H,W,3]: unit length, in view space. Smooth, unless the mesh has its own.
    - "depth" [B,H,W,1]: the distance along the view axis, in scene units.
    - "mask" [B,H,W,1]: 1 on the mesh.
    - "triangle_id" [B,H,W]: int32, -1 on the background.

    Normal, depth and mask are 0 on the background. Colour, normal and depth are differentiable
    inside each triangle, with respect to the mesh, the camera and the background. Differentiating
    the mask raises.

    Args:
        mesh: the mesh.
        camera: the camera.
        size: (height, width), as ints or a tensor.
        outputs: the names of the images to make.
        background: the colour behind the mesh: a number, [C], [H,W,C] or [B,H,W,C].
        engine: "gl" or "auto".
    """
    outputs = check_outputs("render_mesh: outputs", outputs)
    size = as_size("render_mesh: size", size)
    given = _convert(mesh, camera, background)
    if mesh.texture is not None and "color" in outputs:
        raise NotImplementedError(
            "render_mesh: mesh.texture cannot be drawn; pass mesh._replace(texture=None) for the "
            "vertex colours, or render mesh.uv as colors and look the texture up yourself"
        )

    # A vertex that is not finite must reach the rasterizer as it is, which drops its triangles,
    # but not the camera's gradient, where 0 * NaN would spread.
    vertices = given["vertices"]
    finite = tf.reduce_all(tf.math.is_finite(vertices), axis=-1, keepdims=True)
    points = tf.concat([tf.where(finite, vertices, 0.0), tf.ones_like(vertices[..., :1])], -1)
    in_view = _vectors.transform(given["view"], points)
    positions = tf.where(finite, _vectors.transform(given["projection"], in_view), math.nan)
    positions = _broadcast_batch(positions, given)
    fragments = rasterize(positions, given["triangles"], size, engine=engine)

    makers: dict[str, Callable[[], tf.Tensor]] = {
        "color": lambda: _color(given, fragments),
        "normal": lambda: _normal(given, fragments),
        "depth": lambda: interpolate(-in_view[..., 2:3], fragments),
        "mask": lambda: _refuse_gradient(tf.cast(_covered(fragments), tf.float32), positions),
        "triangle_id": lambda: fragments.triangle_id,
    }
    return {name: makers[name]() for name in outputs}


def check_outputs(label: str, outputs: Iterable[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A single name may stand alone."""
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not names or any(name not in OUTPUTS for name in names):
        raise ValueError(f"{label} must be one or more of {OUTPUTS}, got {outputs!r}")
    return names


def check_types(function: str, mesh: Mesh, camera: Camera) -> None:
    """Compare fields and not classes, because a SavedModel gives back plain named tuples."""
    for name, value, kind in (("mesh", mesh, Mesh), ("camera", camera, Camera)):
        if getattr(value, "_fields", None) != kind._fields:
            raise TypeError(
                f"{function}: {name} must be a {kind.__name__}, got {type(value).__name__}; "
                f"use glr.{kind.__name__}({', '.join(kind._fields[:2])})"
            )


def converter_for(name: str) -> Callable[[str, Any], tf.Tensor]:
    """Return the function that converts a field of `Mesh` or `Camera`, or the background."""
    if name == "triangles":
        return as_indices
    return as_color if name in ("colors", "texture", "background") else as_float


def _convert(mesh: Mesh, camera: Camera, background: Any) -> dict[str, tf.Tensor]:
    """Return the inputs that are present, as tensors whose shapes agree."""
    check_types("render_mesh", mesh, camera)
    values = mesh._asdict() | camera._asdict() | {"background": background}
    given = {}
    for name, axes in _AXES.items():
        label, value = f"render_mesh: {name}", values[name]
        if value is None and name in ("colors", "normals"):
            continue
        given[name] = converter_for(name)(label, value)
        if name != "background" or given[name].shape.rank > 1:
            check_shape(label, given[name], *axes)

    counts = {n: given[n].shape[-2] for n in ("vertices", "colors", "normals") if n in given}
    _require_equal(given, counts, (None,), "give one row for each vertex")
    batches = {name: tensor.shape[0] for name, tensor in given.items() if _has_batch(name, tensor)}
    _require_equal(given, batches, (None, 1), "give them the same batch, or a batch of 1 to share")
    return given


def _has_batch(name: str, tensor: tf.Tensor) -> bool:
    return tensor.shape.rank > len(_AXES[name])


def _require_equal(
    given: dict[str, tf.Tensor], extents: dict[Any, Any], ignored: tuple[Any, ...], remedy: str
) -> None:
    names = list({n: name for name, n in extents.items() if n not in ignored}.values())
    if len(names) > 1:
        first, second = (f"{name} has shape {given[name].shape.as_list()}" for name in names[:2])
        raise ValueError(f"render_mesh: {first}, but {second}; {remedy}")


def _broadcast_batch(positions: tf.Tensor, given: dict[str, tf.Tensor]) -> tf.Tensor:
    """Give the positions a batch that only the shading has, so that all outputs share it."""
    for name in ("colors", "normals", "background"):
        tensor = given.get(name)
        has_it = positions.shape.rank == 3 and positions.shape[0] not in (None, 1)
        if tensor is not None and _has_batch(name, tensor) and not has_it:
            positions += tf.zeros([tf.shape(tensor)[0], 1, 1])
    return positions


def _covered(fragments: Fragments) -> tf.Tensor:
    return tf.not_equal(fragments.raw_triangle_id, tf.uint32.max)[..., None]


def _color(given: dict[str, tf.Tensor], fragments: Fragments) -> tf.Tensor:
    colors, background = given.get("colors"), given["background"]
    if colors is None:
        colors = tf.ones_like(given["vertices"])
    color = interpolate(colors, fragments)
    for wanted, extent in zip(color.shape[::-1], background.shape[::-1], strict=False):
        if wanted is not None and extent not in (None, 1, wanted):
            raise ValueError(
                f"render_mesh: background of shape {background.shape.as_list()} does not fit "
                f"images of shape {color.shape.as_list()}; give a number, [C] or an image"
            )
    return tf.where(_covered(fragments), color, background)


def _normal(given: dict[str, tf.Tensor], fragments: Fragments) -> tf.Tensor:
    normals = given.get("normals")
    if normals is None:
        sums = _ops.call("VertexNormals", vertices=given["vertices"], triangles=given["triangles"])
        normals = _vectors.normalize(sums["normals"])
    in_view = _vectors.transform(_vectors.normal_matrix(given["view"][..., :3, :3]), normals)
    return _vectors.normalize(interpolate(in_view, fragments))


@tf.custom_gradient
def _refuse_gradient(mask: tf.Tensor, positions: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
    """Return the mask, tied to the positions by a gradient that raises."""

    def gradient(upstream: tf.Tensor) -> tuple[None, tf.Tensor]:
        graph = tf.compat.v1.get_default_graph()
        if tf.executing_eagerly() or control_flow_util.GraphOrParentsInXlaContext(graph):
            raise NotImplementedError(_NO_MASK_GRADIENT)
        # Saving a function, or calling it under a tape, traces the gradient of all its outputs,
        # wanted or not. So only a gradient that really arrives may raise. If XLA later compiles
        # this graph it drops the assertion, and the NaN remains.
        unused = tf.reduce_all(tf.equal(upstream, 0))
        with tf.control_dependencies([tf.Assert(unused, [_NO_MASK_GRADIENT])]):
            return None, tf.zeros_like(positions) + tf.where(unused, 0.0, math.nan)

    return tf.identity(mask), gradient
