"""Markers: where they stand on a shape, which way they point, and their viewports."""

import cmath
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.figures import Item
from tf_glrender._files.svg.reading import values
from tf_glrender._files.svg.reading.cropping import cropped
from tf_glrender._files.svg.reading.document import DIAGONAL, Context, X, Y
from tf_glrender._files.svg.reading.path_data import Geometry
from tf_glrender._files.svg.reading.properties import MARKERS
from tf_glrender._files.svg.reading.source import Element

if TYPE_CHECKING:
    from tf_glrender._files.svg.reading.walk import Walker

_UNITS = values.keyword("strokeWidth", "userSpaceOnUse")


def markers_on(walker: "Walker", geometry: Geometry, context: Context) -> list[Item]:
    budget, items = walker.document.budget, []
    markers = [walker.definition(context.style[name], "marker", context) for name in MARKERS]
    if all(marker is None for marker in markers):
        return []
    budget.spend(10 * len(geometry.chain.points), "markers")
    angles = dict(_directions(geometry.chain))
    vertices = geometry.vertices
    for marker, places in zip(markers, (vertices[:1], vertices[1:-1], vertices[-1:]), strict=True):
        if marker is None:
            continue
        for done, vertex in enumerate(places, 1):
            before = budget.left
            point = geometry.chain.points[vertex]
            items += _marker(walker, marker, context, point, angles[vertex], vertex == 0)
            if done == 2:  # The first may have paid for what is then remembered.
                budget.expect((before - budget.left) * (len(places) - done), "markers")
    return items


def _marker(
    walker: "Walker",
    marker: Element,
    context: Context,
    point: np.ndarray,
    angle: float,
    is_start: bool,
) -> list[Item]:
    document, inner = walker.document, walker.inside(marker, context)
    orient = marker.get("orient", "").strip()
    if orient not in ("auto", "auto-start-reverse"):
        angle = document.attribute(marker, "orient", values.angle, 0.0)
    elif orient != "auto" and is_start:
        angle += math.pi
    scale = document.pixels(context.style["stroke-width"], context, DIAGONAL)
    scale = 1 if document.attribute(marker, "markerUnits", _UNITS) == "userSpaceOnUse" else scale
    width = document.length(marker, "markerWidth", inner, X, 3.0)
    port = (0, 0, width, document.length(marker, "markerHeight", inner, Y, 3.0))
    fit, _ = document.fitting(marker, port)
    anchor = [document.length(marker, "refX", inner, X), document.length(marker, "refY", inner, Y)]
    placed = inner.moved(
        matrices.translation(*point)
        @ matrices.rotation(angle)
        @ matrices.scaling(scale, scale)
        @ matrices.translation(*-matrices.apply(fit, np.array(anchor)))
    )
    items = walker.children(marker, placed.moved(fit))
    if inner.style["overflow"] in ("visible", "auto"):
        return items
    return cropped(items, placed.matrix @ matrices.onto(port), document.budget)


def _directions(chain: chains.Chain) -> Iterator[tuple[int, float]]:
    """Yield each point where a curve ends, and the angle halfway between the curves there.

    At the two ends of the whole path, only one curve counts.
    """
    for part, is_closed in chain.contours():
        a, b, c, d = (chains.curves_of(chain.points[part]) @ [1, 1j]).T
        # Each curve leaves its start, and then reaches its end.
        ways = [
            next((way for way in candidates if abs(way) > 1e-9), 0j)
            for both in zip(np.c_[b - a, c - a, d - a], np.c_[d - c, d - b, d - a], strict=True)
            for candidates in both
        ]
        last = next(filter(None, ways), 1)
        ways = [last := way or last for way in ways]  # One of no length goes on as before.
        arrives = -1 if is_closed and part.start > 0 else 0
        leaves = 0 if is_closed and part.stop < len(chain.points) else -1
        ways = [ways[arrives], *ways, ways[leaves]]
        for index, (before, after) in enumerate(zip(ways[::2], ways[1::2], strict=True)):
            angle = cmath.phase(before) + cmath.phase(after / before) / 2
            yield part.start + 3 * index, angle if math.isfinite(angle) else 0.0
