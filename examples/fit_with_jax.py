"""Learns the shape and colours of a lumpy ball from eight pictures of it, in JAX."""

import os

os.environ.setdefault("TF_GLRENDER_BACKEND", "jax")

import jax
import jax.numpy as jnp
import lumpy_ball
from jax.example_libraries import optimizers
from lumpy_ball import CAMERA, OUTPUTS, SIZE, SPHERE, TARGET

import tf_glrender as glr

Weights = dict[str, jax.Array]


def main() -> None:
    options = lumpy_ball.parse_options(__doc__)
    camera = jax.tree.map(jnp.asarray, CAMERA)
    target = glr.render_mesh(TARGET, camera, SIZE, outputs=OUTPUTS)

    def draw(weights: Weights) -> tuple[jax.Array, jax.Array]:
        mesh = glr.Mesh(weights["radii"] * SPHERE.vertices, SPHERE.triangles, weights["colors"])
        images = glr.render_mesh(mesh, camera, SIZE, outputs=OUTPUTS)
        loss = 5 * jnp.mean(glr.meshes.laplacian(mesh) ** 2)
        for name in OUTPUTS:
            loss += jnp.mean((images[name] - target[name]) ** 2)
        return loss, images["color"]

    begin, update, weights_of = optimizers.adam(0.02)

    @jax.jit
    def step(index: int, state: optimizers.OptimizerState) -> optimizers.OptimizerState:
        gradients, _ = jax.grad(draw, has_aux=True)(weights_of(state))
        return update(index, gradients, state)

    count = len(SPHERE.vertices)
    state = begin({"radii": jnp.ones((count, 1)), "colors": jnp.full((count, 3), 0.5)})
    first_loss, before = draw(weights_of(state))
    for index in range(options.steps):
        state = step(index, state)
    loss, after = draw(weights_of(state))
    lumpy_ball.report(
        [before, after, target["color"]], float(first_loss), float(loss), options.output
    )


if __name__ == "__main__":
    main()
