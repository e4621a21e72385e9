"""Paints a picture with Bézier strokes, by descending the gradient of the pixel error.

Writes the first strokes, the fitted ones and the target, side by side.
"""

import argparse

import keras
import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

import tf_glrender as glr

SIDE, ENLARGEMENT = 96, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="the picture to paint")
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--strokes", type=int, default=120)
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    photo = Image.open(options.image).convert("RGB")
    target = np.array(ImageOps.fit(photo, (SIDE, SIDE)), np.float32) / 255

    rng, count = np.random.default_rng(0), options.strokes
    walks = rng.uniform(0, SIDE, (count, 1, 2)) + np.cumsum(rng.normal(0, 4, (count, 4, 2)), axis=1)
    points, widths = tf.Variable(walks, dtype=tf.float32), tf.Variable(tf.fill([count], 4.0))
    colors = tf.Variable(rng.uniform(size=(count, 3)), dtype=tf.float32)
    strokes = glr.Paths(points, width=widths, units="scene", cap="round", color=colors, opacity=0.8)

    def paint(scale: int = 1) -> tf.Tensor:
        size, transform = (scale * SIDE, scale * SIDE), scale * np.eye(2, 3)
        return glr.draw(strokes, size, transform=transform, background=np.median(target, (0, 1)))

    # Pixels and colours need steps of different sizes.
    decay = keras.optimizers.schedules.CosineDecay
    movers, mixer = (keras.optimizers.Adam(decay(rate, options.steps)) for rate in (0.6, 0.04))

    @tf.function
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(paint() - target))
        of_points, of_widths, of_colors = tape.gradient(loss, [points, widths, colors])
        movers.apply([of_points, of_widths], [points, widths])
        mixer.apply([of_colors], [colors])
        widths.assign(tf.clip_by_value(widths, 0.5, 10))
        colors.assign(tf.clip_by_value(colors, 0, 1))
        return loss

    before, losses = paint(ENLARGEMENT), []
    progress = keras.utils.Progbar(options.steps, stateful_metrics=["loss"])
    for done in range(options.steps):
        losses.append(float(step()))
        progress.update(done + 1, [("loss", losses[-1])])
    first, last = -10 * np.log10([losses[0], losses[-1]])
    print(f"The peak signal-to-noise ratio rose from {first:.1f} to {last:.1f} dB.")
    shown = np.array(ImageOps.fit(photo, (ENLARGEMENT * SIDE,) * 2)) / 255
    panels = np.concatenate([before, paint(ENLARGEMENT), shown], axis=1)
    Image.fromarray(np.round(255 * panels).astype(np.uint8)).save(options.output)


if __name__ == "__main__":
    main()
