"""What a glTF material says."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.meshes import images
from tf_glrender._files.meshes.gltf.document import (
    Document,
    Entry,
    extension,
    floats,
    inline,
    natural,
    number,
)

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST, _LINEAR = 9728, 9729
_MOST_NAMES = 3  # In one warning.
_GLOSSY = "KHR_materials_pbrSpecularGlossiness"


@dataclasses.dataclass(frozen=True)
class TextureUse:
    image: int
    uv_set: int
    transform: np.ndarray  # [2,3], for (u, v, 1).
    wrap: tuple[str, str]  # Along u, and along v.
    filter: str


@dataclasses.dataclass(frozen=True)
class Material:
    label: str = "the default material"
    color: np.ndarray | None = None  # Linear RGBA.
    textures: dict[str, TextureUse] = dataclasses.field(default_factory=dict)  # By our fields.
    alpha: str = "OPAQUE"
    entry: Entry = dataclasses.field(default_factory=dict)


def read(document: Document, index: int | None, is_whole: bool) -> Material:
    """Unless it `is_whole`, it has only the texture of its base colour."""
    if index is None:
        return Material()
    entry = document.entry("materials", index)
    model, prefix = _model(entry)
    factor = f"{prefix}Factor"
    infos: dict[str, Any] = {
        "texture": model.get(f"{prefix}Texture"),
        "metallic_roughness_texture": model.get("metallicRoughnessTexture"),
        "normal_texture": entry.get("normalTexture"),
        "occlusion_texture": entry.get("occlusionTexture"),
        "emission_texture": entry.get("emissiveTexture"),
    }
    names = [name for name in (infos if is_whole else ["texture"]) if infos[name] is not None]
    uses = {name: _texture_use(document, infos[name]) for name in names}
    return Material(
        f"{entry['name']!r:.60}" if entry.get("name") else f"material {index}",
        floats(model, factor, (1, 1, 1, 1)) if factor in model else None,
        {name: use for name, use in uses.items() if use},
        entry.get("alphaMode", "OPAQUE"),
        entry,
    )


def fields_of(material: Material) -> dict[str, Any]:
    """Return the arguments of a PbrMaterial, without its textures."""
    entry, (model, prefix) = material.entry, _model(material.entry)
    is_glossy, is_double = prefix == "diffuse", bool(entry.get("doubleSided"))
    strength = number(extension(entry, "KHR_materials_emissive_strength"), "emissiveStrength", 1)
    emission = strength * floats(entry, "emissiveFactor", (0, 0, 0))
    is_unlit = "KHR_materials_unlit" in entry.get("extensions", ())
    roughness = number(model, "roughnessFactor", 1)
    return {
        "base_color": 1.0 if material.color is None else material.color.astype(np.float32),
        "metallic": 0.0 if is_glossy else number(model, "metallicFactor", 1),
        "roughness": 1 - number(model, "glossinessFactor", 1) if is_glossy else roughness,
        "emission": emission.astype(np.float32) if emission.any() and not is_unlit else 0.0,
        "alpha": {"MASK": "mask", "BLEND": "blend"}.get(material.alpha, "opaque"),
        "alpha_cutoff": number(entry, "alphaCutoff", 0.5),
        "normal_scale": number(entry.get("normalTexture", {}), "scale", 1),
        "occlusion_strength": number(entry.get("occlusionTexture", {}), "strength", 1),
        "two_sided": is_double,
        "cull": "none" if is_double else "back",
        "unlit": is_unlit,
    }


def find_image(document: Document, index: int) -> images.Source | None:
    """Return an image's file, or None after a warning."""
    image = document.entry("images", index)
    if "bufferView" in image:
        view = document.view(image["bufferView"])
        document.links.budget.spend(Bound.UNPACKED_BYTES, len(view))  # Views may overlap.
        return images.Source(view)
    if (data := inline(image["uri"])) is not None:
        return images.Source(memoryview(data))
    return images.find(image["uri"], document.links)


def warn_of_losses(materials: list[Material], warn: Callable[[str], None]) -> None:
    """Name what a `Mesh` cannot hold."""
    if translucent := [each.label for each in materials if each.alpha != "OPAQUE"]:
        warn(
            f"the alpha of {listed(translucent)} is left out, so cut-outs and glass are solid; "
            "load_scene keeps it"
        )
    uses = [
        (each.label, each.textures["texture"]) for each in materials if "texture" in each.textures
    ]
    if sampled := [x for x, use in uses if use.filter == "nearest" or set(use.wrap) != {"repeat"}]:
        warn(
            f"the sampler of {listed(sampled)} is left out, so textures repeat and are filtered; "
            "load_scene keeps it"
        )


def listed(labels: list[str]) -> str:
    more = f" and {len(labels) - _MOST_NAMES} more" * (len(labels) > _MOST_NAMES)
    return ", ".join(labels[:_MOST_NAMES]) + more


def _model(entry: Entry) -> tuple[Entry, str]:
    """Return what holds the base colour, and its name there."""
    if _GLOSSY in entry.get("extensions", ()):
        return extension(entry, _GLOSSY), "diffuse"
    return entry.get("pbrMetallicRoughness", {}), "baseColor"


def _texture_use(document: Document, info: Entry) -> TextureUse | None:
    texture = document.entry("textures", info["index"])
    image = texture.get("source", extension(texture, "EXT_texture_webp").get("source"))
    if image is None:
        needs = " or ".join(texture.get("extensions", ())) or "an image"
        document.links.warn(f"a texture needs {needs}, so it is left out; export it as PNG")
        return None
    placing = extension(info, "KHR_texture_transform")
    angle = placing.get("rotation", 0)
    turn = [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    sampler = document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
    wrap_u, wrap_v = (_WRAPS.get(sampler.get(name, 0), "repeat") for name in ("wrapS", "wrapT"))
    smooth = "linear" if sampler.get("minFilter") in (_NEAREST, _LINEAR) else "trilinear"
    return TextureUse(
        image,
        natural(placing, "texCoord", natural(info, "texCoord", 0)),
        np.column_stack(
            [turn * floats(placing, "scale", (1, 1)), floats(placing, "offset", (0, 0))]
        ),
        (wrap_u, wrap_v),
        "nearest" if sampler.get("magFilter") == _NEAREST else smooth,
    )
