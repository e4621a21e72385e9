"""`finite_differences`, against closed forms."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from OpenGL import GL

import tf_glrender as glr

SIZE = (4, 6)
RNG = np.random.default_rng(0)
PHOTO = RNG.uniform(size=(20, 20, 1)).astype(np.float32)  # More numbers than the limit.
SEEN = PHOTO[:4, :6]
SOURCE = """
    uniform vec2 k; uniform float gain; uniform sampler2D photo; out float c; out int id;
    void main() {
      c = gain * k.x * k.y * k.y * texelFetch(photo, ivec2(gl_FragCoord), 0).r;
      id = 1;
    }
"""
K = np.float32([[1, 2], [3, -1], [0.5, 0.25]])
BY_K = SEEN.sum() * np.stack([K[:, 1] ** 2, 2 * K[:, 0] * K[:, 1]], -1)


def shaded(k, gain=1.0, photo=PHOTO, step=0.1):
    inputs = {"k": k, "gain": gain}, {"photo": photo}
    return glr.shade(SOURCE, SIZE, *inputs, gradient=glr.finite_differences(step))["c"]


def gradients(function, *sources, weights=1.0):
    with tf.GradientTape() as tape:
        tape.watch(sources)
        loss = tf.reduce_sum(function(*sources) * weights)
    return tape.gradient(loss, sources)


@pytest.mark.every_mode
def test_batched_and_shared_numbers_beside_a_large_texture(run):
    weights = np.float32([1, -2, 3])

    def differentiate(k, gain, photo):
        return gradients(
            lambda *x: shaded(*x, photo), k, gain, weights=weights[:, None, None, None]
        )

    by_k, by_gain = run(differentiate, K, np.float32([2]), PHOTO)
    np.testing.assert_allclose(by_k, 2 * weights[:, None] * BY_K, rtol=1e-4)
    np.testing.assert_allclose(
        by_gain, [SEEN.sum() * weights @ (K[:, 0] * K[:, 1] ** 2)], rtol=1e-4
    )


def test_a_pair_of_draws_serves_a_watched_number_in_all_images():
    before = glr.stats()["gl_draws"]
    gradients(lambda k: shaded(k, tf.constant(1.0), tf.constant(PHOTO)), tf.constant(K))
    assert glr.stats()["gl_draws"] - before == 1 + 2 * 2


def test_a_batch_of_unknown_size_may_turn_out_to_be_shared():
    spec = [tf.TensorSpec([None, 2]), tf.TensorSpec([None])]
    differentiate = tf.function(lambda *x: gradients(shaded, *x), input_signature=spec)
    by_k, by_gain = differentiate(K[:1], [1.0, 2.0])
    np.testing.assert_allclose(by_k, 3 * BY_K[:1], rtol=1e-4)
    np.testing.assert_allclose(by_gain, [4 * SEEN.sum()] * 2, rtol=1e-4)


def test_an_edge_that_step_draws_has_the_gradient_of_its_area():
    source = """uniform float r; out float c;
        void main() { c = step(distance(gl_FragCoord.xy, vec2(32)), r); }"""
    marker = glr.finite_differences(2)
    (found,) = gradients(
        lambda r: glr.shade(source, (64, 64), {"r": r}, gradient=marker)["c"], tf.constant(20.0)
    )
    np.testing.assert_allclose(found, 2 * np.pi * 20, rtol=0.03)


@pytest.mark.parametrize("trace", [lambda f, **_: f, tf.function], ids=["eager", "graph"])
def test_too_many_numbers_raise_only_where_they_are_watched(trace):
    k, photo = tf.Variable(K), tf.Variable(PHOTO)

    def differentiate(source):
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(source)
            image = shaded(k, photo=photo)
        return tape.gradient(image, source)

    np.testing.assert_allclose(trace(differentiate, autograph=False)(k), BY_K, rtol=1e-4)
    with pytest.raises(LookupError, match=r"'photo': it has 400 numbers .* limit is 256"):
        trace(differentiate, autograph=False)(photo)


def test_a_traced_function_is_differentiated_from_outside():
    k, photo, frozen = tf.constant(K), tf.constant(PHOTO), tf.Variable(PHOTO, trainable=False)
    for function in (
        lambda k, _: shaded(k, photo=photo),
        lambda k, _: shaded(k, photo=frozen),
        lambda k, x: shaded(k, photo=tf.stop_gradient(x)),
        lambda k, x: shaded(k, photo=x, step={"k": 0.1, "photo": None}),
    ):
        traced = tf.function(function, autograph=False)
        np.testing.assert_allclose(
            gradients(lambda k, f=traced: f(k, photo), k)[0], BY_K, rtol=1e-4
        )
    with pytest.raises(LookupError, match="make it a constant by stopping its gradient"):
        gradients(tf.function(lambda x: shaded(K, photo=x), autograph=False), photo)


def test_an_input_without_a_step_and_a_second_derivative_raise():
    with pytest.raises(LookupError, match="'k': it has no step"):
        gradients(lambda k: shaded(k, step={"gain": 0.1}), tf.constant(K))
    with pytest.raises(ValueError, match=r"step must be for some of .*, got \['q'\]"):
        shaded(tf.constant(K), step={"q": 0.1})
    with pytest.raises(LookupError, match="no second derivative"):
        gradients(lambda k: gradients(shaded, k)[0], tf.constant(K))


@pytest.mark.parametrize("step", [0, -1.0, np.nan, np.inf, True, "1", None, {"k": 0}])
def test_a_step_is_a_positive_number(step):
    with pytest.raises((TypeError, ValueError), match="finite_differences: step must be"):
        glr.finite_differences(step)


def left_of(edge):
    GL.glRectf(-1, -1, edge.numpy()[0], 1)


def test_drawing_code_in_a_layer_keeps_its_steps_by_position(tmp_path):
    layer = glr.layers.GLFunction(left_of, (2, 8), gradient=glr.finite_differences({0: 0.25}))
    keras.Sequential([keras.Input([1]), layer]).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras", {"left_of": left_of})
    for differentiate in (gradients, tf.function(gradients)):
        (found,) = differentiate(model, tf.constant([[0.0], [0.5]]))
        np.testing.assert_allclose(found, [[4 * 2 * 4]] * 2)  # Columns a unit, rows and channels.


def test_a_shader_layer_trains_and_is_saved_both_ways(tmp_path):
    inputs, gain = keras.Input([2]), keras.Variable(1.0)
    constants = {"uniforms": {"gain": gain}, "textures": {"photo": PHOTO}, "output": "c"}
    layer = glr.layers.ShaderRenderer(SOURCE, SIZE, **constants, gradient=glr.finite_differences())
    keras.Model(inputs, layer({"k": inputs})).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    ones = np.ones((12, 2), np.float32)
    model.compile(keras.optimizers.SGD(0.5 / float(np.mean(SEEN**2))), "mse")  # Newton's step.
    model.fit(ones, np.tile(3 * SEEN, (12, 1, 1, 1)), verbose=0)
    np.testing.assert_allclose(model.trainable_weights[0].numpy(), 3, rtol=1e-3)
    tf.saved_model.save(model, tmp_path / "saved")


def test_a_saved_program_keeps_the_gradient_of_its_vertices(tmp_path):
    program = glr.Program(
        "in vec2 p; void main() { gl_Position = vec4(p, 0, 1); }",
        "out float c; void main() { c = 1; }",
    )

    def area(p, triangles):
        image = program((64, 64), {"p": p}, triangles, gradient=glr.finite_differences(0.2))["c"]
        return 4 * tf.reduce_mean(image)

    saved = tf.Module()
    spec = [tf.TensorSpec([3, 2]), tf.TensorSpec([1, 3], tf.int32)]
    saved.area = tf.function(area, input_signature=spec, autograph=False)
    tf.saved_model.save(saved, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    corners = tf.constant([[-0.7, -0.6], [0.7, -0.5], [0.1, 0.7]])
    x, y = (np.roll(corners, -1, 0) - np.roll(corners, 1, 0)).T
    (found,) = gradients(lambda p: loaded.area(p, [[0, 1, 2]]), corners)
    np.testing.assert_allclose(found, np.stack([y, -x], -1) / 2, atol=0.03)
