"""What the commands share to make a picture that a person can read."""

from typing import Any

import numpy as np
from PIL import Image

import tf_glrender as glr


def lights_for(camera: glr.Camera) -> list[Any]:
    """Return a light over the left shoulder, a weak one from the right, and some all round."""
    key, fill = [[-0.36, 0.48, 0.8], [0.8, -0.2, 0.4]] @ np.array(camera.view)[:3, :3]
    return [
        glr.lights.Directional(key, 0.75),
        glr.lights.Directional(fill, 0.15),
        glr.lights.Ambient(0.22),
    ]


def to_picture(image: Any) -> Image.Image:
    """Convert [H,W,3] or [H,W,4] from 0 to 1."""
    return Image.fromarray(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8))
