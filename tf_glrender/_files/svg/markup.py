"""Rewrites an SVG document into the part of the format that svgelements reads correctly."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import svgelements

from tf_glrender._files.svg import source

Element = ElementTree.Element

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_XLINK = "{http://www.w3.org/1999/xlink}href"
_IMPORT = re.compile(r"""@import\s*(?:url\([^)]*\)|"[^"]*"|'[^']*')[^;{]*;?""")
_NUMBER = re.compile(r"[\s,]*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_FLAG = re.compile(r"[\s,]*([01])")
_COMMAND = re.compile(r"\s*([MZLHVCSQTA])", re.IGNORECASE)
_ARGUMENTS = {"M": "nn", "L": "nn", "H": "n", "V": "n", "C": "n" * 6, "S": "n" * 4, "Q": "n" * 4}
_ARGUMENTS |= {"T": "nn", "A": "nnnffnn", "Z": ""}

_DRAWN = {"svg", "g", "defs", "use", "style", "symbol", "a", "switch"}
_DRAWN |= {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
_UNSUPPORTED = {"text": "text", "image": "images", "foreignObject": "foreign objects"}
_UNSUPPORTED |= dict.fromkeys(("animate", "animateMotion", "animateTransform", "set"), "animation")


class Markup(NamedTuple):
    text: bytes
    has_size: bool
    gradients: dict[str, np.ndarray]  # The mean RGBA of each one's stops, by id.


def read(path: Path, report: Callable[[str], None]) -> Markup:
    """Return the mended document, and call `report` with each feature that is left out."""
    root = source.parse(path)
    for element in root.iter():
        element.tag = element.tag.removeprefix(_NAMESPACE)
    if root.tag != "svg":
        raise ValueError(f"its root element is <{root.tag}>, not <svg>")
    named = {element.attrib["id"]: element for element in root.iter() if "id" in element.attrib}
    gradients = {
        name: _mean_color(element, named)
        for name, element in named.items()
        if element.tag.endswith("Gradient")
    }
    for use in root.iter("use"):
        _place_symbol(use, _target(use, named))
        link = _link(use)
        use.attrib.pop(_XLINK, None)
        use.attrib.pop("href", None)
        if link.startswith("#"):
            use.set("href", link)
        elif link:  # svgelements would drop the first character, and look for the rest as an id.
            report("parts of other files")
    styles = list(root.iter("style"))
    for style in styles:  # svgelements would take an import for part of the next selector.
        style.text, imports = _IMPORT.subn("", style.text or "")
        if imports:
            report("imported style sheets")
    _mend(root, report)
    root[:0] = styles  # svgelements applies a style sheet only to what follows it.
    source.check_copies(root)
    has_size = "viewBox" in root.attrib or {"width", "height"} <= root.attrib.keys()
    return Markup(ElementTree.tostring(root), has_size, gradients)


def _link(element: Element) -> str:
    return (element.get("href") or element.get(_XLINK) or "").strip()


def _target(element: Element, named: dict[str, Element]) -> Element | None:
    link = _link(element)
    return named.get(link[1:]) if link.startswith("#") else None


def _mean_color(gradient: Element, named: dict[str, Element]) -> np.ndarray:
    template = _target(gradient, named)
    stops = gradient.findall("stop") or ([] if template is None else template.findall("stop"))
    colors = []
    for stop in stops:
        values = stop.attrib | dict(re.findall(r"([\w-]+)\s*:\s*([^;]+)", stop.get("style", "")))
        colors.append(rgba(values.get("stop-color", "black")))
        colors[-1][3] *= fraction(values.get("stop-opacity"))
    return np.mean(colors, axis=0) if colors else np.zeros(4)


def rgba(text: str) -> np.ndarray:
    """Return a colour from 0 to 1. "none" is transparent."""
    color = svgelements.Color(text.strip())
    if color.value is None:
        return np.zeros(4)
    return np.array([color.red, color.green, color.blue, color.alpha]) / 255


def fraction(text: str | None) -> float:
    """Return an opacity. One that is missing or invalid is 1."""
    match = re.fullmatch(_NUMBER.pattern + r"(%?)\s*", text or "")
    return float(np.clip(float(match[1]) / (100 if match[2] else 1), 0, 1)) if match else 1.0


def _place_symbol(use: Element, symbol: Element | None) -> None:
    if symbol is None or symbol.tag != "symbol" or "viewBox" not in symbol.attrib:
        return
    box = svgelements.Viewbox(symbol.get("viewBox"))

    def length(name: str, default: float) -> float:
        value = svgelements.Length(use.attrib.pop(name, symbol.get(name, default))).value(ppi=96)
        return value if isinstance(value, int | float) else default

    viewport = (
        length("x", 0),
        length("y", 0),
        length("width", box.width),
        length("height", box.height),
    )
    fit = svgelements.Viewbox.viewbox_transform(
        *viewport, box.x, box.y, box.width, box.height, symbol.get("preserveAspectRatio")
    )
    use.set("transform", f"{use.get('transform', '')} {fit}")


def _mend(element: Element, report: Callable[[str], None]) -> None:
    children = []
    for child in element:
        if child.tag in _UNSUPPORTED:
            report(_UNSUPPORTED[child.tag])
        if child.tag not in _DRAWN or child.tag == "style":
            continue
        _mend(child, report)
        if child.tag == "symbol":  # Drawn only where it is used.
            child.tag, holder = "g", Element("defs")
            holder.append(child)
            child = holder
        children.append(child)
    element[:] = children[:1] if element.tag == "switch" else children
    if element.tag in ("a", "switch"):
        element.tag = "g"
    elif element.tag in ("polyline", "polygon"):
        points = mend_path(f"M{element.get('points', '')}")
        element.set("d", points + (" Z" if points and element.tag == "polygon" else ""))
        element.tag = "path"
    elif element.tag == "path":
        element.set("d", mend_path(element.get("d", "")))
    elif element.tag in ("rect", "use"):  # svgelements would inherit these.
        element.attrib = dict.fromkeys(("x", "y", "width", "height"), "0") | element.attrib
    try:
        svgelements.Matrix(element.get("transform", ""))
    except (IndexError, TypeError, ValueError):
        del element.attrib["transform"]


def mend_path(data: str) -> str:
    """Return path data up to its first error, which is what SVG draws, with every command named."""
    parts: list[str] = []
    at, command, previous = 0, "", ""
    while True:
        if match := _COMMAND.match(data, at):
            at, command = match.end(), match[1]
        elif command in "Zz":
            break
        else:
            command = {"M": "L", "m": "l"}.get(command, command)
        kind, words = command.upper(), [command]
        for argument in _ARGUMENTS[kind]:
            if not (match := (_FLAG if argument == "f" else _NUMBER).match(data, at)):
                return " ".join(parts)
            at = match.end()
            words.append(repr(float(match[1])) if argument == "n" else match[1])
        if not parts and kind != "M":
            break
        # A smooth curve mirrors only a curve of its own degree. An empty line makes that so.
        if (kind == "S" and previous in "QT") or (kind == "T" and previous in "CS"):
            parts.append("l 0 0")
        parts.append(" ".join(words))
        previous = kind
    return " ".join(parts)
