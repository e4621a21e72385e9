"""`distance_to_shapes`, against Shapely and finite differences."""

import numpy as np
import pytest
import shapely
import tensorflow as tf

import tf_glrender as glr
from shapes import reference
from shapes.test_coverage import along
from support.scenes import assert_close, gradients, random_boxes

QUERIES = np.random.default_rng(0).uniform(-15, 45, (200, 2))


def scatter(seed, *shape):
    return np.random.default_rng(seed).uniform(0, 30, (*shape, 2))


def assert_measures(distances, region, tolerance=2e-4, queries=QUERIES):
    wanted = shapely.distance(shapely.points(queries), region)
    assert 0 < np.mean(wanted == 0) < 1
    np.testing.assert_allclose(distances, wanted, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(np.asarray(distances)[wanted == 0], 0)


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
def test_polygons_and_boxes(run, rule):
    points, boxes = scatter(1, 2, 1, 9), random_boxes(0, 3)

    def function(points):
        return glr.distance_to_shapes(
            [glr.Polygons(points, fill_rule=rule), glr.Boxes(boxes)], QUERIES
        )

    for distances, contours in zip(run(function, points), points, strict=True):
        parts = [reference.fill(contours, rule), *(reference.box(*box) for box in boxes)]
        assert_measures(distances, shapely.union_all(parts))


@pytest.mark.parametrize(
    ("cap", "join"), [("butt", "miter"), ("square", "bevel"), ("round", "round")]
)
@pytest.mark.parametrize("units", ["pixels", "scene"])
def test_strokes_have_their_caps_and_joins(cap, join, units):
    line = scatter(2, 5)
    group = glr.Polylines([line], width=5, cap=cap, join=join, units=units)
    assert_measures(
        glr.distance_to_shapes(group, QUERIES), reference.stroke(line, 5, cap, join), 5e-4
    )


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
def test_curves_at_any_scale(scale):
    chain = scatter(3, 7)
    group = glr.Paths([scale * chain], outline=[1.0], width=2 * scale, cap="round")
    line = along(chain, 1000)
    region = reference.fill([line]) | shapely.LineString(line).buffer(1, quad_segs=64)
    assert_measures(glr.distance_to_shapes(group, scale * QUERIES) / scale, region, 5e-4)


def test_a_map_far_from_the_origin_with_some_shapes_left_out():
    origin, places = np.array([457000.0, 5428000]), np.indices((15, 10)).reshape(2, -1, 1).T[0] * 3
    lanes = scatter(4, 150, 3) / 8 + places[:, None]
    valid = np.random.default_rng(0).random((2, 150)) < 0.7
    distances = glr.distance_to_shapes(glr.Polygons(lanes + origin, valid=valid), QUERIES + origin)
    for found, own in zip(distances, valid, strict=True):
        assert_measures(found, shapely.union_all(shapely.polygons(lanes[own])))


def test_ragged_shapes():
    lanes = [scatter(5, 3), scatter(6, 6) + 9]
    ragged = tf.RaggedTensor.from_row_lengths(np.concatenate(lanes), [3, 6])
    region = shapely.union_all([reference.fill([lane]) for lane in lanes])
    assert_measures(glr.distance_to_shapes(glr.Polygons(ragged), QUERIES), region)


@pytest.mark.parametrize(
    "shapes", [[], glr.Boxes(np.full((1, 5), np.nan)), glr.Boxes(np.ones((1, 5)), valid=False)]
)
def test_no_shape_is_infinitely_far_and_has_no_pull(run, shapes):
    def function(points):
        return glr.distance_to_shapes(shapes, points)

    np.testing.assert_array_equal(run(function, QUERIES), np.inf)
    np.testing.assert_array_equal(run(gradients(function), QUERIES)[0], 0)


def test_a_shape_that_is_one_point():
    assert_close(glr.distance_to_shapes(glr.Boxes([[1, 2, 0, 0, 0]]), [[4, 6.0], [1, 2]]), [5, 0])


@pytest.mark.parametrize("kind", [glr.Polylines, glr.Paths])
@pytest.mark.parametrize("cap", ["butt", "round"])
def test_gradients(check, kind, cap):
    def function(queries, points, widths, boxes, corners):
        shapes = [
            kind(points, point_widths=widths, cap=cap),
            glr.Boxes(boxes),
            glr.Polygons(corners),
        ]
        return glr.distance_to_shapes(shapes, queries)

    widths, boxes = np.array([[2, 3, 1, 4.0]]), np.array([[38, 30, 9, 4, 0.4]])
    check(
        function,
        QUERIES[:24],
        scatter(7, 1, 4),
        widths,
        boxes,
        scatter(8, 1, 3) / 3 - 8,
        step=0.01,
        tolerance=0.02,
    )


def test_mistakes():
    with pytest.raises(TypeError, match=r"shapes\[0\] is a Sheet"):
        glr.distance_to_shapes([glr.Sheet([])], QUERIES)
    with pytest.raises(ValueError, match=r"for one point, use points\[None\]"):
        glr.distance_to_shapes([], QUERIES[0])
    with pytest.raises(ValueError, match="boxes has a batch of 2, but points has a batch of 3"):
        glr.distance_to_shapes(glr.Boxes(np.ones((2, 1, 5))), [QUERIES] * 3)
