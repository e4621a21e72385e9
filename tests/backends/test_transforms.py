"""Every family of ops under tf.vectorized_map and under mixed precision."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close, gradients

MESH, CAMERA = scenes.octahedron(), scenes.camera()
SOURCE = "uniform sampler2D t; out float c; void main() { c = 2 * texture(t, uv).r; }"


def doubled(inputs, outputs, upstream):
    return {"t": 2 * upstream["c"]}


def mesh(vertices):
    lit = {"lights": [glr.lights.Directional((1, 1, 1))]}
    return glr.render_mesh(MESH._replace(vertices=vertices), CAMERA, (12, 12), **lit)["color"]


FAMILIES = {
    "mesh": (mesh, MESH.vertices * np.float32([1, 0.9, 0.8])[:, None, None]),
    "shapes": (
        lambda boxes: glr.draw(glr.Boxes(boxes), (20, 30)),
        np.float32(scenes.random_boxes(0, 3, 2)),
    ),
    "shader": (
        lambda t: glr.shade(SOURCE, (2, 2), textures={"t": t}, gradient=doubled)["c"],
        np.arange(12, dtype=np.float32).reshape(3, 2, 2, 1),
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.every_mode
def test_vectorized_map_gives_the_batchs_images_and_gradients(run, family):
    function, batch = FAMILIES[family]

    def each(x):
        return function(x), gradients(function)(x)[0]

    def mapped(batch):
        outside = gradients(lambda batch: tf.vectorized_map(function, batch))(batch)[0]
        return *tf.vectorized_map(each, batch), outside

    image, gradient = each(tf.constant(batch))
    for found, wanted in zip(run(mapped, batch), (image, gradient, gradient), strict=True):
        assert_close(found, wanted)


@pytest.mark.parametrize("family", [*FAMILIES, "edges alone"])
def test_a_loaded_function_is_refused_by_vectorized_map_and_served_by_map_fn(tmp_path, family):
    fragments = glr.rasterize(scenes.GOOD, scenes.ONE, (8, 8))
    mask = np.float32(fragments.triangle_id >= 0)[..., None]
    function, batch = FAMILIES.get(family) or (
        lambda x: glr.edge_gradients(mask, fragments._replace(positions=x)),
        np.float32([scenes.GOOD] * 2),
    )
    module = tf.Module()
    module.render = tf.function(function, input_signature=[tf.TensorSpec(batch.shape[1:])])
    tf.saved_model.save(module, tmp_path)
    loaded, batch = tf.saved_model.load(tmp_path), tf.constant(batch)
    with pytest.raises((AssertionError, LookupError)):
        gradients(lambda x: tf.vectorized_map(loaded.render, x))(batch)
    (wanted,) = gradients(function)(batch)
    assert np.any(wanted)
    assert_close(gradients(lambda x: tf.map_fn(loaded.render, x))(batch)[0], wanted)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_every_layer_trains_under_mixed_precision(policy):
    def shifted(width, start):
        return keras.layers.Reshape(np.shape(start))(
            keras.layers.Dense(
                width, bias_initializer=keras.initializers.Constant(np.ravel(start))
            )(code)
        )

    keras.utils.set_random_seed(0)
    keras.mixed_precision.set_global_policy(policy)
    try:
        code = keras.Input([1])
        images = [
            glr.layers.MeshRenderer(MESH, CAMERA, (8, 8))({"vertices": shifted(18, MESH.vertices)}),
            glr.layers.ShapeRenderer({"a": glr.Boxes(None)}, (8, 8))(
                {"a": {"boxes": shifted(5, [[4, 4, 5, 3, 0.3]])}}
            ),
            glr.layers.ShaderRenderer(SOURCE, (8, 8), gradient=doubled)(
                {"t": shifted(64, np.ones((8, 8, 1)))}
            ),
        ]
        model = keras.Model(code, images)
        model.compile(keras.optimizers.Adam(0.02), ["mse"] * 3)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    data = np.zeros((2, 1)), [np.zeros((2, *image.shape[1:])) for image in images]
    before = model.predict(data[0], verbose=0)
    model.fit(*data, epochs=15, verbose=0)
    for old, new in zip(before, model.predict(data[0], verbose=0), strict=True):
        assert new.dtype == np.float32
        assert np.sum(new) < 0.97 * np.sum(old)
