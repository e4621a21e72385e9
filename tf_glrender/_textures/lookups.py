"""Texture lookups."""

from typing import Any

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape
from tf_glrender._core.conversion import as_color, as_float
from tf_glrender._core.entry import repeatable
from tf_glrender._core.records import restored
from tf_glrender._core.sizes import empty
from tf_glrender._textures import preparing
from tf_glrender._textures.records import FILTERS_WITH_MIP_MAPS, Texture, wraps_of


@repeatable
def texture(
    image: Any, uv: Any, uv_derivatives: Any = None, *, filter: str = "linear", wrap: str = "repeat"
) -> Tensor:
    """Read an image at the given coordinates.

    Differentiable with respect to all three tensors. A coordinate that is not finite reads 0.

    Args:
        image: [B,Y,X,C], of any size. uint8 counts from 0 to 1. Or a `Texture`, whose filter and
            wrap then count, and whose transform acts on `uv`.
        uv: [B,H,W,2]. (0, 0) is the image's top-left corner, and (1, 1) its bottom-right.
        uv_derivatives: [B,H,W,2,2], from `pixel_derivatives`. With them the lookup blends the two
            mip maps that suit the pixel's footprint, which makes "linear" trilinear.
        filter: "linear"; "nearest", whose gradient for `uv` is 0; or "anisotropic", which reads up
            to 17 places along a footprint that is longer than wide.
        wrap: what lies beyond the borders: "repeat", "clamp", "mirror" or "zero".

    Returns:
        float32 [B,H,W,C].
    """
    uv = as_float("texture: uv", uv)
    if isinstance(image, tuple) and (own := restored(image, Texture)):
        return _read_prepared(own, uv, uv_derivatives)
    results = operations.call(
        "Texture",
        image=as_color("texture: image", image),
        uv=uv,
        uv_derivatives=_as_derivatives("texture: uv_derivatives", uv_derivatives, uv),
        filter=filter,
        wrap=wrap,
    )
    return results["result"]


@repeatable
def texture_cube(faces: Any, directions: Any, direction_derivatives: Any = None) -> Tensor:
    """Read a cube map in the given directions, with linear filtering across its edges.

    Differentiable with respect to all three tensors. A zero or non-finite direction reads 0.

    Args:
        faces: [B,6,S,S,C] in OpenGL's order and orientation: +x, -x, +y, -y, +z, -z. uint8 counts
            from 0 to 1.
        directions: [B,H,W,3], of any length.
        direction_derivatives: [B,H,W,3,2], from `pixel_derivatives`, to use mip maps.

    Returns:
        float32 [B,H,W,C].
    """
    directions = as_float("texture_cube: directions", directions)
    label = "texture_cube: direction_derivatives"
    results = operations.call(
        "TextureCube",
        faces=as_color("texture_cube: faces", faces),
        directions=directions,
        direction_derivatives=_as_derivatives(label, direction_derivatives, directions),
    )
    return results["result"]


def _read_prepared(texture: Texture, uv: Tensor, derivatives: Any) -> Tensor:
    image, mip_maps = preparing.kept_for("texture: image", texture)
    texels = preparing.check_texels("texture: image", preparing.as_texels("texture: image", image))
    check_shape("texture: uv", uv, "H", "W", 2)
    derivatives = derivatives if texture.filter in FILTERS_WITH_MIP_MAPS else None
    steps = _as_derivatives("texture: uv_derivatives", derivatives, uv)
    if texture.transform is not None:
        label = "texture: image.transform"
        transform = check_shape(label, as_float(label, texture.transform), 2, 3)
        uv = preparing.transformed(uv, transform, 2)
        if derivatives is not None:
            linear, columns = (
                transform * backend.convert([1.0, 1.0, 0.0], "float32"),
                backend.unstack(steps, 2, -1),
            )
            steps = backend.stack([preparing.transformed(x, linear, 2) for x in columns], -1)
    if mip_maps is None:
        mip_maps = empty([0, backend.extents(texels)[-1]], "uint32")
    wrap, wrap_down = wraps_of(texture.wrap)
    results = operations.call(
        "PreparedTexture",
        **preparing.as_floats_and_bytes(texels),
        mip_maps=mip_maps,
        uv=uv,
        uv_derivatives=steps,
        filter=texture.filter.removeprefix("tri"),
        wrap=wrap,
        wrap_down=wrap_down,
        srgb="true" if texture.srgb else "false",
    )
    return results["result"]


def _as_derivatives(label: str, derivatives: Any, coordinates: Tensor) -> Tensor:
    """Return an empty tensor for None."""
    if derivatives is not None:
        tensor = as_float(label, derivatives)
        return check_shape(label, tensor, "H", "W", "N", 2, remedy="use pixel_derivatives")
    return empty([*backend.extents(coordinates), 0])
