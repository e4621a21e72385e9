"""SVG files against resvg: its test suite's pictures, and the renderer itself."""

import io

import numpy as np
import pytest
import resvg_py
from PIL import Image

import tf_glrender as glr
from conftest import DATA

SIZE = (500, 500)
FILES = sorted(str(path.relative_to(DATA)) for path in DATA.glob("svg/**/*.svg")) or ["absent"]


def premultiplied(picture):
    image = np.array(Image.open(picture).convert("RGBA")) / 255
    return np.concatenate([image[..., :3] * image[..., 3:], image[..., 3:]], -1)


def resvg(path):
    png = resvg_py.svg_to_bytes(
        svg_path=str(path), width=500, height=500, dpi=96, skip_system_fonts=True
    )
    return premultiplied(io.BytesIO(bytes(png)))


def draw(path, engine="compute"):
    drawing = glr.io.load_svg(path)
    return glr.draw(
        drawing.shapes, SIZE, transform=drawing.fit(SIZE), channels=4, engine=engine
    ).numpy()


def count_wrong(image, wanted, by=128 / 255):
    assert image.shape == wanted.shape
    assert wanted.any()
    return np.sum(np.abs(image - wanted).max(-1) > by)


@pytest.fixture
def page(tmp_path):
    def write(body, attributes='viewBox="0 0 100 100"'):
        path = tmp_path / "page.svg"
        links = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        path.write_text(f"<svg {links} {attributes}>{body}</svg>")
        return path

    return write


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "engine"),
    [(name, "compute") for name in FILES]
    + [pytest.param(x, "gl", marks=[pytest.mark.slow] * (i % 8 > 0)) for i, x in enumerate(FILES)],
)
def test_real_files(data, name, engine):
    picture = (data / name).with_suffix(".png")
    wanted = premultiplied(picture) if picture.exists() else resvg(data / name)
    assert count_wrong(draw(data / name, engine), wanted) <= 100


BAR = '<rect id="bar" x="10" y="10" width="50" height="20" fill="teal"/>'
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
    "path with an error": '<path d="M10 10 90 20 50 90 L 5 x 5 90"/>',
    "use": f'{BAR}<use xlink:href="#bar" y="30"/><use href="#bar" transform="rotate(40)" x="40"/>',
    "symbol": '<symbol id="s" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1"/></symbol>'
    '<use href="#s" x="20" y="30" width="60" height="40"/>',
    "late style": '<rect class="a" width="60" height="40" rx="9"/><style>.a{fill:red}</style>',
    "unused definitions": f'{BAR}<mask><circle r="90"/></mask><marker><circle r="90"/></marker>',
    "nested viewport": '<svg x="30" y="20" width="50" height="50" viewBox="0 0 9 9">'
    '<rect width="5" height="8"/></svg>',
    "many and long": '<rect x="5" y="5" width="9" height="9"/>' * 200
    + f'<path fill="red" d="M10 10{"l.2 40 .2-39.8" * 200}v9H10"/>{BAR}',
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PAGES)
def test_features(page, name, engine):
    path = page(PAGES[name])
    image, wanted = draw(path, engine), resvg(path)
    assert count_wrong(image, wanted) <= 100
    assert np.abs(image.mean((0, 1)) - wanted.mean((0, 1))).max() < 0.02 * wanted[..., 3].mean()


@pytest.mark.parametrize(
    ("body", "feature"),
    [
        (
            '<linearGradient id="a"><stop/></linearGradient><circle r="9" fill="url(#a)"/>',
            "gradients",
        ),
        ('<pattern id="a"/><circle r="9" fill="url(#a)"/>', "patterns"),
        ('<g clip-path="url(#a)"><circle r="9"/></g>', "clips"),
        ('<circle r="9" style="filter:url(#a)"/>', "filters"),
        ('<circle r="9" mask="url(#a)"/>', "masks"),
        ('<path d="M0 0h9" marker-end="url(#a)"/>', "markers"),
        ("<text>Hello</text>", "text"),
        ('<image href="photo.png"/>', "images"),
        ('<use href="icons.svg#bar"/>', "parts of other files"),
        ("<style>@import url(theme.css);</style>", "imported style sheets"),
        ('<circle r="9" stroke="red" opacity=".5"/>', "group opacity"),
        ('<path d="M0 0h9" stroke="red" stroke-dasharray="1e-9"/>', "more than 20,000 dashes"),
    ],
)
def test_what_cannot_be_drawn_is_named_and_the_rest_is_drawn(page, body, feature):
    with pytest.warns(UserWarning, match=f"page.svg.*: {feature}") as caught:
        image = draw(page(BAR + body))
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(image[100, 200], np.array([0, 128, 128, 255]) / 255)


def test_fit_centres_the_page_and_keeps_its_shape(page):
    drawing = glr.io.load_svg(page("", 'width="2in" height="1in"'))
    assert drawing.shapes == []
    np.testing.assert_allclose(drawing.fit((96, 96)), [[0.5, 0, 0], [0, 0.5, 24]])


def test_a_page_without_a_size_is_its_contents(page):
    assert glr.io.load_svg(page(BAR, "")).box == (10, 10, 50, 20)


def test_a_drawing_has_no_batch_axis(page):
    assert draw(page(BAR)).shape == (*SIZE, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not well-formed XML"),
        (b"\x89PNG\r\n", "not well-formed XML"),
        (b"<html/>", "root element is <html>"),
        (b'<svg><g id="a"><use href="#a"/></g></svg>', "contains itself"),
        (
            b"<svg>%s</svg>"
            % b"".join(
                b'<g id="%d">%s</g>' % (i, b'<use href="#%d"/>' % (i - 1) * 10) for i in range(9)
            ),
            "more than 50 times as large",
        ),
    ],
    ids=["empty", "png", "html", "cycle", "explosion"],
)
def test_a_file_that_is_not_svg_is_named(tmp_path, content, message):
    (tmp_path / "odd.svg").write_bytes(content)
    with pytest.raises(
        ValueError, match=f"load_svg: .*odd.svg' is not a valid SVG file.*{message}"
    ):
        glr.io.load_svg(tmp_path / "odd.svg")
