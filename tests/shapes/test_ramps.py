"""Linear and radial gradients, against closed forms, the compositor and finite differences."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from shapes import compositor
from support.scenes import assert_close, random_boxes
from tf_glrender._shapes.paints import MixedPaint

SIZE = (20, 70)
PAGE = [[35, 10, 70, 20, 0.0]]
RNG = np.random.default_rng(0)
COLORS, OPACITIES = RNG.uniform(0, 1, (2, 3, 6)), RNG.uniform(0.2, 1, (2, 3))
OFFSETS = np.array([[0.1, 0.5, 0.9], [0.05, 0.3, 0.8]])
FRAMES = np.array([[[1.2, 0.3, -2], [0.1, 0.8, 1]], [[0.9, -0.2, 3], [0.2, 1.1, -1]]])
TRANSFORM = np.array([[1.1, 0.2, -1.3], [-0.05, 0.9, 2.1]])
STARTS, ENDS = np.array([[9.1, 8], [20, 11.2]]), np.array([[15, 12.3], [17.4, 6]])
BOXES = np.array([[22, 9, 30, 14, 0.1], [14, 11, 18, 15, 0.7]])


def page(paint):
    return glr.draw(glr.Boxes(PAGE, color=paint), SIZE)[..., 0]


@pytest.mark.parametrize(
    ("spread", "formula"),
    [
        ("pad", lambda t: np.clip(t, 0, 1)),
        ("repeat", lambda t: t % 1),
        ("reflect", lambda t: 1 - abs(t % 2 - 1)),
    ],
)
def test_closed_forms(spread, formula):
    y, x = np.indices(SIZE) + 0.5
    line = glr.LinearGradient((20, 0), (40, 0), [[0.0], [1.0]], spread=spread)
    assert_close(page(line), formula((x - 20) / 20))
    rings = glr.RadialGradient((30, 9), 13, [[0.0], [1.0]], spread=spread)
    assert_close(page(rings), formula(np.hypot(x - 30, y - 9) / 13))


def test_a_ramp_of_no_extent_is_its_last_stop():
    assert_close(page(glr.LinearGradient((3, 3), (3, 3), [[0.2], [0.7]])), np.full(SIZE, 0.7))
    assert_close(page(glr.RadialGradient((3, 3), 0.0, [[0.2], [0.7]])), np.full(SIZE, 0.7))


def test_offsets_out_of_order_make_a_hard_stop():
    stops = [[0.0], [0], [1], [1]], [-1, 0.5, 0.2, 3]
    assert_close(page(glr.LinearGradient((0, 0), (70, 0), *stops))[0], np.arange(70) >= 35)


def test_a_far_origin_keeps_its_precision():
    origin = np.array([457000.0, 5428000])
    paint = glr.LinearGradient(origin, origin + np.array([70, 0]), [[0.0], [1.0]])
    boxes = glr.Boxes(PAGE + np.array([*origin, 0, 0, 0]), color=paint)
    image = glr.draw(boxes, SIZE, transform=np.column_stack([np.eye(2), -origin]))
    assert_close(image[0, :, 0], (np.arange(70) + 0.5) / 70)


@pytest.mark.parametrize("blend", ["over", "add", "max"])
def test_mixed_paints_match_the_compositor(run, blend):
    rng = np.random.default_rng(1)
    kinds, spreads = ["solid", "linear", "radial", "radial"], ["pad", "reflect"] * 2
    radii = [[0, 0], [0, 0], [1, 30], [2, 5]]  # The last is a cone.
    ends = rng.uniform(0, 25, (2, 3, 4, 2))

    def shapes(colors):
        paint = MixedPaint(kinds, *ends, radii, colors, [0.1, 0.4, 1], OPACITIES[0], spread=spreads)
        return glr.Boxes(random_boxes(0, 3, 4), color=paint, channel=[0, 27, 3, 24], blend=blend)

    colors, options = rng.uniform(0, 1, (4, 3, 5)), {"channels": 32, "transform": TRANSFORM}
    images = run(lambda c: glr.draw(shapes(c), SIZE, background=0.3, **options), colors)
    for scene, image in enumerate(images):
        wanted = compositor.draw(shapes(colors), SIZE, background=0.3, scene=scene, **options)
        assert_close(image, wanted, 1e-3)


@pytest.mark.parametrize("spread", ["pad", "reflect"])
def test_the_gradients_of_a_linear_one(check, spread):
    def function(boxes, transform, opacity, start, end, colors, offsets, opacities, frame):
        paint = glr.LinearGradient(
            start, end, colors, offsets, opacities, spread=spread, transform=frame
        )
        return glr.draw(glr.Boxes(boxes, color=paint, opacity=opacity), SIZE, transform=transform)

    stops = COLORS, OFFSETS, OPACITIES
    check(
        function,
        BOXES,
        TRANSFORM,
        np.array([0.9, 0.6]),
        STARTS,
        ENDS,
        *stops,
        FRAMES,
        step=3e-4,
        tolerance=0.02,
    )


def test_the_gradients_of_a_radial_one(check):
    def function(center, radius, focus, focal_radius, offsets, frame):
        style = {"focus": focus, "focal_radius": focal_radius, "transform": frame}
        paint = glr.RadialGradient(center, radius, COLORS, offsets, OPACITIES, **style)
        return glr.draw(glr.Boxes(BOXES, color=paint), SIZE, transform=TRANSFORM)

    check(function, ENDS, np.array([14, 11.0]), STARTS, np.array([1, 2.0]), OFFSETS, FRAMES)


def test_the_centre_of_a_radial_one_has_a_finite_gradient():
    center = tf.Variable([30.5, 9.5])
    with tf.GradientTape() as tape:
        image = page(glr.RadialGradient(center, 8.0, [[1.0], [0.0]]))
    np.testing.assert_allclose(tape.gradient(image, center), 0, atol=1e-3)


@pytest.mark.parametrize(
    ("paint", "message"),
    [
        (glr.LinearGradient((0, 0), (1, 0), [0.0, 1]), r"color.colors must be \[S, K\]"),
        (glr.LinearGradient((0, 0), (1, 0), np.eye(3), [0.5]), "one for each of the 3 stops"),
        (glr.LinearGradient(np.ones((3, 2)), (1, 0), np.eye(3)), "but boxes holds 2 shapes"),
        (glr.RadialGradient((0, 0, 0), 1.0, np.eye(3)), r"center must have shape \[B, N, 2\]"),
    ],
)
def test_mistakes(paint, message):
    with pytest.raises(ValueError, match=message):
        glr.draw(glr.Boxes(BOXES, color=paint), SIZE)
