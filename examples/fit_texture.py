"""Recovers a mesh's texture from lit pictures of it, starting from grey.

Writes the result above the target: first the texture, then views that it was not trained on.
"""

import fitting
import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

BATCH, NEW_VIEWS, SHOWN_SIDE = 4, 16, 200


def main() -> None:
    parser = fitting.parser_for(__doc__, steps=400, side=256)
    parser.add_argument("--texture", help="the picture to recover, if the file names none")
    parser.add_argument("--texels", type=int, default=512, help="a side of the fitted texture")
    options = parser.parse_args()
    mesh, rng = fitting.load(options.mesh), np.random.default_rng(0)
    wanted = (
        np.array(Image.open(options.texture).convert("RGB")) if options.texture else mesh.texture
    )
    if wanted is None or mesh.uv is None:
        parser.error("the mesh needs texture coordinates, and a texture of its own or --texture")
    wanted = tf.constant(wanted / 255, tf.float32)
    fitted = tf.Variable(tf.fill([options.texels, options.texels, 3], 0.5))

    def render(
        texture: tf.Tensor, directions: tf.Tensor, side: int = options.side
    ) -> dict[str, tf.Tensor]:
        textured, camera = mesh._replace(texture=texture), fitting.camera_at(directions)
        return glr.render_mesh(
            textured, camera, (side, side), outputs=("color", "mask"), lights=fitting.LIGHTS
        )

    def error_from(directions: tf.Tensor) -> tf.Tensor:
        """The mean squared error on the object alone."""
        ours, theirs = render(fitted, directions), render(wanted, directions)
        return tf.reduce_mean((ours["color"] - theirs["color"]) ** 2) / tf.reduce_mean(
            theirs["mask"]
        )

    directions = tf.constant(rng.normal(size=(options.steps, BATCH, 3)), tf.float32)
    unseen = rng.normal(size=(NEW_VIEWS, 3))
    before = error_from(unseen)
    fitting.minimize(lambda step: error_from(directions[step]), fitted, 0.05, options.steps)

    def row_of(texture: tf.Tensor) -> list[tf.Tensor]:
        flat = tf.image.resize(texture, (SHOWN_SIDE, SHOWN_SIDE), "area")
        return [flat, *render(texture, unseen[:4], SHOWN_SIDE)["color"]]

    fitting.save([row_of(fitted), row_of(wanted)], options.output)
    first, last = -10 * np.log10([before, error_from(unseen)])
    print(f"On new views the peak signal-to-noise ratio rose from {first:.1f} to {last:.1f} dB.")


if __name__ == "__main__":
    main()
