"""Seeded random scenes, with the coincidences and wild values that real data has."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from shapes import reference
from support.scenes import gradients

SIZE = (18, 20)


@pytest.mark.parametrize("cap", ["butt", "square"])
def test_strokes_along_a_grid_match_exact_geometry(engine, cap):
    rng = np.random.default_rng(0)
    moves = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, -1], [2, -1]])
    lines = 9 + np.cumsum(
        moves[rng.integers(0, 7, (60, 1, 7))] * rng.choice([1, 2.5], (60, 1, 1, 1)), 2
    )
    widths = rng.choice([1, 2, 2.5, 5], (60, 1))
    images = glr.draw(
        glr.Polylines(lines, width=widths, cap=cap, join="bevel"), SIZE, engine=engine
    )
    for image, (line,), (width,) in zip(images.numpy(), lines, widths, strict=True):
        wanted = reference.coverage(reference.stroke(line, width, cap, "bevel"), SIZE)
        np.testing.assert_allclose(image[..., 0], wanted, atol=1e-3)


@pytest.mark.parametrize("kind", [glr.Polygons, glr.Polylines])
def test_area_grows_with_the_square_of_the_scale_however_edges_coincide(kind):
    points = np.random.default_rng(1).integers(1, 5, (300, 1, 8, 2)) * 2.5 + 2
    options = {"width": 2.5, "units": "scene"} if kind is glr.Polylines else {}

    def function(scales):
        return glr.draw(
            kind(points, **options), SIZE, transform=scales[:, None, None] * np.eye(2, 3)
        )

    for scale in (1.0, 1.013):
        scales = tf.constant(np.full(300, scale))
        areas = np.sum(function(scales), (1, 2, 3))
        np.testing.assert_allclose(
            gradients(function)(scales)[0], 2 * areas / scale, rtol=0.01, atol=0.05
        )


@pytest.mark.parametrize("style", [{}, {"fill_rule": "evenodd"}, {"width": 3.0}], ids=str)
def test_the_boundaries_that_are_found_once_match_the_sweep(style):
    # A clip is swept row by row, and knows nothing of its blocks.
    points = 10 + np.cumsum(np.random.default_rng(3).normal(0, 3, (300, 1, 10, 2)), 2)
    found = glr.draw(glr.Paths(points, **style), SIZE)
    clipped = glr.draw(
        glr.Sheet(glr.Boxes([[9, 9, 99, 99, 0]]), clip=glr.Paths(points, **style)), SIZE
    )
    np.testing.assert_allclose(found, clipped, atol=0.02)
    assert np.mean(np.abs(found - clipped) > 2e-4) < 1e-3


def test_wild_numbers_give_coverage_from_zero_to_one_and_finite_gradients(engine):
    rng = np.random.default_rng(2)
    wild = [0, 1e-30, -1e-7, 16, 1e7, -1e12, 1e17, 1e30, 1e300, np.inf, np.nan]

    def spoilt(values):
        return tf.constant(
            np.where(rng.random(values.shape) < 0.08, rng.choice(wild, values.shape), values)
        )

    starts = rng.integers(0, 3, (400, 1, 7)) * (rng.random((400, 1, 7)) < 0.2)

    def function(points, widths, boxes):
        groups = [
            glr.Polygons(points, starts=starts),
            glr.Polylines(
                points, width=widths, starts=starts, cap="round", join="miter", channel=1
            ),
            glr.Paths(points, starts=starts, channel=2),
            glr.Paths(points, width=widths, channel=3),
            glr.Boxes(boxes, channel=4),
        ]
        return glr.draw(groups, SIZE, engine=engine)

    inputs = [spoilt(rng.uniform(0, 20, (400, 1, *shape))) for shape in [(7, 2), (), (5,)]]
    image = function(*inputs).numpy()
    assert (image.min(), image.max()) == (0, 1)
    assert all(np.isfinite(gradient).all() for gradient in gradients(function)(*inputs))
