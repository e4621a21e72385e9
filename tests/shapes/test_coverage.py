"""How much of each pixel a shape covers."""

import numpy as np
import pytest
import shapely.affinity
import tensorflow as tf

import tf_glrender as glr
from shapes import compositor, reference
from shapes.reference import coverage

SIZE = (40, 75)  # More than one tile on every device, and no multiple of one.
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])


def scatter(seed, *shape):
    return np.random.default_rng(seed).uniform((-6, -6), (81, 46), (*shape, 2))


@pytest.fixture
def paint(run, engine):
    """paint(Group, geometry) gives [H,W], or [B,H,W]."""

    def call(kind, geometry, size=SIZE, antialias=True, transform=None, **options):
        def function(geometry):
            group = kind(geometry, **options)
            return glr.draw(group, size, antialias=antialias, transform=transform, engine=engine)

        draws = glr.stats()["gl_draws"]
        image = run(function, np.asarray(geometry, float))
        assert glr.stats()["gl_draws"] - draws == (engine == "gl")
        return image[..., 0]

    return call


def assert_covers(image, region, tolerance=2e-4):
    wanted = coverage(region, image.shape)
    assert wanted.any()
    np.testing.assert_allclose(image, wanted, rtol=0, atol=tolerance)


def test_box_area(paint):
    poses = np.random.default_rng(0).uniform((8, 8, -7), (60, 30, 7), (200, 1, 3))
    boxes = np.insert(poses, [2, 2], [9.2, 4], axis=-1)
    images = paint(glr.Boxes, boxes)
    np.testing.assert_allclose(images.sum((1, 2)), 36.8, rtol=1e-4)
    for image, (box,) in zip(images[:4], boxes, strict=False):
        assert_covers(image, reference.box(*box))


def test_whole_pixels_are_exactly_zero_and_one(paint):
    wanted = np.zeros(SIZE)
    wanted[3:35, 10:70] = 1
    np.testing.assert_array_equal(paint(glr.Polygons, [SQUARE * (60, 32) + (10, 3)]), wanted)


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
@pytest.mark.parametrize("corners", [3, 5, 24])
def test_polygons_that_cross_themselves(paint, rule, corners):
    points = scatter(corners, 6, 1, corners)
    for image, contours in zip(paint(glr.Polygons, points, fill_rule=rule), points, strict=True):
        assert_covers(image, reference.fill(contours, rule))


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
def test_edges_that_meet_and_lie_on_one_another(paint, rule):
    # Points of a coarse grid give level, upright, repeated and collinear edges.
    grid = np.random.default_rng(0).integers(0, 4, (40, 1, 9, 2))
    points = np.concatenate([grid[:20] * 4.0, grid[20:] * (4.3, 3.7) + 0.45])
    images = paint(glr.Polygons, points, (16, 16), fill_rule=rule)
    for image, contours in zip(images, points, strict=True):
        np.testing.assert_allclose(
            image, coverage(reference.fill(contours, rule), (16, 16)), atol=2e-4
        )


@pytest.mark.parametrize(
    ("rule", "order", "has_hole"),
    [("evenodd", 1, True), ("nonzero", -1, True), ("nonzero", 1, False)],
)
def test_holes(paint, rule, order, has_hole):
    points = np.concatenate([SQUARE * 30.5 + 2.2, SQUARE[::order] * 10.25 + 9.6])
    image = paint(glr.Polygons, [points], fill_rule=rule, starts=np.arange(8) == 4)
    assert image.sum() == pytest.approx(30.5**2 - has_hole * 10.25**2, rel=1e-5)


def test_overlap(paint):
    squares = [SQUARE * 20 + 3, SQUARE[::-1] * 20 + 13]
    assert_covers(paint(glr.Polygons, squares), shapely.union(*map(shapely.Polygon, squares)))


def test_an_outline_that_goes_round_five_times_covers_once(paint):
    triangle = scatter(1, 3)
    assert_covers(paint(glr.Polygons, [np.tile(triangle, (5, 1))]), shapely.Polygon(triangle))


def test_hundreds_of_edges_in_a_pixel_are_sampled(paint):
    angles = np.arange(1201) * 2 * np.pi * 600 / 1201  # A star, whose centre they all pass.
    star = 6 + 5.5 * np.stack([np.cos(angles), np.sin(angles)], -1)
    image = paint(glr.Polygons, [star], (12, 12))
    fine = paint(glr.Polygons, [star * 40], (480, 480), antialias=False)
    np.testing.assert_allclose(image, fine.reshape(12, 40, 12, 40).mean((1, 3)), atol=0.12)


