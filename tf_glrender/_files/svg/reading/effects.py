"""Clips, masks and opacity, which act on all that an element draws."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.figures import WHITE, Figure, Item, Layer, Paint, faded
from tf_glrender._files.svg.matrices import Box
from tf_glrender._files.svg.reading.cropping import cropped, frame_of, is_within
from tf_glrender._files.svg.reading.document import Context, X, Y
from tf_glrender._files.svg.reading.gradients import UNITS
from tf_glrender._files.svg.reading.values import Length

if TYPE_CHECKING:
    from tf_glrender._files.svg.reading.walk import Walker

Measure = Callable[[], Box | None]  # Finds the element's bounding box.

_BEFORE, _ACROSS = Length(-10, "%"), Length(120, "%")
_REGION = [("x", X, _BEFORE), ("y", Y, _BEFORE), ("width", X, _ACROSS), ("height", Y, _ACROSS)]


def finished(walker: "Walker", items: list[Item], context: Context, measure: Measure) -> list[Item]:
    """Return the items under the clip, the mask and the opacity of the context's style."""
    if context.role == "measure":
        return items
    items = _clipped(walker, items, context, measure)
    if context.role == "clip":
        return items
    return faded(_masked(walker, items, context, measure), context.style["opacity"])


def gathered(items: list[Item]) -> list[Item]:
    """Join neighbours that have the same clip, as each mark of a plot has."""
    result: list[Item] = []
    last_clip = None
    for item in items:
        clip = _plain_clip(item) if isinstance(item, Layer) else None
        if clip and clip == last_clip and isinstance(result[-1], Layer) and isinstance(item, Layer):
            result[-1].items.extend(item.items)
        else:
            result.append(item)
        last_clip = clip
    return result


def _plain_clip(layer: Layer) -> tuple[bytes | str, ...] | None:
    """Return what identifies the clip of a layer that does nothing but clip to one shape."""
    match layer:
        case Layer(_, 1, [Figure(chain, fill_rule=rule)], None):
            return chain.points.tobytes(), chain.starts.tobytes(), rule
    return None


def _clipped(walker: "Walker", items: list[Item], context: Context, measure: Measure) -> list[Item]:
    element = walker.definition(context.style["clip-path"], "clipPath", context)
    if element is None or not items:
        return items
    document, own = walker.document, walker.inside(element, context)._replace(role="clip")
    inner = own.moved(document.transform(own))
    if document.attribute(element, "clipPathUnits", UNITS) == "objectBoundingBox":
        inner = _in_box(inner, measure)
    shapes = _clipped(walker, walker.children(element, inner), own, measure)
    if not shapes:
        return []
    frame = frame_of(shapes)
    if frame is not None and is_within(items, frame, document.budget):
        return items
    return [Layer(items, clip=shapes)]


def _masked(walker: "Walker", items: list[Item], context: Context, measure: Measure) -> list[Item]:
    element = walker.definition(context.style["mask"], "mask", context)
    if element is None or not items:
        return items
    document, own = walker.document, walker.inside(element, context)
    is_absolute = document.attribute(element, "maskUnits", UNITS) == "userSpaceOnUse"
    outer = own if is_absolute else _in_box(own, measure)
    x, y, width, height = (document.length(element, k, outer, axis, x) for k, axis, x in _REGION)
    is_relative = document.attribute(element, "maskContentUnits", UNITS) == "objectBoundingBox"
    shapes = walker.children(element, _in_box(own, measure) if is_relative else own)
    if own.style["mask-type"] == "alpha":
        shapes = _whitened(shapes)
    elif own.style["color-interpolation"] == "linearRGB":
        document.lost.add("linearRGB interpolation")
    region = outer.matrix @ matrices.onto((x, y, max(width, 0), max(height, 0)))
    if not (matrices.is_invertible(region) and is_within(items, region, document.budget)):
        shapes = cropped(shapes, region, document.budget)
    shapes = _masked(walker, shapes, own, measure)
    if not shapes:
        return []
    if len(items) == 1 and isinstance(items[0], Layer) and items[0].mask is None:
        return [items[0]._replace(mask=shapes)]
    return [Layer(items, mask=shapes)]


def _in_box(context: Context, measure: Measure) -> Context:
    return context._replace(viewport=(1, 1)).moved(matrices.onto(measure() or (0, 0, 0, 0)))


def _whitened(items: list[Item]) -> list[Item]:
    """The luminance of white is its alpha."""

    def whiten(paint: Paint) -> Paint:
        return paint._replace(colors=WHITE.colors * len(paint.colors))

    return [
        x.repainted(whiten) if isinstance(x, Figure) else x._replace(items=_whitened(x.items))
        for x in items
    ]
