import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from own_gl.test_gl_function import fill
from support.scenes import GOOD, ONE

GAIN = """uniform sampler2D photo; uniform float gain; uniform int channel;
out float color; void main() { color = gain * texture(photo, uv)[channel]; }"""
PHOTOS = np.random.default_rng(0).uniform(size=(8, 3, 5, 2)).astype(np.float32)


def gain_gradient(inputs, outputs, upstream):
    return {"gain": tf.reduce_sum(upstream["color"] * inputs["photo"][..., 1:]), "photo": None}


def fill_gradient(tensors, image, upstream):
    return tf.reduce_sum(upstream, [1, 2])


@pytest.mark.parametrize("jit", ["auto", True])
def test_a_shaders_uniform_is_trained_and_saved(tmp_path, jit):
    uniforms = {"gain": keras.Variable(1.0), "channel": 1}
    layer = glr.layers.ShaderRenderer(
        GAIN, (3, 5), uniforms=uniforms, filter="nearest", gradient=gain_gradient
    )
    photo = keras.Input([3, 5, 2])
    model = keras.Model(photo, layer({"photo": photo}))
    model.compile(keras.optimizers.SGD(1.0), "mse", jit_compile=jit)
    model.fit(PHOTOS, 3 * PHOTOS[..., 1:], batch_size=4, epochs=8, verbose=0)
    model.save(tmp_path / "model.keras")
    with pytest.raises((TypeError, ValueError), match=r"custom_objects=\{'gain_gradient'"):
        keras.saving.load_model(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras", {"gain_gradient": gain_gradient})
    assert len(loaded.trainable_weights) == 1
    np.testing.assert_allclose(loaded(PHOTOS), 3 * PHOTOS[..., 1:], atol=1e-3)


def test_a_program_with_geometry_and_options_is_saved_and_exported(tmp_path):
    program = glr.Program(
        "in vec4 p; uniform vec4 shift; void main() { gl_Position = p + shift; }",
        "uniform sampler2D t; out vec3 a; out float b;"
        "void main() { a = texture(t, vec2(0)).rgb; b = 1; }",
    )
    constants = {
        "attributes": {"p": GOOD},
        "triangles": ONE,
        "textures": {"t": np.uint8([[[1, 2, 3]]])},
    }
    options = {"dtype": {"a": tf.uint8}, "background": {"b": np.float32(-1)}, "planar": True}
    shift = keras.Input([4])
    model = keras.Model(
        shift,
        glr.layers.ShaderRenderer(program, (8, 8), **constants, **options)(
            {"uniforms": {"shift": shift}}
        ),
    )
    model.save(tmp_path / "model.keras")
    model.export(tmp_path / "exported", verbose=False)
    shifts = np.float32([[0, 0, 0, 0], [0.5, 0, 0, 0]])
    wanted = program((8, 8), uniforms={"shift": shifts}, **constants, **options)
    assert np.sum(wanted["a"][0, 2] == 3) == 15
    exported = tf.saved_model.load(tmp_path / "exported")
    for each in (
        keras.saving.load_model(tmp_path / "model.keras"),
        exported.serve,
    ):
        for name, image in each(shifts).items():
            np.testing.assert_array_equal(image, wanted[name], strict=True)


def test_a_shader_layers_mistakes_are_named():
    layer = glr.layers.ShaderRenderer(GAIN, (3, 5))
    with pytest.raises(ValueError, match=r"the fields are .*'gain'.* got 'gian'"):
        layer({"gian": tf.ones([1])})
    with pytest.raises(TypeError, match="call it with a dict"):
        layer(PHOTOS)
    with pytest.raises(ValueError, match="no uniform 'photo'; pass it in textures"):
        glr.layers.ShaderRenderer(GAIN, (3, 5), uniforms={"photo": PHOTOS})


def test_a_gl_function_layer_passes_its_gradient_on_and_is_saved_by_name(tmp_path):
    layer = glr.layers.GLFunction(fill, (2, 2), gradient=fill_gradient)
    model = keras.Sequential([keras.Input([1]), keras.layers.Dense(4), layer])
    model.compile(keras.optimizers.SGD(0.5), "mse")
    targets = np.tile(np.float32([1, 2, 3, 4]), (4, 2, 2, 1))
    model.fit(np.ones((4, 1)), targets, epochs=20, verbose=0)
    assert not model.jit_compile
    model.save(tmp_path / "model.keras")
    functions = {"fill": fill, "fill_gradient": fill_gradient}
    loaded = keras.saving.load_model(tmp_path / "model.keras", functions)
    np.testing.assert_allclose(loaded.predict(np.ones((4, 1)), verbose=0), targets, atol=1e-3)
