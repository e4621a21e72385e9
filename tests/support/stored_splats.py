"""A function and a Keras model with Gaussian splats, and a function that takes their record.

`python -m support.stored_splats FOLDER` writes them there, with what they give.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_glrender as glr
from splats.reference import FIELDS, cloud
from support import every_op

SIZE = every_op.SIZE
SCENE = cloud(12, (16, 3), scale=0.4)
INPUTS = {
    "means": np.float32([SCENE["means"], 0.8 * SCENE["means"]]),
    "view": np.float32([SCENE["view"]] * 2),
}
LIMIT = np.full((*SIZE, 1), 4.5, np.float32)


def records(means=SCENE["means"]):
    """Return one set with harmonics, and one with five channels."""
    shape = [tf.convert_to_tensor(means), *(tf.constant(SCENE[name]) for name in FIELDS[1:])]
    harmonics = tf.constant(SCENE["harmonics"])
    return glr.Splats(*shape, harmonics=harmonics), glr.Splats(*shape, harmonics[:, :5, 0])


def render(sets, view=SCENE["view"]):
    camera = glr.Camera(view, SCENE["projection"])
    options = {"outputs": ("color", "mask", "depth"), "antialias": True, "depth_limit": LIMIT}
    images = glr.render_splats(sets[0], camera, SIZE, **options)
    wide = glr.render_splats(sets[1], camera, SIZE, background=0.3)["color"]
    return tf.concat([*images.values(), wide], -1), sets


def step(means, view):
    with tf.GradientTape() as tape:
        tape.watch([means, view])
        image = render(records(means), view)[0]
    return {"image": image} | tape.gradient(image, {"means": means, "view": view})


def make_model():
    inputs = {name: keras.Input(x.shape[1:], name=name) for name, x in INPUTS.items()}
    shiny, wide = records()
    camera = glr.Camera(None, SCENE["projection"])
    options = {"rates": {"means": 0.5}, "opacity_penalty": 0.01, "scale_penalty": 0.02}
    first = glr.layers.SplatRenderer(
        shiny, camera, SIZE, ("color", "depth"), antialias=True, depth_limit=LIMIT, **options
    )
    second = glr.layers.SplatRenderer(wide, camera, SIZE, background=0.3, extent=2.0)
    seen = {"view": inputs["view"]}
    return keras.Model(inputs, first(seen) | {"wide": second(seen), "means": 2 * inputs["means"]})


def write(folder):
    module = tf.Module()
    specs = [tf.TensorSpec([None, *x.shape[1:]], name=name) for name, x in INPUTS.items()]
    module.step = tf.function(step, specs, autograph=False)
    module.render = tf.function(lambda sets: render(sets), autograph=False)
    module.render(records())
    every_op.save(folder, module, make_model(), INPUTS)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
