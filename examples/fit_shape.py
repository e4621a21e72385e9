"""Deforms a sphere into a mesh, from its silhouettes and normals in 64 views.

Writes the result above the target, from views that it was not trained on.
"""

import fitting
import numpy as np
import tensorflow as tf

import tf_glrender as glr

VIEWS, BATCH, NEW_VIEWS = 64, 8, 32


def main() -> None:
    options = fitting.parser_for(__doc__, steps=600, side=128).parse_args()
    loaded, rng = fitting.load(options.mesh), np.random.default_rng(0)
    target, size = glr.Mesh(loaded.vertices, loaded.triangles), (options.side, options.side)
    sphere = glr.meshes.sphere(36, 0.6, uv=False)
    spread, moves = fitting.smoother(sphere.triangles, 15), tf.Variable(0 * sphere.vertices)

    def shape() -> glr.Mesh:
        return sphere._replace(vertices=sphere.vertices + spread @ moves)

    def views_of(mesh: glr.Mesh, directions: tf.Tensor) -> tf.Tensor:
        images = glr.render_mesh(
            mesh, fitting.camera_at(directions), size, outputs=("mask", "normal")
        )
        return tf.concat([images["mask"], 0.3 * images["normal"]], -1)

    directions = tf.constant(rng.normal(size=(VIEWS // BATCH, BATCH, 3)), tf.float32)
    pictures = tf.stack([views_of(target, batch) for batch in directions])

    def loss_of(step: tf.Tensor) -> tf.Tensor:
        batch = step % len(directions)
        return tf.reduce_mean((views_of(shape(), directions[batch]) - pictures[batch]) ** 2)

    fitting.minimize(loss_of, moves, 0.03, options.steps)

    unseen = rng.normal(size=(NEW_VIEWS, 3))
    meshes, camera = (shape(), target), fitting.camera_at(unseen[:5])
    rows = [
        glr.render_mesh(x, camera, (200, 200), lights=fitting.LIGHTS, samples=4) for x in meshes
    ]
    fitting.save([row["color"] for row in rows], options.output)
    fitted, wanted = (views_of(mesh, unseen)[..., 0] > 0 for mesh in meshes)
    overlap = np.sum(fitted & wanted, (1, 2)) / np.sum(fitted | wanted, (1, 2))
    print(f"On new views the masks' IoU is {overlap.mean():.3f}, and at worst {overlap.min():.3f}.")


if __name__ == "__main__":
    main()
