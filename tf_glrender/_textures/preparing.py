"""Turns a texture into the tensors that operations read, and keeps those that cannot change."""

from typing import Any

import numpy as np

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape, shape_of
from tf_glrender._core.conversion import as_color, as_tensor, has_dtype, is_on_host
from tf_glrender._core.sizes import empty, size_carrier
from tf_glrender._textures.records import FILTERS_WITH_MIP_MAPS, Texture


def as_texels(label: str, image: Any) -> Tensor:
    """Return uint8 as it is, and anything else as float32."""
    if hasattr(image, "__array_interface__"):  # Such as a Pillow image.
        image = np.asarray(image)
    return as_tensor(label, image) if has_dtype(image, "uint8") else as_color(label, image)


def check_texels(label: str, texels: Tensor) -> Tensor:
    check_shape(label, texels, "H", "W", "C", remedy="give a grey image as image[..., None]")
    if 0 in shape_of(texels)[-3:-1]:
        raise ValueError(f"{label} must have at least one texel, got shape {shape_of(texels)}")
    return texels


def kept_for(
    label: str, texture: Texture, others: dict[Any, Any] | None = None
) -> tuple[Any, Tensor | None]:
    """Return its image, which is a tensor if it was an array, and its mip maps if they can last.

    `others` collects those of one call, so that textures of one image share them.
    """
    image, is_array = texture.image, is_on_host(texture.image)
    has_mip_maps = texture.filter in FILTERS_WITH_MIP_MAPS
    key, others = (id(image), texture.srgb, has_mip_maps), {} if others is None else others
    kept, queue = vars(texture).setdefault("_kept", {}), backend.queue()
    if queue in kept:
        return others.setdefault(key, kept[queue])
    if key not in others and (is_array or backend.is_constant(image)):
        with backend.outside_of_tracing():
            if backend.is_tracing():
                return image, None
            texels = check_texels(label, as_texels(label, image))
            mip_maps = make_mip_maps(texels, texture.srgb) if has_mip_maps else None
        others[key] = texels if is_array else image, mip_maps
    if key in others:
        kept[queue] = others[key]
    return others.get(key, (image, None))


def as_floats_and_bytes(texels: Tensor) -> dict[str, Tensor]:
    """Return the two inputs of an operation that takes either. The other has no texels."""
    is_bytes = has_dtype(texels, "uint8")
    nothing = empty([0, 0, backend.extents(texels)[-1]], "float32" if is_bytes else "uint8")
    return {"image": nothing, "bytes": texels} if is_bytes else {"image": texels, "bytes": nothing}


def transformed(uv: Tensor, transform: Tensor, axes: int) -> Tensor:
    """Apply [B,2,3] to coordinates that have so many axes between their batch and their (u, v)."""
    across, down, shift = backend.unstack(
        transform[(..., *[None] * axes, slice(2), slice(3))], 3, -1
    )
    return uv[..., :1] * across + uv[..., 1:] * down + shift


def make_mip_maps(texels: Tensor, is_srgb: bool) -> Tensor:
    """Its height and width must be known."""
    height, width = shape_of(texels)[-3:-1]
    levels = range(1, max(height, width).bit_length())
    count = sum(max(height >> level, 1) * max(width >> level, 1) for level in levels)
    return operations.call_without_gradient(
        "MipMaps",
        **as_floats_and_bytes(texels),
        size=size_carrier(count),
        srgb="true" if is_srgb else "false",
    )["mip_maps"]
