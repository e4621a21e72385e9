"""Turns the arguments of `render_mesh` into tensors whose shapes agree, or says what is wrong."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.batches import check_batches, common_extent
from tf_glrender._core.checks import check_choice, check_flag, check_shape, shape_of
from tf_glrender._core.conversion import as_color, as_constant, as_double, as_float, is_on_host
from tf_glrender._core.indices import as_indices, check_indices
from tf_glrender._core.protocol import Extent
from tf_glrender._core.records import restored
from tf_glrender._mesh import origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.lights import LIGHTS, SphericalHarmonics
from tf_glrender._mesh.naming import NamedScene, as_kind, name_items, name_scene
from tf_glrender._mesh.records import Instances, Material, Mesh
from tf_glrender._mesh.tree import Group, Lookup, Part, nodes_of
from tf_glrender._textures.preparing import as_texels, check_texels, kept_for, transformed
from tf_glrender._textures.records import FILTERS, WRAPS, Texture, wraps_of

Axes = tuple[int | str, ...]

# The axes of each tensor field, after its optional batch axis.
AXES: dict[str, Axes] = {
    "vertices": ("V", 3),
    "triangles": ("T", 3),
    "colors": ("V", "C"),
    "normals": ("V", 3),
    "uv": ("V", 2),
    "texture": ("H", "W", "C"),
    "transform": (2, 3),
    "index": ("I",),
    "transforms": ("I", 4, 4),
    "view": (4, 4),
    "projection": (4, 4),
    "background": ("H", "W", "C"),
    "coefficients": ("N", "C"),
    **dict.fromkeys(("direction", "position"), (3,)),
    **dict.fromkeys(("color", "diffuse", "specular", "emission"), ("C",)),
    **dict.fromkeys(("falloff", "shininess"), ()),
}

_PLAIN = Material(None, None, None, None)


def converter_for(name: str, in_doubles: bool) -> Callable[[str, Any], Tensor]:
    """Return the function that converts a field. `in_doubles` is `origin.needs_doubles`."""
    if in_doubles and name in origin.PLACES:
        return as_double
    if name in ("triangles", "index"):
        return as_indices
    return as_color if AXES[name][-1:] == ("C",) else as_float


class SceneInputs:
    """The arguments, with tensors for fields. A value that serves several times is one tensor.

    Attributes:
        root: the meshes, their materials and their instances.
        origin: [B,3], where the origin lay before a remote scene was moved there; or None.
        batch: the extent of the batch axis, or None if no tensor has one.
    """

    def __init__(
        self, mesh: Any, camera: Any, lights: Any, materials: Any, background: Any
    ) -> None:
        self._converted: dict[tuple[int, str], tuple[Any, Tensor]] = {}
        self._channels: dict[str, tuple[str, Tensor]] = {}
        self._batched: dict[str, Tensor] = {}
        self._checked_triangles: set[tuple[int, Any]] = set()
        scene = name_scene("render_mesh", mesh, materials)
        camera = as_kind("render_mesh: camera", camera, Camera)
        given = [] if lights is None else lights
        lamps = name_items("render_mesh", "lights", given, *LIGHTS.values())
        others = [field for each in (camera, *lamps.values()) for field in each._asdict().items()]
        self._in_doubles = origin.needs_doubles(scene.fields() + others)
        self.root = self._group(scene, _PLAIN)
        self.camera = self._record("camera", camera)
        self.lights = None if lights is None else [self._light(*item) for item in lamps.items()]
        colors = {label: tensor for label, (_, tensor) in self._channels.items()}
        _require_equal(colors, -1, (None, 1), "give them the same channels, or 1 to share")

        is_black = isinstance(background, int | float) and background == 0
        self.background = None if is_black else as_color("render_mesh: background", background)
        if self.background is not None and len(shape_of(self.background)) > 3:
            self._batched["background"] = self.background
        check_batches("render_mesh", {k: shape_of(x)[0] for k, x in self._batched.items()})
        self.batch = common_extent(self._batched.values(), 0) if self._batched else None
        self.origin = None
        if self._in_doubles:
            self.root, self.camera, self.lights, self.origin = origin.move_to_origin(
                self.root, self.camera, self.lights
            )

    def count_channels(self) -> Extent:
        """Return those of the colour. Meshes that have none of their own are white, with three."""
        parts = [node for node in nodes_of(self.root) if isinstance(node, Part)]
        is_lit = self.lights is not None
        count = common_extent(
            (x for name, x in self._channels.values() if is_lit or name != "specular"), -1
        )
        is_plain = all(part.mesh.colors is None and part.mesh.texture is None for part in parts)
        return 3 if is_plain and isinstance(count, int) and count == 1 else count

    def _tensor(self, label: str, name: str, value: Any, axes: Axes | None = None) -> Tensor:
        key, axes = (id(value), name), AXES[name] if axes is None else axes
        if key in self._converted:
            return self._converted[key][1]
        full = f"render_mesh: {label}"
        if name == "texture":
            tensor = check_texels(full, as_texels(full, value))
        else:
            tensor = converter_for(name, self._in_doubles)(full, value)
        shape = shape_of(tensor)
        if shape or axes != ("C",):
            check_shape(full, tensor, *axes)
        if shape and axes[-1:] == ("C",):
            self._channels[label] = name, tensor
        if len(shape) > len(axes):
            self._batched[label] = tensor
        self._converted[key] = value, tensor  # Holding the value keeps its id from being reused.
        return tensor

    def _record(self, label: str, record: Any, optional: Collection[str] = ()) -> Any:
        return record._make(
            value
            if name not in AXES or (value is None and name in optional)
            else self._tensor(f"{label}.{name}", name, value)
            for name, value in zip(record._fields, record, strict=True)
        )

    def _with_defaults_unset(self, label: str, record: Any) -> Any:
        """The operation knows the defaults, so they need no tensors."""
        unset = {
            name: None
            for name, default in record._field_defaults.items()
            if name in AXES
            and isinstance(value := getattr(record, name), int | float)
            and value == default
        }
        optional = record._fields if isinstance(record, Material) else unset
        return self._record(label, record._replace(**unset), optional)

    def _group(self, scene: NamedScene, inherited: Material) -> Group:
        materials = [self._material(*item) for item in scene.materials.items()] or [inherited]
        items: list[Part | Group] = []
        for place, (label, item) in enumerate(scene.items.items()):
            material = materials[place % len(materials)]
            if isinstance(item, NamedScene):
                items.append(self._group(item, material))
            else:
                items.append(self._part(label, item, material))
        for label, instances in scene.instances.items():
            return self._placed(label, instances, items)
        return Group(items)

    def _placed(self, label: str, instances: Instances, items: list[Part | Group]) -> Group:
        tensors = {f"{label}.index": self._tensor(f"{label}.index", "index", instances.index)}
        rows = {f"{label}.index": -1}
        found: dict[str, Any] = {"transforms": None, "colors": None}
        for name, axes in (("transforms", AXES["transforms"]), ("colors", ("I", "C"))):
            if (value := getattr(instances, name)) is not None:
                full = f"{label}.{name}"
                tensors[full] = found[name] = self._tensor(full, name, value, axes)
                rows[full] = -len(axes)
        _require_equal(tensors, rows, (None,), "give one row for each instance")
        _check_transforms(f"render_mesh: {label}.transforms", instances.transforms)
        known = _checked_index(f"render_mesh: {label}.index", instances.index, len(items))
        return Group(items, tensors[f"{label}.index"], known, **found)

    def _part(self, label: str, given: Mesh, material: Material) -> Part:
        texture, mip_maps = restored(given.texture, Texture), None
        if texture is not None:
            image, mip_maps = kept_for(f"render_mesh: {label}.texture", texture)
            given = given._replace(texture=image)
        required = () if texture is None else ("texture",)
        mesh = self._record(label, given, Mesh._field_defaults.keys() - required)
        count = shape_of(mesh.vertices)[-2]
        if (key := (id(mesh.triangles), count)) not in self._checked_triangles:
            self._checked_triangles.add(key)
            check_indices(f"render_mesh: {label}.triangles", given.triangles, count)
        names = "vertices", "colors", "normals", "uv"
        rows = {f"{label}.{name}": getattr(mesh, name) for name in names}
        uv = mesh.uv
        if texture is not None and texture.uv is not None:
            uv = rows[f"{label}.texture.uv"] = self._tensor(f"{label}.texture.uv", "uv", texture.uv)
        _require_equal(rows, -2, (None,), "give one row for each vertex")
        if mesh.texture is None:
            return Part(mesh, material, None)
        if uv is None:
            raise ValueError(f"render_mesh: {label}.texture needs {label}.uv, got None")
        if texture is None:
            return Part(
                mesh, material, Lookup(None, False, material.filter, wraps_of(material.wrap), uv)
            )
        mesh = mesh._replace(uv=uv) if mesh.uv is None else mesh
        if texture.transform is not None:
            name = f"{label}.texture.transform"
            uv = transformed(uv, self._tensor(name, "transform", texture.transform), 1)
        lookup = Lookup(mip_maps, texture.srgb, texture.filter, wraps_of(texture.wrap), uv)
        return Part(mesh, material, lookup)

    def _light(self, label: str, light: Any) -> Any:
        light = self._with_defaults_unset(label, light)
        is_harmonic = isinstance(light, SphericalHarmonics)
        if is_harmonic and light.coefficients.shape[-2] not in (1, 4, 9):
            raise ValueError(
                f"render_mesh: {label}.coefficients must have shape [B, N, C] with N = 1, 4 or 9, "
                f"got {shape_of(light.coefficients)}; give whole bands, up to the third"
            )
        return light

    def _material(self, label: str, material: Material) -> Material:
        check_choice(f"render_mesh: {label}.filter", material.filter, FILTERS)
        check_choice(f"render_mesh: {label}.wrap", material.wrap, WRAPS)
        check_flag(f"render_mesh: {label}.two_sided", material.two_sided)
        return self._with_defaults_unset(label, material)


def _require_equal(
    tensors: dict[str, Tensor], axis: int | dict[str, int], ignored: tuple[Any, ...], remedy: str
) -> None:
    shapes = {label: shape_of(tensor) for label, tensor in tensors.items() if tensor is not None}
    extents = {x[axis if isinstance(axis, int) else axis[k]]: k for k, x in shapes.items()}
    labels = [label for extent, label in extents.items() if extent not in ignored]
    if len(labels) > 1:
        first, second = (f"{label} has shape {shapes[label]}" for label in labels[:2])
        raise ValueError(f"render_mesh: {first}, but {second}; {remedy}")


def _checked_index(label: str, index: Any, count: int) -> np.ndarray | None:
    """Return a constant index as signed numbers. Raise if one lies past the last mesh."""
    if (known := as_constant(index)) is None:
        return None
    known = known.view(np.int32) if known.dtype == np.uint32 else known
    if (highest := known.max() if known.size else -1) >= count:
        message = f"{label} must index the {count} meshes, got {highest}"
        raise backend.error("argument", f"{message}; count from 0, and pad with -1")
    return known.astype(np.int64)


def _check_transforms(label: str, transforms: Any) -> None:
    """The last row is not read, so matrices for row vectors would lose their translation."""
    if transforms is None or not is_on_host(transforms):
        return
    matrices = np.asarray(transforms).reshape(-1, 4, 4)
    is_transposed = (np.abs(matrices[:, 3, :3]) > 0.1).any(-1) & ~matrices[:, :3, 3].any(-1)
    if is_transposed.any():
        raise ValueError(
            f"{label} must end in the row (0, 0, 0, 1), got {matrices[is_transposed][0, 3]}; they "
            "act on column vectors, so transpose matrices that were made for rows"
        )
