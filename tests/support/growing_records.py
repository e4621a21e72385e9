"""A SavedModel whose function takes and returns the records that may gain fields.

`python -m support.growing_records FOLDER` writes it there, with what it gives.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support import op_table, scenes

SIZE = (10, 12)


def make_scene():
    gem = scenes.octahedron()
    vertices, triangles, colors = map(tf.constant, gem[:3])
    texture = glr.Texture(
        tf.constant(op_table.BYTES), srgb=True, wrap=("mirror", "clamp"), uv=colors[:, :2]
    )
    inner = glr.Scene([glr.Mesh(vertices, triangles, texture=texture)])
    instances = glr.Instances(tf.constant([1, 0]), tf.constant(op_table.POSES[0]))
    return glr.Scene([glr.Mesh(vertices, triangles, colors), inner], instances=instances)


def render(scene, camera):
    return glr.render_mesh(scene, camera, SIZE)["color"], scene


def results(model):
    camera = tf.nest.map_structure(tf.constant, scenes.camera())
    color, returned = model.render(make_scene(), camera)
    return {
        "color": color,
        "color of the returned scene": render(returned, camera)[0],
        "color from the model again": model.render(returned, camera)[0],
    }


def write(folder, render=render, results=results):
    module = tf.Module()
    module.render = tf.function(render, autograph=False)
    found = results(module)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, folder / "saved_model", signatures={}, options=options)
    np.savez_compressed(folder / "saved_model.npz", **found)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
