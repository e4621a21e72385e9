"""Textures as compiled code reads them: floats, with a tensor for each mip map."""

import functools
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import dtype_of
from tf_glrender._core.library import native
from tf_glrender._own_gl.compiler import arrays, sampling
from tf_glrender._own_gl.compiler.graph import Graph
from tf_glrender._own_gl.compiler.sampling import Sampler
from tf_glrender._own_gl.compiler.values import SAMPLER, Basic, Value
from tf_glrender._own_gl.compute.fragments import Pixel
from tf_glrender._own_gl.compute.kernel import Kernel


def describe(name: str, texture: Tensor, filter: str, wrap: str) -> Sampler:
    *_, height, width, channels = texture.shape
    longest = max(height or native.LONGEST_SIDE, width or native.LONGEST_SIDE)
    return Sampler(name, channels, longest.bit_length() if filter == "mipmap" else 1, filter, wrap)


def levels_of(texture: Tensor, sampler: Sampler) -> list[Tensor]:
    floats = backend.cast(texture, "float32")
    levels = [floats / 255 if dtype_of(texture) == "uint8" else floats]
    while len(levels) < sampler.levels:
        size = [_halved(side) for side in backend.extents(levels[-1])[-3:-1]]
        levels.append(_shrinking(sampler.channels or 4)({"image": levels[-1:]}, size)["image"])
    return levels


def _halved(side: Any) -> Any:
    return side // 2 + 1 // side  # 1 stays 1.


@functools.cache
def _shrinking(channels: int) -> Kernel:
    """As GL's drivers do it: each texel reads the larger image at its own centre."""
    graph = Graph()
    pixel = Pixel(graph, has_own_quad=False)
    image = Value(SAMPLER, [Sampler("image", None, 1, "linear", "clamp")])
    color = sampling.call(graph, "texture", [image, Value(Basic("float", 2), pixel.uv)], False)
    assert color
    arrays.store_row(graph, "image", pixel.index, list(color.scalars[:channels]))
    return Kernel(graph, {"image": (channels, "float32")}, is_list=False)
