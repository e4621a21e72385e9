"""Each mistake in a 2D scene names its cause and remedy."""

import re

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr

pytestmark = pytest.mark.every_mode

BOXES, POINTS = np.ones((3, 5)), np.ones((3, 4, 2))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: glr.Boxes(BOXES, value=1, color=[1]), ValueError, "Boxes: give value for one"),
        (lambda: glr.Boxes(BOXES, blend="min"), ValueError, "blend must be one of 'over', 'add'"),
        (lambda: glr.Polygons(POINTS, fill_rule="odd"), ValueError, "fill_rule must be one of"),
        (lambda: glr.Polylines(POINTS, cap=["butt", "flat"]), ValueError, "got 'flat'"),
        (lambda: glr.Paths(POINTS, miter_limit=0.5), ValueError, "miter_limit must be at least 1"),
        (
            lambda: glr.Paths(POINTS, miter_limit=tf.Variable(2.0)),
            TypeError,
            "miter_limit must be a constant",
        ),
        (
            lambda: glr.layers.ShapeRenderer([glr.Boxes(BOXES)], (8, 8)),
            TypeError,
            "name each group",
        ),
        (
            lambda: glr.layers.ShapeRenderer({"a/b": glr.Boxes(BOXES)}, (8, 8)),
            ValueError,
            "rename it",
        ),
    ],
)
def test_constructors(make, error, message):
    with pytest.raises(error, match=re.escape(message)):
        make()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"shapes": POINTS}, TypeError, "got ndarray; wrap it"),
        (
            {"shapes": glr.Boxes(np.ones((3, 4)))},
            ValueError,
            "shapes.boxes must have shape [B, N, 5]",
        ),
        ({"shapes": [glr.Polygons(POINTS[0])]}, ValueError, "got [4, 2]; for one shape, use"),
        ({"shapes": glr.Polygons([[[0, 0]], []])}, TypeError, "points must be a dense tensor"),
        ({"shapes": glr.Paths(np.ones((1, 5, 2)))}, ValueError, "3S + 1 points"),
        (
            {"shapes": glr.Boxes(BOXES, opacity=[1, 1])},
            ValueError,
            "opacity has shape [2], but boxes holds 3",
        ),
        ({"shapes": glr.Boxes(BOXES, color=np.ones((2, 3)))}, ValueError, "color has shape [2, 3]"),
        ({"shapes": glr.Polygons(POINTS, starts=[True] * 5)}, ValueError, "holds 4 points"),
        ({"shapes": glr.Polylines(POINTS, cap=["butt"] * 2)}, ValueError, "cap has shape [2]"),
        ({"shapes": glr.Polygons(POINTS, [4, 5, 4])}, ValueError, "from 0 to the 4 points, got 5"),
        ({"shapes": glr.Boxes(BOXES, channel=0.5)}, TypeError, "channel must hold integers"),
        ({"shapes": glr.Boxes(BOXES, channel=-1)}, ValueError, "channel must not be negative"),
        (
            {"shapes": glr.Boxes(BOXES, channel=[0, 3, 1]), "channels": 3},
            ValueError,
            "paints channel 3, past the last",
        ),
        (
            {"shapes": glr.Boxes(BOXES, color=[1, 1], channel=2), "channels": 3},
            ValueError,
            "paints channel 3",
        ),
        ({"channels": 0}, ValueError, "channels must be at least 1"),
        ({"channels": 10**6}, ValueError, "channels must be at most 32768"),
        ({"transform": np.eye(3)}, ValueError, "give the top two rows"),
        (
            {"shapes": glr.Boxes([BOXES] * 2), "transform": [np.eye(2, 3)] * 3},
            ValueError,
            "shapes.boxes has a batch of 2, but transform has a batch of 3",
        ),
        ({"background": np.ones((8, 8))}, ValueError, "background of shape [8, 8] does not fit"),
        ({"dtype": tf.int32}, TypeError, "dtype must be float32, float16 or uint8, got int32"),
        ({"antialias": "no"}, TypeError, "antialias must be True or False"),
        ({"engine": "skia"}, ValueError, "engine must be one of 'auto', 'gl', 'compute'"),
    ],
)
def test_draw(run, change, error, message):
    with pytest.raises(error, match="draw: .*" + re.escape(message)):
        run(lambda: glr.draw(**{"shapes": glr.Boxes(BOXES), "size": (8, 8)} | change))


def test_channels_that_tracing_cannot_see_must_be_counted():
    with pytest.raises(ValueError, match="not known while tracing; pass channels="):
        tf.function(lambda channel: glr.draw(glr.Boxes(BOXES, channel=channel), (8, 8)))(
            tf.constant(1)
        )


@pytest.mark.parametrize(
    ("field", "value", "area", "message"),
    [
        ("channel", 2, 0, "channel must leave room for 1 of the 2 channels, got 2 for shape 0"),
        ("channel", -1, 0, "got -1 for shape 0"),
        ("lengths", 9, 8, "lengths must be from 0 to the 3 points, got 9"),
    ],
)
def test_a_wild_tensor_raises_on_the_cpu_and_is_cut_off_on_a_gpu(
    run, engine, on_gpu, field, value, area, message
):
    def function(points, value):
        return glr.draw(glr.Polygons(points, **{field: value}), (8, 8), channels=2, engine=engine)

    inputs = [[[0, 0], [4, 0], [0, 4.0]]], value
    if on_gpu:
        assert run(function, *inputs).sum() == pytest.approx(area)
    else:
        with pytest.raises(tf.errors.OpError, match=message):
            run(function, *inputs)


def test_counts_that_tracing_cannot_see_are_compared_when_it_runs():
    function = tf.function(
        lambda boxes, opacity: glr.draw(glr.Boxes(boxes, opacity=opacity), (8, 8)),
        [tf.TensorSpec([None, 5], tf.float64), tf.TensorSpec([None])],
    )
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"is \[0, 3\], but opacity.* is \[2\]"
    ):
        function(BOXES, [1.0, 1.0])


def test_the_layer_names_a_wrong_field():
    layer = glr.layers.ShapeRenderer({"cars": glr.Boxes(None)}, (8, 8))
    with pytest.raises(ValueError, match=r"got \['cars.box'\]"):
        layer({"cars": {"box": BOXES}})
    with pytest.raises(ValueError, match=r"\['cars.boxes'\] must be given"):
        layer({"transform": np.eye(2, 3)})


def test_a_size_that_depends_on_data_under_xla_points_to_padding():
    @tf.function(jit_compile=True)
    def draw(boxes):
        return glr.draw(glr.Boxes(tf.boolean_mask(boxes, boxes[:, 0] > 1)), (4, 4))

    with pytest.raises(tf.errors.OpError, match=r"tf\.boolean_mask; keep the padding.* valid="):
        draw(tf.ones([3, 5]))


@pytest.mark.parametrize("field", ["lengths", "channel"])
def test_a_constant_past_the_end_raises_while_tracing(field):
    def draw(points):
        group = glr.Polygons(points, valid=np.array([False, True]), **{field: tf.constant([9, 4])})
        return glr.draw(group, (4, 4), channels=2)

    with pytest.raises(ValueError, match=r"got 4|paints channel 4"):
        tf.function(draw).get_concrete_function(tf.TensorSpec([2, 3, 2]))
