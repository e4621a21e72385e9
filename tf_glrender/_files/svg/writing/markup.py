"""Figures in pixels, as the plain elements that every editor knows."""

from collections.abc import Iterable, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import Figure, Item, Layer, Paint, Stroke
from tf_glrender._files.svg.outlines import outline
from tf_glrender._files.svg.unpacking.unions import united

_DECIMALS = 3
_TOLERANCE = 0.04  # Pixels by which the outline of a varying width may stray.
_DEFAULTS = {"fill-rule": "nonzero", "clip-rule": "nonzero", "spreadMethod": "pad", "fr": "0"}
_DEFAULTS |= {"stroke-linecap": "butt", "stroke-linejoin": "miter", "stroke-miterlimit": "4"}
_DEFAULTS |= dict.fromkeys(("opacity", "fill-opacity", "stroke-opacity", "stop-opacity"), "1")
_DEFAULTS |= dict.fromkeys(("transform", "gradientTransform"), "matrix(1 0 0 1 0 0)")


def markup(items: Sequence[Item], width: int, height: int) -> bytes:
    size = {"width": str(width), "height": str(height)}
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    root.attrib |= size
    definitions = Element("defs")
    _Writer(definitions, size).write(items, root)
    root[:0] = [definitions] if len(definitions) else []
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"


class _Writer:
    def __init__(self, definitions: Element, size: dict[str, str]) -> None:
        self._definitions, self._size = definitions, size
        self._gradients: dict[Paint, str] = {}

    def write(self, items: Sequence[Item], parent: Element) -> None:
        for item in items:
            if isinstance(item, Layer):
                self._layer(item, parent)
            elif item.stroke and item.stroke.point_widths is not None:
                rings = outline(item.chain, item.stroke, _TOLERANCE)
                area = Figure(chains.joined([chains.polygon(x) for x in rings]), item.stroke.paint)
                self.write([item._replace(stroke=None), area] if item.fill else [area], parent)
            else:
                self._figure(item, parent)

    def _layer(self, layer: Layer, parent: Element) -> None:
        if layer.clip == [] or layer.mask == []:
            return
        group = _add(parent, "g", {"opacity": _number(layer.opacity)})
        if layer.mask:
            group.set("mask", self._mask(layer.mask))
        if layer.clip:
            fills = [each for each in layer.clip if isinstance(each, Figure) and not each.stroke]
            if len(fills) == len(layer.clip):
                group.set("clip-path", self._clip(fills))
            else:  # A clipPath takes no strokes and no groups. These shapes are white.
                group = _add(group, "g", {}) if layer.mask else group
                group.set("mask", self._mask(layer.clip))
        self.write(layer.items, group)

    def _define(self, tag: str, attributes: dict[str, str]) -> tuple[Element, str]:
        name = f"{tag}{len(self._definitions) + 1}"
        return _add(self._definitions, tag, {"id": name} | attributes), f"url(#{name})"

    def _mask(self, items: Sequence[Item]) -> str:
        region = {"maskUnits": "userSpaceOnUse", "x": "0", "y": "0"} | self._size
        element, link = self._define("mask", region)
        self.write(items, element)
        return link

    def _clip(self, fills: list[Figure]) -> str:
        element, link = self._define("clipPath", {})
        for figure in united(fills, "save_svg: a clip"):
            assert isinstance(figure, Figure)
            _add(element, "path", {"d": _path_data(figure.chain), "clip-rule": figure.fill_rule})
        return link

    def _figure(self, figure: Figure, parent: Element) -> None:
        frame, scale = _frame(figure.stroke)
        inverse = np.linalg.inv(frame)
        attributes = {"d": _path_data(figure.chain.moved(inverse)), "transform": _matrix(frame)}
        if figure.fill:
            attributes |= self._paint("fill", figure.fill.moved(inverse))
            attributes["fill-rule"] = figure.fill_rule
        else:
            attributes["fill"] = "none"
        if stroke := figure.stroke:
            attributes |= self._paint("stroke", stroke.paint.moved(inverse))
            attributes |= {
                "stroke-width": _number(stroke.width * scale),
                "stroke-linecap": stroke.cap,
                "stroke-linejoin": stroke.join,
                "stroke-miterlimit": _number(min(stroke.miter_limit, 1e9)),
            }
        _add(parent, "path", attributes)

    def _paint(self, name: str, paint: Paint) -> dict[str, str]:
        opacity = {f"{name}-opacity": _number(paint.opacity)}
        if paint.kind == "solid":
            return {name: _color(paint.colors[0])} | opacity
        paint = paint._replace(opacity=1.0)
        if paint not in self._gradients:
            self._gradients[paint] = self._gradient(paint)
        return {name: self._gradients[paint]} | opacity

    def _gradient(self, paint: Paint) -> str:
        # Viewers count in float32, so large coordinates cancel here, and not in the matrix.
        matrix = np.reshape([*paint.transform, 0, 0, 1], (3, 3))
        shift = np.linalg.solve(matrix[:2, :2], matrix[:2, 2])
        ends = [*(paint.start + shift), *(paint.end + shift)]
        names = ["x1", "y1", "x2", "y2"]
        if paint.kind == "radial":
            names, ends = ["fx", "fy", "cx", "cy", "fr", "r"], [*ends, *np.maximum(paint.radii, 0)]
        attributes = {name: f"{x:.8g}" for name, x in zip(names, ends, strict=True)} | {
            "gradientUnits": "userSpaceOnUse",
            "gradientTransform": _matrix(matrix * [1, 1, 0]),
            "spreadMethod": paint.spread,
        }
        element, link = self._define(f"{paint.kind}Gradient", attributes)
        for color, offset, opacity in zip(
            paint.colors, paint.offsets, paint.opacities, strict=True
        ):
            stop = {"offset": _number(offset), "stop-color": _color(color)}
            _add(element, "stop", stop | {"stop-opacity": _number(opacity)})
        return link


