"""What `save_svg` writes must look like `draw`'s picture, in resvg and when it is read back."""

import os
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from files.svg.pages import BAR, STOPS, decibels, draw, load, resvg

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SIZE = (240, 300)
TRANSFORM = [[2.6, 0.3, 5], [-0.2, 2.1, 25]]
RED, BLUE, WHITE = [1, 0.2, 0, 1], [0, 0.3, 0.9, 1], [1, 1, 1, 1]
STAR = np.array([[50, 10], [75, 85], [10, 40], [90, 40], [25, 85]], float)
CURVES = np.array([[10, 80], [10, 10], [50, 0], [50, 45], [70, 90], [95, 60], [85, 15]], float)
SQUARE = np.array([[15, 15], [50.3, 15], [50.3, 70], [15, 70]])
BOXES = [[40, 40, 60, 30, 0.4], [60, 55, 30, 50, -0.2]]
BLOCK = glr.Boxes([[50, 50, 80, 70, 0]], color=BLUE)
WIDTHS = [[2, 14, 3, 9, 12, 1, 6]]
LINEAR = glr.LinearGradient([20, 20], [45, 30], [RED, BLUE, WHITE], [0, 0.3, 1], spread="reflect")
RADIAL = glr.RadialGradient(
    [[40, 40], [60, 55]],
    [30, 20],
    [RED, BLUE],
    opacities=[1, 0.4],
    focus=[[35, 45], [60, 50]],
    transform=[[1, 0.2, -9], [0, 1, 0]],
)

