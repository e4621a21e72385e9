"""The root element: the size of the page, and all that is on it."""

from typing import NamedTuple

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.figures import Figure, Item, figures_in
from tf_glrender._files.svg.matrices import Box
from tf_glrender._files.svg.reading import effects, structure, transforms, values
from tf_glrender._files.svg.reading.cropping import cropped
from tf_glrender._files.svg.reading.document import Context, Document, X
from tf_glrender._files.svg.reading.gradients import solid
from tf_glrender._files.svg.reading.walk import Walker, box_of


class Page(NamedTuple):
    items: list[Item]
    box: Box
    lost: set[str]


def read(contents: bytes | str) -> Page:
    document = Document(contents)
    structure.check_copies(document)
    root, walker = document.root, Walker(document)
    document.lost.update(structure.ACTIVE[x.tag] for x in root.iter() if x.tag in structure.ACTIVE)
    context = walker.inside(root, Context(ids=(root.attrib["id"],) if "id" in root.attrib else ()))
    style, size = context.style, _size(document, context)
    document.page = size or document.page
    box = (0.0, 0.0, *document.page)
    fit, viewport = document.fitting(root, box)
    context = context._replace(viewport=viewport)
    context = context.moved(document.transform(_about_center(context), box) @ fit)
    items: list[Item] = []
    if style["display"] != "none" and structure.applies(root):
        items = walker.children(root, context)
        items = effects.finished(walker, items, context, lambda: walker.measure(root, context))
    if size:
        items = cropped(items, matrices.onto(box), document.budget)
    elif items:
        box = _around(items)
    if (background := solid(style["background-color"], style)) and background.opacity:
        items = [Figure(chains.UNIT_SQUARE.moved(matrices.onto(box)), background), *items]
    return Page(items, box, document.lost)


def _about_center(context: Context) -> Context:
    """The root is a box of CSS, which turns about its centre unless it says otherwise."""
    origin = context.style["transform-origin"] or transforms.origin("center")
    return context._replace(style=context.style | {"transform-origin": origin})


def _size(document: Document, context: Context) -> tuple[float, float] | None:
    """A side that is missing, or a percentage, follows from the view box."""
    view = document.attribute(document.root, "viewBox", transforms.view_box)
    sides = []
    for name in ("width", "height"):
        length = document.attribute(document.root, name, values.length)
        is_absolute = length and length.unit in ("", "em", "ex", "rem")
        sides.append(max(document.pixels(length, context, X), 0.0) if is_absolute else None)
    width, height = sides
    if width is not None and height is not None:
        return width, height
    if view is None:
        return None
    if not (view[2] and view[3]):
        return 0.0, 0.0
    scale = width / view[2] if width is not None else 1 if height is None else height / view[3]
    return view[2] * scale, view[3] * scale


def _around(items: list[Item]) -> Box:
    """The page of a file that has no size."""
    figures = list(figures_in(items))
    left, top, width, height = box_of(chains.joined([figure.chain for figure in figures]))
    strokes = [figure.stroke for figure in figures if figure.stroke]
    margin = max((float(each.width * np.abs(each.pen).max()) for each in strokes), default=0.0)
    return left - margin, top - margin, width + 2 * margin, height + 2 * margin
