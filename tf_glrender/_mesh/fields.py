"""Turns the fields of records into tensors, and checks that their batches and channels agree."""

from collections.abc import Callable, Collection
from typing import Any

from tf_glrender._core.backend import Tensor
from tf_glrender._core.batches import check_batches, common_extent
from tf_glrender._core.checks import check_shape, shape_of
from tf_glrender._core.conversion import as_color, as_double, as_float
from tf_glrender._core.indices import as_indices
from tf_glrender._core.protocol import Extent
from tf_glrender._core.records import defaults_of, fields_of
from tf_glrender._mesh import origin
from tf_glrender._mesh.records import MAPS
from tf_glrender._mesh.tree import Converted
from tf_glrender._textures.preparing import as_texels, check_texels

Axes = tuple[int | str, ...]

# The axes of each tensor field, after its optional batch axis.
AXES: dict[str, Axes] = {
    "vertices": ("V", 3),
    "triangles": ("T", 3),
    "colors": ("V", "C"),
    "normals": ("V", 3),
    "tangents": ("V", 4),
    "uv": ("V", 2),
    "transform": (2, 3),
    "index": ("I",),
    "transforms": ("I", 4, 4),
    "view": (4, 4),
    "projection": (4, 4),
    "coefficients": ("N", "C"),
    **dict.fromkeys(("texture", *MAPS, "background", "image"), ("H", "W", "C")),
    **dict.fromkeys(("direction", "position", "target"), (3,)),
    **dict.fromkeys(("color", "diffuse", "specular", "emission", "base_color"), ("C",)),
    **dict.fromkeys(("falloff", "inner_angle", "outer_angle", "shininess", "metallic"), ()),
    **dict.fromkeys(("roughness", "opacity", "alpha_cutoff"), ()),
    **dict.fromkeys(("normal_scale", "occlusion_strength"), ()),
}


def converter_for(name: str, in_doubles: bool) -> Callable[[str, Any], Tensor]:
    """Return the function that converts a field. `in_doubles` is `origin.needs_doubles`."""
    if in_doubles and name in origin.PLACES:
        return as_double
    if name in ("triangles", "index"):
        return as_indices
    return as_color if AXES[name][-1:] == ("C",) else as_float


class Fields:
    """Those of one call. A value that serves several times becomes one tensor."""

    def __init__(self, in_doubles: bool) -> None:
        self._in_doubles = in_doubles
        self._converted: dict[tuple[int, str], tuple[Any, Tensor]] = {}
        self.batched: dict[str, Tensor] = {}
        self.colors: dict[str, Tensor] = {}  # Those that have the scene's channels, or 1.

    def tensor(
        self, label: str, name: str, value: Any, axes: Axes | None = None, *, is_pbr: bool = False
    ) -> Tensor:
        """`is_pbr` is for a colour that may have alpha, or a texture of a PbrMaterial."""
        key, axes = (id(value), name), AXES[name] if axes is None else axes
        if key not in self._converted:
            # Holding the value keeps its id from being reused.
            self._converted[key] = value, self._convert(label, name, value, axes)
        tensor = self._converted[key][1]
        if axes[-1:] == ("C",) and (shape := shape_of(tensor)):
            if not is_pbr:
                self.colors[label] = tensor
            elif shape[-1] not in (None, 1, 3, 4):
                raise ValueError(
                    f"render_mesh: with a PbrMaterial, {label} must have 1, 3 or 4 channels, got "
                    f"shape {shape}; give RGB or RGBA"
                )
        return tensor

    def record(self, label: str, record: Any, skipped: Collection[str] = ()) -> Converted:
        """A field at its default is left out, since the operation knows those."""
        defaults, found = defaults_of(record), {}
        for name, value in fields_of(record).items():
            if name not in AXES or name in skipped:
                found[name] = value
            elif name not in defaults or not _is_default(value, defaults[name]):
                is_pbr = name == "base_color"
                found[name] = self.tensor(f"{label}.{name}", name, value, is_pbr=is_pbr)
        return Converted(type(record), label, found)

    def batch(self) -> Extent | None:
        """Return the extent of the batch axis, or None if no tensor has one."""
        check_batches("render_mesh", {k: shape_of(x)[0] for k, x in self.batched.items()})
        return common_extent(self.batched.values(), 0) if self.batched else None

    def _convert(self, label: str, name: str, value: Any, axes: Axes) -> Tensor:
        full = f"render_mesh: {label}"
        tensor = (as_texels if name == "texture" else converter_for(name, self._in_doubles))(
            full, value
        )
        shape = shape_of(tensor)
        if name in ("texture", "image"):
            check_texels(full, tensor)
        elif shape or axes != ("C",):
            check_shape(full, tensor, *axes)
        if len(shape) > len(axes):
            self.batched[label] = tensor
        return tensor


def require_equal(
    tensors: dict[str, Tensor], axis: int | dict[str, int], ignored: tuple[Any, ...], remedy: str
) -> None:
    """Raise unless they have one extent on an axis. Tensors that are None do not count."""
    shapes = {label: shape_of(tensor) for label, tensor in tensors.items() if tensor is not None}
    extents = {x[axis if isinstance(axis, int) else axis[k]]: k for k, x in shapes.items()}
    labels = [label for extent, label in extents.items() if extent not in ignored]
    if len(labels) > 1:
        first, second = (f"{label} has shape {shapes[label]}" for label in labels[:2])
        raise ValueError(f"render_mesh: {first}, but {second}; {remedy}")


def _is_default(value: Any, default: Any) -> bool:
    return value is None or (isinstance(value, int | float) and value == default)
