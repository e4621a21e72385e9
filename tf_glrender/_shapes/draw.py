"""Draws 2D scenes."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_background, check_flag, check_pixel_type
from tf_glrender._core.conversion import as_color
from tf_glrender._core.entry import entry_point
from tf_glrender._core.library import native
from tf_glrender._core.sizes import as_size, size_carrier
from tf_glrender._shapes.groups import Group, Sheet
from tf_glrender._shapes.plan import Plan

_OPERATIONS = {"float32": "DrawScene", "float16": "DrawSceneFloat16", "uint8": "DrawSceneUint8"}
_MOST_CHANNELS = native.MOST_DRAWN_CHANNELS


@entry_point
def draw(
    shapes: Group | Sheet | Sequence[Group | Sheet],
    size: Any,
    *,
    channels: int | None = None,
    transform: Any = None,
    background: Any = 0.0,
    antialias: bool = True,
    dtype: Any = "float32",
    engine: str = "auto",
) -> Tensor:
    """Paint groups of shapes, in list order and then index order, and return [B,H,W,C].

    A shape's amount at a pixel, a, is its opacity times the share of the pixel's square that it
    covers, however it overlaps itself. Every group takes this paint:

    - `value=1.0` for one channel, or `color=` [K], [N,K] or [B,N,K] for K channels. A
      colour may also be a `LinearGradient` or a `RadialGradient`.
    - `channel=0`: the first one painted. The others are left alone.
    - `opacity=1.0`.
    - `valid=True`: False leaves a shape out, and its other entries may then hold NaN.
    - `blend="over"` gives below + a (value - below), "add" gives below + a value, and "max" gives
      max(below, a value) where a > 0. "union" covers each pixel once, with the group's mean paint.

    `value`, `channel`, `opacity` and `valid` are each one number, [N] or [B,N].

    A float image is differentiable with respect to all paint and the background, and through the
    shapes' edges to points, boxes, widths and the transforms.

    Args:
        shapes: `Boxes`, `Polygons`, `Polylines`, `Paths` or a `Sheet`, or a list of them.
        size: (height, width), as ints or a tensor.
        channels: C. By default just enough, if every `channel` is known while tracing.
        transform: [B,2,3] from the scene's (x, y) to pixels, where x is right and y is down. In
            float64, with float64 points, coordinates in the millions keep their precision.
        background: a number, [C], [H,W,C] or [B,H,W,C].
        antialias: if False, coverage is 0 or 1, as at the pixel's centre. Edges still get the
            gradient of their area.
        dtype: float32, float16, or uint8, for which 0 to 1 becomes 0 to 255.
        engine: "compute", "gl" or "auto". "gl" draws no gradient paints, sheets or unions.
    """
    operation = _OPERATIONS[check_pixel_type("draw: dtype", dtype)]
    smoothing = check_flag("draw: antialias", antialias)
    size = as_size("draw: size", size)
    plan = Plan(shapes, np.eye(2, 3) if transform is None else transform)
    background = as_color("draw: background", background)
    channels = _count_channels(channels, plan, background)
    check_background("draw", background, (*size, channels))
    if len(background.shape) < 3:
        background = backend.reshape(background, [1, 1, -1])
    plan.check_batches(background)
    results = operations.call(
        operation,
        gradient_name="DrawSceneGradient",
        **plan.arguments(),
        background=background,
        size=size_carrier(*size, channels),
        antialias=smoothing,
        engine=engine,
    )
    return results["image"]


def _count_channels(channels: int | None, plan: Plan, background: Tensor) -> int:
    """Return `channels` if the shapes fit into it, or as many as they need if it is None."""
    if channels is not None:
        if not isinstance(channels, numbers.Integral) or isinstance(channels, bool):
            raise TypeError(f"draw: channels must be a Python int, got {channels!r}")
        if channels < 1:
            raise ValueError(f"draw: channels must be at least 1, got {channels}")
    most = (background.shape[-1] or 1) if len(background.shape) else 1
    for name, each in plan.painted:
        needed = each.channels_needed(may_read_tensors=channels is None)
        if channels is None and needed is None:
            raise ValueError(
                f"draw: the channels that {name} paints are not known while tracing; pass channels="
            )
        if channels is not None and (needed or 0) > channels:
            raise ValueError(
                f"draw: {name} paints channel {(needed or 0) - 1}, past the last of "
                f"channels={channels}; count from 0, or pass more channels"
            )
        most = max(most, needed or 1)
    channels = most if channels is None else int(channels)
    if channels > _MOST_CHANNELS:
        raise ValueError(f"draw: channels must be at most {_MOST_CHANNELS}, got {channels}")
    return channels
