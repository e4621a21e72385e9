"""A parsed file, and what an element needs to know of the place where it is drawn."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.figures import Paint
from tf_glrender._files.svg.reading import source, transforms, values
from tf_glrender._files.svg.reading.budget import Budget, check_depth
from tf_glrender._files.svg.reading.cascade import Cascade, without_font
from tf_glrender._files.svg.reading.properties import INITIAL, Style
from tf_glrender._files.svg.reading.source import Element
from tf_glrender._files.svg.reading.values import Length

_Value = TypeVar("_Value")

X, Y, DIAGONAL = range(3)  # What a percentage is of.

_XLINK = "{http://www.w3.org/1999/xlink}href"


class Context(NamedTuple):
    style: Style = INITIAL
    matrix: np.ndarray = matrices.IDENTITY  # From the element's coordinates to the page's.
    viewport: tuple[float, float] = (100.0, 100.0)
    # A clip takes only the shapes' areas, and a measure also those of shapes that are not painted.
    role: Literal["paint", "clip", "measure"] = "paint"
    ids: tuple[str, ...] = ()
    within: tuple[Element, ...] = ()  # What a reference must not name, as it would lead back here.
    depth: int = 0
    paint: Callable[[str], Paint | None] = lambda _: None  # For context-fill and context-stroke.

    def entering(self, element: Element, style: Style) -> "Context":
        check_depth(self.depth + 1)
        return self._replace(style=style, within=(*self.within, element), depth=self.depth + 1)

    def moved(self, matrix: np.ndarray) -> "Context":
        return self._replace(matrix=self.matrix @ matrix)


class Document:
    """`lost` names what is left out."""

    def __init__(self, contents: bytes | str) -> None:
        self.lost: set[str] = set()
        self.budget = Budget(len(contents))
        self.root = source.parse(contents, self.budget, self.lost)
        self.cascade = Cascade(self.root, self.budget, self.lost)
        self.page = Context().viewport
        self._named = {each.get("id"): each for each in reversed(list(self.root.iter()))}
        self._root_font = self.cascade.in_place(self.root)["font-size"]

    def named(self, address: str) -> Element | None:
        return self._named.get(address[1:]) if address.startswith("#") else None

    def follow(self, address: str) -> Element | None:
        """As `named`, for a reference that is drawn."""
        if address and not address.startswith("#"):
            self.lost.add("parts of other files")
        return self.named(address)

    def attribute(
        self, element: Element, name: str, parse: Callable[[str], _Value], default: Any = None
    ) -> _Value:
        """One that is missing or invalid has its default."""
        text = element.get(name, "").strip()
        self.budget.spend(len(text), "attributes")
        if text in ("", "auto"):
            return default
        try:
            return parse(text)
        except ValueError:
            self.lost.add(f"unknown values of {name}")
            return default

    def length(
        self, element: Element, name: str, context: Context, axis: int, default: Any = 0.0
    ) -> float:
        """Return it in user units. The default is a `Length`, or else is returned as it is."""
        length = self.attribute(element, name, values.length, default)
        return self.pixels(length, context, axis) if isinstance(length, Length) else length

    def pixels(self, length: Length, context: Context, axis: int) -> float:
        if not length.unit:
            return length.number
        number, unit = without_font(length, context.style)
        width, height = context.viewport
        if unit == "%":
            return number / 100 * (width, height, math.hypot(width, height) / math.sqrt(2))[axis]
        if unit == "rem":
            return number * self._root_font.number
        if not unit:
            return number
        self.lost.add("lengths relative to a window (the page stands in for it)")
        sides = {"vw": self.page[0], "vh": self.page[1]}
        sides |= {"vmin": min(self.page), "vmax": max(self.page)}
        return number * sides[unit] / 100

    def transform(self, context: Context, box: matrices.Box | None = None) -> np.ndarray:
        """Of the context's style. Its origin and percentages refer to `box`, or to the viewport."""
        left, top = box[:2] if box else (0, 0)
        context = context._replace(viewport=box[2:]) if box else context

        def pixels(length: Length, axis: int) -> float:
            return self.pixels(length, context, axis)

        matrix = transforms.product(context.style["transform"], pixels)
        if not (box or context.style["transform-origin"]):
            return matrix
        x, y = context.style["transform-origin"] or (Length(0), Length(0))
        return transforms.about(matrix, left + pixels(x, X), top + pixels(y, Y))

    def fitting(self, element: Element, port: matrices.Box) -> tuple[np.ndarray, Any]:
        """Return the map from an element's view box to `port`, and the size that it has inside."""
        view = self.attribute(element, "viewBox", transforms.view_box)
        align = self.attribute(element, "preserveAspectRatio", transforms.alignment)
        view = view or (0, 0, *port[2:])
        return transforms.fitting(view, port, align or (0.5, 0.5, "meet")), view[2:]


def address_of(element: Element) -> str:
    return element.get("href", element.get(_XLINK, "")).strip()
