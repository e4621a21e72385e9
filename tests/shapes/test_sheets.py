"""Sheets, unions and outlines, against exact geometry, the compositor and finite differences."""

import numpy as np
import pytest
import shapely
import tensorflow as tf

import tf_glrender as glr
from shapes import compositor, reference
from support.scenes import assert_close, gradients, random_boxes

SIZE = (24, 70)
TRANSFORM = np.array([[1.1, 0.2, -1.3], [-0.05, 0.9, 2.1]])
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])


def scatter(seed, *shape):
    return np.random.default_rng(seed).uniform((-3, -3), (70, 27), (*shape, 2))


def test_a_union_has_no_seams_and_no_holes(run):
    # Triangles that tile a rectangle, and turn both ways.
    corners = SQUARE * (61, 17) + 3.3
    fan = [[corners[i], corners[i - 1], (30.2, 9.7)][:: (-1) ** i] for i in range(4)]
    image = run(
        lambda p: glr.draw(glr.Polygons(p, blend="union", opacity=0.5), SIZE), np.array(fan * 2)
    )
    assert_close(image[..., 0], 0.5 * reference.coverage(shapely.Polygon(corners), SIZE), 2e-4)


@pytest.mark.parametrize("antialias", [True, False])
def test_each_channel_has_a_union_of_its_own(run, antialias):
    points, rules, channels = (
        scatter(0, 6, 5),
        ["nonzero", "evenodd"] * 3,
        np.array([0, 0, 1, 1, 2, 0]),
    )

    def function(points):
        group = glr.Polygons(
            points, fill_rule=rules, color=[1.0, 1], channel=channels, blend="union"
        )
        return glr.draw(group, SIZE, antialias=antialias)

    regions = np.array([reference.fill([x], rule) for x, rule in zip(points, rules, strict=True)])
    y, x = np.indices(SIZE) + 0.5
    for channel, image in enumerate(np.moveaxis(run(function, points), -1, 0)):
        region = shapely.union_all(regions[(channels == channel) | (channels == channel - 1)])
        wanted = (
            reference.coverage(region, SIZE) if antialias else shapely.contains_xy(region, x, y)
        )
        assert_close(image, wanted, 2e-4)


def test_a_union_takes_the_mean_paint():
    boxes = glr.Boxes(
        [[2, 1, 4, 2, 0], [4, 1, 4, 2, 0]], value=[1, 3], opacity=[1, 0.5], blend="union"
    )
    image = glr.draw(boxes, (1, 7), background=2.0)[0, :, 0]
    assert_close(image, [1, 1, 1.75, 1.75, 2.5, 2.5, 2])


def test_the_gradients_of_a_union(check):
    def function(points, colors, opacity, background):
        group = glr.Polygons(
            points, color=colors, opacity=opacity, channel=[0, 1, 0], blend="union"
        )
        return glr.draw(group, SIZE, background=background)

    colors, background = np.array([[1, 0.2], [0.4, 2], [-1, 0.5]]), np.array([[[0.1, 0.3, 0.6]]])
    check(function, scatter(1, 3, 4), colors, np.array([1, 0.7, 0.4]), background, tolerance=0.02)


def test_the_gradient_of_a_union_that_crosses_the_border(check):
    places = np.indices((3, 3)).reshape(2, -1, 1).T[0][:, None] * 7 - 2
    points = places + np.random.default_rng(0).uniform(0, 12, (9, 5, 2))
    check(lambda p: glr.draw(glr.Polygons(p, blend="union"), (17, 18)), points, step=1e-3)


def test_a_shared_edge_of_a_union_has_no_gradient(run):
    def function(scale):
        halves = np.array([SQUARE * (10, 7) + 2.3, SQUARE * (10, 7) + (12.3, 2.3)])
        return glr.draw(glr.Polygons(scale * halves, blend="union"), SIZE)

    assert run(gradients(function), np.float64(1))[0] == pytest.approx(2 * 140, rel=1e-3)


def test_a_sheet_fades_as_one():
    boxes = glr.Boxes([[2, 1, 4, 2, 0], [4, 1, 4, 2, 0]], value=[1, 3])
    image = glr.draw(glr.Sheet(boxes, opacity=[0.5, 0.0]), (1, 7), background=2.0)[:, 0, :, 0]
    assert_close(image, [[1.5, 1.5, 2.5, 2.5, 2.5, 2.5, 2], [2] * 7])


@pytest.mark.parametrize("field", ["shapes", "clip", "mask"])
def test_an_empty_list_leaves_what_is_below(field):
    sheet = glr.Sheet(**{"shapes": glr.Boxes([[2, 1, 4, 2, 0]]), field: []})
    assert_close(glr.draw(sheet, (2, 3), background=0.25), np.full((2, 3, 1), 0.25))


