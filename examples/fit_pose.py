"""Recovers the rotation of a mesh from one silhouette, starting 20 degrees off, ten times.

Writes the starts above the results. The target is orange, the mesh blue, and their overlap white.
"""

import math

import fitting
import numpy as np
import tensorflow as tf

import tf_glrender as glr

STARTS, DEGREES_OFF, TOLERANCE = 10, 20, 0.5


def main() -> None:
    options = fitting.parser_for(__doc__, steps=200, side=256).parse_args()
    mesh, rng = fitting.load(options.mesh), np.random.default_rng(0)
    camera = fitting.camera_at(rng.normal(size=(STARTS, 3)))

    def silhouette(turn: tf.Tensor, side: int = options.side) -> tf.Tensor:
        vertices = tf.reduce_sum(glr.cameras.rotation(turn)[:, None] * mesh.vertices[:, None], -1)
        turned = glr.Mesh(vertices, mesh.triangles)
        return glr.render_mesh(turned, camera, (side, side), outputs="mask")["mask"]

    truth = tf.zeros([STARTS, 3])
    length = math.radians(DEGREES_OFF)
    start = length * tf.math.l2_normalize(tf.constant(rng.normal(size=(STARTS, 3)), tf.float32), -1)
    turn, target = tf.Variable(start), silhouette(truth)
    fitting.minimize(
        lambda _: tf.reduce_mean((silhouette(turn) - target) ** 2), turn, 0.03, options.steps
    )

    orange = np.array([1, 0.6, 0.1])
    rows = [
        silhouette(x, 128) * (1 - orange) + silhouette(truth, 128) * orange for x in (start, turn)
    ]
    fitting.save(rows, options.output)
    errors = np.degrees(np.linalg.norm(turn, axis=-1))
    print("Degrees off:", " ".join(f"{error:.3f}" for error in errors))
    print(f"{np.sum(errors < TOLERANCE)} of {STARTS} starts ended within {TOLERANCE} degrees.")


if __name__ == "__main__":
    main()
