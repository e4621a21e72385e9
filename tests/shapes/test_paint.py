"""Painting order, blending, channels, and the forms that inputs take."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from shapes import reference
from support.scenes import assert_close, gradients, random_boxes

SIZE = (21, 35)
EVERYWHERE = np.array([[10, 10, 200, 200, 0.0]])


@pytest.fixture
def draw(engine):
    return lambda shapes, **options: glr.draw(shapes, SIZE, engine=engine, **options)


def test_groups_blend_in_order_into_their_own_channels(run, draw):
    rng = np.random.default_rng(0)
    blends = ["over", "max", "add", "over", "max"]
    boxes, colors = random_boxes(0, 5, 4), rng.uniform(-1, 3, (5, 4, 3))
    channels, opacities = rng.integers(0, 5, (5, 4)), rng.uniform(0.2, 1.2, (5, 4))
    background = rng.normal(size=(*SIZE, 7))

    def function(boxes, colors, channels, opacities, background):
        groups = [
            glr.Boxes(
                boxes[i], color=colors[i], channel=channels[i], opacity=opacities[i], blend=how
            )
            for i, how in enumerate(blends)
        ]
        return draw(groups, channels=7, background=background)

    wanted = background.copy()
    for i, j in np.ndindex(5, 4):
        amount = opacities[i, j] * reference.coverage(reference.box(*boxes[i, j]), SIZE)
        part = wanted[..., channels[i, j] :][..., :3]
        part[:] = reference.blend(blends[i], part, colors[i, j], amount[..., None])
    assert_close(run(function, boxes, colors, channels, opacities, background), wanted)


def test_thousands_of_shapes_keep_their_order(draw):
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(0, 21, 5000), rng.integers(0, 35, 5000)
    boxes = np.stack(np.broadcast_arrays(columns + 0.5, rows + 0.5, 1, 1, 0), -1)
    wanted = np.zeros((*SIZE, 1))
    np.maximum.at(wanted, (rows, columns, 0), np.arange(5000))
    np.testing.assert_array_equal(draw(glr.Boxes(boxes, value=np.arange(5000))), wanted)


@pytest.mark.parametrize("channels", [1, 2, 25, 64, 273])
def test_channels(run, draw, channels):
    values = np.arange(channels) - 2.5

    def function(boxes):
        each = glr.Boxes(tf.tile(boxes, [channels, 1]), value=values, channel=np.arange(channels))
        return draw([each, glr.Boxes(boxes, color=values, blend="add")], background=values * 7)

    np.testing.assert_array_equal(
        run(function, EVERYWHERE), np.broadcast_to(2 * values, (*SIZE, channels))
    )


def test_float16_rounds_as_numpy_does(run, draw):
    rng = np.random.default_rng(0)
    values = np.float32(rng.normal(size=(*SIZE, 8)) * 2.0 ** rng.integers(-28, 18, (*SIZE, 8)))
    values[0, 0] = [np.nan, np.inf, -np.inf, 65519, 65520, 1 + 2**-11, 1 + 3 * 2**-11, 2**-25]
    with np.errstate(over="ignore"):
        wanted = values.astype(np.float16)
    image = run(lambda background: draw([], background=background, dtype=tf.float16), values)
    np.testing.assert_array_equal(image, wanted, strict=True)


def test_uint8_is_scaled_rounded_and_clamped(run, draw):
    image = run(
        lambda b: draw(glr.Boxes(b, color=[-1, 0.2, 0.499, 0.501, 7]), dtype="uint8"), EVERYWHERE
    )
    np.testing.assert_array_equal(image[3, 4], np.uint8([0, 51, 127, 128, 255]), strict=True)


def test_a_shared_map_through_each_samples_transform(run, draw):
    points, cars = np.random.default_rng(0).uniform(0, 30, (6, 5, 2)), random_boxes(1, 3, 2)
    transforms = np.eye(2, 3) + np.random.default_rng(1).normal(0, 0.2, (3, 2, 3))

    def function(points, cars, transform):
        return draw([glr.Polylines(points), glr.Boxes(cars, channel=1)], transform=transform)

    wanted = [function(points, *pair) for pair in zip(cars, transforms, strict=True)]
    assert_close(run(function, points, cars, transforms), wanted)
    assert_close(run(function, points[None], cars, transforms), wanted)


def test_masked_entries_may_hold_anything(run, draw):
    points = np.random.default_rng(0).uniform(0, 30, (3, 7, 2))
    spoilt = points.copy()
    spoilt[0, 4:] = spoilt[1] = np.nan
    paint = np.array([0.5, np.nan, 0.7], np.float32)

    def masked(points, paint):
        options = {
            "valid": [True, False, True],
            "channel": [0, -9, 0],
            "value": paint,
            "opacity": paint,
        }
        lengths = [4, 99, 7]
        return draw(
            [
                glr.Polygons(points, lengths, **options),
                glr.Paths(points, lengths, width=paint, **options),
            ]
        )

    def plain(first, last):
        return draw(
            [glr.Polygons(p[None], value=v, opacity=v) for p, v in [(first, 0.5), (last, 0.7)]]
            + [
                glr.Paths(p[None], width=v, value=v, opacity=v)
                for p, v in [(first, 0.5), (last, 0.7)]
            ]
        )

    assert_close(run(masked, spoilt, paint), plain(points[0, :4], points[2]))
    of_points, of_paint = run(gradients(masked), spoilt, paint)
    wanted = np.zeros_like(points)
    wanted[0, :4], wanted[2] = run(gradients(plain), points[0, :4], points[2])
    assert_close(of_points, wanted)
    assert np.isfinite(of_paint).all()
    assert of_paint[1] == 0


def test_shapes_that_draw_nothing_have_no_gradient(run, draw):
    points = np.random.default_rng(0).uniform(0, 30, (5, 4, 2))
    points[0, 2], points[1, 1], points[2] = np.nan, np.inf, points[2] + 1e6

    def function(points, widths):
        return draw(
            [
                glr.Polylines(points, width=widths),
                glr.Paths(points[:3]),
                glr.Polygons(points[:, :2]),
            ]
        )

    widths = np.array([1, 1, 1, 0, -1], np.float32)
    assert not run(function, points, widths).any()
    assert not any(gradient.any() for gradient in run(gradients(function), points, widths))


@pytest.mark.parametrize("shape", [(0, 4, 2), (3, 0, 2), (2, 0, 4, 2), (0, 3, 4, 2)])
def test_empty_scenes(run, draw, shape):
    def function(points, background):
        return draw(
            [kind(points) for kind in (glr.Polygons, glr.Polylines, glr.Paths)],
            background=background,
        )

    wanted = np.full((*shape[:-3], *SIZE, 1), 0.25, np.float32)
    np.testing.assert_array_equal(run(function, np.zeros(shape), 0.25), wanted, strict=True)
    assert run(gradients(function), np.zeros(shape), 0.25)[1] == wanted.size


@pytest.mark.parametrize(
    "trace", [lambda function: function, tf.function], ids=["eager", "function"]
)
@pytest.mark.every_mode
def test_ragged_batch(draw, trace):
    rng = np.random.default_rng(0)
    counts, lengths = [0, 1, 100], rng.integers(3, 8, 101)
    flat, values = rng.uniform(0, 30, (lengths.sum(), 2)), rng.uniform(size=101).astype(np.float32)
    boxes = random_boxes(0, 101)

    def squares(points, values, boxes):
        return (
            draw([glr.Polygons(points, value=values, opacity=0.3), glr.Boxes(boxes, channel=1)])
            ** 2
        )

    def ragged(flat, values, boxes):
        points = tf.RaggedTensor.from_row_lengths(flat, lengths)
        return [tf.RaggedTensor.from_row_lengths(each, counts) for each in (points, values, boxes)]

    def together(*tensors):
        return trace(squares)(*ragged(*tensors))

    def apart(*tensors):
        return tf.stack(
            [squares(*(each[image] for each in ragged(*tensors))) for image in range(3)]
        )

    inputs = [tf.constant(each) for each in (flat, values, boxes)]
    assert_close(together(*inputs), apart(*inputs))
    for pair in zip(gradients(together)(*inputs), gradients(apart)(*inputs), strict=True):
        assert_close(*map(tf.convert_to_tensor, pair))


def test_ragged_constants_also_when_empty(draw):
    triangle = [[0, 0], [10, 0], [0, 10.0]]
    assert_close(
        np.sum(draw(glr.Polygons(tf.ragged.constant([[triangle], []]))), (1, 2, 3)), [50, 0]
    )
    nothing = tf.ragged.constant([[triangle], []])[1:]
    assert not np.any(draw(glr.Polygons(nothing)))


def test_gl_draws_do_not_grow_with_the_shapes_and_are_sliced_by_the_budget():
    def count_draws(boxes):
        before = glr.stats()["gl_draws"]
        image = glr.draw(
            glr.Boxes(boxes), SIZE, transform=np.eye(2, 3) * [[[1]], [[2]], [[3]]], engine="gl"
        )
        return glr.stats()["gl_draws"] - before, image

    assert count_draws(random_boxes(0, 3, 3000))[0] == 1
    _, whole = count_draws(random_boxes(0, 3, 5))
    glr.set_cache_budget(0)
    draws, sliced = count_draws(random_boxes(0, 3, 5))
    assert draws == 3
    np.testing.assert_array_equal(sliced, whole)


def test_a_batch_whose_outlines_outgrow_the_scratch_budget(draw):
    points = np.random.default_rng(0).uniform(0, 30, (1500, 4, 2))
    points[5:] += 1000
    shifts = np.zeros((9, 2, 3)) + np.eye(2, 3)
    shifts[:, 0, 2] = np.arange(9)

    def function(points, transform):
        return draw(glr.Paths(points, width=2), transform=transform) ** 2

    inputs = tf.constant(points), tf.constant(shifts)
    assert_close(function(*inputs), function(points[:5], shifts))
    assert_close(gradients(function)(*inputs)[1], gradients(function)(inputs[0][:5], inputs[1])[1])


def test_auto_needs_no_gl():
    draws = glr.stats()["gl_draws"]
    assert np.all(glr.draw(glr.Boxes(EVERYWHERE), SIZE) == 1)
    assert glr.stats()["gl_draws"] == draws
