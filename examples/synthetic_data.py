"""Makes a labelled data set in tf.data: random objects in random poses, under a random light.

Each example has colour, depth, a mask for each instance, boxes and classes. The picture shows the
first batch: colour with boxes, then depth, then instances.
"""

import argparse
import time

import fitting
import numpy as np
import objects
import tensorflow as tf

import tf_glrender as glr

BATCH, MOST_OBJECTS = 6, 9
MESHES = list(objects.make_objects().values())
CAMERA = glr.Camera(
    glr.cameras.look_at((0, 0, 9), (0, 0, 0)), glr.cameras.perspective(0.7, 1, 1, 20)
)


def boxes_of(masks: tf.Tensor) -> tf.Tensor:
    """[B,I,H,W] -> [B,I,4]: top, left, bottom and right, from 0 to 1. A hidden object has zeros."""

    def span(is_there: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        count = is_there.shape[-1]
        starts = tf.range(count, dtype=tf.float32) / count
        end = tf.reduce_max(tf.where(is_there, starts + 1 / count, 0.0), -1)
        return tf.reduce_min(tf.where(is_there, starts, end[..., None]), -1), end

    (top, bottom), (left, right) = span(tf.reduce_any(masks, 3)), span(tf.reduce_any(masks, 2))
    return tf.stack([top, left, bottom, right], -1)


def make_batch(number: tf.Tensor, side: int) -> dict[str, tf.Tensor]:
    seeds = iter(tf.unstack(tf.random.split(tf.stack([number, 0]), 7)))

    def uniform(low: float, high: float, *shape: int) -> tf.Tensor:
        return tf.random.stateless_uniform([BATCH, *shape], next(seeds), low, high)

    # A class of -1 is padding, so the number of objects varies.
    classes = tf.cast(tf.floor(uniform(-1, len(MESHES), MOST_OBJECTS)), tf.int32)
    turns = tf.random.stateless_normal([BATCH, MOST_OBJECTS, 4], next(seeds))
    transforms = objects.poses(turns, uniform(-2.3, 2.3, MOST_OBJECTS, 3))
    instances = glr.Instances(classes, transforms, colors=uniform(0.7, 1, MOST_OBJECTS, 3))
    sun = glr.lights.Directional(uniform(-1, 1, 3) + tf.constant([0, 0.5, 1]), 0.8)
    images = glr.render_mesh(
        glr.Scene(MESHES, glr.Material(specular=0.1), instances),
        CAMERA,
        (side, side),
        outputs=("color", "depth", "instance_id"),
        lights=[sun, glr.lights.Ambient(0.3)],
        background=uniform(0.05, 0.4, 1, 1, 3),
        samples=4,
        shading="creased",
        cull="back",
    )
    masks = images["instance_id"][:, None] == tf.range(MOST_OBJECTS)[:, None, None]
    return {
        "color": images["color"],
        "depth": images["depth"],
        "masks": masks,
        "boxes": boxes_of(masks),
        "classes": tf.where(tf.reduce_any(masks, (2, 3)), classes, -1),
    }


def make_dataset(side: int) -> tf.data.Dataset:
    """Batches without end, which are the same on every run."""
    return tf.data.Dataset.counter().map(lambda number: make_batch(number, side)).prefetch(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--batches", type=int, default=20)
    parser.add_argument("--side", type=int, default=160, help="of the images, in pixels")
    options = parser.parse_args()

    batches = iter(make_dataset(options.side))
    first, start = next(batches), time.perf_counter()
    labels = sum(np.sum(next(batches)["classes"] >= 0) for _ in range(options.batches))
    rate = BATCH * options.batches / (time.perf_counter() - start)

    palette = np.random.default_rng(3).uniform(0.25, 1, (MOST_OBJECTS, 3)).astype(np.float32)
    boxed = tf.image.draw_bounding_boxes(
        first["color"], first["boxes"], np.pad(palette, [(0, 0), (0, 1)])
    )
    nearness = tf.where(first["depth"] > 0, (13 - first["depth"]) / 7, 0.0) * tf.ones(3)
    painted = tf.einsum("bihw,ic->bhwc", tf.cast(first["masks"], tf.float32), palette)
    fitting.save([boxed, nearness, painted], options.output)
    print(f"{labels} labelled objects in {BATCH * options.batches} images, at {rate:.0f} a second.")


if __name__ == "__main__":
    main()
