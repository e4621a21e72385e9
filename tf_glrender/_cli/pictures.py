"""What the commands share to make a picture that a person can read."""

from typing import Any

import keras
import numpy as np
from PIL import Image

_TOWARD_LIGHT = np.array([-0.36, 0.48, 0.8], np.float32)


def brightness(normal: Any) -> Any:
    """[...,3] -> [...,1] under a light over the viewer's left shoulder, on both sides of a face."""
    facing = keras.ops.sum(normal * _TOWARD_LIGHT, axis=-1, keepdims=True)
    return 0.25 + 0.75 * keras.ops.abs(facing)


def to_picture(image: Any) -> Image.Image:
    """Convert [H,W,3] or [H,W,4] from 0 to 1."""
    return Image.fromarray(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8))
