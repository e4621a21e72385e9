"""The CSS properties that change a drawing: how each is read, and what it is by default."""

from collections.abc import Callable
from typing import Any

from tf_glrender._files.svg.reading import transforms, values
from tf_glrender._files.svg.reading.values import Length, keyword

Style = dict[str, Any]

_BLACK = (0.0, 0.0, 0.0, 1.0)
_LAYERS = ("fill", "stroke", "markers")
_FONT_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_FONT_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "83.3%", "larger": "120%"}
MARKERS = ("marker-start", "marker-mid", "marker-end")


def _size(text: str) -> Length:
    if (size := values.length(text)).number < 0:
        raise ValueError(text)
    return size


def _dashes(text: str) -> tuple[Length, ...]:
    return () if text.lower() == "none" else tuple(map(_size, values.words(text)))


def _miter_limit(text: str) -> float:
    if (limit := values.number(text)) < 1:
        raise ValueError(text)
    return limit


def _paint_order(text: str) -> tuple[str, ...]:
    first = [] if text.lower() == "normal" else list(map(keyword(*_LAYERS), text.split()))
    if len(set(first)) < len(first):
        raise ValueError(text)
    return tuple(dict.fromkeys([*first, *_LAYERS]))


_Table = dict[str, tuple[Callable[[str], Any], Any]]

_INHERITED: _Table = {
    "color": (values.color, _BLACK),
    "fill": (values.paint, _BLACK),
    "stroke": (values.paint, "none"),
    **dict.fromkeys(("fill-opacity", "stroke-opacity"), (values.fraction, 1.0)),
    **dict.fromkeys(("fill-rule", "clip-rule"), (keyword("nonzero", "evenodd"), "nonzero")),
    "stroke-width": (_size, Length(1.0)),
    "stroke-linecap": (keyword("butt", "round", "square"), "butt"),
    "stroke-linejoin": (keyword("miter", "round", "bevel"), "miter"),
    "stroke-miterlimit": (_miter_limit, 4.0),
    "stroke-dasharray": (_dashes, ()),
    "stroke-dashoffset": (values.length, Length(0.0)),
    **dict.fromkeys(MARKERS, (values.link, None)),
    "paint-order": (_paint_order, _LAYERS),
    "visibility": (keyword("visible", "hidden", "collapse"), "visible"),
    "font-size": (lambda text: _size(_FONT_SIZES.get(text.lower(), text)), Length(16.0)),
    "color-interpolation": (keyword("auto", "sRGB", "linearRGB"), "sRGB"),
}

# Any value but these asks for what is not drawn.
LEFT_OUT = {
    "filter": "filters",
    "mix-blend-mode": "blend modes",
    **dict.fromkeys(("animation", "animation-name"), "animation"),
    **{
        name: f"the property {name}"
        for name in ("mask-image", "offset-path", "rotate", "scale", "translate", "clip")
    },
}
NEUTRAL = ("none", "normal", "auto")

_OWN: _Table = {
    "display": (str.lower, "inline"),
    **dict.fromkeys(("opacity", "stop-opacity"), (values.fraction, 1.0)),
    "stop-color": (values.color, _BLACK),
    **dict.fromkeys(("clip-path", "mask"), (values.link, None)),
    "mask-type": (keyword("luminance", "alpha"), "luminance"),
    "overflow": (keyword("visible", "auto", "hidden", "scroll", "clip"), "visible"),
    "transform": (transforms.steps, ()),
    "transform-origin": (transforms.origin, None),
    "transform-box": (keyword("view-box", "fill-box", "content-box"), "view-box"),
    "vector-effect": (keyword("none", "non-scaling-stroke"), "none"),
    "background-color": (values.color, (0.0, 0.0, 0.0, 0.0)),
    **dict.fromkeys(LEFT_OUT, (str.lower, "none")),
}

PARSERS = {name: parse for name, (parse, _) in (_INHERITED | _OWN).items()}
NOT_INHERITED: Style = {name: default for name, (_, default) in _OWN.items()}
INITIAL: Style = {name: default for name, (_, default) in _INHERITED.items()} | NOT_INHERITED