SCENES = {
    "boxes": lambda: glr.Boxes(
        tf.Variable(BOXES), color=np.uint8([[9, 99, 200, 255]]), opacity=[1, 0.5]
    ),
    "ragged": lambda: [
        glr.Polygons(
            tf.ragged.constant([STAR.tolist(), [], SQUARE.tolist()], ragged_rank=1),
            fill_rule="evenodd",
            color=RED,
        ),
        glr.Boxes(tf.ragged.constant([BOXES], ragged_rank=1), color=BLUE, opacity=0.5),
    ],
    "padded": lambda: glr.Polygons(
        [[*SQUARE, *SQUARE / 2 + 15], [*STAR, *STAR[:3] * np.nan], np.full((8, 2), np.nan)],
        [8, 5, 8],
        "evenodd",
        starts=[np.arange(8) == 4, [False] * 8, [False] * 8],
        color=tf.constant([[RED, BLUE, [np.nan] * 4]]),
        valid=[True, True, False],
    ),
    "lines": lambda: [
        glr.Polylines(
            [STAR, STAR / 2], width=[9, 5], closed=[True, False], join="miter", color=RED
        ),
        glr.Polylines([SQUARE], width=5, units="scene", cap="square", join="bevel", color=BLUE),
        glr.Polylines([[[85, 80]]], width=20, cap="round", color=BLUE),
    ],
    "paths": lambda: [
        glr.Paths([CURVES[:6]], color=RED, outline=BLUE, outline_opacity=0.6, width=8),
        glr.Paths(
            [CURVES] * 2,
            stroked=[False, True],
            width=3,
            units="scene",
            pen=[[2, 1], [0, 1]],
            color=WHITE,
            opacity=0.5,
        ),
    ],
    "gradients": lambda: [
        glr.Paths([CURVES], color=LINEAR, outline=LINEAR, width=6, units="scene"),
        glr.Boxes(BOXES, color=RADIAL, opacity=0.8),
    ],
    "varying curve": lambda: glr.Paths(
        [CURVES], point_widths=WIDTHS, units="scene", cap="round", color=LINEAR, opacity=0.7
    ),
    "varying line": lambda: [
        glr.Polylines([STAR], point_widths=[[4, 16, 2, 9, 12]], closed=True, color=RED),
        glr.Paths([CURVES], point_widths=WIDTHS, color=WHITE, opacity=0.3, outline=BLUE),
    ],
    "sheets": lambda: glr.Sheet(
        [
            BLOCK,
            glr.Sheet(
                glr.Boxes(BOXES, color=RED), opacity=tf.Variable(0.5), transform=np.eye(2, 3) * 0.8
            ),
        ],
        clip=glr.Polygons([STAR]),
        mask=glr.Boxes([[50, 50, 90, 60, 0]], color=LINEAR),
    ),
    "stroke as a clip": lambda: glr.Sheet(
        BLOCK,
        clip=[glr.Polylines([STAR], width=15), glr.Sheet(glr.Boxes(BOXES[:1]), opacity=0.5)],
        mask=glr.Boxes(BOXES, color=[0.5, 1, 0.5]),
    ),
    "empty clip": lambda: [glr.Boxes(BOXES, color=RED), glr.Sheet(BLOCK, clip=[])],
    "union": lambda: [
        glr.Polygons(
            [SQUARE, SQUARE[::-1] + 20, SQUARE[[0, 2, 1, 3]] + 9],
            blend="union",
            color=RED,
            opacity=0.5,
        ),
        glr.Polylines([STAR, STAR + 5], width=9, blend="union", color=BLUE, opacity=0.5),
    ],
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scène 1.svg"


@pytest.mark.parametrize("name", SCENES)
def test_resvg_and_load_svg_show_what_draw_paints(path, name):
    shapes = SCENES[name]()
    wanted = glr.draw(shapes, SIZE, transform=TRANSFORM, channels=4).numpy().reshape(*SIZE, 4)
    glr.io.save_svg(path, shapes, SIZE, transform=TRANSFORM)
    assert decibels(resvg(path.read_text(), SIZE), wanted) > 38
    assert decibels(draw(glr.io.load_svg(path), SIZE), wanted) > 42


@pytest.mark.parametrize(
    ("paint", "background", "corner", "middle"),
    [
        ({"value": 0.6}, 0.0, [0, 0, 0, 255], [153, 153, 153, 255]),
        ({"color": [1, 0, 0], "opacity": 0.6}, 1.0, [255] * 4, [255, 102, 102, 255]),
        ({"color": RED}, [0, 0, 0.4, 0.4], [0, 0, 102, 102], [255, 51, 0, 255]),
    ],
    ids=["grey", "rgb", "rgba"],
)
def test_channels_and_backgrounds(path, paint, background, corner, middle):
    glr.io.save_svg(path, glr.Boxes([[4, 4, 4, 4, 0]], **paint), (8, 8), background=background)
    image = resvg(path.read_text(), (8, 8)) * 255
    np.testing.assert_allclose(image[[0, 4], [0, 4]], [corner, middle], atol=1)


def test_a_union_has_no_seam(path):
    halves = glr.Boxes([[2.25, 4, 4.5, 8, 0], [6.25, 4, 3.5, 8, np.pi]], color=RED, blend="union")
    glr.io.save_svg(path, halves, (8, 8))
    assert resvg(path.read_text(), (8, 8))[..., 3].min() > 0.99


def test_map_coordinates_keep_their_precision(path):
    east, north = 500_000.0, 5_000_000.0
    paint = glr.LinearGradient(np.array([east, north]), np.array([east + 90, north]), [RED, BLUE])
    transform = np.array([[2, 0, -2 * east], [0, 2, -2 * north]])
    glr.io.save_svg(
        path, glr.Polygons([STAR + np.array([east, north])], color=paint), SIZE, transform=transform
    )
    near = glr.Polygons([STAR * 2], color=glr.LinearGradient([0, 0], [180, 0], [RED, BLUE]))
    assert decibels(resvg(path.read_text(), SIZE), glr.draw(near, SIZE, channels=4).numpy()) > 38


def test_the_file_is_plain(path):
    shapes = [glr.Polygons([SQUARE], color=RED), glr.Paths([CURVES[:4]], width=2, color=BLUE)]
    glr.io.save_svg(path, shapes, SIZE)
    assert [each.attrib for each in ElementTree.parse(path).getroot()] == [
        {"d": "M15 15 L50.3 15 L50.3 70 L15 70 Z", "fill": "#ff3300"},
        {
            "d": "M10 80 C10 10 50 0 50 45",
            "fill": "none",
            "stroke": "#004ce6",
            "stroke-width": "2",
            "stroke-linejoin": "round",
        },
    ]


def test_a_drawing_survives_saving(tmp_path):
    drawing = load(
        f'<linearGradient id="a">{STOPS}</linearGradient><g opacity=".8">{BAR}'
        '<circle cx="70" cy="50" r="40" fill="url(#a)" stroke="red" stroke-dasharray="9"/></g>'
    )
    glr.io.save_svg(tmp_path / "a.svgz", drawing.shapes, SIZE, transform=drawing.fit(SIZE))
    assert (tmp_path / "a.svgz").read_bytes()[:2] == b"\x1f\x8b"
    assert decibels(draw(glr.io.load_svg(tmp_path / "a.svgz"), SIZE), draw(drawing, SIZE)) > 55


@pytest.mark.parametrize(
    ("shapes", "options", "message"),
    [
        (glr.Boxes([BOXES] * 3), {}, r"shapes\[0\].boxes has .* a batch of 3; give one scene"),
        (BLOCK, {"transform": np.ones((2, 2, 3))}, "transform has .* a batch of 2"),
        (glr.Sheet(BLOCK, opacity=[1, 1]), {}, "opacity has .* a batch of 2"),
        (glr.Boxes(BOXES, blend="add"), {}, "blend='add', which SVG cannot hold; use 'over'"),
        (glr.Boxes(BOXES, blend="max"), {}, "blend='max'"),
        (glr.Boxes(BOXES, color=[RED, BLUE], blend="union"), {}, "several paints"),
        (glr.Boxes(BOXES, color=[1] * 5), {}, "1, 3 or 4 channels .* got 5"),
        ([BLOCK, glr.Boxes(BOXES, channel=1)], {}, r"\[1\] paints 1 of 4 channels, from channel 1"),
        (glr.Boxes(BOXES, color=[1.5, 0, 0]), {}, "color must lie from 0 to 1 .* 1.5; clip it"),
        (glr.Boxes(BOXES, opacity=np.nan), {}, "opacity must lie from 0 to 1"),
        (glr.Boxes(BOXES, color=[0, 0, 0, 0.5]), {}, "give the alpha as an opacity"),
        (glr.Boxes(BOXES, opacity=[1, 1, 1]), {}, r"opacity must have shape \[2\], got \[3\]"),
        (glr.Polygons([STAR], [6]), {}, "lengths must be from 0 to the 5 points"),
        (BLOCK, {"background": np.ones((*SIZE, 4))}, "background must be a number or one colour"),
        (BLOCK, {"background": [1, 1, 1, 0.5]}, "background is premultiplied"),
    ],
)
def test_what_svg_cannot_hold_raises_and_leaves_the_old_file(path, shapes, options, message):
    path.write_text("old")
    with pytest.raises(ValueError, match=f"save_svg: .*{message}"):
        glr.io.save_svg(path, shapes, SIZE, **options)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        glr.io.save_svg(path, BLOCK, SIZE)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_other_mistakes(path):
    with pytest.raises(ValueError, match=r"must end in \.svg or \.svgz"):
        glr.io.save_svg(path.with_suffix(".png"), BLOCK, SIZE)
    with pytest.raises(TypeError, match="save_svg: shapes must be Boxes"):
        glr.io.save_svg(path, [STAR], SIZE)
    with pytest.raises(TypeError, match=r"outside tf\.function"):
        tf.function(lambda boxes: glr.io.save_svg(path, glr.Boxes(boxes), SIZE))(tf.ones((1, 5)))
