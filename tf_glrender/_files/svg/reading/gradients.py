"""The paints that `fill` and `stroke` name."""

import functools
from collections.abc import Callable

import numpy as np

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.figures import Paint
from tf_glrender._files.svg.matrices import Box
from tf_glrender._files.svg.reading import values
from tf_glrender._files.svg.reading.budget import check_depth
from tf_glrender._files.svg.reading.document import DIAGONAL, Context, Document, X, Y, address_of
from tf_glrender._files.svg.reading.properties import Style
from tf_glrender._files.svg.reading.source import Element
from tf_glrender._files.svg.reading.values import Color, Length, Link

UNITS = values.keyword("userSpaceOnUse", "objectBoundingBox")

_GRADIENTS = ("linearGradient", "radialGradient")
_SHARED = ("gradientUnits", "spreadMethod")  # What the two kinds take from each other.
_SPREADS = values.keyword("pad", "reflect", "repeat")
_HALF, _WHOLE = Length(50, "%"), Length(100, "%")


class Paints:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._templates = functools.cache(self._read)

    def paint(self, name: str, context: Context, measure: Callable[[], Box | None]) -> Paint | None:
        """Return "fill" or "stroke" in the page's coordinates, without its opacity property."""
        value = context.style[name]
        if not isinstance(value, Link):
            if value in ("context-fill", "context-stroke"):
                return context.paint(value.removeprefix("context-"))
            return solid(value, context.style)
        server = self._document.follow(value.address)
        if server is not None and server.tag in _GRADIENTS:
            merged, style, stops = self._templates(server)
            if stops is None:
                return solid(value.fallback, context.style)
            if len(stops.colors) == 1:
                return Paint(stops.colors, stops.opacities[0])
            self._document.budget.spend(5 * len(stops.colors), "gradients")
            if self._document.attribute(merged, "gradientUnits", UNITS) == "userSpaceOnUse":
                return self._placed(merged, stops, context._replace(style=style), context)
            if (box := measure()) and box[2] and box[3]:
                inner = context._replace(style=style, viewport=(1, 1)).moved(matrices.onto(box))
                return self._placed(merged, stops, inner, context)
        elif server is not None and server.tag == "pattern":
            self._document.lost.add("patterns")
        return solid(value.fallback, context.style)

    def _placed(self, merged: Element, stops: Paint, inner: Context, outer: Context) -> Paint:
        def length(name: str, axis: int, default: float | Length = 0.0) -> float:
            return self._document.length(merged, name, inner, axis, default)

        if merged.tag == "linearGradient":
            start, end = (
                (length("x1", X), length("y1", Y)),
                (length("x2", X, _WHOLE), length("y2", Y)),
            )
            paint = stops._replace(kind="linear", start=start, end=end)
        else:
            end = length("cx", X, _HALF), length("cy", Y, _HALF)
            start = length("fx", X, end[0]), length("fy", Y, end[1])
            radii = max(length("fr", DIAGONAL), 0), length("r", DIAGONAL, _HALF)
            paint = stops._replace(kind="radial", start=start, end=end, radii=radii)
        own = self._document.transform(inner._replace(viewport=outer.viewport))
        return paint.moved(inner.matrix @ own)

    def _read(self, gradient: Element) -> tuple[Element, Style, Paint | None]:
        """Return its attributes, its style and its stops, with what its templates add."""
        document, lineage = self._document, [gradient]
        while (template := document.follow(address_of(lineage[-1]))) is not None:
            if template.tag not in _GRADIENTS or template in lineage:
                break
            lineage.append(template)
            check_depth(len(lineage))
        merged = Element(gradient.tag)
        for each in reversed(lineage):
            document.budget.spend(len(each) + len(each.attrib), "gradients")
            is_alike = each.tag == gradient.tag
            merged.attrib |= {k: x for k, x in each.attrib.items() if is_alike or k in _SHARED}
        moved = (x for x in lineage if "transform" in document.cascade.declared(x).values)
        style = document.cascade.in_place(gradient)
        style = style | {"transform": document.cascade.in_place(next(moved, gradient))["transform"]}
        if style["color-interpolation"] == "linearRGB":
            document.lost.add("linearRGB interpolation")
        stops = next(filter(None, (each.findall("stop") for each in lineage)), None)
        spread = document.attribute(merged, "spreadMethod", _SPREADS, "pad")
        return merged, style, self._stops(stops)._replace(spread=spread) if stops else None

    def _stops(self, stops: list[Element]) -> Paint:
        document = self._document
        document.budget.spend(20 * len(stops), "gradients")
        styles = [document.cascade.in_place(stop) for stop in stops]
        colors = [_rgba(style["stop-color"], style) for style in styles]
        offsets = [document.attribute(stop, "offset", values.fraction, 0.0) for stop in stops]
        return Paint(
            tuple(color[:3] for color in colors),
            offsets=tuple(np.maximum.accumulate(offsets).tolist()),
            opacities=tuple(c[3] * s["stop-opacity"] for c, s in zip(colors, styles, strict=True)),
        )


def solid(color: Color, style: Style) -> Paint | None:
    if color == "none":
        return None
    rgba = _rgba(color, style)
    return Paint((rgba[:3],), rgba[3])


def _rgba(color: Color, style: Style) -> tuple[float, ...]:
    return style["color"] if isinstance(color, str) else color
