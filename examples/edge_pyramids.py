"""Many poses of a model, then Sobel and an image pyramid, in one graph. The normals are downloaded
as planar float16.

usage: python examples/edge_pyramids.py OUT.png
"""

import sys
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

SIDE, POSES, LEVELS = 128, 16, 4

NORMALS = glr.Program(
    """
    uniform mat4 view, projection;
    in vec3 position, normal;
    out vec3 turned;

    void main() {
      turned = mat3(view) * normal;
      gl_Position = projection * view * vec4(position, 1);
    }
    """,
    """
    in vec3 turned;
    out vec3 normal;

    void main() { normal = normalize(turned); }
    """,
)


def torus(rings: int = 48, segments: int = 24) -> glr.Mesh:
    around, across = np.meshgrid(
        *(np.linspace(0, 2 * np.pi, n + 1) for n in (rings, segments)), indexing="ij"
    )
    outward = np.stack([np.cos(around), np.sin(around), 0 * around], -1)
    normals = np.cos(across)[..., None] * outward + np.sin(across)[..., None] * [0, 0, 1]
    at = np.arange(around.size).reshape(around.shape)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    return glr.Mesh(
        (outward + 0.4 * normals).reshape(-1, 3),
        np.stack([a, b, c, a, c, d], -1).reshape(-1, 3),
        normals=normals.reshape(-1, 3),
    )


def cameras() -> glr.Camera:
    eyes = np.random.default_rng(0).normal(size=(POSES, 3))
    view = glr.cameras.look_at(4 * eyes / np.linalg.norm(eyes, axis=-1, keepdims=True), (0, 0, 0))
    return glr.Camera(view, glr.cameras.perspective(0.8, 1, 2, 6))


def render_normals(mesh: glr.Mesh, camera: glr.Camera) -> tf.Tensor:
    """Return float16 [B,3,H,W]."""
    images = NORMALS(
        (SIDE, SIDE),
        attributes={"position": mesh.vertices, "normal": mesh.normals},
        triangles=mesh.triangles,
        uniforms={"view": camera.view, "projection": camera.projection},
        planar=True,
        dtype=tf.float16,
    )
    return images["normal"]


def halve(planes: tf.Tensor) -> tf.Tensor:
    """Blur [N,H,W,1] with a 5 x 5 binomial filter, and keep every other pixel."""
    taps = np.array([1, 4, 6, 4, 1], np.float32) / 16
    padded = tf.pad(planes, [[0, 0], [2, 2], [2, 2], [0, 0]], "REFLECT")
    return tf.nn.conv2d(padded, np.outer(taps, taps)[..., None, None], 2, "VALID")


def edge_pyramid(normals: tf.Tensor) -> list[tf.Tensor]:
    """Return the strength of the edges in [B,3,H,W], as [B,H,W,1] and ever smaller."""
    planes = tf.reshape(tf.cast(normals, tf.float32), [-1, SIDE, SIDE, 1])  # Planar, so no copy.
    slopes = tf.reshape(tf.image.sobel_edges(planes), [-1, 3, SIDE, SIDE, 1, 2])
    levels = [tf.sqrt(tf.reduce_sum(tf.square(slopes), [1, -1]))]
    while len(levels) < LEVELS:
        levels.append(halve(levels[-1]))
    return levels


def make_cycle() -> Callable[[], list[tf.Tensor]]:
    mesh, camera = torus(), cameras()

    @tf.function(autograph=False)
    def step(camera: glr.Camera) -> list[tf.Tensor]:
        return edge_pyramid(render_normals(mesh, camera))

    return lambda: step(camera)


def main(path: str) -> None:
    rows = [np.hstack(level.numpy()[..., 0]) for level in make_cycle()()]
    sheet = np.vstack([np.pad(row, [(0, 0), (0, POSES * SIDE - row.shape[1])]) for row in rows])
    Image.fromarray(np.clip(64 * sheet, 0, 255).astype(np.uint8)).save(path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
