"""The two steps of drawing a mesh: find what each pixel sees, then read values from there."""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_glrender import _ops
from tf_glrender._inputs import as_float, as_indices, as_size
from tf_glrender._tracing import without_autograph


class Fragments(NamedTuple):
    """What each pixel sees. The batch axis is absent if no input of `rasterize` had one.

    Attributes:
        raw_triangle_id: `triangle_id` as uint32, the type that TensorFlow keeps on the GPU.
        barycentrics: [B,H,W,3] perspective-correct weights of the triangle's vertices, in their
            order; 0 on the background. Differentiable.
        depth: [B,H,W] z / w, from -1 to 1; 1 on the background. Differentiable.
        positions: the positions that were drawn.
        triangles: the triangles that were drawn, as uint32.
    """

    raw_triangle_id: tf.Tensor
    barycentrics: tf.Tensor
    depth: tf.Tensor
    positions: tf.Tensor
    triangles: tf.Tensor

    @property
    def triangle_id(self) -> tf.Tensor:
        """int32 [B,H,W]: the index of the visible triangle; -1 on the background."""
        return tf.bitcast(self.raw_triangle_id, tf.int32)


@without_autograph
def rasterize(
    positions: Any, triangles: Any, size: Any, *, cull: str = "none", engine: str = "auto"
) -> Fragments:
    """Find the nearest triangle at each pixel centre.

    Barycentrics and depth are differentiable with respect to `positions` inside each triangle.
    The gradient has no term for pixels that change triangle.

    Args:
        positions: [B,V,4] in OpenGL's clip space: y is up, and -w <= x, y, z <= w is visible.
        triangles: [T,3] or [B,T,3] vertex indices. A triangle with a negative index is padding.
        size: (height, width), as ints or a tensor.
        cull: "none", "back" or "front": the faces to leave out. The front is counter-clockwise.
        engine: "gl" or "auto".
    """
    positions = as_float("rasterize: positions", positions)
    triangles = as_indices("rasterize: triangles", triangles)
    results = _ops.call(
        "Rasterize",
        positions=positions,
        triangles=triangles,
        size=tf.zeros([0, *as_size("rasterize: size", size)]),
        cull=cull,
        engine=engine,
    )
    return Fragments(
        results["triangle_id"], results["barycentrics"], results["depth"], positions, triangles
    )


@without_autograph
def interpolate(attributes: Any, fragments: Fragments, triangles: Any = None) -> tf.Tensor:
    """Blend vertex attributes across the visible triangles.

    Differentiable with respect to `attributes`, and through the barycentrics to the positions.

    Args:
        attributes: [B,V,C], for any C.
        fragments: the result of `rasterize`.
        triangles: [T,3] or [B,T,3], for attributes with indices of their own, such as texture
            coordinates or one value for each face. By default, the triangles that were drawn.

    Returns:
        float32 [B,H,W,C]; 0 on the background.
    """
    # A SavedModel gives back a plain named tuple with the same fields.
    if getattr(fragments, "_fields", None) != Fragments._fields:
        kind = type(fragments).__name__
        raise TypeError(f"interpolate: fragments must be the result of rasterize, got {kind}")
    drawn = as_indices("interpolate: fragments.triangles", fragments.triangles)
    triangles = drawn if triangles is None else as_indices("interpolate: triangles", triangles)
    if not triangles.shape[-2:-1].is_compatible_with(drawn.shape[-2:-1]):
        raise ValueError(
            f"interpolate: triangles must have shape [B, {drawn.shape[-2]}, 3], got "
            f"{triangles.shape.as_list()}; give one for each triangle that was drawn"
        )
    results = _ops.call(
        "Interpolate",
        attributes=as_float("interpolate: attributes", attributes),
        triangles=triangles,
        triangle_id=as_indices("interpolate: fragments.triangle_id", fragments.raw_triangle_id),
        barycentrics=as_float("interpolate: fragments.barycentrics", fragments.barycentrics),
    )
    return results["image"]
