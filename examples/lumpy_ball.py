"""The job that the examples for PyTorch and JAX share, in NumPy arrays."""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

import tf_glrender as glr

SIZE = (96, 96)
OUTPUTS = ("color", "mask")  # Without the mask, turning black would do as well as shrinking.
SPHERE = glr.meshes.sphere(20, uv=False)

_x, _y, _z = SPHERE.vertices.T[..., None]
TARGET = SPHERE._replace(
    vertices=SPHERE.vertices * (0.85 + 0.2 * np.sin(4 * _x) * np.cos(3 * _y) + 0.15 * _z**2),
    colors=0.55 + 0.4 * np.sin(3 * SPHERE.vertices + np.arange(3, dtype=np.float32)),
)

_eyes = [[x, y, z] for x in (-2.3, 2.3) for y in (-2.3, 2.3) for z in (-2.3, 2.3)]
CAMERA = glr.Camera(
    np.asarray(glr.cameras.look_at(_eyes, (0, 0, 0))),
    np.asarray(glr.cameras.perspective(0.65, 1, 1, 7)),
)


def parse_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("-o", "--output", default="fit.png", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=150)
    return parser.parse_args()


def report(rows: Sequence[Any], first_loss: float, loss: float, path: str) -> None:
    """Write a row of pictures for the start, the result and the target."""
    sheet = np.vstack([np.hstack(list(np.asarray(row))) for row in rows])
    Image.fromarray(np.round(255 * np.clip(sheet, 0, 1)).astype(np.uint8)).save(path)
    print(f"The loss fell from {first_loss:.5f} to {loss:.5f}. Wrote {path}.")
