"""The form of a `Drawing`: its groups, sheets and ids, and batches of them."""

import gzip
import io

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from files.svg.pages import BAR, STOPS, draw, load, page

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RING = '<circle id="ring" cx="50" cy="50" r="30" fill="red" stroke="blue" stroke-width="6"/>'
GLOW = f'<radialGradient id="a">{STOPS}<stop offset="1"/></radialGradient>'
GLOW += '<rect x="20" y="30" width="70" height="50" fill="url(#a)"/>'
LINE = '<path d="M9 9 90 40 30 80" fill="none" stroke="red" stroke-width="9" {}/>'
CLIP = '<clipPath id="c"><circle cx="30" cy="30" r="25"/></clipPath>'
MASK = '<mask id="m"><rect width="50" height="90" fill="gray"/></mask>'


def test_fit_centres_the_page_and_keeps_its_shape():
    drawing = load("", 'width="2in" height="1in"')
    assert drawing.shapes == []
    np.testing.assert_allclose(drawing.fit((96, 96)), [[0.5, 0, 0], [0, 0.5, 24]])


@pytest.mark.parametrize(
    ("attributes", "box"),
    [
        ("", (10, 10, 50, 20)),
        ('viewBox="5 5 80 40"', (0, 0, 80, 40)),
        ('viewBox="5 5 80 40" width="100%" height="3pc"', (0, 0, 96, 48)),
    ],
)
def test_the_page(attributes, box):
    assert load(BAR, attributes).box == pytest.approx(box)


def test_open_files(tmp_path):
    text = f'\ufeff<?xml version="1.0" encoding="UTF-16"?>{page(BAR)}'
    (tmp_path / "a.svg").write_text(text, "utf-8")
    with open(tmp_path / "a.svg", encoding="utf-8") as opened:
        for file in (opened, io.BytesIO(text.encode()), io.BytesIO(gzip.compress(text.encode()))):
            assert glr.io.load_svg(file).shapes[0].points.max((0, 1)).tolist() == [60, 30]
            assert not file.closed
    for contents in (page(BAR), page(BAR).encode()):
        with pytest.raises(TypeError, match=r"a path or an open file.*io\.StringIO"):
            glr.io.load_svg(contents)


@pytest.mark.parametrize(
    "body",
    [
        BAR + RING + GLOW + LINE.format('stroke-dasharray="5"'),
        f'<g opacity=".5"><g opacity=".5">{BAR}</g></g>',
        '<path d="M0 2H100" stroke="red" stroke-width="4"/>',
        '<circle cx="50" cy="50" r="48" stroke="red" stroke-width="4"/>',
        '<path d="M0 50C0-9 100-9 100 50"/>',
        f'<clipPath id="c"><rect width="90" height="90"/></clipPath>'
        f'<g clip-path="url(#c)">{RING}</g>',
        f'<svg width="80" height="80">{BAR}</svg>{RING}',
    ],
)
def test_a_file_that_needs_no_sheet_is_one_group(body):
    assert [type(each) for each in load(body).shapes] == [glr.Paths]


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M0 2H100" stroke="red" stroke-width="4" stroke-linecap="square"/>',
        '<path d="M40 50 50 5 60 50" stroke="red" stroke-width="4" stroke-miterlimit="9"/>',
        RING.replace("/>", ' opacity=".5"/>'),
        CLIP + BAR.replace("/>", ' clip-path="url(#c)"/>') * 50,
    ],
)
def test_what_needs_one_sheet(body):
    (sheet,) = load(body).shapes
    assert [type(each) for each in sheet.shapes] == [glr.Paths]


def test_a_fill_and_its_outline_share_their_points():
    (group,) = load(RING).shapes
    assert group.points.shape == (1, 13, 2)
    assert (group.color.tolist(), group.outline.tolist()) == ([[1, 0, 0, 1]], [[0, 0, 1, 1]])
    moved = glr.io.Drawing([group._replace(points=group.points + 10)], (10, 10, 100, 100))
    np.testing.assert_allclose(draw(moved), draw(load(RING)), atol=1e-4)


