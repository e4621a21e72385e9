"""The native pass gives what the same formulas give as TensorFlow ops, with all their gradients."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import shading_reference
from support import scenes
from support.scenes import assert_close

SIZE = (30, 36)
FLOATS = ("color", "albedo", "normal", "depth", "mask", "position", "uv")
IDS = ("triangle_id", "instance_id")
BALL, BALL_TRIANGLES = scenes.sphere(96)
GEM = scenes.octahedron()


def fields(channels):
    rng = np.random.default_rng(channels)

    def colors(*shape):
        return rng.uniform(0.2, 1, (*shape, channels))

    def poses(*places, scale):
        matrices = np.tile(np.eye(4), (len(places), 1, 1))
        matrices[:, :3, :3] += rng.uniform(-0.3, 0.3, (len(places), 3, 3))
        matrices[1, :3, 0] *= -1
        matrices[:, :3] *= scale
        matrices[:, :3, 3] = places
        return matrices

    found = {
        "ball": BALL + rng.uniform(-0.03, 0.03, BALL.shape),
        "ball_uv": 0.8 * BALL[:, :2],
        "ball_image": colors(24, 19),
        "gem": GEM.vertices,
        "gem_colors": colors(6),
        "gem_normals": GEM.vertices + 0.2,
        "gem_uv": rng.uniform(-1, 2, (6, 2)),
        "other_uv": rng.uniform(-1, 2, (6, 2)),
        "gem_image": colors(16, 32),
        "uv_transform": [[0.9, 0.3, 0.1], [-0.2, 1.4, 0]],
        "inner": poses((0.7, 0, 0), (-0.7, 0.2, 0), scale=0.7),
        "inner_colors": colors(2),
        "outer": poses((-0.8, 0.6, 0), (0.7, 0.5, 0.3), (0, 0, 0), (0, -0.7, 0.2), scale=0.6),
        "outer_colors": rng.uniform(0.5, 1, (4, 1)),
        "view": glr.cameras.look_at((0.5, 0.3, 4), (0, 0, 0)),
        "projection": glr.cameras.perspective(0.7, 1.2, 1, 10),
        "background": colors(),
        "diffuse": colors(),
        "specular": colors() / 2,
        "shininess": 9.0,
        "emission": colors() / 9,
        "ambient": 0.1,
        "direction": [1, 2, 2],
        "sun": colors(),
        "position": [-1, 1, 3],
        "lamp": 3 * colors(),
        "falloff": 1.7,
        "harmonics": colors(9) - 0.5,
    }
    return {name: tf.constant(np.float32(value)) for name, value in found.items()}


def arguments(f):
    texture = glr.Texture(
        f["gem_image"],
        srgb=True,
        filter="anisotropic",
        wrap=("mirror", "clamp"),
        uv=f["other_uv"],
        transform=f["uv_transform"],
    )
    gem = glr.Mesh(f["gem"], GEM.triangles, f["gem_colors"], f["gem_normals"], f["gem_uv"], texture)
    ball = glr.Mesh(f["ball"], BALL_TRIANGLES, uv=f["ball_uv"], texture=f["ball_image"])
    pair = glr.Scene([gem, ball], instances=glr.Instances([0, 1], f["inner"], f["inner_colors"]))
    shiny = glr.Material(f["diffuse"], f["specular"], f["shininess"], f["emission"], two_sided=True)
    scene = glr.Scene(
        [ball, pair, gem._replace(texture=None, uv=None, normals=None)],
        [glr.Material(specular=0.3), shiny, glr.Material(0.7)],
        glr.Instances([0, 2, -1, 1], f["outer"], f["outer_colors"]),
    )
    lights = [
        glr.lights.Ambient(f["ambient"]),
        glr.lights.Directional(f["direction"], f["sun"]),
        glr.lights.Point(f["position"], f["lamp"], f["falloff"]),
        glr.lights.SphericalHarmonics(f["harmonics"]),
    ]
    options = {"lights": lights, "background": f["background"]}
    return (scene, glr.Camera(f["view"], f["projection"]), SIZE), options


def results(render, values, outputs, options):
    with tf.GradientTape() as tape:
        tape.watch(values)
        given, more = arguments(values)
        images = render(*given, outputs=outputs, **more | options)
        total = sum(
            tf.reduce_sum(images[name] * scenes.waves(SIZE, images[name].shape[-1], seed))
            for seed, name in enumerate(outputs)
            if name in FLOATS
        )
    return images, tape.gradient(total, values, unconnected_gradients="zero")


def compare(engine, outputs=FLOATS + IDS, channels=3, **options):
    values = fields(channels)
    images, found = results(glr.render_mesh, values, outputs, options | {"engine": engine})
    pictures, wanted = results(shading_reference.render, values, outputs, options)
    for name in outputs:
        assert_close(images[name], pictures[name], 3e-4 if name in FLOATS else 0)
    for name, gradient in wanted.items():
        scale = max(np.abs(gradient).max(), 1e-2)
        np.testing.assert_allclose(found[name], gradient, atol=3e-3 * scale, rtol=0, err_msg=name)
    return wanted


def test_everything_at_once(engine):
    assert all(np.any(gradient) for gradient in compare(engine).values())


@pytest.mark.parametrize("name", FLOATS)
def test_each_output_alone(name):
    compare("compute", (name,))


@pytest.mark.parametrize(
    "options",
    [
        {"edges": "none"},
        {"edges": "antialias"},
        {"samples": 4},
        {"samples": 4, "edges": "antialias"},
        {"samples": 9, "edges": "none"},
        {"shading": "smooth"},
        {"shading": "flat"},
        {"shading": "creased", "crease_angle": np.pi},  # Shears would change which faces join.
        {"lights": None},
        {"cull": "front"},
        {"channels": 1},
        {"channels": 6},
    ],
    ids=str,
)
def test_each_option(options):
    compare("compute", **options)


def test_each_gradient_alone_is_what_it_is_among_all():
    values = fields(3)
    _, wanted = results(glr.render_mesh, values, FLOATS, {})
    for name, value in values.items():
        with tf.GradientTape() as tape:
            tape.watch(value)
            given, more = arguments(values)
            images = glr.render_mesh(*given, outputs=FLOATS, **more)
        weights = [scenes.waves(SIZE, images[x].shape[-1], seed) for seed, x in enumerate(FLOATS)]
        found = tape.gradient(list(images.values()), value, list(map(tf.constant, weights)))
        assert_close(found, wanted[name])


@pytest.mark.parametrize("name", fields(3))
def test_any_one_field_may_bring_the_batch(name):
    values, outputs = fields(3), FLOATS + IDS
    if name in ("ambient", "background"):  # Their batch comes with more axes.
        values[name] = tf.ones([1] * (1 if name == "ambient" else 3)) * values[name]
    pair = [values, values | {name: 0.95 * values[name]}]
    alone = [results(glr.render_mesh, each, outputs, {}) for each in pair]
    both = values | {name: tf.stack([each[name] for each in pair])}
    images, found = results(glr.render_mesh, both, outputs, {})
    for output in outputs:
        assert_close(images[output], [each[output] for each, _ in alone])
    for key in values:
        own = np.array([each[key] for _, each in alone])
        assert_close(found[key], own if key == name else own.sum(0), 1e-3)
