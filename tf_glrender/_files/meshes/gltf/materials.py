"""What a glTF material says of its base colour."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from tf_glrender._files.meshes import images
from tf_glrender._files.meshes.bounds import Bound
from tf_glrender._files.meshes.gltf.document import (
    Document,
    Entry,
    extension,
    floats,
    inline,
    natural,
)

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_MOST_NAMES = 3  # In one warning.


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
    texture: TextureUse | None = None
    alpha: str = "OPAQUE"


def read(document: Document, index: int | None) -> Material:
    if index is None:
        return Material()
    entry = document.entry("materials", index)
    if "KHR_materials_pbrSpecularGlossiness" in entry.get("extensions", ()):
        model, prefix = extension(entry, "KHR_materials_pbrSpecularGlossiness"), "diffuse"
    else:
        model, prefix = entry.get("pbrMetallicRoughness", {}), "baseColor"
    factor, texture = f"{prefix}Factor", f"{prefix}Texture"
    return Material(
        f"{entry['name']!r:.60}" if entry.get("name") else f"material {index}",
        floats(model, factor, (1, 1, 1, 1)) if factor in model else None,
        _texture_use(document, model[texture]) if texture in model else None,
        entry.get("alphaMode", "OPAQUE"),
    )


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

    def listed(labels: list[str]) -> str:
        more = f" and {len(labels) - _MOST_NAMES} more" * (len(labels) > _MOST_NAMES)
        return ", ".join(labels[:_MOST_NAMES]) + more

    if translucent := [each.label for each in materials if each.alpha != "OPAQUE"]:
        warn(f"the alpha of {listed(translucent)} is left out, so cut-outs and glass are solid")
    uses = [(each.label, each.texture) for each in materials if each.texture]
    if sampled := [x for x, use in uses if use.filter == "nearest" or set(use.wrap) != {"repeat"}]:
        warn(
            f"the sampler of {listed(sampled)} is left out, so textures repeat and are filtered; "
            "give a Material with its wrap and filter"
        )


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
    return TextureUse(
        image,
        natural(placing, "texCoord", natural(info, "texCoord", 0)),
        np.column_stack(
            [turn * floats(placing, "scale", (1, 1)), floats(placing, "offset", (0, 0))]
        ),
        (wrap_u, wrap_v),
        "nearest" if sampler.get("magFilter") == _NEAREST else "trilinear",
    )
