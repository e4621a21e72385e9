"""Turns a photograph into an editable SVG, by descending the gradient of the pixel error.

Filled shapes come first, from large to small, and then strokes for the finest detail. Each round
puts its new shapes where the picture is still most wrong, and then all of them move.
"""

import argparse

import keras
import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

import tf_glrender as glr

# Of all shapes, the share that each round adds. The last round's are strokes.
ROUNDS = (0.04, 0.1, 0.2, 0.33, 0.33)


class Layer:
    """Curves with one paint each, of which the first `shown` are drawn."""

    def __init__(self, count: int, is_stroked: bool) -> None:
        self.points = tf.Variable(tf.zeros([count, 4 if is_stroked else 9, 2]))
        self.colors = tf.Variable(tf.zeros([count, 3]))
        self.opacities = tf.Variable(tf.fill([count], 0.8))
        self.widths = tf.Variable(tf.fill([count], 2.0))
        self.is_stroked = is_stroked
        self.shown = tf.Variable(0)

    def paths(self) -> glr.Paths:
        valid = tf.range(self.points.shape[0]) < self.shown
        paths = glr.Paths(self.points, color=self.colors, opacity=self.opacities, valid=valid)
        return (
            paths._replace(width=self.widths, units="scene", cap="round")
            if self.is_stroked
            else paths
        )

    def add(self, centres: np.ndarray, radius: float, colors: np.ndarray) -> None:
        first, count = int(self.shown), len(centres)
        turns = np.exp(2j * np.pi * np.random.default_rng(first).random((count, 1)))
        ring = np.exp(2j * np.pi * np.arange(9) / 9) * np.tile([1, 1.26, 1.26], 3)
        offsets = radius * turns * (np.linspace(-1, 1, 4) if self.is_stroked else ring)
        points = centres[:, None] + np.stack([offsets.real, offsets.imag], -1)
        self.points[first : first + count].assign(points)
        self.colors[first : first + count].assign(colors)
        self.shown.assign_add(count)


def read_photo(path: str, side: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Return it on white, with at most `side` pixels a side, and its own (height, width)."""
    photo = (ImageOps.exif_transpose(image := Image.open(path)) or image).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB")
    flat.thumbnail((side, side))
    return np.array(flat, np.float32) / 255, (photo.height, photo.width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="the photograph")
    parser.add_argument("output", help="the SVG to write")
    parser.add_argument("--shapes", type=int, default=600)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--side", type=int, default=320, help="the most pixels a side to fit at")
    options = parser.parse_args()
    target, own_size = read_photo(options.image, options.side)
    size, background = target.shape[:2], np.median(target, (0, 1))

    counts = [max(round(share * options.shapes), 1) for share in ROUNDS]
    fills, strokes = Layer(sum(counts[:-1]), False), Layer(counts[-1], True)
    geometry = [fills.points, strokes.points, strokes.widths]
    paints = [fills.colors, fills.opacities, strokes.colors, strokes.opacities]
    # Pixels and colours need steps of different sizes.
    decay = keras.optimizers.schedules.CosineDecay
    mover, mixer = (keras.optimizers.Adam(decay(rate, options.steps)) for rate in (0.8, 0.03))

    def errors() -> tf.Tensor:
        image = glr.draw([fills.paths(), strokes.paths()], size, background=background)
        return tf.reduce_mean(tf.square(image - target), -1)

    @tf.function
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(errors())
        of_geometry, of_paints = tape.gradient(loss, [geometry, paints])
        # The loss is a mean, whose gradients would drown in Adam's epsilon.
        mover.apply([target.size * each for each in of_geometry], geometry)
        mixer.apply([target.size * each for each in of_paints], paints)
        strokes.widths.assign(tf.maximum(strokes.widths, 1))
        for paint in paints:
            paint.assign(tf.clip_by_value(paint, 0, 1))
        return loss

    def decibels() -> float:
        return -10 * np.log10(np.mean(errors()) + 1e-10)

    before, rng, total = decibels(), np.random.default_rng(0), 0
    progress = keras.utils.Progbar(options.steps, stateful_metrics=["loss"])
    # All rounds start in the first half of the steps, while those are still long.
    starts = np.linspace(0, options.steps / 2, len(ROUNDS)).astype(int)
    for done in range(options.steps):
        for turn in np.flatnonzero(starts == done):
            chances = np.float64(errors()).reshape(-1) + 1e-12
            pixels = rng.choice(chances.size, counts[turn], p=chances / chances.sum())
            rows, columns = np.unravel_index(pixels, size)
            total += counts[turn]
            layer = strokes if turn == len(ROUNDS) - 1 else fills
            radius = 0.35 * np.sqrt(chances.size / total)
            layer.add(np.stack([columns, rows], -1) + 0.5, radius, target[rows, columns])
        progress.update(done + 1, [("loss", float(step()))])

    enlargement = np.eye(2, 3) * np.divide(own_size, size)[::-1, None]
    shapes = [fills.paths(), strokes.paths()]
    glr.io.save_svg(options.output, shapes, own_size, transform=enlargement, background=background)
    print(f"The peak signal-to-noise ratio rose from {before:.1f} to {decibels():.1f} dB.")


if __name__ == "__main__":
    main()
