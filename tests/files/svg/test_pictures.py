"""SVG files against resvg: its test suite's pictures, and the renderer itself."""

import warnings

import numpy as np
import pytest

import tf_glrender as glr
from conftest import DATA
from files.svg.pages import BAR, STOPS, decibels, draw, load, page, premultiplied, resvg

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FILES = sorted(str(path.relative_to(DATA)) for path in DATA.glob("svg/**/*.svg")) or ["absent"]


def count_wrong(image, wanted):
    assert image.shape == wanted.shape
    assert wanted.any()
    return np.sum(np.abs(image - wanted).max(-1) > 0.5)


@pytest.mark.parametrize("name", FILES)
def test_real_files(data, name):
    path, size = data / name, (500, 500)
    picture = path.with_suffix(".png")
    wanted = premultiplied(picture) if picture.exists() else resvg(path.read_text(), size)
    with warnings.catch_warnings():  # Many of the suite's files have an error on purpose.
        warnings.filterwarnings("ignore", ".*resvg.*(unknown values|after an error)")
        drawing = glr.io.load_svg(path)
    assert count_wrong(draw(drawing, size), wanted) <= 100


DISC = '<circle cx="45" cy="40" r="30" fill="gold" stroke="navy" stroke-width="8"/>'
ARROW = '<path d="M0 0 4 2 0 4z" fill="context-stroke"/>'
ZIGZAG = 'd="M15 80 30 20 60 70C70 90 90 40 75 25" fill="none" stroke="red" stroke-width="3"'
PAGES = {
    "order and opacity": f'{BAR}<circle cx="50" cy="40" r="25" fill="#f00" fill-opacity="50%" '
    'stroke="rgba(0,0,255,0.5)" stroke-width="8" paint-order="stroke"/>',
    "nested opacity": f'<g opacity=".5"><g style="opacity:.8">{BAR}</g></g>',
    "hidden": f'<g visibility="hidden"><circle r="90"/><g visibility="visible">{BAR}</g></g>'
    '<circle r="90" display="none"/>',
    "percent width": '<path d="M10 50H90" stroke="red" stroke-width="20%"/>',
    "stretched pen": '<circle transform="matrix(3 1 0 1 50 50)" r="12" fill="none" stroke="red" '
    'stroke-width="5" stroke-dasharray="9 3 2" stroke-dashoffset="-4"/>',
    "dash round a corner": '<rect x="20" y="20" width="60" height="60" fill="none" stroke="red" '
    'stroke-width="9" stroke-dasharray="30 10" stroke-dashoffset="15"/>',
    "smooth curves": '<path d="M5 50Q20 5 30 50S50 90 60 50T80 20t9 40" fill="none" stroke="red" '
    'stroke-width="4" stroke-linejoin="bevel"/>',
    "open and closed": '<path d="M10 10h30v30zl-5 60M60 20h30v50" fill="none" stroke="red" '
    'stroke-width="6" stroke-linecap="round"/>',
    "use": f'{BAR}<use xlink:href="#bar" y="30"/><use href="#bar" transform="rotate(40)" x="40"/>',
    "symbol": '<symbol id="s" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1"/></symbol>'
    '<use href="#s" x="20" y="30" width="60" height="40"/>',
    "late style": '<rect class="a" width="60" height="40" rx="9"/><style>.a{fill:red}</style>',
    "unused definitions": f'{BAR}<mask><circle r="90"/></mask><marker><circle r="90"/></marker>',
    "nested viewport": '<svg x="30" y="20" width="50" height="50" viewBox="0 0 9 9">'
    '<rect width="5" height="8"/></svg>',
    "many and long": '<rect x="5" y="5" width="9" height="9"/>' * 200
    + f'<path fill="red" d="M10 10{"h.2v.1" * 200}v9H10"/>{BAR}',
    "arcs": '<path d="M20 30a20 10 30 1 0 20 5A5 9 0 0180 60a9 9 0 00-9 9a0 5 0 1 1-30 9z"/>',
    "group opacity": f'{BAR}<g opacity=".6">{DISC}<use href="#bar" y="30"/></g>',
    "outlined with opacity": BAR + DISC.replace("/>", ' opacity=".5"/>'),
    "linear gradient": f'<linearGradient id="a" x2=".3" y2=".2" spreadMethod="reflect">{STOPS}'
    '</linearGradient><path transform="skewX(9)" d="M9 9C90 0 90 70 9 80z" fill="url(#a)"/>',
    "radial gradient": f'<radialGradient id="a" fx=".3" fy=".4">{STOPS}</radialGradient>'
    f'{BAR}<ellipse cx="50" cy="55" rx="40" ry="25" fill="url(#a)" stroke="red"/>',
    "gradient templates": f'<radialGradient id="a" gradientUnits="userSpaceOnUse">{STOPS}'
    '</radialGradient><linearGradient id="b" href="#a" x1="20"/>'
    '<linearGradient id="c" href="#b" x2="90%" gradientTransform="rotate(30)"/>'
    + DISC.replace("navy", "url(#c)"),
    "clip": '<clipPath id="a" transform="translate(9)"><use href="#bar"/><path clip-rule="evenodd"'
    f' d="M9 20h60v60H9zm9 20h20v9H9z"/></clipPath>{BAR}<g clip-path="url(#a)">{DISC}</g>',
    "clip of a clip": '<clipPath id="a" clipPathUnits="objectBoundingBox" clip-path="url(#b)">'
    '<circle cx=".5" cy=".5" r=".4"/></clipPath><clipPath id="b"><rect width="50" height="90"/>'
    f'</clipPath><g clip-path="url(#a)" transform="rotate(9)">{DISC}{BAR}</g>',
    "mask": f'<mask id="a" x=".2" width=".7">{DISC}</mask>'
    '<rect x="9" y="9" width="80" height="70" fill="green" mask="url(#a)" opacity=".9"/>',
    "alpha mask": f'<linearGradient id="b">{STOPS}</linearGradient><mask id="a" mask-type="alpha" '
    'maskContentUnits="objectBoundingBox"><rect width="1" height=".7" fill="url(#b)"/></mask>'
    f'<g mask="url(#a)">{DISC}</g>',
    "markers": f'<marker id="a" refX="2" refY="2" orient="auto-start-reverse">{ARROW}</marker>'
    '<marker id="b" viewBox="-1 -1 2 2" markerUnits="userSpaceOnUse" markerWidth="12" '
    'markerHeight="12" orient="30"><circle r="1.2" fill="blue"/></marker>'
    f'<path {ZIGZAG} style="marker:url(#a);marker-mid:url(#b)" paint-order="markers"/>',
    "context paint": '<defs><circle id="a" r="20" fill="context-stroke" stroke="context-fill"/>'
    '</defs><use href="#a" x="50" y="50" fill="red" stroke="blue" stroke-width="9"/>',
    "switch": f'<switch><circle r="90" systemLanguage="xx"/><desc/>{BAR}<circle r="90"/></switch>',
    "slice": '<svg x="9" y="20" width="70%" height="30" viewBox="10 0 80 80" '
    f'preserveAspectRatio="xMaxYMid slice">{DISC}</svg>',
    "beyond the page": f'<g transform="translate(40 -20)">{DISC}</g>',
}