def test_a_shape_of_a_hundred_thousand_edges_is_right_or_refused(engine, on_gpu):
    teeth = np.stack([np.linspace(0, 4.1, 100_001), np.arange(100_001) % 2 * 4.0], -1)
    shape = glr.Polygons([teeth])
    if engine == "gl" and not on_gpu:
        with pytest.raises(tf.errors.InvalidArgumentError, match='use engine="compute"'):
            glr.draw(shape, (4, 4), engine="gl")
    else:
        assert np.sum(glr.draw(shape, (4, 4), engine=engine)) == pytest.approx(8, rel=0.2)


@pytest.mark.parametrize(
    ("cap", "join", "closed"),
    [
        ("butt", "miter", False),
        ("square", "bevel", False),
        ("round", "round", False),
        ("butt", "round", True),
        ("round", "miter", True),
    ],
)
def test_strokes(paint, cap, join, closed):
    # Long segments, and ones shorter than the width.
    points = np.concatenate([scatter(2, 3, 1, 6), scatter(3, 3, 1, 6) / 12 + 17])
    widths = np.array([[0.4], [3], [9], [0.7], [4], [12]])
    images = paint(glr.Polylines, points, width=widths, cap=cap, join=join, closed=closed)
    for image, (line,), (width,) in zip(images, points, widths, strict=True):
        region = reference.stroke(line, width, cap, join, closed)
        assert_covers(image, region, 0.02 if "round" in (cap, join) else 5e-4)


def test_the_miter_limit(paint):
    line = np.array([[5, 12], [40, 20], [5, 28]])
    for limit in (4.4, 4.6):  # The miter is 4.49 widths long.
        image = paint(glr.Polylines, [line], width=6, join="miter", miter_limit=limit)
        assert_covers(image, reference.stroke(line, 6, join="miter", miter_limit=limit), 5e-4)


def test_a_line_that_doubles_back_covers_once_and_turns_round(paint):
    image = paint(glr.Polylines, [[[10, 10], [40, 26], [10, 10], [40, 26]]], width=3)
    assert image.sum() == pytest.approx(34 * 3 + np.pi * 1.5**2, rel=1e-3)


@pytest.mark.parametrize(("cap", "area"), [("butt", 0), ("square", 144), ("round", 36 * np.pi)])
def test_a_stroke_of_no_length_is_its_caps(paint, cap, area):
    images = paint(
        glr.Polylines, np.full((2, 1, 3, 2), 20.3), lengths=[[1], [3]], width=12, cap=cap
    )
    np.testing.assert_allclose(images.sum((1, 2)), area, rtol=3e-3)


def test_repeated_points_change_nothing(paint):
    line = scatter(4, 5)
    for kind, options in [
        (glr.Polygons, {}),
        (glr.Polylines, {"width": 5, "join": "miter", "closed": True}),
    ]:
        repeated = paint(kind, [line[[0, 0, 1, 2, 2, 2, 3, 4, 0, 0]]], **options)
        np.testing.assert_allclose(repeated, paint(kind, [line], **options), atol=2e-4)


def test_each_contour_of_a_stroke_may_be_open_or_closed(paint):
    points = scatter(5, 7)
    image = paint(glr.Polylines, [points], width=2, join="bevel", starts=[2, 0, 0, 1, 0, 0, 0])
    closed = reference.stroke(points[:3], 2, join="bevel", closed=True)
    assert_covers(image, closed | reference.stroke(points[3:], 2, join="bevel"), 5e-4)


def test_a_width_in_scene_units_follows_the_transform(paint):
    line, matrix = scatter(6, 4) / 4, np.array([[3, 1, 2], [0.5, -1.5, 25]])
    in_scene = paint(glr.Polylines, [line], width=2, join="miter", units="scene", transform=matrix)
    region = reference.stroke(line, 2, join="miter")
    assert_covers(
        in_scene, shapely.affinity.affine_transform(region, [3, 1, 0.5, -1.5, 2, 25]), 5e-4
    )
    in_pixels = paint(glr.Polylines, [line], width=2, join="miter", transform=matrix)
    moved = line @ matrix[:, :2].T + matrix[:, 2]
    assert_covers(in_pixels, reference.stroke(moved, 2, join="miter"), 5e-4)


