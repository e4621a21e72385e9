"""glTF's BRDF in NumPy, and the small scenes that the tests of materials and light share."""

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support import scenes

BALL = glr.meshes.sphere(24)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return np.sum(a * b, -1, keepdims=True)


def brdf(normal, light, eye, base, metallic, roughness):
    """Appendix B of the specification, term by term, times pi and the cosine."""
    half, a2 = unit(light + eye), roughness**4
    nl, nv, nh = dot(normal, light), np.abs(dot(normal, eye)), dot(normal, half)
    facets = a2 * (nh > 0) / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    masking = nv * np.sqrt(a2 + (1 - a2) * nl**2) + np.abs(nl) * np.sqrt(a2 + (1 - a2) * nv**2)
    specular, slant = facets / (2 * masking), (1 - np.abs(dot(eye, half))) ** 5
    fresnel = 0.04 + 0.96 * slant
    dielectric = (1 - fresnel) * np.asarray(base) / np.pi + fresnel * specular
    metal = specular * (base + (1 - np.asarray(base)) * slant)
    return np.pi * np.maximum(nl, 0) * ((1 - metallic) * dielectric + metallic * metal)


def directions(rows):
    """Those of an environment's texels, [rows, 2 * rows, 3]."""
    polar, around = np.indices((rows, 2 * rows)) * np.pi / rows + np.pi / (2 * rows)
    ring = np.sin(polar)
    return np.stack([-ring * np.sin(around), np.cos(polar), ring * np.cos(around)], -1)


def outdoors(rows, sun=20.0):
    """A blue sky over brown ground, with a sun and a red window."""
    toward = directions(rows)
    x, y, z = np.split(toward, 3, -1)
    image = np.where(y > 0, (1 - 0.5 * y) * [0.4, 0.55, 0.9], [0.25, 0.2, 0.12])
    image += sun * np.exp(100 * (dot(toward, unit(np.array([5, 6, 6]))) - 1)) * [1, 0.9, 0.7]
    return np.float32(image + ((abs(x + 0.7) < 0.15) & (abs(y) < 0.2) & (z > 0)) * [2, 0.6, 0.4])


def camera_at(eye, target=(0, 0, 0), fov=0.7, scale=1.0):
    view = glr.cameras.look_at(scale * np.array(eye), scale * np.array(target))
    return glr.Camera(view, glr.cameras.perspective(fov, 1, 0.1 * scale, 50 * scale))


def seen(mesh, eye, size, **options):
    """Return the colours, places, normals and directions to the eye of the pixels on a mesh."""
    camera, outputs = camera_at(eye), ("color", "position", "normal", "mask")
    images = glr.render_mesh(mesh, camera, size, outputs=outputs, **options)
    color, position, normal = (
        np.float64(images[name])[images["mask"].numpy()[..., 0] > 0] for name in outputs[:3]
    )
    return color, position, normal @ camera.view.numpy()[:3, :3], unit(eye - position)


def square(half=1.0, centre=(0, 0, 0), cells=1, facing="y"):
    """It faces +y or +z. From there, u runs along x, and v = 0 is at its top."""
    points, triangles = scenes.grid(cells, cells)
    x, y = half * points.T
    places = np.stack([x, 0 * x, -y] if facing == "y" else [x, y, 0 * x], -1)
    return glr.Mesh(
        np.float32(places + centre), triangles, uv=np.float32(0.5 + points * [0.5, -0.5])
    )


def noise(*shape, low=0.1, high=0.9):
    return np.float32(np.random.default_rng(sum(shape)).uniform(low, high, shape))


def assert_gradient(image_of, values, name, step=2e-3, tolerance=0.02, change=None, fine=None):
    """Compare the slope of a weighted sum along one random change of a value.

    `fine` is a function that gives the same images more finely sampled, for the differences.
    """
    values = {key: tf.constant(value, tf.float32) for key, value in values.items()}
    with tf.GradientTape() as tape:
        tape.watch(values[name])
        image = image_of(**values)
        weights = scenes.waves(image.shape[-3:-1], image.shape[-1])
        loss = tf.reduce_sum(image * weights)
    gradient = np.float64(tape.gradient(loss, values[name]))
    if change is None:  # Mostly uphill, so that the terms do not cancel.
        change = np.sign(gradient) + np.random.default_rng(0).uniform(-1, 1, gradient.shape)
    ahead, back = (
        np.float64(
            (fine or image_of)(**values | {name: values[name] + sign * step * np.float32(change)})
        )
        for sign in (1, -1)
    )
    wanted = np.sum((ahead - back) * weights) / (2 * step)
    assert wanted != 0
    np.testing.assert_allclose(np.sum(gradient * change), wanted, rtol=tolerance)
