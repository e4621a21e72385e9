"""What the examples that fit a mesh share."""

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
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


def smoother(triangles: np.ndarray, stiffness: float) -> tf.Tensor:
    """Return (I + stiffness * Laplacian)^-1, which spreads a vertex's move over its neighbours."""
    adjacent = np.zeros((triangles.max() + 1,) * 2)
    adjacent[triangles, np.roll(triangles, 1, axis=1)] = 1
    laplacian = np.diag(adjacent.sum(0)) - adjacent
    inverse = np.linalg.inv(np.eye(len(adjacent)) + stiffness * laplacian)
    return tf.constant(np.where(inverse > 1e-12, inverse, 0), tf.float32)


def minimize(
    loss_of: Callable[[tf.Tensor], tf.Tensor], variable: tf.Variable, rate: float, steps: int
) -> None:
    """Descend loss_of(step) with Adam, under a progress bar."""
    minimize_groups(loss_of, [([variable], rate)], steps)


def minimize_groups(
    loss_of: Callable[[tf.Tensor], tf.Tensor],
    groups: Sequence[tuple[list[tf.Variable], float]],
    steps: int,
) -> None:
    """The same for several lists of variables, each with its rate."""
    schedules = (keras.optimizers.schedules.CosineDecay(rate, steps) for _, rate in groups)
    optimizers = [keras.optimizers.Adam(schedule, 0.8, 0.99) for schedule in schedules]
    lists = [variables for variables, _ in groups]

    @tf.function
    def descend(step: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = loss_of(step)
        for optimizer, *own in zip(optimizers, tape.gradient(loss, lists), lists, strict=True):
            optimizer.apply(*own)
        return loss

    progress = keras.utils.Progbar(steps, stateful_metrics=["loss"])
    for step in range(steps):
        progress.update(step + 1, [("loss", float(descend(tf.constant(step))))])


def save(rows: Sequence[Any], path: str | Path) -> None:
    """Write a picture with a row for each batch of images [B,H,W,3]."""
    sheet = np.vstack([np.hstack(list(row)) for row in rows])
    Image.fromarray(np.round(255 * np.clip(sheet, 0, 1)).astype(np.uint8)).save(path)
