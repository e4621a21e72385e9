"""Turns the arguments of `render_mesh` into tensors whose shapes agree, or says what is wrong."""

import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_choice, check_flag, check_shape, shape_of
from tf_glrender._core.conversion import as_color, as_constant, as_double, as_float, is_list
from tf_glrender._core.declarations import choices_of
from tf_glrender._core.indices import as_indices, check_indices
from tf_glrender._mesh import origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.lights import LIGHTS, SphericalHarmonics
from tf_glrender._mesh.records import Material, Mesh

OUTPUTS = ("color", "normal", "depth", "mask", "triangle_id")

_MOST_SAMPLES = 64
_FILTERS = ("trilinear", *choices_of("Texture", "filter"))
_WRAPS = choices_of("Texture", "wrap")

# The axes of each tensor field, after its optional batch axis.
AXES: dict[str, tuple[int | str, ...]] = {
    "vertices": ("V", 3),
    "triangles": ("T", 3),
    "colors": ("V", "C"),
    "normals": ("V", 3),
    "uv": ("V", 2),
    "texture": ("H", "W", "C"),
    "view": (4, 4),
    "projection": (4, 4),
    "background": ("H", "W", "C"),
    "coefficients": ("N", "C"),
    **dict.fromkeys(("direction", "position"), (3,)),
    **dict.fromkeys(("color", "diffuse", "specular", "emission"), ("C",)),
    **dict.fromkeys(("falloff", "shininess"), ()),
}


def converter_for(name: str, in_doubles: bool) -> Callable[[str, Any], Tensor]:
    """Return the function that converts a field. `in_doubles` is `origin.needs_doubles`."""
    if in_doubles and name in origin.PLACES:
        return as_double
    if name == "triangles":
        return as_indices
    return as_color if AXES[name][-1:] == ("C",) else as_float


