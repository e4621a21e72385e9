"""The cascade, units and transforms, against colours and areas that are known."""

import numpy as np
import pytest

from files.svg.pages import draw, load

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEN = 'viewBox="0 0 10 10"'


def square(attributes=""):
    return f'<rect width="10" height="10" {attributes}/>'


def ruled(rules, attributes=""):
    return f"<g>{square(attributes)}</g><style>{rules}</style>"


def alpha(body, size=(10, 10), attributes=TEN):
    return draw(load(body, attributes), size)[..., 3]


@pytest.mark.parametrize(
    "body",
    [
        square('fill="rgb(255 0 0)"'),
        square('fill="hsl(0 100% 50%)"'),
        square('fill="hsl(360, 200%, 50%)"'),
        square('fill=" #F00F "'),
        square('fill="url(#absent) red"'),
        square('fill="red icc-color(print, 0, 1, 1, 0)"'),
        '<g fill="red">' + square('fill="inherit"') + "</g>",
        '<g fill="red">' + square('fill="blue" style="fill:unset"') + "</g>",
        '<g fill="currentColor" color="blue">' + square('color="red"') + "</g>",
        square('style="fill:red !important;fill:blue"'),
        square('style="FILL:RED"'),
        square('style="/* a */fill:/* b */red"'),
        square('style="fill:var(--c,red)"'),
        '<g style="--a:var(--b);--b:255">' + square('style="fill:rgb(var(--a) 0 0)"') + "</g>",
        square('style="--a:var(--b);--b:var(--a);fill:var(--a,red)"'),
        ruled("g rect{fill:red}"),
        ruled("g > rect{fill:red} svg > rect{fill:blue}"),
        ruled(".a.b{fill:red} .a{fill:blue} .a.c{fill:blue}", 'class="a b"'),
        ruled("[x]{fill:red} [y]{fill:blue}", 'x="0"'),
        ruled("#i{fill:red} .a{fill:blue}", 'id="i" class="a"'),
        ruled("rect{fill:blue} rect{fill:red}", 'fill="blue"'),
        ruled("#i{fill:blue}", 'id="i" style="fill:red"'),
        ruled("*{fill:red!important} #i{fill:blue}", 'id="i" style="fill:blue"'),
        ruled("@media screen{rect{fill:red}} @media print{rect{fill:blue}}"),
        ruled("rect{fill:red} rect:hover, rect::before{fill:blue}"),
        "<g/><g/>" + ruled("g ~ g:last-of-type :first-child{fill:red}"),
    ],
)
def test_ways_to_say_red(body):
    np.testing.assert_allclose(draw(load(body, TEN), (2, 2))[0, 0], [1, 0, 0, 1], atol=1e-6)


def test_an_unknown_value_leaves_the_one_before_it():
    with pytest.warns(UserWarning, match="unknown values of fill"):
        drawing = load(square('fill="red" style="fill:color(display-p3 1 0 0)"'), TEN)
    assert drawing.shapes[0].color.tolist() == [[1, 0, 0, 1]]


@pytest.mark.parametrize(
    "body",
    [
        '<svg x="4" y="4" width="4" height="4"><rect width="4" height="4"/></svg>',
        '<svg x="4" y="4" width="4" height="4"><rect x="-9" width="50" height="50"/></svg>',
        '<rect x="4" y="2" width="4" height="4" transform="rotate(90)" transform-origin="5 5"/>',
        '<rect width="4" height="4" style="transform:translate(40%, 3pt) scaleX(100%)"/>',
        '<rect x="5" y="5" width="2" height="2" style="transform:scale(2) rotate(.25turn);'
        'transform-origin:center;transform-box:fill-box"/>',
        '<g font-size="4" stroke-width="1em"><path d="M4 6h4" stroke="red" font-size="9"/></g>',
        '<path d="M4 3h4" transform="scale(1 2)" stroke="red" stroke-width="4" '
        'vector-effect="non-scaling-stroke"/>',
        '<path d="M0 6h10" stroke="red" stroke-width="4" pathLength="5" '
        'stroke-dasharray="0 2 2 9"/>',
    ],
)
def test_ways_to_cover_pixels_4_to_7(body):
    np.testing.assert_allclose(alpha(body), np.pad(np.ones((4, 4)), (4, 2)), atol=1e-5)


def test_a_turn_about_an_origin():
    body = '<rect x="3" y="3" width="4" height="4" transform="rotate(90)" transform-origin="5 5"/>'
    assert alpha(body).sum() == pytest.approx(16)


def test_the_page_clips():
    assert alpha('<rect x="-20" width="50" height="10"/>', (10, 20)).sum() == pytest.approx(100)


def test_lengths_that_follow_the_font():
    body = '<rect width="2em" height="1em" font-size="10"/>'
    assert alpha(body, (30, 30), 'viewBox="0 0 30 30"').sum() == pytest.approx(200)
    assert alpha(square(), (16, 16), f'width="1em" {TEN}').sum() == pytest.approx(256)


def test_a_radius_in_percent_is_of_the_diagonal():
    image = alpha('<circle cx="70" cy="10" r="10%"/>', (20, 140), 'viewBox="0 0 140 20"')
    assert image.sum() == pytest.approx(np.pi * 100, rel=3e-3)
    assert [image.any(0).sum(), image.any(1).sum()] == [20, 20]


def test_a_gradient_takes_its_templates_transform():
    gradients = '<linearGradient id="a" gradientTransform="rotate(90)"><stop stop-opacity="0"/>'
    gradients += '<stop offset="1"/></linearGradient><linearGradient id="b" href="#a"/>'
    image = alpha(gradients + square('fill="url(#b)"'))
    np.testing.assert_allclose(image, (np.indices((10, 10))[0] + 0.5) / 10, atol=1e-5)


def test_a_shape_may_be_its_own_clip():
    body = '<clipPath id="c"><use href="#a"/></clipPath><rect id="a" x="2" y="2" width="6" '
    body += 'height="6" fill="none" stroke="red" stroke-width="2" clip-path="url(#c)"/>'
    with pytest.warns(UserWarning, match="lead back"):
        assert alpha(body).sum() == pytest.approx(36 - 16)


def test_path_data_is_drawn_up_to_its_first_error():
    with pytest.warns(UserWarning, match="path data after an error"):
        assert alpha('<path d="M0 0 10 0 10 10 L 5 x 0 10"/>').sum() == pytest.approx(50)


def test_the_background_of_the_root_fills_the_page():
    assert alpha("", (10, 20), f'{TEN} style="background:red"').sum() == pytest.approx(100)
