"""The two steps of drawing a mesh: find what each pixel sees, then read values from there."""

from typing import Any, NamedTuple

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import may_match, shape_of
from tf_glrender._core.conversion import as_float, is_on_host
from tf_glrender._core.entry import entry_point, repeatable
from tf_glrender._core.indices import NO_INDEX, as_indices, check_indices, count_rows
from tf_glrender._core.sizes import as_size, size_carrier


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

    raw_triangle_id: Tensor
    barycentrics: Tensor
    depth: Tensor
    positions: Tensor
    triangles: Tensor

    @property
    def triangle_id(self) -> Tensor:
        """int32 [B,H,W]: the index of the visible triangle; -1 on the background."""
        return _signed(self.raw_triangle_id)


@entry_point
def _signed(ids: Tensor) -> Tensor:
    return backend.bitcast(backend.convert(ids), "int32")


_FIELD_TYPES = ("uint32", "float32", "float32", "float32", "uint32")


def as_fragments(label: str, value: Any) -> Fragments:
    """Return Fragments of tensors. A SavedModel gives back a plain named tuple."""
    if getattr(value, "_fields", None) != Fragments._fields:
        raise TypeError(f"{label} must be the result of rasterize, got {type(value).__name__}")
    if type(value) is Fragments and all(map(backend.is_ready, value, _FIELD_TYPES)):
        return value
    return Fragments(
        *(
            (as_indices if "triangle" in name else as_float)(f"{label}.{name}", field)
            for name, field in zip(Fragments._fields, value, strict=True)
        )
    )


def covered(fragments: Fragments) -> Tensor:
    """Return float32 [B,H,W,1]: 1 on a triangle, and 0 on the background."""
    return backend.cast(fragments.raw_triangle_id != NO_INDEX, "float32")[..., None]


@repeatable
def rasterize(
    positions: Any,
    triangles: Any,
    size: Any,
    *,
    cull: str = "none",
    behind: Fragments | None = None,
    engine: str = "auto",
) -> Fragments:
    """Find the nearest triangle at each pixel centre.

    Barycentrics and depth are differentiable with respect to `positions` inside each triangle.
    `edge_gradients` and `antialias` add the term for pixels that change triangle.

    Args:
        positions: [B,V,4] in OpenGL's clip space: y is up, and -w <= x, y, z <= w is visible.
        triangles: [T,3] or [B,T,3] vertex indices. A triangle with a negative index is padding.
        size: (height, width), as ints or a tensor.
        cull: "none", "back" or "front": the faces to leave out. The front is counter-clockwise.
        behind: earlier fragments, to peel the next layer: the triangle that comes after theirs by
            depth, and then by index.
        engine: "compute", "gl" or "auto".
    """
    positions = as_float("rasterize: positions", positions)
    indices = as_indices("rasterize: triangles", triangles)
    if backend.is_tracing() or (indices is not triangles and is_on_host(triangles)):
        check_indices("rasterize: triangles", triangles, count_rows(positions))
    front = {}
    if behind is not None:
        behind = as_fragments("rasterize: behind", behind)
        front = {
            "behind_triangle_id": behind.raw_triangle_id,
            "behind_depth": backend.stop_gradient(behind.depth),
        }
    results = operations.call(
        "RasterizeBehind" if front else "Rasterize",
        gradient_name="RasterizeGradient",
        positions=positions,
        triangles=indices,
        size=size_carrier(*as_size("rasterize: size", size)),
        cull=cull,
        engine=engine,
        depth_range="full",
        **front,
    )
    return Fragments(
        results["triangle_id"], results["barycentrics"], results["depth"], positions, indices
    )


@repeatable
def interpolate(attributes: Any, fragments: Fragments, triangles: Any = None) -> Tensor:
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
    attributes, fragments, triangles = _convert("interpolate", attributes, fragments, triangles)
    results = operations.call(
        "Interpolate",
        attributes=attributes,
        triangles=triangles,
        triangle_id=fragments.raw_triangle_id,
        barycentrics=fragments.barycentrics,
    )
    return results["image"]


@repeatable
def pixel_derivatives(attributes: Any, fragments: Fragments, triangles: Any = None) -> Tensor:
    """Return how fast the result of `interpolate` changes across the image, within each triangle.

    It takes the same arguments, and is differentiable with respect to attributes and positions.

    Returns:
        float32 [B,H,W,C,2]: the change for a column step, then for a row step; 0 on the background.
    """
    attributes, fragments, triangles = _convert(
        "pixel_derivatives", attributes, fragments, triangles
    )
    results = operations.call(
        "PixelDerivatives",
        positions=fragments.positions,
        triangles=fragments.triangles,
        attributes=attributes,
        attribute_triangles=triangles,
        triangle_id=fragments.raw_triangle_id,
    )
    return results["derivatives"]


def _convert(
    function: str, attributes: Any, fragments: Any, triangles: Any
) -> tuple[Tensor, Fragments, Tensor]:
    attributes = as_float(f"{function}: attributes", attributes)
    fragments = as_fragments(f"{function}: fragments", fragments)
    drawn, positions = fragments.triangles, fragments.positions
    if triangles is None:
        given, needed = count_rows(attributes), count_rows(positions)
        if given is not None and needed is not None and given < needed:
            raise ValueError(
                f"{function}: attributes has shape {shape_of(attributes)}, but "
                f"fragments.positions has shape {shape_of(positions)}; give one row for "
                "each vertex, or pass triangles= for attributes with indices of their own"
            )
        return attributes, fragments, drawn
    indices, triangles = triangles, as_indices(f"{function}: triangles", triangles)
    if not may_match(shape_of(triangles)[-2:-1], shape_of(drawn)[-2:-1]):
        raise ValueError(
            f"{function}: triangles has shape {shape_of(triangles)}, but fragments.triangles "
            f"has shape {shape_of(drawn)}; give one for each triangle that was drawn"
        )
    check_indices(f"{function}: triangles", indices, count_rows(attributes))
    return attributes, fragments, triangles