def test_a_clip_is_the_union_of_its_shapes_whatever_their_paint():
    points, line = scatter(2, 2, 4), scatter(3, 3)
    clip = [
        glr.Polygons(points, opacity=0.0, channel=7),
        glr.Polylines([line], width=4, join="bevel"),
    ]
    image = glr.draw(glr.Sheet(glr.Boxes([[35, 12, 99, 99, 0]]), clip=clip), SIZE)
    parts = [*(reference.fill([each]) for each in points), reference.stroke(line, 4, join="bevel")]
    assert_close(image[..., 0], reference.coverage(shapely.union_all(parts), SIZE), 5e-4)


BOXES, COLORS = random_boxes(4, 8) * (1.5, 1, 1.5, 1, 1), np.random.default_rng(0).random((8, 2))
CLIP, MASK = scatter(11, 1, 5), np.array([[30, 12, 50, 21, 0.1]])


def artwork(
    boxes=BOXES, colors=COLORS, clip=CLIP, mask=MASK, opacity=0.8, moved=TRANSFORM, ends=((5, 0),)
):
    def some(at, **style):
        return glr.Boxes(boxes[..., at, :], color=colors[..., at, :], opacity=0.8, **style)

    ramp = glr.LinearGradient(ends, (60, 9), [[1.0, 0.5, 0.2], [0.3, 1, 1]], opacities=[1, 0.4])
    inner = glr.Sheet(some(np.s_[2:4], channel=1), mask=glr.Boxes(mask, color=ramp), opacity=0.9)
    outer = glr.Sheet(
        [some(np.s_[1:2]), inner, some(np.s_[4:5], blend="add"), some(np.s_[5:6], blend="max")],
        opacity=opacity,
        clip=[glr.Polygons(clip), glr.Sheet(glr.Boxes(mask), opacity=0.5)],
        transform=moved,
    )
    return [some(np.s_[:1]), outer, some(np.s_[6:7]), glr.Sheet(some(np.s_[7:]), opacity=0.5)]


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_nested_sheets_match_the_compositor(run, dtype):
    boxes = np.stack([BOXES, BOXES[::-1]])
    options = {"channels": 3, "transform": TRANSFORM, "background": [0.1, 0.2, 0.3]}
    images = run(lambda b: glr.draw(artwork(b), SIZE, dtype=dtype, **options), boxes)
    for scene, image in enumerate(images):
        wanted = compositor.draw(artwork(boxes), SIZE, scene=scene, **options)
        if dtype == "uint8":
            assert np.abs(image - 255 * np.clip(wanted, 0, 1)).max() < 0.51
        else:
            assert_close(image, wanted)


def test_the_gradients_of_nested_sheets(check):
    def function(background, transform, *fields):
        return glr.draw(artwork(*fields), SIZE, transform=transform, background=background)

    fields = BOXES, COLORS, CLIP, MASK, np.array(0.8), TRANSFORM, np.array([[5, 0.0]])
    check(function, np.array([[[0.1, 0.2, 0.3]]]), TRANSFORM, *fields, step=1e-3, tolerance=0.02)


def test_each_shape_is_outlined_before_the_next_is_filled(engine):
    style = {"color": [[1.0, 0], [0, 1]], "opacity": 0.9, "width": [3, 0], "join": "miter"}
    group = glr.Paths(scatter(5, 2, 6), outline=[0.3, 0.6], outline_opacity=0.7, **style)
    wanted = compositor.draw(group, SIZE, channels=2)
    assert_close(glr.draw(group, SIZE, engine=engine), wanted, 1e-3)


@pytest.mark.parametrize(
    "shapes",
    [
        glr.Sheet(glr.Boxes(MASK)),
        glr.Boxes(MASK, blend="union"),
        glr.Boxes(MASK, color=glr.RadialGradient((0, 0), 1.0, np.eye(2))),
    ],
)
def test_gl_names_the_engine_that_draws_them(shapes):
    with pytest.raises(tf.errors.InvalidArgumentError, match='use engine="compute"'):
        glr.draw(shapes, SIZE, engine="gl")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opacity": np.ones((2, 1))}, r"shapes.opacity must be a number or \[B\]"),
        ({"mask": glr.Boxes(MASK, channel=4)}, r"shapes.mask\[0\] is part of a mask"),
        ({"transform": np.eye(3)}, "give the top two rows"),
        ({"opacity": [1, 1], "clip": glr.Boxes([MASK] * 3)}, r"clip\[0\].boxes has a batch of 3"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=message):
        glr.draw(glr.Sheet(glr.Boxes(MASK), **options), SIZE)


def test_sheets_nest_up_to_a_limit():
    shapes = glr.Boxes([[1, 1, 2, 2, 0]])
    for _ in range(256):
        shapes = glr.Sheet(shapes, opacity=0.99)
    assert_close(glr.draw(shapes, (1, 1)), [[[0.99**256]]])
    with pytest.raises(ValueError, match="sheets may nest 256 deep"):
        glr.draw(glr.Sheet(shapes), (1, 1))
