"""Gradients against closed forms, and against finite differences of the images."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.scenes import assert_close, gradients, random_boxes

SIZE = (24, 70)
TRANSFORM = np.array([[1.1, 0.2, -1.3], [-0.05, 0.9, 2.1]])


def scatter(seed, *shape):
    return np.random.default_rng(seed).uniform((-3, -3), (70, 27), (*shape, 2))


@pytest.fixture
def draw(engine):
    return lambda shapes, size=SIZE, **options: glr.draw(shapes, size, engine=engine, **options)


def test_stroke_gradient(run, draw):
    angles = np.arange(128) * 2 * np.pi / 128
    circle = np.stack([np.cos(angles), np.sin(angles)], -1)[None]

    def ring(radius, width):
        return draw(glr.Polylines(32 + radius * circle, width=width, closed=True), (64, 64))

    inputs = np.float64(20), np.float32(4)
    assert run(ring, *inputs).sum() == pytest.approx(502.65, rel=1e-3)
    assert run(gradients(ring), *inputs) == pytest.approx([25.13, 125.66], rel=1e-3)


def test_boxes(check, draw):
    check(
        lambda b, t: draw(glr.Boxes(b, opacity=0.7), transform=t),
        random_boxes(0, 4),
        TRANSFORM,
        step=1e-3,
    )


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
@pytest.mark.parametrize("corners", [3, 9])
def test_polygons(check, draw, rule, corners):
    def function(points, transform):
        return draw(glr.Polygons(points, fill_rule=rule, value=[1, -2]), transform=transform)

    check(function, scatter(1, 2, corners), TRANSFORM)


@pytest.mark.parametrize(
    "style",
    [
        {"cap": "butt", "join": "miter"},
        {"cap": "square", "join": "bevel", "units": "scene"},
        {"cap": "round", "join": "round"},
        {"closed": True, "units": "scene"},
    ],
    ids=str,
)
def test_polylines(check, draw, style):
    def function(points, widths, transform):
        return draw(glr.Polylines(points, width=widths, opacity=0.6, **style), transform=transform)

    points = np.concatenate([scatter(2, 1, 5), scatter(3, 1, 5) / 8 + 9])
    check(function, points, np.array([2.5, 6]), TRANSFORM)


@pytest.mark.parametrize(
    "style",
    [{}, {"width": 3, "cap": "square"}, {"width": 2, "units": "scene", "pen": [[2, 1], [0, 1]]}],
    ids=str,
)
def test_paths(check, draw, style):
    def function(points, transform):
        return draw(glr.Paths(points, starts=np.arange(10) == 4, **style), transform=transform)

    check(function, scatter(4, 1, 10), TRANSFORM, step=0.02, tolerance=0.03)


@pytest.mark.parametrize("kind", [glr.Polylines, glr.Paths])
@pytest.mark.parametrize("style", [{"cap": "round"}, {"join": "miter", "units": "scene"}], ids=str)
def test_point_widths(check, draw, kind, style):
    def function(points, widths):
        return draw(kind(points, point_widths=widths, **style), transform=TRANSFORM)

    widths = np.random.default_rng(0).uniform(1, 6, (1, 7))
    check(function, scatter(5, 1, 7), widths, step=0.02, tolerance=0.03)


def test_a_fill_and_its_outline_move_together(check, draw):
    def function(points, width, outline, opacity):
        style = {"outline": outline, "outline_opacity": opacity, "width": width}
        return draw(glr.Paths(points, color=[1.0, 0.2], **style))

    inputs = np.array([3, 2.0]), np.array([[0.1, 2], [-1, 0.5]]), np.array([0.6, 1])
    check(function, scatter(6, 2, 6), *inputs, step=0.02, tolerance=0.03)


def test_the_pen(check, draw):
    def function(pen):
        return draw(glr.Paths(scatter(7, 1, 4), width=3, units="scene", cap="square", pen=pen))

    check(function, np.array([[[1.5, 0.4], [-0.2, 0.8]]]), step=0.01, tolerance=0.02)


@pytest.mark.parametrize("style", [{}, {"closed": True, "join": "bevel"}], ids=str)
def test_a_line_of_several_spans(check, draw, style):
    x = np.linspace(2, 66, 110)
    points = np.stack([x, 12 + 8 * np.sin(x / 3)], -1)[None]
    check(lambda p: draw(glr.Polylines(p, width=1.5, **style)), points, tolerance=0.02)


def test_the_controls_of_a_straight_curve_have_a_gradient(run, draw):
    def function(points):
        return draw(glr.Paths(points, width=2)) * np.arange(24.0, dtype=np.float32)[:, None, None]

    (gradient,) = run(gradients(function), np.linspace((5, 10.3), (65, 10.3), 4)[None])
    assert_close(gradient[0, :, 1], [60 * 2 / 4] * 4, 0.02)


def test_edges_on_pixel_borders_get_the_mean_of_both_sides(check, draw):
    boxes = np.array([[10, 8, 6, 4, 0], [16, 16, 32, 16, 0], [60, 4, 8, 8, 0.0]])
    check(
        lambda sizes: draw(glr.Boxes(sizes @ np.eye(4, 5), value=[1, 2, 3], blend="add")),
        boxes[:, :4],
    )


def test_edges_that_lie_on_one_another_count_once(run, draw):
    def twice_round(scale):
        return draw(glr.Polygons(scale * np.tile([[1, 1], [9, 2], [3, 7]], (1, 2, 1))))

    def there_and_back(width):
        return draw(glr.Polylines([[[9, 4], [33, 11], [9, 4]]], width=width, join="bevel"))

    assert run(gradients(twice_round), np.float64(2))[0] == pytest.approx(2 * 2 * 23, rel=1e-3)
    assert run(gradients(there_and_back), 3.0)[0] == pytest.approx(25, rel=1e-3)


@pytest.mark.parametrize("blends", [("over", "add", "over"), ("over", "max", "over")], ids=str)
def test_paint_and_occlusion(check, draw, blends):
    rng = np.random.default_rng(2)
    opacities = rng.uniform(0.3, 0.9, 9)
    opacities[[1, 7]] = 1

    def function(boxes, colors, opacities, background):
        parts = [slice(i, i + 3) for i in (0, 3, 6)]
        groups = [
            glr.Boxes(
                boxes[..., at, :],
                color=colors[..., at, :],
                opacity=opacities[..., at],
                channel=[0, 8, 4],
                blend=how,
            )
            for at, how in zip(parts, blends, strict=True)
        ]
        return draw(groups, (20, 30), background=background)

    inputs = (
        random_boxes(2, 9),
        rng.uniform(0, 2, (9, 5)),
        opacities,
        rng.uniform(0.1, 1, (1, 1, 13)),
    )
    check(function, *inputs, step=5e-4)


@pytest.mark.parametrize("shape", [(), (3,), (*SIZE, 3), (2, *SIZE, 1), (2, 1, 1, 3)])
def test_the_background_gets_what_shows_of_it(run, draw, shape):
    boxes = random_boxes(3, 2, 4)
    weights = np.random.default_rng(0).normal(1, 1, (2, *SIZE, 3)).astype(np.float32)

    def function(background):
        return (
            draw(glr.Boxes(boxes, color=[0, 0], opacity=0.8), channels=3, background=background)
            * weights
        )

    shown = function(1.0)
    wanted = gradients(lambda background: background * shown)(tf.ones(shape))[0]
    assert_close(run(gradients(function), np.ones(shape, np.float32))[0], wanted)


def test_two_thousand_layers_neither_underflow_nor_hide_the_top(run, draw):
    def function(values):
        return draw(
            glr.Boxes(np.tile([2, 2, 9, 9, 0.0], (2000, 1)), value=values, opacity=0.5), (4, 4)
        )

    (gradient,) = run(gradients(function), np.ones(2000, np.float32))
    assert_close(gradient, 16 * 0.5 ** np.arange(2000.0, 0, -1), 1e-6)


def test_an_invisible_shape_can_become_visible(run, draw):
    function = gradients(
        lambda opacity: draw(glr.Boxes([[20, 12, 9.2, 4, 1]], value=2, opacity=opacity))
    )
    assert run(function, 0.0)[0] == pytest.approx(2 * 36.8, rel=1e-4)


@pytest.mark.parametrize("options", [{"antialias": False}, {"dtype": tf.float16}], ids=str)
def test_hard_edges_and_float16_keep_the_gradient_of_the_area(run, draw, options):
    (gradient,) = run(
        gradients(lambda b: draw(glr.Boxes(b), **options)), np.array([[20, 12, 9.2, 4, 1]])
    )
    assert_close(gradient, [[0, 0, 4, 9.2, 0]])
