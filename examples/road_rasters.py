"""Trains a Keras model to predict where a car will drive, from rasters drawn inside its step.

The dataset holds only geometry, a few hundred numbers a sample. No raster is ever stored.
"""

import argparse

import keras
import numpy as np
from PIL import Image

import tf_glrender as glr

SIDE, METRES = 64, 40
TO_PIXELS = np.array([[SIDE / METRES, 0, 0.15 * SIDE], [0, -SIDE / METRES, SIDE / 2]])
LANE_WIDTH, CARS, WAYPOINTS = 3.6, 5, 6


def make_scenes(count: int, seed: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return winding roads with traffic, seen from a car at the origin, and that car's future."""
    rng = np.random.default_rng(seed)
    distance = np.arange(-8, 56, 2.0)
    offset, bend, twist = rng.normal(size=(3, count, 1))
    heading = 0.1 * offset + 0.02 * bend * distance + 0.0006 * twist * distance**2
    centre = np.cumsum(2 * np.exp(1j * heading), axis=1)
    centre -= centre[:, 4:5]
    left = 1j * np.exp(1j * heading) * LANE_WIDTH

    def as_points(values: np.ndarray) -> np.ndarray:
        return np.stack([values.real, values.imag], -1).astype(np.float32)

    at = np.arange(count)[:, None], 4 + 3 * np.argsort(rng.random((count, 8)))[:, :CARS]
    cars = np.insert(as_points((centre + left)[at]), [2, 2, 2], [4.6, 2, 0], axis=-1)
    cars[..., 4] = heading[at]
    scenes = {
        "centre": as_points(centre + left / 2)[:, None],
        "lines": as_points(np.stack([centre + share * left for share in (-0.5, 0.5, 1.5)], 1)),
        "cars": cars,
        "present": rng.random((count, CARS)) < 0.6,
    }
    return scenes, as_points(centre[:, 6 : 6 + 2 * WAYPOINTS : 2])


def make_models() -> tuple[keras.Model, keras.Model]:
    """Return models from geometry to the raster, and to the waypoints."""
    inputs = {
        "centre": keras.Input([1, None, 2]),
        "lines": keras.Input([3, None, 2]),
        "cars": keras.Input([CARS, 5]),
        "present": keras.Input([CARS], dtype="bool"),
    }
    shapes = {
        "road": glr.Polylines(None, width=2 * LANE_WIDTH, units="scene", channel=0),
        "lines": glr.Polylines(None, channel=1),
        "cars": glr.Boxes(None, channel=2),
    }
    raster = glr.layers.ShapeRenderer(shapes, (SIDE, SIDE), transform=TO_PIXELS)(
        {
            "road": {"points": inputs["centre"]},
            "lines": {"points": inputs["lines"]},
            "cars": {"boxes": inputs["cars"], "valid": inputs["present"]},
        }
    )
    features = raster
    for filters in (12, 24, 32):
        features = keras.layers.Conv2D(filters, 3, strides=2, activation="relu")(features)
    features = keras.layers.Dense(64, "relu")(keras.layers.Flatten()(features))
    waypoints = keras.layers.Reshape([WAYPOINTS, 2])(
        10 * keras.layers.Dense(2 * WAYPOINTS)(features)
    )
    return keras.Model(inputs, raster), keras.Model(inputs, waypoints)


def make_picture(rasters: np.ndarray, wanted: np.ndarray, predicted: np.ndarray) -> Image.Image:
    """The true future is a green line, and the prediction red dots."""
    palette = np.array([[0.25, 0.25, 0.28], [0.6, 0.6, 0.5], [0.0, 0.35, 0.7]])
    background = (rasters @ palette).repeat(3, 1).repeat(3, 2)
    shapes = [
        glr.Polylines(wanted[:, None], width=3, color=(0.2, 0.9, 0.3)),
        glr.Polylines(predicted[:, :, None], width=6, cap="round", color=(1, 0.2, 0.2)),
    ]
    size = (3 * SIDE, 3 * SIDE)
    images = glr.draw(shapes, size, transform=3 * TO_PIXELS, background=background, dtype="uint8")
    return Image.fromarray(np.concatenate(images, axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=800)
    options = parser.parse_args()
    keras.utils.set_random_seed(0)
    rasterizer, model = make_models()
    model.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(3e-3, options.steps)), "mae"
    )
    model.fit(*make_scenes(32 * options.steps, seed=0), batch_size=32)

    scenes, wanted = make_scenes(256, seed=1)
    predicted = model.predict(scenes, verbose=0)
    error, blind = (
        np.linalg.norm(each - wanted, axis=-1).mean() for each in (predicted, wanted.mean(0))
    )
    print(f"On new roads the error is {error:.2f} m; the mean path's is {blind:.2f} m.")
    rasters = rasterizer.predict(scenes, verbose=0)
    make_picture(rasters[:5], wanted[:5], predicted[:5]).save(options.output)


if __name__ == "__main__":
    main()
