"""Groups as data: in datasets, in stored functions, ragged, and as large shared maps."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from shapes.test_sheets import BOXES, SIZE, artwork
from support.scenes import assert_close, both_compilers, gradients

LINE = np.float32([[[4, 8], [16, 8]]])


@pytest.mark.host
def test_two_styles_in_one_dataset():
    butt, square = (
        tf.data.Dataset.from_tensors(glr.Polylines(LINE, width=2.0, cap=cap))
        for cap in ("butt", "square")
    )
    both = butt.concatenate(square)
    assert [np.sum(glr.draw(each, SIZE)) for each in both] == [24, 28]
    (images,) = both.batch(2).map(lambda group: glr.draw(group, SIZE, channels=1))
    assert np.sum(images, (1, 2, 3)).tolist() == [24, 28]


@pytest.mark.parametrize(
    "shapes", [glr.Boxes(np.ones((2, 5))), glr.Sheet(artwork(ends=np.ones(2)))]
)
def test_a_dataset_batches_records(shapes):
    (batch,) = tf.data.Dataset.from_tensors(shapes).repeat(3).batch(3)
    assert_close(glr.draw(batch, SIZE), np.stack([glr.draw(shapes, SIZE)] * 3))


@both_compilers
def test_one_trace_serves_every_style(jit):
    function = tf.function(lambda group: glr.draw(group, SIZE), jit_compile=jit)
    areas = [
        np.sum(function(glr.Polylines(LINE, width=2.0, cap=cap))) for cap in ("butt", "square")
    ]
    assert (areas, function.experimental_get_tracing_count()) == ([24, 28], 1)


def test_a_saved_function_takes_a_group(tmp_path):
    module = tf.Module()
    module.draw = tf.function(lambda group: glr.draw(group, SIZE))
    module.draw(glr.Polylines(LINE, width=2.0))
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert np.sum(loaded.draw(glr.Polylines(LINE + 1, width=2.0, cap="square"))) == 28


def test_ragged_shapes_take_only_their_points():
    # Padded to the longest, these would have 3.6 billion points.
    angles = np.linspace(0, 2 * np.pi, 60_000, endpoint=False)
    ring = 12 + 10 * np.stack([np.cos(angles), np.sin(angles)], -1)
    specks = np.random.default_rng(0).uniform((30, 1), (68, 22), (60_000, 1, 2))
    specks = specks + 0.1 * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])

    def function(flat):
        points = tf.RaggedTensor.from_row_lengths(flat, [4] * 60_000 + [60_000])
        return glr.draw(glr.Polygons(points, blend="add"), SIZE)

    flat = tf.constant(np.concatenate([specks.reshape(-1, 2), ring]))
    assert np.sum(function(flat)) == pytest.approx(600 + 100 * np.pi, rel=1e-3)
    assert np.sum(gradients(function)(flat)[0] * flat) == pytest.approx(
        2 * (600 + 100 * np.pi), rel=1e-2
    )


def test_ragged_widths_and_starts_go_with_their_points():
    rng = np.random.default_rng(0)
    lengths = np.array([[7, 4, 0], [4, 10, 4]])
    padded = rng.uniform(0, 24, (2, 3, 10, 2)), rng.uniform(1, 4, (2, 3, 10))
    starts = (np.arange(10) == 4) & (lengths[..., None] > 4)

    def ragged(value):
        return tf.RaggedTensor.from_tensor(value, lengths=([3, 3], lengths.reshape(-1)))

    def from_ragged(points, widths):
        return glr.draw(
            glr.Paths(ragged(points), point_widths=ragged(widths), starts=ragged(starts)), SIZE
        )

    def from_padded(points, widths):
        return glr.draw(glr.Paths(points, lengths, point_widths=widths, starts=starts), SIZE)

    inputs = [tf.constant(each) for each in padded]
    assert_close(from_ragged(*inputs), from_padded(*inputs))
    for actual, wanted in zip(
        gradients(from_ragged)(*inputs), gradients(from_padded)(*inputs), strict=True
    ):
        assert_close(tf.convert_to_tensor(actual), wanted)


def test_each_view_of_a_large_map_shows_what_is_near_it(engine):
    rng = np.random.default_rng(0)
    places = np.indices((200, 200)).reshape(2, -1, 1).T[0] * 9.0
    lines = places[:, None] + rng.uniform(0, 12, (40_000, 3, 2))
    widths, values = rng.uniform(1, 8, (3, 40_000)), rng.random(40_000)
    centres = rng.uniform(50, 1750, (3, 2))
    views = np.array([np.column_stack([np.eye(2), -centre]) for centre in centres])
    lanes = glr.Polylines(lines, width=widths, value=values, join="miter")
    images = glr.draw(lanes, SIZE, transform=views, engine=engine)
    for image, centre, view, width in zip(images, centres, views, widths, strict=True):
        near = np.abs(places - centre).max(-1) < 120
        few = glr.Polylines(lines[near], width=width[near], value=values[near], join="miter")
        assert_close(image, glr.draw(few, SIZE, transform=view), 1e-3)


def test_a_layer_holds_and_replaces_the_fields_of_sheets_and_gradients(tmp_path):
    stroke = glr.Paths(
        np.linspace((4, 4), (60, 20), 4)[None],
        point_widths=keras.Variable([[1.0, 5, 2, 4]]),
        outline=glr.RadialGradient((30, 12), keras.Variable(20.0), np.eye(3), spread="reflect"),
    )
    layer = glr.layers.ShapeRenderer({"art": glr.Sheet(artwork()), "stroke": stroke}, SIZE)
    boxes, center = keras.Input([1, 5]), keras.Input([1, 2])
    fields = {"art": {"shapes": {0: {"boxes": boxes}}}, "stroke": {"outline": {"center": center}}}
    keras.Model([boxes, center], layer(fields)).save(tmp_path / "model.keras")
    model = keras.models.load_model(tmp_path / "model.keras")
    assert sorted(tuple(weight.shape) for weight in model.trainable_weights) == [(), (1, 4)]

    moved = BOXES.copy()
    moved[0, :2] += 5
    stroke = stroke._replace(outline=stroke.outline._replace(center=(9, 9)))
    wanted = glr.draw([glr.Sheet(artwork(moved)), stroke], SIZE)
    assert_close(model([moved[None, :1], np.full((1, 1, 2), 9)])[0], wanted)