def check_outputs(label: str, outputs: Iterable[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A single name may stand alone."""
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not names or any(name not in OUTPUTS for name in names):
        raise ValueError(f"{label} must be one or more of {OUTPUTS}, got {outputs!r}")
    return names


def check_style(function: str, edges: Any, shading: Any, crease_angle: Any) -> None:
    check_choice(f"{function}: edges", edges, ("gradients", "antialias", "none"))
    check_choice(f"{function}: shading", shading, ("auto", "smooth", "flat", "creased"))
    if not isinstance(crease_angle, numbers.Real) or not 0 <= float(crease_angle) <= math.pi:
        raise ValueError(
            f"{function}: crease_angle must be a number from 0 to pi, got {crease_angle!r}; give "
            "it in radians"
        )


def sample_grid(label: str, samples: Any) -> tuple[int, int]:
    """Return the rows and columns of samples in a pixel, as near to a square as there is."""
    if not isinstance(samples, numbers.Integral) or isinstance(samples, bool):
        raise TypeError(f"{label} must be a Python int, got {samples!r}")
    count = int(samples)
    if not 1 <= count <= _MOST_SAMPLES:
        raise ValueError(f"{label} must be 1 to {_MOST_SAMPLES}, got {count}; 4, 9 or 16 is usual")
    rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
    return rows, count // rows


def as_kind(label: str, value: Any, *kinds: Any) -> Any:
    """Compare fields and not classes, because a SavedModel gives back plain named tuples."""
    for kind in kinds:
        if getattr(value, "_fields", None) == kind._fields:
            return kind(*value)
    name, fields = kinds[0].__name__, ", ".join(kinds[0]._fields[:2])
    expected = f"a {name}" if len(kinds) == 1 else "a light"
    remedy = f"glr.{name}({fields})" if len(kinds) == 1 else "those of glr.lights"
    raise TypeError(f"{label} must be {expected}, got {type(value).__name__}; use {remedy}")


def name_items(function: str, name: str, value: Any, *kinds: Any) -> dict[str, Any]:
    """Return one item, or those of a list, by what messages call them."""
    items = {f"{name}[{i}]": x for i, x in enumerate(value)} if is_list(value) else {name: value}
    return {label: as_kind(f"{function}: {label}", x, *kinds) for label, x in items.items()}


class SceneInputs:
    """The arguments, with tensors for fields.

    Attributes:
        materials: one for all meshes, or one for each. A field left at its default is None.
        is_on_black: whether the background is a plain 0, which need not be added.
        batched: every tensor that has a batch axis.
    """

    def __init__(
        self, mesh: Any, camera: Any, lights: Any, materials: Any, background: Any
    ) -> None:
        self._tensors: dict[str, tuple[str, Tensor]] = {}
        if is_list(mesh) and not any(hasattr(each, "_fields") for each in mesh):
            as_kind("render_mesh: mesh", mesh, Mesh)
        meshes = name_items("render_mesh", "mesh", mesh, Mesh)
        camera = as_kind("render_mesh: camera", camera, Camera)
        lamps = name_items(
            "render_mesh", "lights", [] if lights is None else lights, *LIGHTS.values()
        )
        records = [*meshes.values(), camera, *lamps.values()]
        self._in_doubles = origin.needs_doubles(x for r in records for x in r._asdict().items())
        self._given_normals = [each.normals for each in meshes.values()]
        self.meshes = [self._mesh(*item) for item in meshes.items()]
        self.camera = self._convert("camera", camera)
        self.lights = None if lights is None else [self._light(*item) for item in lamps.items()]
        named = name_items(
            "render_mesh", "materials", Material() if materials is None else materials, Material
        )
        self.materials = [self._material(*item) for item in named.items()]
        if len(self.materials) not in (1, len(self.meshes)):
            raise ValueError(
                f"render_mesh: mesh has {len(self.meshes)} items, but materials has "
                f"{len(self.materials)}; give one Material for all, or one for each"
            )
        self._require_equal(
            {k: t.shape[-1] for k, (name, t) in self._tensors.items() if AXES[name][-1:] == ("C",)},
            (None, 1),
            "give them the same channels, or 1 to share",
        )
        self.background = as_color("render_mesh: background", background)
        self.is_on_black = isinstance(background, int | float) and background == 0
        self._tensors["background"] = ("background", self.background)
        batched = {k: t for k, (name, t) in self._tensors.items() if len(t.shape) > len(AXES[name])}
        check_batches("render_mesh", {label: tensor.shape[0] for label, tensor in batched.items()})
        self.batched = list(batched.values())
        if self._in_doubles:
            self.meshes, self.camera, self.lights = origin.move_to_origin(
                self.meshes, self.camera, self.lights
            )

    def has_every_normal(self, index: int) -> bool:
        """Whether a mesh is known to have normals, of which none is zero."""
        given = self._given_normals[index]
        known = None if given is None else as_constant(given)
        return known is not None and bool((np.abs(known) @ np.ones(3, np.float32) > 1e-20).all())

    def _convert(self, owner: str, record: Any, optional: Iterable[str] = ()) -> Any:
        tensors = {}
        for name, value in record._asdict().items():
            if name not in AXES or (value is None and name in optional):
                continue
            label = f"render_mesh: {owner}.{name}"
            tensor = converter_for(name, self._in_doubles)(label, value)
            if AXES[name] == ("C",) and len(tensor.shape) == 0:
                tensor = tensor[None]
            tensors[name] = check_shape(label, tensor, *AXES[name])
            self._tensors[f"{owner}.{name}"] = (name, tensor)
        return record._replace(**tensors)

    def _mesh(self, label: str, mesh: Mesh) -> Mesh:
        given, mesh = mesh, self._convert(label, mesh, optional=Mesh._field_defaults)
        check_indices(f"render_mesh: {label}.triangles", given.triangles, mesh.vertices.shape[-2])
        if mesh.texture is not None and mesh.uv is None:
            raise ValueError(f"render_mesh: {label}.texture needs {label}.uv, got None")
        counts = {
            f"{label}.{name}": tensor.shape[-2]
            for name, tensor in mesh._asdict().items()
            if tensor is not None and AXES[name][0] == "V"
        }
        self._require_equal(counts, (None,), "give one row for each vertex")
        return mesh

    def _light(self, label: str, light: Any) -> Any:
        light = self._convert(label, light)
        is_harmonic = isinstance(light, SphericalHarmonics)
        if is_harmonic and light.coefficients.shape[-2] not in (1, 4, 9):
            raise ValueError(
                f"render_mesh: {label}.coefficients must have shape [B, N, C] with N = 1, 4 or 9, "
                f"got {shape_of(light.coefficients)}; give whole bands, up to the third"
            )
        return light

    def _material(self, label: str, material: Material) -> Material:
        check_choice(f"render_mesh: {label}.filter", material.filter, _FILTERS)
        check_choice(f"render_mesh: {label}.wrap", material.wrap, _WRAPS)
        check_flag(f"render_mesh: {label}.two_sided", material.two_sided)
        unset: dict[str, Any] = {
            name: None
            for name, value in material._asdict().items()
            if name in AXES
            and isinstance(value, int | float)
            and value == Material._field_defaults[name]
        }
        return self._convert(label, material._replace(**unset), optional=Material._fields)

    def _require_equal(
        self, extents: dict[str, Any], ignored: tuple[Any, ...], remedy: str
    ) -> None:
        labels = list({n: label for label, n in extents.items() if n not in ignored}.values())
        if len(labels) > 1:
            first, second = (f"{x} has shape {shape_of(self._tensors[x][1])}" for x in labels[:2])
            raise ValueError(f"render_mesh: {first}, but {second}; {remedy}")
