"""Trains Gaussian splats on a COLMAP folder or a transforms.json, and saves them.

Every eighth picture is held out, to measure how good new views are. The picture beside the saved
file shows some of them: the result above the truth. Needs the extra tf_glrender[examples].
"""

import argparse
import time
from pathlib import Path

import captures
import fitting
import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

import tf_glrender as glr

HELD_OUT_EVERY = 8
FIRST_RATE, LAST_RATE = 0.01, 0.0003
SETTLING = 0.2  # The last share of the training, in which nothing is relocated.
SIMILARITY_WEIGHT, WINDOW = 0.2, 7
REPORTS = 10


def dissimilarity(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Return 1 - SSIM of two images [H,W,3], over square windows."""
    moments = tf.stack([a, b, a * a + b * b, a * b])
    for window in ((WINDOW, 1), (1, WINDOW)):
        moments = tf.nn.avg_pool2d(moments, window, 1, "VALID")
    mean_a, mean_b, squares, products = tf.unstack(moments)
    square, product = mean_a**2 + mean_b**2, mean_a * mean_b
    brightness = (2 * product + 0.01**2) / (square + 0.01**2)
    structure = (2 * (products - product) + 0.03**2) / (squares - square + 0.03**2)
    return 1 - tf.reduce_mean(brightness * structure)


def random_points(views: np.ndarray, count: int) -> np.ndarray:
    """Fill a cube around the place that the cameras look at."""
    poses = np.linalg.inv(views)
    eyes, axes = poses[:, :3, 3], poses[:, :3, 2]
    across = np.eye(3) - axes[:, :, None] * axes[:, None]
    centre = np.linalg.lstsq(across.sum(0), np.einsum("nij,nj->i", across, eyes), rcond=None)[0]
    reach = 0.4 * np.median(np.linalg.norm(eyes - centre, axis=-1))
    return centre + reach * np.random.default_rng(0).uniform(-1, 1, (count, 3))


class Training:
    """The pictures stay on the device, and a step neither sends nor fetches anything."""

    def __init__(self, capture: captures.Capture, options: argparse.Namespace) -> None:
        points, colors = capture.points, capture.colors
        if not len(points):
            points = random_points(capture.camera.view, max(options.count // 4, 1))
            colors = np.full(3, 0.5)
        start = glr.Splats.from_points(
            points, colors, count=options.count, degree=options.degree, opacity=0.3, scale=0.5
        )
        self.renderer = glr.layers.SplatRenderer(
            start,
            None,
            capture.images.shape[1:3],
            background=options.background,
            opacity_penalty=0.01,
            scale_penalty=0.01,
        )
        self.optimizer = keras.optimizers.Adam(FIRST_RATE, epsilon=1e-15)
        self.optimizer.build(self.renderer.trainable_weights)
        self.relocation = glr.layers.RelocateSplats(self.renderer)
        self.images = tf.Variable(capture.images, trainable=False)
        self.cameras = {k: tf.Variable(x) for k, x in capture.camera._asdict().items()}
        numbers = np.arange(len(capture.images), dtype=np.int64)
        self.held_out = numbers[::HELD_OUT_EVERY]
        self.known = tf.Variable(np.setdiff1d(numbers, self.held_out))

    def pair(self, number: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the Gaussians' picture from one camera, and the photograph."""
        found = self.renderer({name: tf.gather(x, number) for name, x in self.cameras.items()})
        return found, tf.cast(tf.gather(self.images, number), tf.float32) / 255

    @tf.function(jit_compile=True)
    def step(self) -> None:
        seed = tf.stack([tf.cast(self.optimizer.iterations, tf.int32), 0])
        choice = tf.random.stateless_uniform([], seed, 0, self.known.shape[0], tf.int32)
        with tf.GradientTape() as tape:
            found, wanted = self.pair(tf.gather(self.known, choice))
            loss = (1 - SIMILARITY_WEIGHT) * tf.reduce_mean(tf.abs(found - wanted))
            loss += SIMILARITY_WEIGHT * dissimilarity(found, wanted) + sum(self.renderer.losses)
        weights = self.renderer.trainable_weights
        self.optimizer.apply(tape.gradient(loss, weights), weights)
        self.relocation.shake(self.optimizer)

    @tf.function(jit_compile=True)
    def relocate(self) -> None:
        self.relocation.relocate(self.optimizer)

    @tf.function(jit_compile=True)
    def compare(self, number: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        found, wanted = self.pair(number)
        return found, wanted, tf.reduce_mean((tf.clip_by_value(found, 0, 1) - wanted) ** 2)

    def psnr(self) -> float:
        errors = [self.compare(tf.constant(number))[2] for number in self.held_out]
        return float(np.mean(-10 * np.log10(errors)))

    def run(self, steps: int, seconds: float, every: int) -> None:
        """Train until either limit. The rate falls with whichever is nearer."""
        began, done, progress, reports = time.monotonic(), 0, 0.0, 0
        with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", disable=None) as bar:
            while progress < 1:
                self.optimizer.learning_rate = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** progress
                if done >= 3 * every and progress < 1 - SETTLING:
                    self.relocate()
                for _ in range(min(every, steps - done)):
                    self.step()
                # Reading it waits for the device, so that the clock is right.
                done = int(self.optimizer.iterations.numpy())
                elapsed = time.monotonic() - began
                progress = min(max(done / steps, elapsed / seconds), 1)
                bar.update(100 * progress - bar.n)
                if int(progress * REPORTS) > reports:
                    reports = int(progress * REPORTS)
                    count = np.count_nonzero(self.renderer.splats().opacities)
                    state = f"{elapsed:5.0f} s, step {done}, {count} Gaussians"
                    bar.write(f"{state}: {self.psnr():.2f} dB")


def save(training: Training, path: Path) -> None:
    splats = training.renderer.splats()
    is_seen = splats.opacities >= 1 / 255
    glr.io.save_splats(path, tf.nest.map_structure(lambda x: x[is_seen].numpy(), splats))
    shown = [training.compare(tf.constant(number))[:2] for number in training.held_out[:4]]
    fitting.save(list(zip(*shown, strict=True)), path.with_suffix(".png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path, help="a COLMAP folder, or a transforms.json")
    parser.add_argument("output", type=Path, help="the .ply or .spz file to write")
    parser.add_argument("--count", type=int, default=200_000, help="the most Gaussians")
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--seconds", type=float, default=np.inf, help="including compilation")
    parser.add_argument("--side", type=int, default=1600, help="longer pictures are shrunk to it")
    parser.add_argument("--degree", type=int, default=3, choices=range(4), help="of the harmonics")
    parser.add_argument("--every", type=int, default=100, help="steps between relocations")
    parser.add_argument("--background", type=float, default=0.0, help="0 is black, and 1 white")
    options = parser.parse_args()
    for name in ("count", "steps", "seconds", "side", "every"):
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be positive")
    if options.output.suffix.lower() not in (".ply", ".spz") or not options.output.parent.is_dir():
        parser.error(f"{options.output} must be a .ply or .spz file in a folder that exists")
    try:
        capture = captures.read(options.capture, options.side, options.background)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    training = Training(capture, options)
    before = training.psnr()
    training.run(options.steps, options.seconds, options.every)
    save(training, options.output)
    print(f"New views went from {before:.1f} to {training.psnr():.1f} dB.")


if __name__ == "__main__":
    main()
