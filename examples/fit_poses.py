"""Recovers the poses of eight objects at once, from two pictures in which some hide others.

Each starts 20 degrees and 0.3 of its radius off. Writes the start, the result and the target.
"""

import argparse

import fitting
import numpy as np
import objects
import tensorflow as tf

import tf_glrender as glr

COUNT, DEGREES_OFF, DISTANCE_OFF = 8, 20, 0.3
MESHES = list(objects.make_objects().values())
CAMERA = glr.Camera(
    glr.cameras.look_at([(-3, 1, 8), (4, 3, 7)], (0, 0, 0)), glr.cameras.perspective(0.7, 1, 1, 20)
)
LIGHTS = [glr.lights.Directional((1, 2, 2), 0.7), glr.lights.Ambient(0.35)]


def render(poses: tf.Tensor, side: int) -> tf.Tensor:
    """Each of `poses` [I,7] is a quaternion, and then a place."""
    transforms = objects.poses(poses[:, :4], poses[:, 4:])
    scene = glr.Scene(MESHES, instances=glr.Instances(np.arange(COUNT) % len(MESHES), transforms))
    images = glr.render_mesh(
        scene, CAMERA, (side, side), lights=LIGHTS, shading="creased", samples=4
    )
    return images["color"]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--side", type=int, default=160, help="of the images, in pixels")
    options = parser.parse_args()

    rng, around = np.random.default_rng(0), np.arange(COUNT) * 2 * np.pi / COUNT
    turns = unit(rng.normal(size=(COUNT, 4)))
    places = np.stack(
        [1.9 * np.cos(around), 1.9 * np.sin(around), (-1) ** np.arange(COUNT) * 0.6], -1
    )
    aside = rng.normal(size=(COUNT, 4))
    aside = unit(aside - turns * np.sum(aside * turns, -1, keepdims=True))
    half = np.radians(DEGREES_OFF) / 2
    truth = tf.constant(np.hstack([turns, places]), tf.float32)
    moved = places + DISTANCE_OFF * unit(rng.normal(size=(COUNT, 3)))
    start = tf.constant(np.hstack([np.cos(half) * turns + np.sin(half) * aside, moved]), tf.float32)

    poses, target = tf.Variable(start), render(truth, options.side)

    def loss(_: tf.Tensor) -> tf.Tensor:
        """Coarse copies of the difference reach farther than its fine detail."""
        difference = render(poses, options.side) - target
        return sum(
            tf.reduce_mean(tf.nn.avg_pool2d(difference, n, n, "SAME") ** 2) for n in (1, 4, 8)
        )

    fitting.minimize(loss, poses, 0.02, options.steps)
    sheet = [tf.concat([render(each, options.side) for each in (start, poses, truth)], 0)]
    fitting.save(sheet, options.output)
    found = poses.numpy().astype(np.float64)
    degrees = 2 * np.degrees(np.arccos(np.abs(np.sum(unit(found[:, :4]) * turns, -1)).clip(0, 1)))
    distances = np.linalg.norm(found[:, 4:] - places, axis=-1)
    print(f"At worst {degrees.max():.3f} degrees and {distances.max():.4f} of a radius off.")


if __name__ == "__main__":
    main()
