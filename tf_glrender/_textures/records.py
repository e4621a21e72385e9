"""The texture type."""

from typing import Any

import numpy as np

from tf_glrender._core.checks import check_choice, check_flag
from tf_glrender._core.declarations import choices_of
from tf_glrender._core.records import Record

FILTERS = ("trilinear", *choices_of("Texture", "filter"))
FILTERS_WITH_MIP_MAPS = ("trilinear", "anisotropic")
WRAPS = choices_of("Texture", "wrap")


class Texture(Record):
    """An image, and how it is read. `Mesh.texture`, `PbrMaterial` and `glr.texture` take one.

    From an array or an eager tensor, its mip maps are made once, on first use. From a variable or
    a traced tensor they are made in each call, so they are never stale. Differentiable with respect
    to a float `image`, `uv` and `transform`.

    Args:
        image: [B,H,W,C]. uint8 counts from 0 to 1, and stays uint8 in memory. An array is copied,
            unless it is read-only.
        srgb: whether to decode sRGB before filtering. The last of 2 or 4 channels is alpha, and
            stays as it is.
        filter: "trilinear", "linear", "nearest", or "anisotropic" for surfaces at a grazing angle.
        wrap: "repeat", "clamp", "mirror" or "zero"; or a pair of them, for u and for v.
        uv: [B,V,2], to use in place of the mesh's.
        transform: [B,2,3], an affine map of the coordinates.

    Its filter and wrap win over a `Material`'s.
    """

    _options = ("srgb", "filter", "wrap")

    def __new__(
        cls,
        image: Any,
        *,
        srgb: bool = False,
        filter: str = "trilinear",
        wrap: str | tuple[str, str] = "repeat",
        uv: Any = None,
        transform: Any = None,
    ) -> "Texture":
        check_flag("Texture: srgb", srgb)
        check_choice("Texture: filter", filter, FILTERS)
        is_pair = isinstance(wrap, list | tuple) and len(wrap) == 2
        for each in wrap if is_pair else [wrap]:
            check_choice("Texture: wrap", each, WRAPS)
        is_fixed = (
            isinstance(image, np.ndarray) and image.base is None and not image.flags.writeable
        )
        if hasattr(image, "__array_interface__") and not is_fixed:  # Mip maps would not follow it.
            image = np.array(image)
            image.flags.writeable = False
        return cls._holding(
            image=image,
            srgb=bool(srgb),
            filter=str(filter),
            wrap=tuple(map(str, wrap)) if is_pair else str(wrap),
            uv=uv,
            transform=transform,
        )


def wraps_of(wrap: str | tuple[str, str]) -> tuple[str, str]:
    return (wrap, wrap) if isinstance(wrap, str) else wrap
