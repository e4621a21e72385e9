"""Draws Gaussian splats through a camera."""

from collections.abc import Iterable
from typing import Any

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_background, check_flag, check_outputs
from tf_glrender._core.conversion import as_color
from tf_glrender._core.entry import entry_point
from tf_glrender._core.protocol import Extent
from tf_glrender._core.sizes import as_size, size_carrier
from tf_glrender._splats.inputs import gather_inputs
from tf_glrender._splats.records import Splats

OUTPUTS = ("color", "mask", "depth")

_BELOW_ANY_MASK = 1e-3  # A mask is either 0 or at least 1/255.


@entry_point
def render_splats(
    splats: Splats,
    camera: Any,
    size: Any,
    *,
    outputs: Iterable[str] = ("color",),
    background: Any = 0.0,
    antialias: bool = False,
    depth_limit: Any = None,
) -> dict[str, Tensor]:
    """Blend Gaussians in the order of their centres' depths, and return the images in `outputs`.

    - "color" [B,H,W,C], with C = 3 for harmonics.
    - "mask" [B,H,W,1]: the summed weight.
    - "depth" [B,H,W,1]: the weighted mean along the view axis, and 0 where the mask is.

    All are differentiable with respect to every field of `splats`, both of the camera's matrices
    and the background.

    Args:
        splats: the Gaussians. One whose centre is outside the near and far planes is left out.
        camera: a perspective or orthographic `Camera`. If its view is float64, the scene may lie
            anywhere, as in map coordinates: it is moved to the origin before it is rounded.
        size: (height, width), as ints or a tensor.
        outputs: the names of the images to make.
        background: the colour behind the Gaussians: a number, [C], [H,W,C] or [B,H,W,C].
        antialias: whether a Gaussian fades by as much as the blur of a pixel has widened it. Use
            what it was trained with.
        depth_limit: [B,H,W,1], such as a mesh's depth. It hides the Gaussians whose centres lie
            behind it, and 0 hides none. The pictures change with it only in steps, so it is taken
            as a constant.
    """
    outputs = check_outputs("render_splats: outputs", outputs, OUTPUTS)
    size = as_size("render_splats: size", size)
    is_black = isinstance(background, int | float) and background == 0
    behind = None if is_black else as_color("render_splats: background", background)
    inputs = gather_inputs(splats, camera, size, depth_limit, behind)
    if behind is not None:
        check_background("render_splats", behind, [*size, inputs["colors"].shape[-1]])

    count = backend.extents(inputs["means"])[-2]
    found = operations.call(
        "RenderSplats",
        **inputs,
        sizes=size_carrier(int("depth" in outputs), _state_words(count, *size)),
        antialias=check_flag("render_splats: antialias", antialias),
    )
    if behind is not None and "color" in outputs:
        found["color"] = found["color"] + (1 - found["mask"]) * behind
    if "depth" in outputs:
        found["depth"] = found["depth"] / backend.clip(found["mask"], _BELOW_ANY_MASK)
    return {name: found[name] for name in outputs}


def _state_words(count: Extent, height: Extent, width: Extent) -> Extent:
    """Return the room in which one image's sorted lists are kept for its gradient.

    It holds three entries for each Gaussian and one for every 8 pixels. Any size gives the same
    results: what does not fit is worked out again.
    """
    return 4 * (128 + 5 * count + height * width // 16) if backend.is_recording() else 0
