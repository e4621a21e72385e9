"""Finds the pose of a model from a picture's edges: the best of many, refined by gradient.

Shaders draw the normals, which are downloaded as planar float16, and Sobel and an image pyramid
follow in the same graph. It writes the pyramids of the picture, of the best pose and of the refined
one, in three columns.
"""

import argparse
from collections.abc import Callable

import keras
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
    levels = [tf.sqrt(tf.reduce_sum(tf.square(slopes), [1, -1]) + 1e-6)]
    while len(levels) < LEVELS:
        levels.append(halve(levels[-1]))
    return levels


def make_cycle() -> Callable[[], list[tf.Tensor]]:
    mesh, camera = torus(), cameras()

    @tf.function(autograph=False)
    def step(camera: glr.Camera) -> list[tf.Tensor]:
        return edge_pyramid(render_normals(mesh, camera))

    return lambda: step(camera)


def moved(view: tf.Tensor, change: tf.Tensor) -> tf.Tensor:
    """Turn the model by change[:3], in the camera's axes, and shift it by the rest."""
    rotation = glr.cameras.rotation(change[:3]) @ view[:3, :3]
    top = tf.concat([rotation, view[:3, 3:] + change[3:, None]], 1)
    return tf.concat([top, view[3:]], 0)[None]


def mismatch(pyramid: list[tf.Tensor], target: list[tf.Tensor]) -> tf.Tensor:
    """Return [B]. The small levels reach far, and the large ones are exact."""
    pairs = enumerate(zip(pyramid, target, strict=True))
    return sum(4**level * tf.reduce_mean((a - b) ** 2, [1, 2, 3]) for level, (a, b) in pairs)


def error_of(view: tf.Tensor, truth: tf.Tensor) -> str:
    """A torus looks the same when it is spun or flipped, so only its axis counts."""
    cosine = abs(float(tf.reduce_sum(view[0, :3, 2] * truth[0, :3, 2])))
    distance = float(tf.norm(view[0, :3, 3] - truth[0, :3, 3]))
    return f"{np.degrees(np.arccos(min(cosine, 1))):.2f} degrees and {distance:.3f} units"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    mesh, many = torus(), cameras()

    def pyramid_from(view: tf.Tensor) -> list[tf.Tensor]:
        return edge_pyramid(render_normals(mesh, many._replace(view=view)))

    truth = moved(many.view[0], tf.constant([0.2, -0.15, 0.1, 0.08, -0.06, 0.2]))
    target = pyramid_from(truth)
    best = many.view[tf.argmin(mismatch(pyramid_from(many.view), target))]
    change = tf.Variable(tf.zeros(6))
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.03, options.steps))

    @tf.function(autograph=False)
    def step() -> None:
        with tf.GradientTape() as tape:
            loss = mismatch(pyramid_from(moved(best, change)), target)
        optimizer.apply([tape.gradient(loss, change)], [change])

    for _ in range(options.steps):
        step()
    views = tf.concat([truth, best[None], moved(best, change)], 0)
    print(f"Off by {error_of(views[1:], truth)}, and then by {error_of(views[2:], truth)}")
    rows = [tf.image.resize(x, (SIDE, SIDE), "nearest")[..., 0] for x in pyramid_from(views)]
    sheet = np.vstack([np.hstack(row.numpy()) for row in rows])
    Image.fromarray(np.clip(64 * sheet, 0, 255).astype(np.uint8)).save(options.output)


if __name__ == "__main__":
    main()
