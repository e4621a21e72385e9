"""Writes a scene as the operation RenderScene takes it: lists of tensors, and a plan of them.

cc/mesh/scene/plan.h gives the form. Only what the outputs depend on goes in.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import has_dtype
from tf_glrender._mesh import lights
from tf_glrender._mesh.fields import AXES
from tf_glrender._mesh.inputs import SceneInputs
from tf_glrender._mesh.records import MAPS, PbrMaterial
from tf_glrender._mesh.tree import Converted, Group, Lookup, Part
from tf_glrender._textures.preparing import make_mip_maps
from tf_glrender._textures.records import FILTERS_WITH_MIP_MAPS

_LIGHT_KINDS = {
    lights.Ambient: "ambient",
    lights.SphericalHarmonics: "harmonics",
    lights.Environment: "environment",
    lights.Directional: "directional",
    lights.Point: "point",
    lights.Spot: "spot",
}
_BEAMS = (lights.Directional, lights.Point, lights.Spot)

# The plan's words for fields, where they differ.
_KEYS = {
    **dict.fromkeys(("coefficients", "image"), "color"),
    **dict.fromkeys(("direction", "position"), "place"),
    "base_color": "diffuse",
}


def _tensors(fields: dict[str, Any], names: Iterable[str]) -> dict[str, Tensor | None]:
    """Return these fields by the plan's words. [B] becomes [B,1], not to be taken for channels."""
    return {
        _KEYS.get(name, name): x[..., None] if not AXES[name] and shape_of(x) else x
        for name in names
        if (x := fields.get(name)) is not None
    }


def _may_have_alpha(color: Tensor | None) -> bool:
    return color is not None and shape_of(color)[-1:] in ([4], [None])


def _for_both_passes(lookups: Iterable[Lookup]) -> dict[tuple[int, bool], Tensor]:
    """Make a lone texture's mip maps here, or the backward pass would make them again.

    Those of several textures are quicker made together, within each pass.
    """
    missing = {
        (id(lookup.texels), lookup.is_srgb): lookup.texels
        for lookup in lookups
        if lookup.mip_maps is None and lookup.filter in FILTERS_WITH_MIP_MAPS
    }
    if len(missing) != 1 or not backend.is_recording():
        return {}
    ((key, texels),) = missing.items()
    return {} if None in shape_of(texels)[-3:-1] else {key: make_mip_maps(texels, key[1])}


