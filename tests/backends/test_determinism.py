"""With op determinism on, every result repeats bit for bit, and is still right."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.config import disable_op_determinism

import tf_glrender as glr
from splats.reference import cloud, render
from support import scenes
from support.scenes import assert_close, gradients

RNG = np.random.default_rng(0)


def noise(*shape):
    return np.float32(RNG.normal(size=shape))


def assert_repeats(mode, function, *arrays, times=5):
    """The function is traced before determinism is turned on, as a saved one would have been."""

    def step(weights, *inputs):
        return gradients(lambda *x: function(*x) * weights)(*inputs), function(*inputs)

    inputs = list(map(tf.constant, arrays))
    inputs.insert(0, tf.constant(noise(*function(*inputs).shape)))
    if mode != "eager":
        step = tf.function(step, jit_compile=mode == "xla", autograph=False)
    usual = tf.nest.flatten(step(*inputs))
    tf.config.experimental.enable_op_determinism()
    try:
        first, *others = (tf.nest.flatten(step(*inputs)) for _ in range(times))
    finally:
        disable_op_determinism()
    for index, result in enumerate(first):
        assert_close(result, usual[index], 1e-3)
        assert all(other[index].numpy().tobytes() == result.numpy().tobytes() for other in others)


def test_many_pixels_feed_three_vertices(mode, engine):
    def function(positions, colors):
        fragments = glr.rasterize(positions, scenes.ONE, (512, 512), engine=engine)
        return glr.interpolate(colors, fragments) + fragments.depth[..., None]

    assert_repeats(mode, function, scenes.BIG + 0.01 * noise(3, 4), noise(3, 3), times=20)


def test_edges_and_cube_maps(mode, engine):
    positions, triangles = scenes.soup(0, 40)

    def function(positions, directions, faces):
        fragments = glr.rasterize(positions, triangles, (128, 128), engine=engine)
        steps = glr.pixel_derivatives(directions, fragments)
        image = glr.texture_cube(faces, glr.interpolate(directions, fragments), steps)
        return glr.antialias(image, fragments) + glr.edge_gradients(image, fragments)

    assert_repeats(mode, function, positions, noise(3, 120, 3), noise(6, 9, 9, 2))


@pytest.mark.parametrize("shading", ["smooth", "creased"])
def test_render_mesh(mode, engine, shading):
    vertices, triangles = scenes.sphere(20_000)
    camera = scenes.camera()._replace(view=scenes.views(3))

    def function(vertices, uv, texture, direction):
        mesh, light = (
            glr.Mesh(vertices, triangles, uv=uv, texture=texture),
            glr.lights.Directional(direction),
        )
        return glr.render_mesh(
            mesh, camera, (96, 96), lights=light, shading=shading, engine=engine
        )["color"]

    assert_repeats(mode, function, vertices, vertices[:, :2], noise(37, 50, 3), noise(3))


@pytest.mark.parametrize("background", [(3,), (70, 90, 3)])
@pytest.mark.every_mode
def test_draw(mode, background):
    def function(boxes, points, color, opacity, width, transform, background):
        paint = {"color": color, "opacity": opacity}
        shapes = [
            glr.Boxes(boxes, **paint),
            glr.Polygons(points, blend="add", **paint),
            glr.Paths(points, width=width, **paint),
        ]
        return glr.draw(shapes, (70, 90), transform=transform, background=background)

    boxes, points = 3 * scenes.random_boxes(0, 9, 80), RNG.uniform(0, 80, (6, 4, 2))
    assert_repeats(
        mode, function, boxes, points, noise(3), 0.4, 3.0, np.eye(2, 3), noise(*background)
    )


def test_sums_keep_terms_of_any_size_and_pass_nan_on():
    uv = np.float32([[[(column + 0.5) / 4, 0.5] for column in range(4)]] * 1000)
    upstream = np.float32(RNG.uniform(size=(1000, 4, 1)) * [[1e-30], [1], [1e33], [1]])
    upstream[5, 3] = np.nan
    tf.config.experimental.enable_op_determinism()
    try:
        (actual,) = gradients(lambda x: glr.texture(x, uv, filter="nearest") * upstream)(
            tf.ones([1, 4, 1])
        )
    finally:
        disable_op_determinism()
    np.testing.assert_allclose(actual[0], np.float64(upstream).sum(0), rtol=2e-7)


@pytest.mark.parametrize("color", [(4, 3), (6,)], ids=str)
def test_render_splats(mode, color):
    scene = cloud(1500, color, scale=0.08)
    scene["view"] = np.stack([scene["view"], 0.9 * scene["view"]])

    def function(*fields):
        images = render(dict(zip(scene, fields, strict=True)), (64, 80))
        return tf.concat(list(images.values()), -1)

    assert_repeats(mode, function, *scene.values())