def test_a_stretched_pen(paint):
    line = np.linspace((10, 10), (40, 10), 4)
    image = paint(glr.Paths, [line], width=2, units="scene", cap="square", pen=[[3, 0], [0, 0.5]])
    assert_covers(image, shapely.box(7, 9.5, 43, 10.5))


def test_the_area_under_a_cubic(paint):
    arch = [[5, 35], [5, 0], [65, 0], [65, 35]]
    assert paint(glr.Paths, [arch]).sum() == pytest.approx(0.6 * 60 * 35, rel=1e-3)
    # With 3S points, the last curve returns to the first.
    lens = [[5, 20], [5, 0], [65, 0], [65, 20], [65, 40], [5, 40]]
    assert paint(glr.Paths, [lens]).sum() == pytest.approx(2 * 0.6 * 60 * 20, rel=1e-3)


def test_a_stroked_curve(paint):
    controls, t = scatter(7, 4), np.linspace(0, 1, 300)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    image = paint(glr.Paths, [controls], width=5, cap="square")
    assert_covers(image, reference.stroke(weights @ controls, 5, "square"), 0.03)


def along(controls, count=200):
    """The points of a chain of curves, in as many columns as the controls have."""
    t = np.linspace(0, 1, count)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curves = [weights @ controls[at : at + 4] for at in range(0, len(controls) - 3, 3)]
    return np.concatenate([controls[:1], *(each[1:] for each in curves)])


@pytest.mark.parametrize("closed", [False, True])
def test_curves_that_bend_more_tightly_than_their_width(paint, closed):
    chains = 20 + np.cumsum(np.random.default_rng(0).normal(0, 4, (8, 1, 7, 2)), 2)
    images = paint(glr.Paths, chains, (40, 40), width=7, cap="round", closed=closed)
    for image, (chain,) in zip(images, chains, strict=True):
        # Shapely's buffer of a small closed line can have a false hole.
        lines = [shapely.LineString(x) for x in (along(chain), chain[[-1, closed - 1]])]
        assert_covers(image, shapely.union_all(shapely.buffer(lines, 3.5, quad_segs=32)), 0.03)


@pytest.mark.parametrize("cap", ["butt", "square"])
def test_the_caps_of_a_wide_curve_are_square_to_it(paint, cap):
    arch = np.array([[15, 30], [15, 5], [60, 5], [60, 30.0]])
    image = paint(glr.Paths, [arch], width=16, cap=cap)
    line = along(arch)
    ways = np.gradient(line, axis=0, edge_order=2)
    across = 8 * ways[:, ::-1] * (1, -1) / np.linalg.norm(ways, axis=-1, keepdims=True)
    body = shapely.Polygon([*(line + across), *(line - across)[::-1]])
    caps = [shapely.box(x - 8, 29.99, x + 8, 38) for x in (15, 60) if cap == "square"]
    assert_covers(image, shapely.union_all([body, *caps]), 0.04)


@pytest.mark.parametrize("zoom", [1e3, 1e6])
def test_a_curve_stays_exact_at_any_zoom(paint, zoom):
    # The middle of this arch is its top, with a curvature of 8 / 3.
    arch = zoom * np.array([[-0.5, 0.75], [-0.5, -0.25], [0.5, -0.25], [0.5, 0.75]]) + (37, 10.3)
    x = np.linspace(-1, 76, 200)
    top = np.stack([x, 10.3 + 4 / 3 * (x - 37) ** 2 / zoom], -1)
    assert_covers(paint(glr.Paths, [arch]), shapely.Polygon([*top, (76, 41), (-1, 41)]), 0.02)


@pytest.mark.parametrize("closed", [False, True])
def test_long_shapes_of_several_contours(paint, closed):
    angles = np.linspace(0, 6, 130)
    rings = [(20 + 15j + r * (1 + 0.2 * np.sin(9 * angles)) * np.exp(1j * angles)) for r in (7, 17)]
    rings = [np.stack([ring.real, ring.imag], -1) for ring in rings]
    rings[0][40:100] = rings[0][40]  # More repeats than one thread takes points.
    points, starts = [np.concatenate(rings)], np.arange(260) == 130
    filled = paint(glr.Polygons, points, starts=starts, fill_rule="evenodd")
    assert_covers(filled, reference.fill(rings, "evenodd"))
    rings[0] = np.delete(rings[0], np.s_[41:100], 0)
    regions = [reference.stroke(ring, 2, join="bevel", closed=closed) for ring in rings]
    stroked = paint(glr.Polylines, points, starts=starts, width=2, join="bevel", closed=closed)
    assert_covers(stroked, shapely.union_all(regions), 5e-4)


