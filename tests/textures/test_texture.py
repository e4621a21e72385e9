import functools

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh.reference import finite_differences
from support.processes import in_new_process
from support.scenes import assert_close, gradients
from textures import reference

WRAPS = ["repeat", "clamp", "mirror", "zero"]


def lookup(shape, axes=2, size=(6, 7), batch=(), seed=0):
    """A texture, coordinates, and derivatives that reach every mip map."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(*batch, *size, axes, 2)) * 10 ** rng.uniform(
        -2, 0.3, (*batch, *size, 1, 1)
    )
    arrays = (
        rng.uniform(size=(*batch, *shape)),
        rng.uniform(-1.5, 2.5, (*batch, *size, axes)),
        steps,
    )
    arrays[1][..., ::2, :, :] %= 1
    return [np.float32(array) for array in arrays]


def assert_matches(run, function, wanted, inputs):
    """In value, and in every gradient."""
    exact = [np.float64(array) for array in inputs]
    weights = np.float32(np.random.default_rng(1).normal(size=wanted(*exact).shape))
    image, actual = run(
        lambda *x: (function(*x), gradients(lambda *x: function(*x) * weights)(*x)), *inputs
    )
    assert_close(image, wanted(*exact))
    for index, gradient in enumerate(actual):

        def loss(value, index=index):
            return np.sum(wanted(*exact[:index], value, *exact[index + 1 :]) * weights)

        slopes = finite_differences(loss, exact[index], 1e-7)
        np.testing.assert_allclose(gradient, slopes, atol=1e-3 * np.abs(slopes).max() + 1e-4)


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize(("filter", "count"), [("nearest", 2), ("linear", 2), ("linear", 3)])
def test_texture_matches_the_reference(run, filter, wrap, count):
    functions = (
        functools.partial(f, filter=filter, wrap=wrap) for f in (glr.texture, reference.texture)
    )
    assert_matches(run, *functions, lookup((5, 11, 2), size=(4, 5))[:count])


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (2, 1), (16, 16), (31, 6), (45, 77)])
@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_mip_maps_of_any_size(size, filter):
    inputs = lookup((*size, 3), size=(20, 20))
    assert_close(
        glr.texture(*inputs, filter=filter),
        reference.texture(*map(np.float64, inputs), filter),
    )


def test_the_coarsest_level_of_an_odd_texture_is_its_mean(run):
    def function(image):
        return glr.texture(image, [[[0.3, 0.8]]], 100 * tf.eye(2, batch_shape=[1, 1]))

    image = np.arange(15, dtype=np.float32).reshape(3, 5, 1)
    assert_close(run(function, image), [[[7.0]]], 1e-6)
    assert_close(run(gradients(function), image)[0], np.full((3, 5, 1), 1 / 15), 1e-6)


def test_uv_starts_at_the_top_left_and_uint8_counts_to_one():
    image = np.uint8([[[0], [51]], [[102], [255]]])
    assert_close(
        glr.texture(image, [[[0.25, 0.25], [0.75, 0.25], [0.25, 0.75]]]), [[[0], [0.2], [0.4]]]
    )


@pytest.mark.parametrize(("side", "count"), [(1, 2), (2, 2), (3, 3)])
def test_texture_cube_matches_the_reference(run, side, count):
    inputs = lookup((6, side, side, 1), axes=3, size=(3, 4))[:count]
    inputs[1] -= 0.5
    assert_matches(run, glr.texture_cube, reference.texture_cube, inputs)


@pytest.mark.parametrize("side", [4, 7])
def test_a_cube_has_every_face_edge_and_corner_right(side):
    faces, directions, steps = lookup((6, side, side, 2), axes=3, size=(60, 60))
    inputs = faces, directions - 0.5, steps
    assert_close(glr.texture_cube(*inputs), reference.texture_cube(*map(np.float64, inputs)))


def test_a_cube_has_no_seam():
    faces = lookup((6, 4, 4, 1))[0]
    rng = np.random.default_rng(0)
    on_edges = np.clip(rng.uniform(-4, 4, (40, 40, 3)), -1, 1)
    a, b = (glr.texture_cube(faces, on_edges + rng.normal(0, 1e-5, on_edges.shape)) for _ in "ab")
    assert_close(a, b, 1e-3)


@pytest.mark.parametrize("shared", [(0,), (1,), (2,), (1, 2)])
def test_a_shared_input_gets_the_sum_of_the_gradients(run, shared):
    inputs = lookup((5, 6, 2), batch=(3,))
    function = gradients(lambda *x: glr.texture(*x) ** 2)
    actual = run(function, *(x[0] if i in shared else x for i, x in enumerate(inputs)))
    wanted = function(
        *(tf.constant(x[[0, 0, 0]] if i in shared else x) for i, x in enumerate(inputs))
    )
    for index in range(3):
        assert_close(actual[index], np.sum(wanted[index], 0) if index in shared else wanted[index])


@pytest.mark.parametrize("side", [1, 5])
@pytest.mark.parametrize("wrap", [*WRAPS, "cube"])
def test_wild_coordinates_give_finite_values_and_gradients(side, wrap):
    is_cube = wrap == "cube"
    function = glr.texture_cube if is_cube else functools.partial(glr.texture, wrap=wrap)
    image, *others = lookup((6,) * is_cube + (side, side, 2), axes=2 + is_cube, size=(30, 30))
    rng, wild = (
        np.random.default_rng(0),
        [np.nan, np.inf, -np.inf, 3e38, -1e20, 1e-30, -1e-30, 0, 1],
    )
    at, steps = (
        np.float32(np.where(rng.random(x.shape) < 0.4, rng.choice(wild, x.shape), x))
        for x in others
    )
    result = function(image, at, steps).numpy()
    assert np.all((result >= 0) & (result <= 1))
    assert not result[~np.isfinite(at).all(-1)].any()
    for gradient in gradients(function)(*map(tf.constant, (image, at, steps))):
        assert np.isfinite(gradient).all()


@pytest.mark.every_mode
def test_an_empty_batch_gives_a_shared_texture_no_gradient(run):
    image, uv, steps = lookup((5, 6, 2))
    actual = run(gradients(glr.texture), image, uv[None][:0], steps)
    np.testing.assert_array_equal(actual[0], np.zeros_like(image))
    np.testing.assert_array_equal(actual[2], np.zeros_like(steps))


def check_offsets_beyond_32_bits():
    rows, columns, channels = 1040, 1024, 4096
    image = tf.broadcast_to(
        tf.range(rows, dtype=tf.float32)[:, None, None], (rows, columns, channels)
    )
    uv = tf.constant([[[(columns - 0.5) / columns, (rows - 1.5) / rows]]])
    with tf.GradientTape() as tape:
        tape.watch(image)
        result = glr.texture(image, uv, tf.zeros([1, 1, 2, 2]), filter="nearest")
    np.testing.assert_array_equal(result, np.full((1, 1, channels), rows - 2))
    last = tf.slice(tape.gradient(result, image), (rows - 2, 0, 0), (2, columns, channels)).numpy()
    assert last[0, -1].min() == 1
    assert last.sum() == channels


@pytest.mark.gpu
def test_offsets_beyond_32_bits():
    details = tf.config.experimental.get_device_details(tf.config.list_physical_devices("GPU")[0])
    if details["compute_capability"][0] not in (9, 10):
        pytest.skip("it needs the 50 GiB of a data-centre card")
    # TensorFlow never returns the memory, which the other tests' processes need.
    in_new_process(check_offsets_beyond_32_bits)