def _frame(stroke: Stroke | None) -> tuple[np.ndarray, float]:
    """Return the transform in which the pen is round, and the pen's size in it."""
    if stroke is None:
        return matrices.IDENTITY, 1.0
    longest, shortest = np.linalg.svd(stroke.pen, compute_uv=False)
    if shortest > longest * (1 - 1e-6):
        return matrices.IDENTITY, longest
    a, c, b, d = (stroke.pen / longest).ravel()
    return matrices.affine(a, b, c, d, 0, 0), longest


def _add(parent: Element, tag: str, attributes: dict[str, str]) -> Element:
    return SubElement(parent, tag, {k: x for k, x in attributes.items() if x != _DEFAULTS.get(k)})


def _number(value: float) -> str:
    return f"{value:.6g}"


def _color(rgb: Iterable[float]) -> str:
    return "#" + bytes(round(255 * each) for each in rgb).hex()


def _matrix(matrix: np.ndarray) -> str:
    return f"matrix({' '.join(f'{each + 0:.9g}' for each in matrix[:2].T.ravel())})"


def _path_data(chain: Chain) -> str:
    words = []
    for part, is_closed in chain.contours():
        points = chain.points[part]
        is_line = np.abs(np.diff(chains.curves_of(points), 2, axis=1)).max((1, 2)) < 1e-5
        texts = [f"{x:.10g} {y:.10g}" for x, y in (points.round(_DECIMALS) + 0).tolist()]
        steps = [
            f"L{texts[3 * at + 3]}" if straight else f"C{' '.join(texts[3 * at + 1 : 3 * at + 4])}"
            for at, straight in enumerate(is_line)
        ]
        words += [f"M{texts[0]}", *steps[: len(steps) - int(is_closed and is_line[-1])]]
        words += ["Z"] * is_closed
    return " ".join(words)
