"""What the commands share to make a picture that a person can read."""

from typing import Any

import numpy as np
from PIL import Image

import tf_glrender as glr
from tf_glrender._core.choosing import as_arrays
from tf_glrender._files.meshes.parts import unit


def lights_for(camera: glr.Camera) -> list[Any]:
    """Return a light over the left shoulder, a weak one from the right, and some all round."""
    view = np.asarray(as_arrays("a camera", camera.view))
    key, fill = [[-0.36, 0.48, 0.8], [0.8, -0.2, 0.4]] @ view[:3, :3]
    return [
        glr.lights.Directional(key, 0.75),
        glr.lights.Directional(fill, 0.15),
        glr.lights.Ambient(0.22),
    ]


def studio(rows: int = 128) -> glr.lights.Environment:
    """Return a grey room with a warm lamp in front, and two cool ones at the side and behind."""
    polar, around = (np.indices((rows, 2 * rows)) + 0.5) * np.pi / rows
    ring = np.sin(polar)
    toward = np.stack([-ring * np.sin(around), np.cos(polar), ring * np.cos(around)], -1)
    image = (0.26 + 0.14 * np.tanh(6 * toward[..., 1:2])) * np.ones(3)
    for centre, radius, color in [
        ((-0.2, 0.6, 0.75), 0.3, (6.6, 6.3, 5.8)),
        ((0.9, 0.3, -0.2), 0.35, (1.6, 1.8, 2.1)),
        ((-0.7, 0.4, -0.6), 0.25, (3.4, 3.7, 4.0)),
    ]:
        distance = np.linalg.norm(toward - unit(np.array(centre)), axis=-1, keepdims=True)
        image += np.clip((radius - distance) / 0.06 + 0.5, 0, 1) * color
    return glr.lights.Environment(image.astype(np.float32))


def to_picture(image: Any) -> Image.Image:
    """Convert [H,W,3] or [H,W,4] from 0 to 1."""
    image = as_arrays("a picture", image)
    return Image.fromarray(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8))