@pytest.mark.parametrize("name", PAGES)
def test_features(name):
    image, wanted = draw(load(PAGES[name]), (400, 400)), resvg(page(PAGES[name]), (400, 400))
    assert count_wrong(image, wanted) <= 30
    assert decibels(image, wanted) > 35


def test_a_plain_file_on_each_engine(engine):
    body = PAGES["open and closed"] + PAGES["stretched pen"] + BAR
    assert decibels(draw(load(body), engine=engine), resvg(page(body))) > 33


@pytest.mark.parametrize(
    ("body", "feature"),
    [
        ('<pattern id="a"/><circle r="9" fill="url(#a)"/>', "patterns"),
        ('<circle r="9" style="filter:url(#a)"/>', "filters"),
        ('<circle r="9" style="mix-blend-mode:screen"/>', "blend modes"),
        ("<text>Hello</text>", "text"),
        ('<image href="photo.png"/>', "images"),
        ("<foreignObject/>", "foreign objects"),
        ('<circle r="9"><animate/></circle>', "animation"),
        ("<script/>", "scripts"),
        ('<use href="icons.svg#bar"/>', "parts of other files"),
        ('<circle r="9" fill="url(paints.svg#a)"/>', "parts of other files"),
        ("<style>@import url(theme.css);</style>", "imported style sheets"),
        ("<style>@media (min-width:9px){rect{fill:red}}</style>", "conditional style rules"),
        ("<style>rect:unheard-of{fill:red}</style>", "style rules with unknown selectors"),
        ("<style>circle{&amp;.a{fill:red}}</style><circle/>", "nested style rules"),
        ('<circle style="r:9px"/>', "geometry that is set by CSS"),
        ('<circle r="9" style="rotate:9deg"/>', "the property rotate"),
        ('<circle r="9" fill="lab(50 0 0)"/>', "unknown values of fill"),
        ('<circle r="9" fill="var(--absent)"/>', "unknown values of fill"),
        ('<circle r="calc(1px + 1px)"/>', "unknown values of r"),
        ('<circle r="9" clip-path="circle()"/>', "unknown values of clip-path"),
        ('<circle r="9vw"/>', "lengths relative to a window"),
        ('<path d="M0 0h9v9x"/>', "path data after an error"),
        ('<g id="a"><use href="#a"/></g>', "references that lead back to themselves"),
        (
            '<mask id="a" color-interpolation="linearRGB"/><circle r="9" mask="url(#a)"/>',
            "linearRGB interpolation",
        ),
    ],
)
def test_what_cannot_be_drawn_is_named_and_the_rest_is_drawn(tmp_path, body, feature):
    (tmp_path / "page.svg").write_text(page(BAR + body))
    with pytest.warns(UserWarning, match=f"page.svg.*: {feature}[^,]*$") as caught:
        drawing = glr.io.load_svg(tmp_path / "page.svg")
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(draw(drawing, (10, 10))[2, 4], [0, 128 / 255, 128 / 255, 1], 1e-6)


def test_what_would_not_show_gets_no_warning():
    hidden = '<g display="none" filter="url(#a)"><text>a</text></g><defs><image/></defs>'
    assert len(load(BAR + hidden).shapes[0].points) == 1