def test_a_long_path_does_not_pad_many_short_ones():
    body = BAR * 500 + f'<path d="M0 0{"h.01" * 5000}v9"/>' + BAR * 500
    assert sum(group.points.size for group in load(body).shapes) < 8 * (13 * 1000 + 15_000)


def test_ids_lead_to_shapes():
    drawing = load(
        f'<g id="all">{BAR}<g opacity=".5">{RING}<use id="é b" href="#bar" y="50"/></g></g>'
    )
    assert drawing.ids == {
        "all": [(0, 0), (1, 0, 0), (1, 0, 1)],
        "bar": [(0, 0), (1, 0, 1)],
        "ring": [(1, 0, 0)],
        "é b": [(1, 0, 1)],
    }
    assert drawing.shapes[1].shapes[0].points[1, 0].tolist() == [10, 60]


PLAIN = [
    (BAR + RING,),
    (GLOW + LINE.format('stroke-linecap="round"'), 'viewBox="0 0 200 100"'),
    ("",),
    (LINE.format('stroke-dasharray="40" stroke-linejoin="bevel" transform="scale(1 .5)"'),),
]
WITH_SHEETS = [
    (f'{BAR}<g opacity=".5">{RING}{GLOW}</g>{LINE.format("")}',),
    (f'{CLIP}{MASK}<g clip-path="url(#c)">{BAR}<g mask="url(#m)">{RING}</g></g>',),
    (f'{MASK}<g mask="url(#m)">{GLOW}</g><g opacity=".3">{RING}</g>',),
    (RING, 'viewBox="0 0 60 100"'),
    (BAR,),
]


@pytest.mark.parametrize("pages", [PLAIN, WITH_SHEETS], ids=["plain", "sheets"])
def test_a_stack_shows_each_drawing(pages):
    drawings, size = [load(*each) for each in pages], (40, 50)
    batch = glr.io.Drawing.stack(iter(drawings))
    assert batch.fit(size).shape == (len(pages), 2, 3)
    np.testing.assert_allclose(draw(batch, size), [draw(x, size) for x in drawings], atol=5e-3)


def test_a_stack_keeps_ids():
    batch = glr.io.Drawing.stack([load(RING), load(BAR + RING)])
    assert batch.ids == {"ring": [(0, 0, 0), (0, 1, 1)], "bar": [(0, 1, 0)]}
    assert batch.shapes[0].points[1, 0, 0].tolist() == [10, 10]


def test_one_trace_serves_every_stack_of_one_padded_shape():
    @tf.function
    def render(shapes, transform):
        return glr.draw(shapes, (20, 20), transform=transform, channels=4)

    for pair in (PLAIN[:2], PLAIN[2:], PLAIN[2:3] * 2):
        drawings = [load(*each) for each in pair]
        batch = glr.io.Drawing.stack(drawings, count=3, length=40, stops=4)
        images = render(batch.shapes, batch.fit((20, 20)))
        np.testing.assert_allclose(images, [draw(x, (20, 20)) for x in drawings], atol=5e-3)
    assert render.experimental_get_tracing_count() == 1


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"count": 1}, "count must be at least 2"),
        ({"length": 12}, "length must be at least 13"),
        ({"stops": 2}, "stops must be at least 3"),
    ],
)
def test_padding_that_is_too_small(sizes, message):
    with pytest.raises(ValueError, match=f"Drawing.stack: {message}"):
        glr.io.Drawing.stack([load(BAR + GLOW)], **sizes)


def test_what_cannot_be_stacked():
    with pytest.raises(ValueError, match="is empty"):
        glr.io.Drawing.stack([])
    with pytest.raises(TypeError, match=r"drawings\[0\] must be a Drawing, got str"):
        glr.io.Drawing.stack(["a.svg"])
    with pytest.raises(ValueError, match="a batch of 2"):
        glr.io.Drawing.stack([glr.io.Drawing.stack([load(BAR)] * 2)])