def test_a_path_of_thousands_of_curves(paint):
    angles = np.linspace(0, 2 * np.pi, 3 * 2049, endpoint=False)
    ring = np.array([37, 20]) + np.stack([36 * np.cos(angles), 19 * np.sin(angles)], -1)
    assert_covers(paint(glr.Paths, [ring]), shapely.Polygon(ring[::3]))


def test_very_many_tiny_steps_make_a_line(run):
    line = np.linspace((2, 2), (6, 5), 20_001)
    image = run(lambda points: glr.draw(glr.Polylines(points), (8, 8)), line[None])
    assert image.sum() == pytest.approx(5, abs=0.02)


def test_point_widths_taper_a_line(paint):
    image = paint(glr.Polylines, [[[10, 20], [40, 20], [70, 20]]], point_widths=[[2, 12, 0]])
    assert_covers(image, shapely.Polygon([(10, 19), (40, 14), (70, 20), (40, 26), (10, 21)]))


@pytest.mark.parametrize(
    ("cap", "join"), [("butt", "bevel"), ("square", "miter"), ("round", "round")]
)
def test_tapering_sides_stay_straight_up_to_caps_and_joins(paint, cap, join):
    line, style = (
        [[[9, 9], [55, 12], [48, 33.0]]],
        {"point_widths": [[2, 14, 5]], "cap": cap, "join": join},
    )
    wanted = compositor.draw(glr.Polylines(line, **style), SIZE, channels=1)[..., 0]
    np.testing.assert_allclose(paint(glr.Polylines, line, **style), wanted, atol=0.02)


def test_the_widths_of_controls_are_controls_too(paint):
    line = np.linspace((10, 20), (70, 20), 4)
    side = along(np.column_stack([line[:, 0], [1, 12, 0, 3]]))
    image = paint(glr.Paths, [line], point_widths=[[2, 24, 0, 6]])
    outline = np.concatenate([side, side[::-1] * (1, -1)]) + np.array([0, 20])
    assert_covers(image, shapely.Polygon(outline), 0.02)


def test_a_large_dot_outgrows_its_room_and_stays_round(paint):
    image = paint(glr.Polylines, [[[200, 200]]], (400, 400), width=390, cap="round")
    assert image.sum() == pytest.approx(np.pi * 195**2, rel=1e-3)


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
def test_without_antialiasing_the_centre_decides(paint, rule):
    points = scatter(8, 1, 12)
    image = paint(glr.Polygons, points, antialias=False, fill_rule=rule)
    rows, columns = np.indices(SIZE) + 0.5
    np.testing.assert_array_equal(
        image, shapely.contains_xy(reference.fill(points, rule), columns, rows)
    )


def test_a_centre_on_an_edge_follows_the_top_left_rule(paint):
    wanted = np.zeros(SIZE)
    wanted[2:6, 2:6] = 1
    np.testing.assert_array_equal(paint(glr.Polygons, [SQUARE * 4 + 2.5], antialias=False), wanted)


@pytest.mark.parametrize("far", [1e4, 1e9, 1e15])
def test_points_far_off_the_canvas(paint, far):
    around = paint(glr.Polygons, [(2 * SQUARE - 1) * far, SQUARE + far, SQUARE - far])
    np.testing.assert_array_equal(around, 1)
    wedge = np.array([[30.5, 20.25], [-far, -far / 2], [far, -far / 3]])
    assert_covers(paint(glr.Polygons, [wedge]), shapely.Polygon(wedge), 5e-3)


def test_far_origin(paint):
    points, origin = scatter(9, 5, 4) / 2, np.array([457000, 5428000])
    far = np.hstack([2 * np.eye(2), -2 * origin[:, None]])
    for kind, options in [(glr.Polygons, {}), (glr.Polylines, {"units": "scene"}), (glr.Paths, {})]:
        wanted = paint(kind, points, transform=2 * np.eye(2, 3), **options)
        assert wanted.sum() > 100
        np.testing.assert_allclose(
            paint(kind, points + origin, transform=far, **options), wanted, atol=1e-3
        )
