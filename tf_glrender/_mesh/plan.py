"""Writes a scene as the operation RenderScene takes it: lists of tensors, and a plan of them.

cc/mesh/scene/plan.h gives the form. Only what the outputs depend on goes in.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import has_dtype
from tf_glrender._mesh import lights
from tf_glrender._mesh.inputs import SceneInputs
from tf_glrender._mesh.tree import Group, Part, nodes_of
from tf_glrender._textures.preparing import make_mip_maps
from tf_glrender._textures.records import FILTERS_WITH_MIP_MAPS

_LIGHT_KINDS = {
    lights.Ambient: "ambient",
    lights.Directional: "directional",
    lights.Point: "point",
    lights.SphericalHarmonics: "harmonics",
}


def _column(numbers: Tensor | None) -> Tensor | None:
    """[B] -> [B,1], where it cannot be taken for channels."""
    return numbers if numbers is None or not shape_of(numbers) else numbers[..., None]


def _for_both_passes(root: Group) -> dict[tuple[int, bool], Tensor]:
    """Make a lone texture's mip maps here, or the backward pass would make them again.

    Those of several textures are quicker made together, within each pass.
    """
    missing = {
        (id(node.mesh.texture), node.lookup.is_srgb): node.mesh.texture
        for node in nodes_of(root)
        if isinstance(node, Part) and node.lookup and node.lookup.mip_maps is None
        if node.lookup.filter in FILTERS_WITH_MIP_MAPS
    }
    if len(missing) != 1 or not backend.is_recording():
        return {}
    ((key, texels),) = missing.items()
    return {} if None in shape_of(texels)[-3:-1] else {key: make_mip_maps(texels, key[1])}


class Plan:
    """`stage` holds further tensors for the line of that name."""

    def __init__(
        self,
        inputs: SceneInputs,
        images: Sequence[str],
        labels: Sequence[str],
        shading: str,
        **stage: Tensor | None,
    ) -> None:
        self._images = images
        self._is_lit = inputs.lights is not None and "color" in images
        self._has_colors = "color" in images or "albedo" in images
        self._takes_normals = shading == "auto" and (self._is_lit or "normal" in images)
        self._lists: dict[str, list[Tensor]] = {"floats": [], "words": [], "bytes": []}
        self._places: dict[int, int] = {}
        self._textures: dict[tuple[int, bool], int] = {}
        self._nodes = 0
        self._lines = [f"image kind={x}" for x in images] + [f"label kind={x}" for x in labels]
        origin = inputs.origin if "position" in images else None
        floats = inputs.camera._asdict() | {"origin": origin} | stage
        self._write("stage", floats, lit=self._is_lit)
        for light in inputs.lights if inputs.lights and self._is_lit else ():
            self._add_light(light)
        self._shared_mip_maps = _for_both_passes(inputs.root) if self._has_colors else {}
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

    def _add_light(self, light: Any) -> None:
        fields = light._asdict()
        tensors = {
            "color": fields.get("coefficients", fields.get("color")),
            "place": fields.get("direction", fields.get("position")),
            "falloff": _column(fields.get("falloff")),
        }
        self._write("light", tensors, kind=_LIGHT_KINDS[type(light)])

    def _add_node(self, node: Part | Group) -> tuple[int, int | None]:
        """Return its number, and how many slots it has, if that is known while tracing."""
        slots = self._add_group(node) if isinstance(node, Group) else self._add_mesh(node)
        self._nodes += 1
        return self._nodes - 1, slots

    def _add_mesh(self, part: Part) -> int:
        mesh, material, lookup = part
        tensors = {"vertices": mesh.vertices}
        values: dict[str, Any] = {"triangles": self._place("words", mesh.triangles)}
        if self._takes_normals:
            tensors["normals"] = mesh.normals
        if "uv" in self._images:
            tensors["uv"] = mesh.uv
        if self._has_colors:
            tensors |= {"colors": mesh.colors, "diffuse": material.diffuse}
        if "color" in self._images:
            tensors["emission"] = material.emission
        if self._is_lit:
            values["two_sided"] = bool(material.two_sided)
        if self._is_lit and material.specular is not None:
            tensors |= {"specular": material.specular, "shininess": _column(material.shininess)}
        if self._has_colors and lookup is not None:
            tensors["texture_uv"] = lookup.uv
            values["texture"] = self._add_texture(mesh.texture, lookup.mip_maps, lookup.is_srgb)
            values |= {
                "filter": lookup.filter,
                "wrap": lookup.wraps[0],
                "wrap_down": lookup.wraps[1],
            }
        self._write("mesh", tensors, **values)
        return 1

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
