"""Other forms of SVG, and the bounds on what a small file may become."""

import gzip
import time

import pytest

from files.samples import SVG, URL, WHOLE, assert_same

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def with_doctype(doctype, body=""):
    return SVG.replace("?>", f"?><!DOCTYPE svg {doctype}>").replace("</svg>", f"{body}</svg>")


def nested(depth):
    return SVG.replace("<path", "<g>" * depth + "<path").replace("<use", "</g>" * depth + "<use")


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(SVG.encode()),
        SVG.replace("UTF-8", "Shift_JIS"),
        nested(198),
        with_doctype(f'PUBLIC "-//W3C//DTD SVG 1.1//EN" "{URL}/svg11.dtd"'),
        with_doctype(f'[<!ENTITY % more SYSTEM "{URL}/more.dtd"> %more;]'),
        with_doctype('[<!ENTITY r "red"><!ENTITY paint "fill: &r;">]').replace(
            "{ fill: red }", "{&paint;}"
        ),
    ],
    ids=["gzip", "declared", "deep", "dtd", "parameter", "entities"],
)
def test_other_forms_of_an_svg(load, content):
    assert_same(load("a.svgz", content), load("a.svg", SVG))


def test_an_svg_opens_nothing_that_it_links_to(load):
    links = f'<image href="{URL}/a.png"/><use href="{URL}/a.svg#café"/><use href="xcafé"/>'
    content = SVG.replace("<style>", f"{links}<style>@import '{URL}/a.css';")
    with pytest.warns(UserWarning, match="images, imported style sheets, parts of other files"):
        drawing = load("a.svg", content)
    assert_same(drawing, load("a.svg", SVG))


def tenfold(level):
    """Nine levels, each of which draws the one before it ten times."""
    levels = "".join(level.format(own=n + 1, inner=n) for n in range(9))
    return f'<svg><defs><path id="0" d="M0 0h9v9"/>{levels}</defs><use href="#9"/></svg>'


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
CHAIN = "".join(f'<use id="{n}" href="#{n + 1}"/>' for n in range(300))
DOUBLINGS = "".join(f"--v{n + 1}:var(--v{n}) var(--v{n});" for n in range(40))
DASHES = '<path id="a" d="M0 0h39999" fill="none" stroke="red" stroke-dasharray="1"/>'
MARKED = f'<path d="M0 0{"h1" * 1000}" marker-mid="url(#{{}})"/>'
BOUND = "pass the bound of [0-9,]+ steps"
BOMBS = {
    "laughs": (with_doctype(f'[<!ENTITY e0 "ha">{LAUGHS}]', "&e9;"), f"entities {BOUND}"),
    "wide": (with_doctype(f'[<!ENTITY e "{"x" * 9999}">]', "&e;" * 2000), f"entities {BOUND}"),
    "loop": (with_doctype('[<!ENTITY a "&b;"><!ENTITY b "&a;">]', "&a;"), "&a; uses &b; before"),
    "url": (with_doctype(f'[<!ENTITY e SYSTEM "{URL}/e">]', "&e;"), "&e; is in another file"),
    "file": (with_doctype('[<!ENTITY e SYSTEM "a.mtl">]', "&e;"), "&e; is in another file"),
    "defaults": (
        with_doctype(f'[<!ATTLIST g a CDATA "{"x" * 9999}">]', "<g/>" * 2000),
        f"default attributes {BOUND}",
    ),
    "deep": (nested(5000), "nested more than 200 deep"),
    "chain": (f"<svg>{CHAIN}</svg>", "nested more than 200 deep"),
    "deep value": (f'<svg><g style="fill:{"a(" * 5000}"/></svg>', "nested too deep"),
    "long copies": (
        f'<svg><path id="a" d="M0 0{"h1" * 5000}"/>' + '<use href="#a"/>' * 2000 + "</svg>",
        f"copies {BOUND}",
    ),
    "copies of copies": (
        tenfold('<g id="{own}">' + '<use href="#{inner}"/>' * 10 + "</g>"),
        f"copies {BOUND}",
    ),
    "masks of masks": (
        tenfold(
            '<mask id="{own}">' + '<circle r="9" mask="url(#{inner})"/>' * 10 + "</mask>"
        ).replace('use href="#9"', 'circle r="9" mask="url(#9)"'),
        f"copies {BOUND}",
    ),
    "markers of markers": (
        f'<svg><marker id="a"><circle r="1"/></marker><marker id="b">{MARKED.format("a")}</marker>'
        f"{MARKED.format('b')}</svg>",
        f"markers {BOUND}",
    ),
    "copies of dashes": (f"<svg>{DASHES}" + '<use href="#a"/>' * 10 + "</svg>", f"dashes {BOUND}"),
    "fine dashes": (f"<svg>{DASHES.replace('1', '1e-9')}</svg>", f"dashes {BOUND}"),
    "variables": (f'<svg style="--v0:ha;{DOUBLINGS}"/>', f"variables {BOUND}"),
    "backtracking": (
        f"<svg><style>a{' g' * 20}{{fill:red}}</style>{'<g>' * 100}{'</g>' * 100}</svg>",
        f"style sheets {BOUND}",
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_an_svg_is_bounded(load, name):
    content, message = BOMBS[name]
    began = time.process_time()
    with pytest.raises(ValueError, match=f"load_svg: .*a.svg.*{message}"):
        load("a.svg", content)
    assert time.process_time() - began < 10


def test_an_svgz_of_three_million_rectangles_is_refused_before_it_is_parsed(load):
    rectangles = gzip.compress(b'<rect width="1" height="1"/>' * 100_000)
    content = gzip.compress(b"<svg>") + rectangles * 30 + gzip.compress(b"</svg>")
    with pytest.raises(ValueError, match=f"text and elements {BOUND}.*; simplify or split it"):
        load("a.svgz", content)


def test_the_bound_grows_with_the_file(load):
    copies = f"<svg>{DASHES}" + '<use href="#a"/>' * 5 + "<!--{}--></svg>"
    with pytest.raises(ValueError, match=BOUND):
        load("a.svg", copies.format(""))
    assert len(load("a.svg", copies.format("x" * 1_000_000)).ids["a"]) == 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not well-formed XML"),
        (b"\x89PNG\r\n", "not well-formed XML"),
        (b"<html/>", "root element is <html>"),
        (WHOLE["a.svgz"][:-9], "gzip data is cut off"),
    ],
    ids=["empty", "png", "html", "cut"],
)
def test_a_file_that_is_not_svg_is_named(load, content, message):
    with pytest.raises(ValueError, match=f"load_svg: .*a.svg' is not a valid SVG file.*{message}"):
        load("a.svg", content)
