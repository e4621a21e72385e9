"""Turns the arguments of `render_mesh` into tensors whose shapes agree, or says what is wrong."""

from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.batches import common_extent
from tf_glrender._core.checks import check_choice, check_flag, shape_of
from tf_glrender._core.conversion import as_color, as_constant, is_on_host
from tf_glrender._core.indices import check_indices
from tf_glrender._core.protocol import Extent
from tf_glrender._core.records import fields_of, restored
from tf_glrender._mesh import origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.fields import AXES, Fields, require_equal
from tf_glrender._mesh.lights import LIGHTS, SphericalHarmonics
from tf_glrender._mesh.naming import NamedScene, as_kind, name_items, name_scene
from tf_glrender._mesh.records import MAPS, AnyMaterial, Instances, Material, Mesh, PbrMaterial
from tf_glrender._mesh.tree import Converted, Group, Lookup, Part, parts_of
from tf_glrender._textures.preparing import kept_for, transformed
from tf_glrender._textures.records import FILTERS, WRAPS, Texture, wraps_of

_PLAIN = Converted(Material, "materials", {})


class SceneInputs:
    """The arguments, with tensors for fields.

    Attributes:
        root: the meshes, their materials and their instances.
        parts: the leaves of that.
        origin: [B,3], where the origin lay before a remote scene was moved there; or None.
        batch: the extent of the batch axis, or None if no tensor has one.
    """

    def __init__(
        self, mesh: Any, camera: Any, lights: Any, materials: Any, background: Any
    ) -> None:
        self._checked_triangles: set[tuple[int, Any]] = set()
        self._kept: dict[Any, Any] = {}
        scene = name_scene("render_mesh", mesh, materials)
        camera = as_kind("render_mesh: camera", camera, Camera)
        given = [] if lights is None else lights
        lamps = name_items("render_mesh", "lights", given, *LIGHTS.values())
        others = [field for each in (camera, *lamps.values()) for field in fields_of(each).items()]
        in_doubles = origin.needs_doubles(scene.fields() + others)
        self._fields = fields = Fields(in_doubles)
        self.root = self._group(scene, _PLAIN)
        self.camera = Camera(**fields.record("camera", camera).fields)
        self.lights = None if lights is None else [self._light(*item) for item in lamps.items()]
        require_equal(fields.colors, -1, (None, 1), "give them the same channels, or 1 to share")

        is_black = isinstance(background, int | float) and background == 0
        self.background = None if is_black else as_color("render_mesh: background", background)
        if self.background is not None and len(shape_of(self.background)) > 3:
            fields.batched["background"] = self.background
        self.batch = fields.batch()
        self.origin = None
        if in_doubles:
            self.root, self.camera, self.lights, self.origin = origin.move_to_origin(
                self.root, self.camera, self.lights
            )
        self.parts = parts_of(self.root)

    def count_channels(self) -> Extent:
        """Return those of the colour. Meshes that have none of their own are white, with three."""
        colors = {
            label: tensor
            for label, tensor in self._fields.colors.items()
            if self.lights is not None or not label.endswith(".specular")
        }
        if any(part.material.kind is PbrMaterial for part in self.parts):
            for label, tensor in colors.items():
                if shape_of(tensor)[-1] not in (None, 1, 3):
                    raise ValueError(
                        f"render_mesh: in a scene with a PbrMaterial, {label} must have 1 or 3 "
                        f"channels, got shape {shape_of(tensor)}; only a base colour has alpha"
                    )
            return 3
        count = common_extent(colors.values(), -1)
        is_plain = all(part.mesh.colors is None and not part.lookups for part in self.parts)
        return 3 if is_plain and isinstance(count, int) and count == 1 else count

    def _group(self, scene: NamedScene, inherited: Converted) -> Group:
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
        index = self._fields.tensor(f"{label}.index", "index", instances.index)
        tensors, rows = {f"{label}.index": index}, {f"{label}.index": -1}
        found: dict[str, Any] = {"transforms": None, "colors": None}
        for name, axes in (("transforms", AXES["transforms"]), ("colors", ("I", "C"))):
            if (value := getattr(instances, name)) is not None:
                full = f"{label}.{name}"
                tensors[full] = found[name] = self._fields.tensor(full, name, value, axes)
                rows[full] = -len(axes)
        require_equal(tensors, rows, (None,), "give one row for each instance")
        _check_transforms(f"render_mesh: {label}.transforms", instances.transforms)
        known = _checked_index(f"render_mesh: {label}.index", instances.index, len(items))
        return Group(items, index, known, **found)

    def _part(self, label: str, given: Mesh, material: Converted) -> Part:
        is_pbr = material.kind is PbrMaterial
        found = {
            name: self._fields.tensor(f"{label}.{name}", name, value, is_pbr=is_pbr)
            for name, value in zip(Mesh._fields, given, strict=True)
            if name != "texture" and (value is not None or name not in Mesh._field_defaults)
        }
        mesh = Mesh(**found)
        count = shape_of(mesh.vertices)[-2]
        if (key := (id(mesh.triangles), count)) not in self._checked_triangles:
            self._checked_triangles.add(key)
            check_indices(f"render_mesh: {label}.triangles", given.triangles, count)
        rows = {f"{label}.{name}": x for name, x in found.items() if name != "triangles"}
        textures = {"texture": (f"{label}.texture", given.texture)}
        if is_pbr:
            rows[f"{material.label}.tangents"] = material.fields.get("tangents")
            textures |= {x: (f"{material.label}.{x}", material.fields[x]) for x in MAPS}
        lookups = {}
        for name, (full, value) in textures.items():
            if value is None:
                continue
            texture, uv = restored(value, Texture), mesh.uv
            if texture is not None and texture.uv is not None:
                uv = rows[f"{full}.uv"] = self._fields.tensor(f"{full}.uv", "uv", texture.uv)
            if uv is None:
                raise ValueError(f"render_mesh: {full} needs {label}.uv, got None")
            if name == "texture" and mesh.uv is None:
                mesh = mesh._replace(uv=uv)
            lookups[name] = self._lookup(full, texture or value, uv, material)
        require_equal(rows, -2, (None,), "give one row for each vertex")
        return Part(mesh, material, lookups)

    def _lookup(self, label: str, texture: Any, uv: Tensor, material: Converted) -> Lookup:
        is_pbr = material.kind is PbrMaterial
        if not isinstance(texture, Texture):
            texels = self._fields.tensor(label, "texture", texture, is_pbr=is_pbr)
            style = Material._field_defaults | material.fields
            return Lookup(texels, None, False, style["filter"], wraps_of(style["wrap"]), uv)
        image, mip_maps = kept_for(f"render_mesh: {label}", texture, self._kept)
        texels = self._fields.tensor(label, "texture", image, is_pbr=is_pbr)
        if texture.transform is not None:
            transform = self._fields.tensor(f"{label}.transform", "transform", texture.transform)
            uv = transformed(uv, transform, 1)
        return Lookup(texels, mip_maps, texture.srgb, texture.filter, wraps_of(texture.wrap), uv)

    def _light(self, label: str, given: Any) -> Converted:
        light = self._fields.record(label, given)
        if light.kind is SphericalHarmonics:
            shape = shape_of(light.fields["coefficients"])
            if shape[-2] not in (1, 4, 9):
                raise ValueError(
                    f"render_mesh: {label}.coefficients must have shape [B, N, C] with N = 1, 4 "
                    f"or 9, got {shape}; give whole bands, up to the third"
                )
        return light

    def _material(self, label: str, material: AnyMaterial) -> Converted:
        if isinstance(material, Material):
            check_choice(f"render_mesh: {label}.filter", material.filter, FILTERS)
            check_choice(f"render_mesh: {label}.wrap", material.wrap, WRAPS)
            check_flag(f"render_mesh: {label}.two_sided", material.two_sided)
        return self._fields.record(label, material, MAPS)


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
