"""Shapes that reach far beyond the canvas look, and move, as their near parts would."""

import math

import numpy as np
import pytest
import shapely
import tensorflow as tf

import tf_glrender as glr
from shapes import reference
from shapes.reference import coverage
from support import scenes
from support.scenes import assert_close, gradients

SIZE = (16, 16)


@pytest.mark.parametrize("reach", [1e4, 1e6, 1e8, 1e16, 1e30])
def test_a_line_from_far_away(engine, reach):
    image = glr.draw(glr.Polylines([[[-reach, -reach], [reach, reach]]]), SIZE, engine=engine)
    assert np.sum(image) == pytest.approx(16 * math.sqrt(2) - 0.5, abs=5e-3)


@pytest.mark.parametrize("yaw", [0, 0.3])
def test_a_huge_box_covers_every_pixel(engine, yaw):
    assert np.min(glr.draw(glr.Boxes([[0, 0, 1e30, 1e30, yaw]]), SIZE, engine=engine)) == 1


def test_a_huge_width_covers_every_pixel(engine):
    line = glr.Polylines([[[-5, 3], [9, 8], [30, 2]]], width=1e30, join="round", cap="round")
    assert np.min(glr.draw(line, SIZE, engine=engine)) == pytest.approx(1)


def test_a_long_box_whose_centre_is_far_away(engine):
    along = np.array([math.cos(0.3), math.sin(0.3)])
    box = [*(8 + 1e8 * along), 3e8, 3, 0.3]
    wanted = coverage(shapely.LineString([8 - 99 * along, 8 + 99 * along]).buffer(1.5), SIZE)
    assert_close(glr.draw(glr.Boxes([[box]]), SIZE, engine=engine)[0, ..., 0], wanted, 2e-3)


def far_outlines(seed, digits=9, count=30, corners=7):
    """Each edge passes through the canvas, or has ends anywhere from there to far away."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, corners, 2)) * 10 ** rng.uniform(
        0, digits, (count, corners, 1)
    )
    through = rng.uniform(0, 16, (count, corners // 2, 2))
    points[:, 1::2] = through + (through - points[:, :-1:2]) * rng.uniform(
        0, 2, (count, corners // 2, 1)
    )
    return points


def test_polygons_that_wind_around_the_canvas(engine):
    outlines = far_outlines(0)
    images = glr.draw(glr.Polygons(outlines[:, None], fill_rule="evenodd"), SIZE, engine=engine)
    for image, outline in zip(images, outlines, strict=True):
        wanted = coverage(shapely.make_valid(shapely.Polygon(outline)), SIZE)
        np.testing.assert_allclose(image[..., 0], wanted, atol=3e-3)


def test_strokes_that_cross_it_again_and_again(engine):
    outlines = far_outlines(1, 6)
    lines = glr.Polylines(outlines[:, None], width=2.0, join="bevel")
    for image, outline in zip(glr.draw(lines, SIZE, engine=engine), outlines, strict=True):
        stroke = reference.stroke(outline, 2, join="bevel")
        np.testing.assert_allclose(image[..., 0], coverage(stroke, SIZE), atol=3e-3)


@pytest.mark.parametrize("group", [glr.Polygons, glr.Polylines])
def test_far_ends_share_the_gradient_by_their_distance(engine, group):
    def loss(points):
        return glr.draw(group(points), SIZE, engine=engine) * scenes.waves(SIZE, 1)

    points = np.float64([[[8 - 1e7, 5 - 3e6], [8 + 3e7, 5 + 9e6], [-4e7, 8e7]]])
    steps = 0.02 * np.eye(6).reshape(6, 1, 3, 2)
    wanted = np.reshape(
        [np.sum(loss(points + d) - loss(points - d)) / 0.04 for d in steps], (1, 3, 2)
    )
    assert_close(gradients(loss)(tf.constant(points))[0], wanted, 0.05)
