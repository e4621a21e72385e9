"""CSS's cascade: from attributes, sheets and a parent's style to an element's own."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import tinycss2

from tf_glrender._files.svg.reading import properties, sheets
from tf_glrender._files.svg.reading.budget import Budget
from tf_glrender._files.svg.reading.properties import INITIAL, NOT_INHERITED, PARSERS, Style
from tf_glrender._files.svg.reading.sheets import Declaration
from tf_glrender._files.svg.reading.source import Element
from tf_glrender._files.svg.reading.values import Length

_SHORTHANDS = {"marker": properties.MARKERS, "background": ("background-color",)}
_GEOMETRY = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "d"}
_SIZED_BY_CSS = {"rect", "circle", "ellipse", "path"}
_ONLY_IN_CSS = {"background-color", "transform-box", *properties.LEFT_OUT} - {"filter", "clip"}
_ATTRIBUTES = {name: name for name in PARSERS if name not in _ONLY_IN_CSS}
_WIDE_KEYWORDS = ("inherit", "initial", "unset", "revert")
_FONT_UNITS = {"em": 1.0, "ex": 0.5}
_UNKNOWN = object()


class _Pending(NamedTuple):
    """A value that depends on the parent's style, or on variables."""

    text: str


class Declared(NamedTuple):
    values: Style
    variables: dict[str, str]
    lost: set[str]  # It counts only if the element is drawn.


class Cascade:
    def __init__(self, root: Element, budget: Budget, lost: set[str]) -> None:
        self._budget, self._lost = budget, lost
        self._matched = sheets.match(root, budget, lost)
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._parse = functools.cache(_parse)
        self._inline = functools.cache(sheets.declarations)
        self.declared = functools.cache(self._declared)
        self._where_it_stands = functools.cache(
            lambda element: self._computed(element, self._inherited(element))
        )

    def style(self, element: Element, parent: Style) -> Style:
        """Return the style of an element that is drawn, and note what of it is left out."""
        style = self._computed(element, parent)
        if style["display"] != "none":
            self._lost |= self.declared(element).lost
        return style

    def in_place(self, element: Element) -> Style:
        """Return the style of a definition, which inherits from where it stands."""
        return self.style(element, self._inherited(element))

    def _inherited(self, element: Element) -> Style:
        parent = self._parents.get(element)
        return INITIAL if parent is None else self._where_it_stands(parent)

    def _computed(self, element: Element, parent: Style) -> Style:
        own = self.declared(element)
        style = parent | NOT_INHERITED | own.values
        if own.variables:
            style["variables"] = self._variables(own.variables, parent.get("variables", {}))
        for name, value in own.values.items():
            if isinstance(value, _Pending):
                style[name] = self._settled(name, value.text, style, parent)
        if style["color"] == "currentcolor":
            style["color"] = parent["color"]
        if "font-size" in own.values:
            size = style["font-size"]
            size = Length(size.number / 100, "em") if size.unit == "%" else size
            style["font-size"] = without_font(size, parent)
        for name in ("stroke-width", "stroke-dashoffset"):
            style[name] = without_font(style[name], style)
        # Lists are as long as the file likes, and each element that has one goes through it.
        self._budget.spend(5 * (len(style["transform"]) + len(style["stroke-dasharray"])), "styles")
        if "stroke-dasharray" in own.values:
            style["stroke-dasharray"] = [without_font(x, style) for x in style["stroke-dasharray"]]
        return style

    def _declared(self, element: Element) -> Declared:
        found = Declared({}, {}, set())
        for name, text, _ in sorted(self._declarations(element), key=lambda x: x.is_important):
            if name.startswith("--"):
                found.variables[name] = text
            elif name in _GEOMETRY and element.tag in _SIZED_BY_CSS:
                found.lost.add("geometry that is set by CSS")
            elif name == "nested rules":
                found.lost.add("nested style rules")
            for each in _SHORTHANDS.get(name, [name] * (name in PARSERS)) if text else ():
                if (value := self._parse(each, text)) is _UNKNOWN:
                    found.lost.add(f"unknown values of {name}")
                else:
                    found.values[each] = value
        for name in found.values.keys() & properties.LEFT_OUT.keys():
            if found.values[name] not in properties.NEUTRAL:
                found.lost.add(properties.LEFT_OUT[name])
        return found

    def _declarations(self, element: Element) -> Iterator[Declaration]:
        if element.tag in ("svg", "symbol", "marker") and element in self._parents:
            yield Declaration("overflow", "hidden")
        names = _ATTRIBUTES
        if element.tag.endswith("Gradient"):
            names = names | {"transform": "", "gradientTransform": "transform"}
        for name, text in element.attrib.items():
            if name in names:
                yield Declaration(names[name], text.strip())
        yield from self._matched.get(element, ())
        if "style" in element.attrib:
            yield from self._inline(element.attrib["style"])

    def _settled(self, name: str, text: str, style: Style, parent: Style) -> Any:
        if text not in _WIDE_KEYWORDS:
            try:
                value = self._parse(name, self._substituted(text, style.get("variables", {}).get))
            except ValueError:
                value = _UNKNOWN
            if value is _UNKNOWN:
                self._lost.add(f"unknown values of {name}")
                value = _Pending("unset")
            if not isinstance(value, _Pending):
                return value
            text = value.text
        inherits = text == "inherit" or (text != "initial" and name not in NOT_INHERITED)
        return (parent if inherits else INITIAL)[name]

    def _variables(self, own: dict[str, str], inherited: dict[str, str]) -> dict[str, str | None]:
        self._budget.spend(len(inherited) + len(own), "variables")
        known: dict[str, str | None] = {k: x for k, x in inherited.items() if k not in own}

        def look_up(name: str) -> str | None:
            if name in own and name not in known:
                known[name] = None  # It stays so if it needs itself, or one that is missing.
                try:
                    known[name] = self._substituted(own[name], look_up)
                except ValueError:
                    return None
            return known.get(name)

        for name in own:
            look_up(name)
        return known

    def _substituted(self, text: str, look_up: Any) -> str:
        def expand(token: Any) -> str:
            if token.type != "function":
                return token.serialize()
            if token.lower_name != "var":
                return f"{token.name}({''.join(map(expand, token.arguments))})"
            comma = [*token.arguments, ","].index(",")
            value = look_up(tinycss2.serialize(token.arguments[:comma]).strip())
            if value is None and comma == len(token.arguments):
                raise ValueError(text)
            value = "".join(map(expand, token.arguments[comma + 1 :])) if value is None else value
            self._budget.spend(len(value), "variables")
            return value

        self._budget.spend(len(text), "variables")
        return "".join(map(expand, tinycss2.parse_component_value_list(text))).strip()


def _parse(name: str, text: str) -> Any:
    if text.lower() in _WIDE_KEYWORDS:
        return _Pending(text.lower())
    try:
        return _Pending(text) if "var(" in text.lower() else PARSERS[name](text)
    except ValueError:
        return _UNKNOWN


def without_font(length: Length, style: Style) -> Length:
    """Children inherit the length that the font gives here."""
    if length.unit not in _FONT_UNITS:
        return length
    size = style["font-size"]
    return Length(length.number * _FONT_UNITS[length.unit] * size.number, size.unit)
