"""What the examples that fit a mesh share."""

import argparse
import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

LIGHTS = [
    glr.lights.Directional((1, 1.5, -1), 0.6),
    glr.lights.Directional((-1, 0.5, 1), 0.4),
    glr.lights.Ambient(0.3),
]


def parser_for(description: str | None, steps: int, side: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("mesh", help="the mesh file to fit")
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--side", type=int, default=side, help="of the images, in pixels")
    return parser


def load(path: str) -> glr.Mesh:
    """Read a mesh, and move it into the unit ball."""
    mesh = glr.io.load_mesh(path)
    vertices = mesh.vertices - (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
    return mesh._replace(vertices=vertices / np.linalg.norm(vertices, axis=-1).max())


def camera_at(directions: Any) -> glr.Camera:
    """Return cameras that see the unit ball from the directions [B,3]."""
    eyes = 3 * tf.math.l2_normalize(tf.cast(directions, tf.float32), axis=-1)
    projection = glr.cameras.perspective(math.radians(40), 1, 1, 5)
    return glr.Camera(glr.cameras.look_at(eyes, (0, 0, 0)), projection)


def minimize(
    loss_of: Callable[[tf.Tensor], tf.Tensor], variable: tf.Variable, rate: float, steps: int
) -> None:
    """Descend loss_of(step) with Adam, under a progress bar."""
    optimizer = keras.optimizers.Adam(
        keras.optimizers.schedules.CosineDecay(rate, steps), 0.8, 0.99
    )

    @tf.function
    def descend(step: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = loss_of(step)
        optimizer.apply([tape.gradient(loss, variable)], [variable])
        return loss

    progress = keras.utils.Progbar(steps, stateful_metrics=["loss"])
    for step in range(steps):
        progress.update(step + 1, [("loss", float(descend(tf.constant(step))))])


def save(rows: Sequence[Any], path: str) -> None:
    """Write a picture with a row for each batch of images [B,H,W,3]."""
    sheet = np.vstack([np.hstack(list(row)) for row in rows])
    Image.fromarray(np.round(255 * np.clip(sheet, 0, 1)).astype(np.uint8)).save(path)
