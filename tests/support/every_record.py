"""A SavedModel whose functions take and return every record. Such a model stores their fields.

`python -m support.every_record FOLDER` writes it there, with what it gives.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support import scenes

SIZE = (10, 12)


def arguments():
    """Return a mesh, a camera, a material and lights, with every field given."""
    vertices, triangles = scenes.octahedron()[:2]
    ramp = np.linspace(0.2, 1, 18, dtype=np.float32).reshape(6, 3)
    mesh = glr.Mesh(vertices, triangles, ramp, vertices, ramp[:, :2], ramp.reshape(2, 3, 3))
    material = glr.Material(*map(tf.constant, (0.9, 0.2, 8.0, 0.05)), "linear", "clamp", True)
    lights = [
        glr.lights.Ambient(np.float32(0.1)),
        glr.lights.Directional(np.float32([1, 1, 1]), np.float32(0.5)),
        glr.lights.Point(np.float32([0, 2, 2]), np.float32(1), np.float32(2)),
        glr.lights.SphericalHarmonics(np.full((9, 3), 0.05, np.float32)),
    ]
    mesh, camera, lights = tf.nest.map_structure(tf.constant, (mesh, scenes.camera(), lights))
    return mesh, camera, material, lights


def render(mesh, camera, material, lights):
    color = glr.render_mesh(mesh, camera, SIZE, lights=lights, materials=material)["color"]
    positions = tf.pad(0.7 * mesh.vertices, [[0, 0], [0, 1]], constant_values=1)
    fragments = glr.rasterize(positions, mesh.triangles, SIZE)
    return color, fragments, (mesh, camera, glr.Material(*material[:4], None, None, None), lights)


def shade(colors, fragments):
    return glr.interpolate(colors, fragments)


def results(model):
    """Pass records in, and pass those that come back to the model and to the package."""
    mesh, *others = arguments()
    color, fragments, (returned, camera, material, lights) = model.render(mesh, *others)
    material = material._replace(filter="linear", wrap="clamp", two_sided=True)
    again = glr.render_mesh(returned, camera, SIZE, lights=lights, materials=material)["color"]
    own = glr.rasterize(fragments.positions, mesh.triangles, SIZE)
    return {
        "color": color,
        "color of the returned records": again,
        "shaded": model.shade(mesh.colors, own),
        "shaded from the returned fragments": shade(mesh.colors, fragments),
    }


def write(folder):
    module = tf.Module()
    module.render = tf.function(render, autograph=False)
    module.shade = tf.function(shade, autograph=False)
    found = results(module)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, folder / "saved_model", signatures={}, options=options)
    np.savez_compressed(folder / "saved_model.npz", **found)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
