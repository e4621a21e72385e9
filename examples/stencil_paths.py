"""Your own drawing code in a training step: PyOpenGL fills paths with the stencil buffer, and a
small network learns their area from the pictures.

usage: python examples/stencil_paths.py [--steps N]
"""

import argparse
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from OpenGL import GL

import tf_glrender as glr

SIDE, CORNERS, BATCH = 48, 9, 16


def fill_path(points: Any) -> None:
    """Fill the path through [N,2] points in clip space, by the even-odd rule."""
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, points)
    GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
    GL.glVertexPointer(2, GL.GL_FLOAT, 0, None)
    GL.glEnable(GL.GL_STENCIL_TEST)

    # A fan of triangles covers the inside an odd number of times.
    GL.glColorMask(False, False, False, False)
    GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_INVERT)
    GL.glDrawArrays(GL.GL_TRIANGLE_FAN, 0, points.shape[0])

    GL.glColorMask(True, True, True, True)
    GL.glStencilFunc(GL.GL_NOTEQUAL, 0, 0xFF)
    GL.glColor4f(1, 0.5, 0.25, 1)
    GL.glRectf(-1, -1, 1, 1)


def random_stars(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return paths [count,CORNERS,2], and the share of the picture that each covers."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(0.4, 1, (count, CORNERS)) * rng.uniform(0.3, 1, (count, 1))
    step = 2 * np.pi / CORNERS
    angles = step * np.arange(CORNERS) + rng.uniform(0, step, (count, 1))
    points = radii[..., None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    shares = np.sin(step) / 8 * (radii * np.roll(radii, 1, -1)).sum(-1)
    return points.astype(np.float32), shares.astype(np.float32)


def make_cycle() -> Callable[[], tf.Tensor]:
    """Return one step without the network, for measuring."""
    render = tf.function(glr.gl_function(fill_path, (512, 512)))
    path = tf.identity(random_stars(1)[0][0])
    return lambda: render(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    steps = parser.parse_args().steps
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input([CORNERS, 2]),
            glr.layers.GLFunction(fill_path, (SIDE, SIDE)),
            keras.layers.AveragePooling2D(SIDE // 2),
            keras.layers.Flatten(),
            keras.layers.Dense(1),
        ]
    )
    model.compile(keras.optimizers.Adam(0.02), "mse")
    held_out = random_stars(4 * BATCH, seed=1)
    before = model.evaluate(*held_out, verbose=0)
    model.fit(*random_stars(steps * BATCH), batch_size=BATCH, verbose=0)
    print(f"RMS error of the area: {before**0.5:.4f} before training,", end=" ")
    print(f"{model.evaluate(*held_out, verbose=0) ** 0.5:.4f} after")


if __name__ == "__main__":
    main()
