"""Fits a mesh's vertices and colours to many views, with each batch spread over devices or hosts.

usage: python examples/distributed.py [--steps N]

It uses every GPU of this machine. For several machines, start it on each with TF_CONFIG set, as for
any MultiWorkerMirroredStrategy.
"""

import argparse
import os
from collections.abc import Callable

import numpy as np
import tensorflow as tf

import tf_glrender as glr

SIZE, BATCH = (48, 48), 8
CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], np.float32) * 0.7
TRIANGLES = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
COLORS = np.eye(4, 3, dtype=np.float32)
EYES = np.random.default_rng(0).normal(size=(BATCH, 3)).astype(np.float32)


def render(vertices: tf.Tensor, colors: tf.Tensor, eyes: tf.Tensor, engine: str) -> tf.Tensor:
    view = glr.cameras.look_at(4 * tf.math.l2_normalize(eyes, -1), (0, 0, 0))
    camera = glr.Camera(view, glr.cameras.perspective(0.8, 1, 1, 8))
    mesh = glr.Mesh(vertices, TRIANGLES, colors)
    return glr.render_mesh(mesh, camera, SIZE, engine=engine)["color"]


def make_step(
    strategy: tf.distribute.Strategy, engine: str = "auto"
) -> Callable[[], tuple[tf.Tensor, list[tf.Tensor]]]:
    """Return a training step, which gives the loss and the gradients of the whole batch."""
    with strategy.scope():
        first = {"aggregation": tf.VariableAggregation.ONLY_FIRST_REPLICA}
        variables = [tf.Variable(x, **first) for x in (0.8 * CORNERS, np.full_like(COLORS, 0.5))]
    dataset = tf.data.Dataset.from_tensor_slices(EYES).repeat().batch(BATCH)
    batches = iter(strategy.experimental_distribute_dataset(dataset))

    def on_replica(eyes: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        wanted = render(CORNERS, COLORS, eyes, engine)
        with tf.GradientTape() as tape:
            errors = tf.square(render(variables[0], variables[1], eyes, engine) - wanted)
            loss = tf.nn.compute_average_loss(tf.reduce_mean(errors, [1, 2, 3]), None, BATCH)
        gradients = tape.gradient(loss, variables)
        loss, gradients = tf.distribute.get_replica_context().all_reduce("SUM", (loss, gradients))
        for variable, gradient in zip(variables, gradients, strict=True):
            variable.assign_sub(10 * gradient)
        return loss, gradients

    @tf.function
    def step() -> tuple[tf.Tensor, list[tf.Tensor]]:
        return strategy.experimental_local_results(strategy.run(on_replica, [next(batches)]))[0]

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    steps = parser.parse_args().steps
    if "TF_CONFIG" in os.environ:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    else:
        strategy = tf.distribute.MirroredStrategy()
    step = make_step(strategy)
    losses = [float(step()[0]) for _ in range(steps)]
    print(f"{strategy.num_replicas_in_sync} replicas: loss {losses[0]:.7f} to {losses[-1]:.7f}")


if __name__ == "__main__":
    main()
