"""Walks a document, and lists what it draws in painting order."""

import functools

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.figures import WHITE, Figure, Item, Paint, figures_in
from tf_glrender._files.svg.matrices import Box
from tf_glrender._files.svg.reading import effects, structure
from tf_glrender._files.svg.reading.basic_shapes import SHAPES, geometry_of
from tf_glrender._files.svg.reading.budget import ELEMENT, POINT
from tf_glrender._files.svg.reading.cropping import cropped
from tf_glrender._files.svg.reading.document import Context, Document, X, Y, address_of
from tf_glrender._files.svg.reading.gradients import Paints
from tf_glrender._files.svg.reading.markers import markers_on
from tf_glrender._files.svg.reading.painting import painted
from tf_glrender._files.svg.reading.source import Element
from tf_glrender._files.svg.reading.values import Length, Link

_CAUSE = "elements and their copies"
_VIEWPORTS = ("svg", "symbol")
_WHOLE = Length(100, "%")


class Walker:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._paints = Paints(document)
        self._drawn_children = functools.cache(structure.drawn_children)
        self._applies = functools.cache(structure.applies)

    def children(self, parent: Element, context: Context) -> list[Item]:
        items: list[Item] = []
        if matrices.is_invertible(context.matrix):
            self.document.budget.spend(len(parent), _CAUSE)
            for child in self._drawn_children(parent):
                items += self._element(child, context)
        return effects.gathered(items)

    def definition(self, link: Link | None, tag: str, context: Context) -> Element | None:
        """Return the clip, mask or marker that a property names, if there is one."""
        element = link and self._target(link.address, context)
        return element if element is not None and element.tag == tag else None

    def inside(self, definition: Element, context: Context) -> Context:
        """Return the context for what a clip, a mask or a marker holds."""
        self.document.budget.spend(ELEMENT, _CAUSE)
        # A shape may be part of its own clip, as for a stroke on its inside.
        within = tuple(each for each in context.within if each.tag not in structure.DRAWN)
        style = self.document.cascade.in_place(definition)
        return context._replace(within=within).entering(definition, style)

    def measure(self, element: Element, context: Context, use: Element | None = None) -> Box | None:
        """Return the bounding box of an element's geometry, in its own coordinates."""
        context = context._replace(matrix=matrices.IDENTITY, role="measure")
        found = [figure.chain for figure in figures_in(self._content(element, context, use))]
        return box_of(chains.joined(found)) if found else None

    def _target(self, address: str, context: Context) -> Element | None:
        element = self.document.follow(address)
        if element in context.within:
            self.document.lost.add("references that lead back to themselves")
            return None
        return element

    def _element(self, element: Element, outer: Context, use: Element | None = None) -> list[Item]:
        """`use` is what names the element, if anything does."""
        document, tag = self.document, element.tag
        is_drawn = tag in structure.DRAWN or (tag == "symbol" and use is not None)
        is_clip_part = tag in SHAPES or tag == "text" or (tag == "use" and use is None)
        if not (is_drawn and self._applies(element)) or (outer.role == "clip" and not is_clip_part):
            return []
        document.budget.spend(ELEMENT + len(outer.ids), _CAUSE)
        style = document.cascade.style(element, outer.style)
        if style["display"] == "none" and tag != "symbol":
            return []
        context = outer.entering(element, style)
        if "id" in element.attrib:
            context = context._replace(ids=(*outer.ids, element.attrib["id"]))
        if style["transform"] and tag != "symbol":
            is_boxed = style["transform-box"] != "view-box"
            box = self.measure(element, context, use) if is_boxed else None
            context = context.moved(document.transform(context, box))
        if tag == "use":
            x, y = (document.length(element, name, context, axis) for axis, name in enumerate("xy"))
            context = context.moved(matrices.translation(x, y))
        is_clear = style["opacity"] == 0 and outer.role == "paint"
        if is_clear or not matrices.is_invertible(context.matrix):
            return []
        items = self._content(element, context, use)
        if style["clip-path"] or style["mask"] or style["opacity"] < 1:
            measure = functools.cache(lambda: self.measure(element, context, use))
            return effects.finished(self, items, context, measure)
        return items

    def _content(self, element: Element, context: Context, use: Element | None) -> list[Item]:
        if element.tag in SHAPES:
            return self._shape(element, context)
        if element.tag in structure.LEFT_OUT:
            self.document.lost.add(structure.LEFT_OUT[element.tag])
            return []
        if element.tag == "use":
            target = self._target(address_of(element), context)
            lender = self._lending_paints(context, lambda: self.measure(element, context))
            return [] if target is None else self._element(target, lender, element)
        if element.tag not in _VIEWPORTS or element is self.document.root:
            return self.children(element, context)
        port = self._port(element, context, use)
        fit, viewport = self.document.fitting(element, port)
        items = self.children(element, context._replace(viewport=viewport).moved(fit))
        if context.role == "measure" or context.style["overflow"] in ("visible", "auto"):
            return items
        return cropped(items, context.matrix @ matrices.onto(port), self.document.budget)

    def _port(self, element: Element, context: Context, use: Element | None) -> Box:
        length = self.document.length
        width = length(element, "width", context, X, _WHOLE)
        height = length(element, "height", context, Y, _WHOLE)
        if use is not None:
            width = length(use, "width", context, X, width)
            height = length(use, "height", context, Y, height)
        return length(element, "x", context, X), length(element, "y", context, Y), width, height

    def _lending_paints(self, context: Context, measure: effects.Measure) -> Context:
        """Return a context whose `paint` gives this one's fill and stroke."""
        known: dict[str, Paint | None] = {}

        def paint(name: str) -> Paint | None:
            if name not in known:
                known[name] = self._paints.paint(name, context, measure)
            return known[name]

        return context._replace(paint=paint)

    def _shape(self, element: Element, context: Context) -> list[Item]:
        style = context.style
        self.document.budget.spend(structure.data_size(element), _CAUSE)
        if style["visibility"] != "visible" and context.role != "measure":
            return []
        if (geometry := geometry_of(self.document, element, context)) is None:
            return []
        chain = geometry.chain
        self.document.budget.spend(POINT * len(chain.points), _CAUSE)
        if context.role != "paint":
            return [Figure(chain.moved(context.matrix), WHITE, fill_rule=style["clip-rule"])]
        lender = self._lending_paints(context, lambda: box_of(chain))
        markers = markers_on(self, geometry, lender)
        return painted(self.document, element, context, chain, lender.paint, markers)


def box_of(chain: chains.Chain) -> Box:
    low, high = chains.bounds(chain)
    left, top, width, height = np.concatenate([low, high - low]).tolist()
    return left, top, width, height
