"""2D scenes in every way that TensorFlow and Keras may run them."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.processes import in_new_process
from support.scenes import assert_close, both_compilers, gradients, random_boxes

pytestmark = pytest.mark.every_mode

SIZE = (20, 30)
BOXES = random_boxes(0, 6, 4).astype(np.float32)
ORIGIN = np.array([457000.0, 5428000.0])
ROAD = glr.Polylines(
    np.random.default_rng(0).uniform(0, 30, (3, 4, 2)) + ORIGIN,
    lengths=[4, 2, 3],
    width=2,
    cap=["round", "butt", "square"],
    color=[0.2, 0.4],
    channel=1,
)
TO_ROAD = np.hstack([np.eye(2), -ORIGIN[:, None]])


@pytest.fixture
def paint(engine):
    return lambda boxes, size=SIZE: paint_on(engine, boxes, size)


def paint_on(engine, boxes, size=SIZE):
    shapes = [glr.Polygons(boxes[..., None, :, :2], value=0.5), glr.Boxes(boxes, channel=1)]
    return glr.draw(shapes, size, engine=engine)


@both_compilers
def test_counts_change_without_tracing_again(paint, jit):
    def step(boxes):
        image = paint(boxes)
        assert image.shape.as_list() == [None, *SIZE, 2]
        return image, gradients(paint)(boxes)[0]

    function = tf.function(step, [tf.TensorSpec([None, None, 5])], jit_compile=jit)
    for boxes in map(tf.constant, (BOXES, BOXES[:1, :3], BOXES[:3, :1])):
        image, gradient = function(boxes)
        assert_close(image, paint(boxes))
        assert_close(gradient, gradients(paint)(boxes)[0])
    assert function.experimental_get_tracing_count() == 1


@both_compilers
def test_the_size_may_be_a_tensor(paint, jit):
    signature = [tf.TensorSpec(BOXES.shape), tf.TensorSpec([None, None])]
    function = tf.function(
        lambda boxes, like: paint(boxes, tf.shape(like)), signature, jit_compile=jit
    )
    assert_close(function(BOXES, tf.zeros([9, 14])), paint(BOXES, (9, 14)))


@both_compilers
def test_a_group_may_be_the_argument_of_a_function(jit):
    function = tf.function(lambda group: glr.draw(group, SIZE), jit_compile=jit)
    for boxes in BOXES[:3]:
        group = glr.Boxes(tf.constant(boxes), blend="add")
        assert_close(function(group), glr.draw(group, SIZE))
    assert function.experimental_get_tracing_count() == 1
    assert_close(function(glr.Boxes(tf.constant(boxes))), glr.draw(glr.Boxes(boxes), SIZE))


def test_a_group_follows_its_variable():
    boxes = tf.Variable(BOXES)
    group = glr.Boxes(boxes)
    boxes.assign(BOXES[::-1])
    assert_close(glr.draw(group, SIZE), glr.draw(glr.Boxes(BOXES[::-1]), SIZE))


@pytest.mark.host
def test_parallel_tf_data(paint):
    dataset = tf.data.Dataset.from_tensor_slices(BOXES).repeat(10).map(paint, num_parallel_calls=8)
    with tf.device("CPU"):
        assert_close(next(iter(dataset.batch(60))), tf.tile(paint(BOXES), [10, 1, 1, 1]))


def model_of(engine, value=None):
    cars = glr.Boxes(None, value=value)
    layer = glr.layers.ShapeRenderer(
        {"road": ROAD, "cars": cars}, SIZE, transform=TO_ROAD, engine=engine
    )
    boxes = keras.Input([None, 5], dtype="float64")
    return keras.Model(boxes, layer({"cars": {"boxes": boxes}}))


FAR_BOXES = BOXES + np.array([*ORIGIN, 0, 0, 0])


def wanted_images(value=None):
    return glr.draw([ROAD, glr.Boxes(FAR_BOXES, value=value)], SIZE, transform=TO_ROAD)


def test_the_layer_keeps_far_coordinates_under_mixed_precision(engine):
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = model_of(engine)
    finally:
        keras.config.set_dtype_policy("float32")
    assert (model.output.shape, model.output.dtype) == ((None, *SIZE, 3), "float32")
    assert not model.trainable_weights
    assert_close(model(tf.constant(FAR_BOXES)), wanted_images(), 1e-3)


def test_the_call_replaces_paint_transform_and_background(run):
    layer = glr.layers.ShapeRenderer(
        {"cars": glr.Boxes(BOXES, value=2)}, SIZE, channels=2, dtype="uint8"
    )
    given = [0.3, 0.6], 0.5 * np.eye(2, 3), 0.1
    image = run(
        lambda c, t, b: layer({"cars": {"color": c}, "transform": t, "background": b}), *given
    )
    wanted = glr.draw(
        glr.Boxes(BOXES, color=given[0]), SIZE, transform=given[1], background=0.1, dtype="uint8"
    )
    np.testing.assert_array_equal(image, wanted, strict=True)


@pytest.mark.parametrize("jit", ["auto", True])
def test_fit_recovers_values(engine, jit):
    values, wanted = keras.Variable(np.zeros(4, np.float32)), [0.2, 0.9, 0.5, 0.7]
    model = model_of(engine, values)
    model.compile(keras.optimizers.Adam(0.05, beta_1=0.5), "mse", jit_compile=jit)
    dataset = tf.data.Dataset.from_tensor_slices((FAR_BOXES, wanted_images(wanted)))
    model.fit(dataset.repeat(51).batch(4), verbose=0, shuffle=False)
    np.testing.assert_allclose(values, wanted, atol=0.03)


def check_saved_files(folder):
    boxes = tf.constant(BOXES)
    for engine in ("gl", "compute"):
        model = keras.models.load_model(Path(folder, f"{engine}.keras"))
        assert [weight.shape for weight in model.trainable_weights] == [(4,)]
        assert_close(model(tf.constant(FAR_BOXES)), wanted_images([1, 2, 3, 4]), 1e-3)
        exported = tf.saved_model.load(Path(folder, f"{engine}-exported"))
        assert_close(exported.serve(FAR_BOXES), wanted_images([1, 2, 3, 4]), 1e-3)
        loaded = tf.saved_model.load(Path(folder, engine))
        for function in (loaded.paint, tf.function(loaded.paint, jit_compile=True)):
            assert_close(function(boxes), paint_on(engine, boxes))
            assert_close(
                gradients(function)(boxes), gradients(lambda b: paint_on("auto", b))(boxes)
            )


def test_keras_files_and_saved_models_load_in_a_new_process(tmp_path):
    for engine in ("gl", "compute"):
        model = model_of(engine, keras.Variable([1.0, 2, 3, 4]))
        model.save(tmp_path / f"{engine}.keras")
        model(tf.constant(FAR_BOXES))
        model.export(tmp_path / f"{engine}-exported", verbose=False)
        module = tf.Module()
        module.paint = tf.function(
            lambda b, e=engine: paint_on(e, b), [tf.TensorSpec([None, None, 5])]
        )
        tf.saved_model.save(module, tmp_path / engine)
    in_new_process(check_saved_files, tmp_path)
