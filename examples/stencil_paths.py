"""Your own drawing code in a training step: PyOpenGL fills paths with the stencil buffer, and
`glr.draw` supplies the gradient that fits their corners to pictures of stars.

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

SIDE, CORNERS, BATCH = 48, 10, 4
COLOR = (1.0, 0.5, 0.25, 1.0)
CLIP_TO_PIXELS = np.array([[1, 0, 1], [0, -1, 1]], np.float32) * SIDE / 2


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
    GL.glColor4f(*COLOR)
    GL.glRectf(-1, -1, 1, 1)


def gradient(tensors: tuple[tf.Tensor, ...], image: tf.Tensor, upstream: tf.Tensor) -> tf.Tensor:
    """`glr.draw` paints the same picture from paths [B,N,2], and knows how its edges move it."""
    (paths,) = tensors
    with tf.GradientTape() as tape:
        tape.watch(paths)
        polygons = glr.Polygons(paths[:, None], fill_rule="evenodd", color=COLOR)
        twin = glr.draw(polygons, (SIDE, SIDE), transform=CLIP_TO_PIXELS)
    return tape.gradient(twin, paths, upstream)


def around_the_centre(radii: np.ndarray) -> np.ndarray:
    """Return paths [B,CORNERS,2] whose corners lie at these distances [B,CORNERS]."""
    angles = 2 * np.pi / CORNERS * np.arange(CORNERS)
    return (radii[..., None] * np.stack([np.sin(angles), np.cos(angles)], -1)).astype(np.float32)


def random_stars(count: int) -> np.ndarray:
    radii = np.random.default_rng(0).uniform(0.7, 0.95, (count, CORNERS))
    return around_the_centre(radii * np.resize([1, 0.5], CORNERS))


def make_cycle() -> Callable[[], tf.Tensor]:
    """Return one step without the gradient, for measuring."""
    render = tf.function(glr.gl_function(fill_path, (512, 512)))
    path = tf.identity(random_stars(1)[0])
    return lambda: render(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    steps = parser.parse_args().steps
    render = glr.gl_function(fill_path, (SIDE, SIDE), gradient=gradient, batched=True, samples=4)
    stars = random_stars(BATCH)
    pictures = render(stars)
    paths = tf.Variable(around_the_centre(np.full((BATCH, CORNERS), 0.6)))
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.02, steps))

    @tf.function
    def train() -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((render(paths) - pictures) ** 2)
        optimizer.apply([tape.gradient(loss, paths)], [paths])

    def error() -> float:
        return np.linalg.norm(paths.numpy() - stars, axis=-1).mean() * SIDE / 2

    before = error()
    for _ in range(steps):
        train()
    print(f"Mean error of a corner, in pixels: {before:.2f} before training, {error():.2f} after")


if __name__ == "__main__":
    main()
