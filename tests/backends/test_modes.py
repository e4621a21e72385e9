"""The ways in which TensorFlow may run an op, beyond the three that the `run` fixture covers."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.processes import in_new_process
from support.scenes import assert_close, both_compilers, gradients

pytestmark = pytest.mark.every_mode

POSITIONS, TRIANGLES = scenes.soup(0, batch=(6,))
COLORS = np.random.default_rng(0).uniform(size=(36, 3)).astype(np.float32)


def shader_for(engine):
    def shade(positions, colors=COLORS, size=(12, 16)):
        return glr.interpolate(colors, glr.rasterize(positions, TRIANGLES, size, engine=engine))

    return shade


@pytest.fixture
def shade(engine):
    return shader_for(engine)


@both_compilers
def test_an_unknown_batch_is_traced_once(jit, shade):
    def step(positions):
        image = shade(positions)
        assert image.shape.as_list() == [None, 12, 16, 3]
        return image, gradients(shade)(positions)[0]

    function = tf.function(step, [tf.TensorSpec([None, None, 4])], jit_compile=jit)
    for batch in (6, 1, 3):
        positions = tf.constant(POSITIONS[:batch])
        image, gradient = function(positions)
        assert_close(image, shade(positions))
        assert_close(gradient, gradients(shade)(positions)[0])
    assert function.experimental_get_tracing_count() == 1


@both_compilers
def test_the_size_may_be_a_tensor(jit, shade):
    function = tf.function(
        lambda positions, like: shade(positions, size=tf.shape(like)[1:3]),
        [tf.TensorSpec(POSITIONS.shape), tf.TensorSpec([None, None, None, 3])],
        jit_compile=jit,
    )
    for size in [(5, 9), (16, 3)]:
        assert_close(function(POSITIONS, tf.zeros([1, *size, 3])), shade(POSITIONS, size=size))


def test_a_function_traced_earlier_compiles_later(shade):
    traced = tf.function(lambda p: shade(p)).get_concrete_function(tf.TensorSpec([None, 36, 4]))
    compiled = tf.function(lambda positions: traced(positions), jit_compile=True)
    assert_close(compiled(tf.constant(POSITIONS)), shade(POSITIONS))


@both_compilers
def test_fragments_cross_function_boundaries_with_their_gradient(jit, shade, engine):
    first = tf.function(
        lambda p: glr.rasterize(p, TRIANGLES, (12, 16), engine=engine), jit_compile=jit
    )
    second = tf.function(glr.interpolate, jit_compile=jit)
    inputs = tf.constant(POSITIONS), tf.constant(COLORS)
    actual = gradients(lambda positions, colors: second(colors, first(positions)))(*inputs)
    for pair in zip(actual, gradients(shade)(*inputs), strict=True):
        assert_close(*pair)


@both_compilers
def test_inside_a_loop(jit, shade):
    looped = tf.function(lambda positions: tf.map_fn(shade, positions), jit_compile=jit)
    assert_close(looped(POSITIONS), shade(POSITIONS))
    differentiated = tf.function(gradients(lambda p: tf.map_fn(shade, p)), jit_compile=jit)
    assert_close(differentiated(POSITIONS), gradients(shade)(tf.constant(POSITIONS)))


def test_a_persistent_tape_gives_each_gradient(shade):
    positions = tf.Variable(POSITIONS)
    with tf.GradientTape(persistent=True) as tape:
        image = shade(positions)
        doubled = 2 * image
    assert_close(tape.gradient(doubled, positions), 2 * tape.gradient(image, positions))


def test_a_second_derivative_raises(run, shade):
    second = gradients(lambda positions: gradients(shade)(positions)[0] ** 2)
    with pytest.raises(LookupError, match="gradient"):
        run(second, POSITIONS)


@pytest.mark.host
def test_parallel_tf_data(shade):
    dataset = tf.data.Dataset.from_tensor_slices(POSITIONS).repeat(20)
    images = next(iter(dataset.map(shade, num_parallel_calls=8).prefetch(4).batch(120)))
    with tf.device("CPU"):
        assert_close(images, tf.tile(shade(POSITIONS), [20, 1, 1, 1]))


@pytest.mark.host
def test_a_dataset_that_renders_can_be_checkpointed(tmp_path, shade):
    iterator = iter(tf.data.Dataset.from_tensor_slices(POSITIONS).map(shade))
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    next(iterator)
    path = checkpoint.save(tmp_path / "checkpoint")
    second = next(iterator)
    checkpoint.restore(path)
    assert_close(next(iterator), second)


@pytest.mark.gpu
@pytest.mark.host
def test_cpu_and_gpu_tensors_in_one_process(engine):
    with tf.device("CPU"):
        on_cpu = glr.rasterize(POSITIONS, TRIANGLES, (64, 64), engine=engine)
    on_gpu = glr.rasterize(POSITIONS, TRIANGLES, (64, 64), engine=engine)
    assert "CPU" in on_cpu.depth.device
    assert "GPU" in on_gpu.depth.device
    assert np.mean(on_cpu.triangle_id == on_gpu.triangle_id) > 0.999


def check_saved_model(folder, engine):
    shade = shader_for(engine)
    loaded = tf.saved_model.load(folder)
    positions = tf.constant(POSITIONS[:4])
    for function in (loaded.plain, loaded.compiled, tf.function(loaded.plain, jit_compile=True)):
        assert_close(function(positions), shade(positions))
        assert_close(gradients(function)(positions), gradients(shade)(positions))
    assert_close(glr.interpolate(COLORS, loaded.fragments(positions)), shade(positions))


def test_a_saved_model_runs_and_trains_in_a_new_process(tmp_path, shade, engine):
    module, signature = tf.Module(), [tf.TensorSpec([None, 36, 4])]
    module.plain = tf.function(lambda positions: shade(positions), signature)
    module.compiled = tf.function(lambda positions: shade(positions), signature, jit_compile=True)
    module.fragments = tf.function(
        lambda positions: glr.rasterize(positions, TRIANGLES, (12, 16), engine=engine), signature
    )
    tf.saved_model.save(module, tmp_path)
    in_new_process(check_saved_model, tmp_path, engine)
