"""Times `draw` on curves and on a large shared map."""

from typing import Any

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing
from benchmarks.scenes import compiled, time_of
from benchmarks.workloads import road_scene


def curves(count: int, length: int, size: tuple[int, int], **style: Any) -> dict[str, float]:
    """Random walks of `length` control points, with steps of up to a fortieth of the width."""
    rng = np.random.default_rng(0)
    steps = rng.uniform(-0.025, 0.025, (count, length, 2)) * size[1]
    starts = rng.uniform(0, size[::-1], (count, 1, 2))
    points = tf.Variable(starts + np.cumsum(steps, 1), dtype=tf.float32)
    colors, upstream = tf.Variable(tf.random.uniform([count, 3])), tf.random.uniform([*size, 3])

    def draw() -> tf.Tensor:
        return glr.draw(glr.Paths(points, color=colors, opacity=0.8, **style), size)

    def gradients() -> Any:
        """XLA leaves the picture out, since nothing reads it."""
        with tf.GradientTape() as tape:
            image = draw()
        return tape.gradient(image, [points, colors], upstream)

    return {"picture": time_of(compiled(draw)), "gradients": time_of(compiled(gradients))}


def city(blocks: int) -> dict[str, float]:
    """48 views, each of one block of 150 lanes."""
    corners = 264 * np.stack(np.divmod(np.arange(blocks), 26), -1)
    lanes = road_scene(1)["lanes"][0] + corners[:, None, None]
    shared = tf.Variable(lanes.reshape(-1, *lanes.shape[2:]), dtype=tf.float32)
    seen = np.random.default_rng(0).choice(corners, 48)
    views = tf.Variable([np.column_stack([np.eye(2), -corner]) for corner in seen])

    def draw() -> tf.Tensor:
        return glr.draw(glr.Polygons(shared), (224, 224), transform=views)

    return {"picture": time_of(compiled(draw, with_xla=False))}


def main() -> None:
    timing.start()
    count, size = (2048, (1344, 2040)) if timing.on_gpu() else (128, (168, 255))
    rows = {
        f"{count} strokes": curves(count, 10, size, width=4.0),
        f"{count} blobs": curves(count, 12, size),
    }
    timing.print_table(rows, "ms")
    timing.print_table({f"{150 * n} lanes": city(n) for n in (1, 100, 700)}, "ms")


if __name__ == "__main__":
    main()
