"""A start for training, from a point cloud."""

import numpy as np
import pytest

import tf_glrender as glr

RANDOM = np.random.default_rng(0)
POINTS, COLORS = RANDOM.normal(size=(40, 3)), RANDOM.integers(0, 256, (40, 3), np.uint8)


def test_scales_come_from_the_three_nearest_points():
    distances = np.sort(np.linalg.norm(POINTS[:, None] - POINTS, axis=-1))[:, 1:4]
    wanted = 0.5 * np.sqrt(np.mean(distances**2, -1, keepdims=True)).repeat(3, -1)
    np.testing.assert_allclose(glr.Splats.from_points(POINTS, scale=0.5).scales, wanted, rtol=1e-5)


@pytest.mark.parametrize("degree", [None, 0, 3])
def test_it_is_drawn_in_the_points_colour(degree):
    splats = glr.Splats.from_points([[0, 0, 0]], np.uint8([255, 51, 0]), count=3, degree=degree)
    view = glr.cameras.look_at((1, 2, 3), (0, 0, 0))
    camera = glr.Camera(view, glr.cameras.perspective(0.5, 1, 0.1, 10))
    images = glr.render_splats(splats, camera, (1, 1), outputs=("color", "mask"))
    np.testing.assert_allclose(np.ravel(images["mask"]), 0.1, atol=1e-5)
    np.testing.assert_allclose(np.ravel(images["color"]), [0.1, 0.02, 0], atol=1e-5)


def test_duplicates_take_their_scale_from_other_places():
    splats = glr.Splats.from_points(np.repeat([[0, 0, 0], [0, 2, 0]], 100_000, 0), degree=0)
    assert np.all(splats.scales == 2)


@pytest.mark.parametrize("count", [0, 1, 5])
def test_points_in_one_place_or_none(count):
    splats = glr.Splats.from_points([[1, 2, 3]] * count, degree=1)
    np.testing.assert_array_equal(splats.scales, np.ones((count, 3)), strict=False)
    assert splats.harmonics.shape == (count, 4, 3)


def test_what_is_not_finite_is_left_out():
    points, colors = POINTS.copy(), COLORS / 255
    points[0, 1], points[1, 2], colors[2, 0] = np.nan, 1e300, np.inf
    found, wanted = glr.Splats.from_points(points, colors), glr.Splats.from_points(POINTS[3:])
    np.testing.assert_array_equal(found.scales, wanted.scales)


def test_count_pads_or_thins():
    padded = glr.Splats.from_points(POINTS, count=50, opacity=0.5)
    assert padded.opacities.tolist() == [0.5] * 40 + [0] * 10
    first, again, other = (
        glr.Splats.from_points(POINTS, POINTS, count=10, degree=None, seed=n) for n in (1, 1, 2)
    )
    assert len(np.unique(first.means, axis=0)) == 10
    np.testing.assert_array_equal(first.colors, first.means)
    np.testing.assert_array_equal(first.means, again.means)
    assert not np.array_equal(first.means, other.means)
    np.testing.assert_array_equal(first.scales, glr.Splats.from_points(first.means).scales)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"points": POINTS[:, :2]}, r"points must have shape \[N, 3\], got \[40, 2\]"),
        ({"points": "cloud.ply"}, "points must be an array of numbers, got str"),
        ({"colors": COLORS[:5]}, r"\[40, C\], got shape \[5, 3\]"),
        ({"colors": COLORS.astype(int)}, "divide by 255"),
        ({"colors": np.ones((40, 4))}, "degree=None"),
        ({"count": -1}, "count must be"),
        ({"degree": 4}, "degree must be"),
        ({"opacity": 0}, "opacity must be"),
        ({"scale": np.nan}, "scale must be"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        glr.Splats.from_points(**{"points": POINTS} | given)
