"""Conversions of video frames."""

from typing import Any

from tf_glrender._core import batches
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_choice, check_flag, check_shape
from tf_glrender._core.conversion import as_color, has_dtype, is_integer
from tf_glrender._core.entry import entry_point

# The shares of red and blue in luma.
_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


@entry_point
def nv12_to_rgb(
    luma: Any, chroma: Any, *, matrix: str = "bt601", full_range: bool = False
) -> Tensor:
    """Convert the two planes of NV12 to RGB. Each chroma sample serves its 2 x 2 pixels.

    Differentiable with respect to both planes, where the result is not clipped.

    Args:
        luma: [B,H,W,1], as uint8 or as floats from 0 to 1.
        chroma: [B,H/2,W/2,2], U and then V, likewise. An odd side's half is rounded up.
        matrix: "bt601", "bt709" or "bt2020".
        full_range: whether the planes use all of 0 to 255, as in JPEG. Video mostly has luma from
            16 to 235, and chroma from 16 to 240.

    Returns:
        float32 [B,H,W,3], clipped to [0, 1].
    """
    check_choice("nv12_to_rgb: matrix", matrix, tuple(_WEIGHTS))
    check_flag("nv12_to_rgb: full_range", full_range)
    luma, chroma = (
        _as_plane("luma", luma, "H", "W", 1),
        _as_plane("chroma", chroma, "H/2", "W/2", 2),
    )
    planes = {"luma": luma, "chroma": chroma}
    batches.check_batches(
        "nv12_to_rgb", {n: x.shape[0] for n, x in planes.items() if len(x.shape) == 4}
    )
    if not full_range:
        luma = (luma - 16 / 255) * (255 / 219)
    u, v = backend.unstack((chroma - 128 / 255) * (1 if full_range else 255 / 224), 2, -1)
    red_share, blue_share = _WEIGHTS[matrix]
    red, blue = 2 * (1 - red_share) * v, 2 * (1 - blue_share) * u
    green = (red_share * red + blue_share * blue) / (red_share + blue_share - 1)
    return backend.clip(luma + _enlarge(backend.stack([red, green, blue], -1), luma), 0, 1)


def _as_plane(name: str, value: Any, *axes: int | str) -> Tensor:
    label = f"nv12_to_rgb: {name}"
    if not hasattr(value, "dtype") or not is_integer(value) or has_dtype(value, "uint8"):
        return check_shape(label, as_color(label, value), *axes)
    raise TypeError(f"{label} must be uint8 or floats from 0 to 1, got {value.dtype}; cast it")


def _enlarge(half: Tensor, luma: Tensor) -> Tensor:
    """Repeat each pixel 2 x 2, to the size of `luma`."""
    for whole, part in zip(luma.shape[-3:-1], half.shape[-3:-1], strict=True):
        if None not in (whole, part) and part != (whole + 1) // 2:
            raise ValueError(
                f"nv12_to_rgb: chroma must be half of luma's {tuple(luma.shape[-3:-1])} a side, "
                f"got {tuple(half.shape[-3:-1])}; reshape interleaved rows to [H/2, W/2, 2]"
            )
    height, width = backend.extents(luma)[-3:-1]
    # With luma's own sides, so that a size that is wrong at run time fails here.
    batch, rows, columns = backend.extents(half)[:-3], (height + 1) // 2, (width + 1) // 2
    spread = backend.reshape(half, [*batch, rows, 1, columns, 1, 3])
    doubled = backend.concat([backend.concat([spread] * 2, -2)] * 2, -4)
    whole = backend.reshape(doubled, [*batch, 2 * rows, 2 * columns, 3])
    is_even = all(isinstance(side, int) and side % 2 == 0 for side in (height, width))
    return whole if is_even else whole[..., :height, :width, :]
