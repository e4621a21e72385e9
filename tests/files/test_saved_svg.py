"""Other forms of SVG, and the bounds on what a small file may become."""

import gzip

import pytest

from files.samples import SVG, URL, WHOLE, assert_same
from tf_glrender._files.svg import source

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


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
CHAIN = "".join(f'<use id="{n}" href="#{n + 1}"/>' for n in range(300))
BOMBS = {
    "laughs": (with_doctype(f'[<!ENTITY e0 "ha">{LAUGHS}]', "&e9;"), "entities make more than"),
    "wide": (with_doctype(f'[<!ENTITY e "{"x" * 9999}">]', "&e;" * 2000), "entities make more"),
    "loop": (with_doctype('[<!ENTITY a "&b;"><!ENTITY b "&a;">]', "&a;"), "&a; uses &b; before"),
    "url": (with_doctype(f'[<!ENTITY e SYSTEM "{URL}/e">]', "&e;"), "&e; is in another file"),
    "file": (with_doctype('[<!ENTITY e SYSTEM "a.mtl">]', "&e;"), "&e; is in another file"),
    "deep": (nested(5000), "nested more than 200 deep"),
    "chain": (f"<svg>{CHAIN}</svg>", "nested more than 200 deep"),
    "long copies": (
        f'<svg><path id="a" d="M0 0{"h1" * 5000}"/>' + '<use href="#a"/>' * 1000 + "</svg>",
        "more than 50 times as large",
    ),
    "hidden cycle": (
        '<svg><g id="a"><use href="#a"/></g><mask id="a"/></svg>',
        "contains itself",
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_an_svg_is_bounded(load, name):
    content, message = BOMBS[name]
    with pytest.raises(ValueError, match=f"load_svg: .*a.svg.*{message}"):
        load("a.svg", content)


def test_an_svgz_is_bounded(load, monkeypatch):
    monkeypatch.setattr(source, "_MOST_UNPACKED_BYTES", 100)
    with pytest.raises(ValueError, match="unpacks to more than 100 bytes"):
        load("a.svgz", WHOLE["a.svgz"])
