"""`save_svg`: from its arguments to a file."""

import gzip
import os
from pathlib import Path
from typing import Any

import numpy as np

from tf_glrender._core.sizes import as_size
from tf_glrender._files.replacing import replace_files
from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.figures import Figure, Paint
from tf_glrender._files.svg.unpacking.fields import Setting, read_array, read_transform, to_numpy
from tf_glrender._files.svg.unpacking.groups import count_channels, unpack
from tf_glrender._files.svg.unpacking.paints import as_fractions, as_rgb
from tf_glrender._files.svg.writing.markup import markup

_LABEL = "save_svg: shapes"
_BACKGROUND = "save_svg: background"


def save(
    path: str | os.PathLike[str],
    shapes: Any,
    size: Any,
    channels: int | None,
    transform: Any,
    background: Any,
) -> None:
    path = Path(path)
    if (suffix := path.suffix.lower()) not in (".svg", ".svgz"):
        raise ValueError(f"save_svg: path must end in .svg or .svgz, got '{path}'")
    height, width = as_size("save_svg: size", size)
    background = to_numpy(_BACKGROUND, background)
    if background.size > np.atleast_1d(background).shape[-1]:
        raise ValueError(
            f"{_BACKGROUND} must be a number or one colour, got shape {list(background.shape)}; "
            "leave a picture out, and place it below in an editor"
        )
    if channels is None:
        channels = max(count_channels(_LABEL, shapes), background.size)
    if channels not in (1, 3, 4):
        raise ValueError(
            f"save_svg: SVG holds 1, 3 or 4 channels (grey, RGB or RGBA), got {channels!r}; give "
            "each shape an RGB color"
        )
    channels, matrix = int(channels), read_transform("save_svg: transform", transform)
    items = unpack(shapes, Setting(_LABEL, channels, matrix))
    if paint := _background(read_array(_BACKGROUND, background.ravel(), (channels,))):
        page = chains.UNIT_SQUARE.moved(matrices.scaling(width, height))
        items.insert(0, Figure(page, paint))
    data = markup(items, width, height)
    replace_files({path: gzip.compress(data, mtime=0) if suffix == ".svgz" else data})


def _background(color: np.ndarray) -> Paint | None:
    """Four channels are premultiplied. With fewer, the picture is opaque, as `draw`'s is."""
    if len(color) < 4:
        return Paint((as_rgb(_BACKGROUND, color),))
    *rgb, alpha = as_fractions(_BACKGROUND, color)
    if max(rgb) > alpha + 1e-6:
        raise ValueError(
            f"{_BACKGROUND} is premultiplied, so no channel may pass the fourth, got "
            f"{color.tolist()}; multiply the colour by its alpha"
        )
    return Paint((tuple(each / alpha for each in rgb),), alpha) if alpha else None
