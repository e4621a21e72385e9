"""The sRGB curve, which `tf_glrender.image` publishes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import as_color
from tf_glrender._core.entry import entry_point

_LINEAR_END, _ENCODED_END, _SLOPE = 0.0031308, 0.04045, 12.92


def encode(linear: Any, arrays: Any = np) -> Any:
    """Apply the curve to every value. `arrays` is NumPy or a back end."""
    curve = 1.055 * arrays.clip(linear, _LINEAR_END, None) ** (1 / 2.4) - 0.055
    return arrays.where(linear > _LINEAR_END, curve, _SLOPE * linear)


def decode(encoded: Any, arrays: Any = np) -> Any:
    curve = ((arrays.clip(encoded, _ENCODED_END, None) + 0.055) / 1.055) ** 2.4
    return arrays.where(encoded > _ENCODED_END, curve, encoded / _SLOPE)


@entry_point
def to_srgb(image: Any) -> Tensor:
    """Encode linear colours [...,C] as a screen or a PNG file takes them.

    The last of 2 or 4 channels of an image is alpha, and stays as it is. Nothing is clamped, and
    the gradient is finite everywhere. uint8 counts from 0 to 1.
    """
    return _on_colors(encode, as_color("to_srgb: image", image))


@entry_point
def from_srgb(image: Any) -> Tensor:
    """Decode colours [...,C], such as a photograph's, to linear ones. It undoes `to_srgb`."""
    return _on_colors(decode, as_color("from_srgb: image", image))


def _on_colors(function: Callable[[Any, Any], Tensor], image: Tensor) -> Tensor:
    result = function(image, backend)
    if len(shape_of(image)) < 3 or shape_of(image)[-1] not in (2, 4, None):
        return result
    channels = backend.extents(image)[-1]
    is_alpha = (backend.arange(channels, "int32") == channels - 1) & (abs(channels - 3) == 1)
    return backend.where(is_alpha, image, result)