class Plan:
    """`stage` holds further tensors for the line of that name.

    Attributes:
        blends: whether any mesh is blended.
        planes: how many numbers the operation keeps for each sample.
    """

    def __init__(
        self,
        inputs: SceneInputs,
        images: Sequence[str],
        labels: Sequence[str],
        shading: str,
        shadows: bool,
        layers: int,
        **stage: Tensor | None,
    ) -> None:
        self._images = images
        self._is_lit = inputs.lights is not None and "color" in images
        self._has_colors = "color" in images or "albedo" in images
        self._has_normals = self._is_lit or "normal" in images
        self._takes_normals = shading == "auto" and self._has_normals
        self._lists: dict[str, list[Tensor]] = {"floats": [], "words": [], "bytes": []}
        self._places: dict[int, int] = {}
        self._textures: dict[tuple[int, bool], int] = {}
        self._nodes = 0
        self._lines = [f"image kind={x}" for x in images] + [f"label kind={x}" for x in labels]
        origin = inputs.origin if "position" in images else None
        floats = inputs.camera._asdict() | {"origin": origin} | stage
        shining = inputs.lights if inputs.lights and self._is_lit else []
        casts = [shadows and light.kind in _BEAMS for light in shining]
        self.blends = any(part.material.fields.get("alpha") == "blend" for part in inputs.parts)
        self.planes = (1 + self.blends * layers) * (1 + 2 * sum(casts))
        counts = {"blended": self.blends and layers, "planes": self.planes > 1 and self.planes}
        self._write("stage", floats, lit=self._is_lit, **counts)
        for light, shadow in zip(shining, casts, strict=True):
            tensors = _tensors(light.fields, light.fields)
            self._write("light", tensors, kind=_LIGHT_KINDS[light.kind], shadow=shadow)
        lookups = (x for part in inputs.parts for x in self._lookups_of(part).values())
        self._shared_mip_maps = _for_both_passes(lookups)
        self._add_node(inputs.root)

    def arguments(self) -> dict[str, Any]:
        return self._lists | {"plan": "\n".join(self._lines)}

    def _place(self, kind: str, tensor: Tensor | None) -> int | None:
        """A tensor that serves several times is listed once."""
        if tensor is None:
            return None
        if id(tensor) not in self._places:
            self._places[id(tensor)] = len(self._lists[kind])
            self._lists[kind].append(tensor)
        return self._places[id(tensor)]

    def _write(self, line: str, tensors: dict[str, Tensor | None], /, **values: Any) -> None:
        words = [f"{key}={self._place('floats', x)}" for key, x in tensors.items() if x is not None]
        for key, value in values.items():
            if value is not None and value is not False:
                words.append(f"{key}={1 if value is True else value}")
        self._lines.append(" ".join([line, *words]))

    def _add_node(self, node: Part | Group) -> tuple[int, int | None]:
        """Return its number, and how many slots it has, if that is known while tracing."""
        slots = self._add_group(node) if isinstance(node, Group) else self._add_mesh(node)
        self._nodes += 1
        return self._nodes - 1, slots

    def _lookups_of(self, part: Part) -> dict[str, Lookup]:
        """Return those that the outputs depend on."""
        if not part.lookups:
            return {}
        has_alpha = part.material.fields.get("alpha", "opaque") != "opaque"
        base = part.lookups.get("texture")
        is_used = {
            "texture": self._has_colors or (has_alpha and base and _may_have_alpha(base.texels)),
            "normal_texture": self._has_normals,
            "emission_texture": "color" in self._images,
        }
        return {name: x for name, x in part.lookups.items() if is_used.get(name, self._is_lit)}

    def _add_mesh(self, part: Part) -> int:
        mesh, material, _ = part
        fields, lookups = material.fields, self._lookups_of(part)
        tensors = {"vertices": mesh.vertices}
        values: dict[str, Any] = {"triangles": self._place("words", mesh.triangles)}
        if self._takes_normals:
            tensors["normals"] = mesh.normals
        if "uv" in self._images:
            tensors["uv"] = mesh.uv
        has_alpha = fields.get("alpha", "opaque") != "opaque"
        paint = {"colors": mesh.colors} | _tensors(fields, ("diffuse", "base_color"))
        if self._has_colors or has_alpha:
            tensors |= {k: x for k, x in paint.items() if self._has_colors or _may_have_alpha(x)}
        if "color" in self._images:
            tensors["emission"] = fields.get("emission")
        if self._is_lit:
            values["two_sided"] = bool(fields.get("two_sided"))
        if self._is_lit and "specular" in fields:
            tensors |= _tensors(fields, ("specular", "shininess"))
        if material.kind is PbrMaterial:
            tensors |= self._of_pbr(material, lookups)
            values |= {"pbr": True, **{name: fields[name] for name in ("alpha", "cull", "unlit")}}
        reads = {name: self._add_lookup(lookup) for name, lookup in lookups.items()}
        self._write("mesh", tensors, **values, **reads.get("texture", {}))
        for name in MAPS if reads else ():
            if name in reads:
                self._write("map", {}, kind=name.removesuffix("_texture"), **reads[name])
        return 1

    def _of_pbr(self, material: Converted, lookups: dict[str, Lookup]) -> dict[str, Tensor | None]:
        is_used = {
            **dict.fromkeys(("metallic", "roughness"), self._is_lit),
            **dict.fromkeys(("tangents", "normal_scale"), "normal_texture" in lookups),
            "occlusion_strength": "occlusion_texture" in lookups,
            "opacity": material.fields["alpha"] != "opaque",
            "alpha_cutoff": material.fields["alpha"] == "mask",
        }
        return _tensors(material.fields, filter(is_used.get, is_used))

    def _add_lookup(self, lookup: Lookup) -> dict[str, Any]:
        """Return the words that say how a mesh reads it."""
        return {
            "texture": self._add_texture(lookup.texels, lookup.mip_maps, lookup.is_srgb),
            "texture_uv": self._place("floats", lookup.uv),
            "filter": lookup.filter,
            "wrap": lookup.wraps[0],
            "wrap_down": lookup.wraps[1],
        }

    def _add_texture(self, texels: Tensor, mip_maps: Tensor | None, is_srgb: bool) -> int:
        key = id(texels), is_srgb
        if key not in self._textures:
            self._textures[key] = len(self._textures)
            mip_maps = self._shared_mip_maps.get(key, mip_maps)
            kind = "bytes" if has_dtype(texels, "uint8") else "floats"
            values = {kind: len(self._lists[kind]), "mip_maps": self._place("words", mip_maps)}
            self._lists[kind].append(texels)
            self._write("texture", {}, **values, srgb=is_srgb)
        return self._textures[key]

    def _add_group(self, group: Group) -> int | None:
        added = [self._add_node(item) for item in group.items]
        values: dict[str, Any] = {
            "items": ",".join(str(number) for number, _ in added) or None,
            "index": self._place("words", group.choices),
        }
        sizes = [slots for _, slots in added if slots is not None]
        count = len(added) if group.choices is None else shape_of(group.choices)[-1]
        slots = None if count is None or len(sizes) < len(added) else count * max([*sizes, 1])
        index = np.arange(len(added)) if group.choices is None else group.known_choices
        if slots and len(set(sizes)) > 1 and index is not None:
            # Each instance then gets just the slots of its own item, and not those of the largest.
            own = np.append(sizes, 0)[np.maximum(index, -1)].reshape(-1, count).max(0, initial=0)
            starts = backend.convert((np.cumsum(own) - own).astype(np.uint32))
            slots = int(own.sum())
            values |= {"starts": self._place("words", starts), "slots": slots}
        colors = group.colors if self._has_colors else None
        self._write("group", {"transforms": group.transforms, "colors": colors}, **values)
        return slots
