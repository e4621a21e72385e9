"""The values of attributes and properties. A parser raises ValueError for what it cannot read."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import tinycss2
from tinycss2 import color4

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_QUANTITY = re.compile(rf"({NUMBER})([a-zA-Z]*|%)")
_LINK = re.compile(r"""url\(\s*("[^"]*"|'[^']*'|[^\s)]*)\s*\)(.*)""", re.IGNORECASE | re.DOTALL)

_PIXELS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6}
_PIXELS |= {"pt": 96 / 72, "pc": 16}
_RELATIVE = {"%", "em", "ex", "rem", "vw", "vh", "vmin", "vmax"}
_RADIANS = {"": math.pi / 180, "deg": math.pi / 180, "grad": math.pi / 200, "rad": 1.0}
_RADIANS |= {"turn": math.tau}

Color = tuple[float, ...] | str  # RGBA, or a keyword such as "none" and "currentcolor".


class Length(NamedTuple):
    number: float
    unit: str = ""  # Empty for pixels, and else one of _RELATIVE.


class Link(NamedTuple):
    address: str
    fallback: Color = "none"


def _quantity(text: str) -> tuple[float, str]:
    if not (match := _QUANTITY.fullmatch(text.strip())) or not math.isfinite(float(match[1])):
        raise ValueError(text)
    return float(match[1]), match[2].lower()


def _scaled(text: str, units: dict[str, float]) -> float:
    value, unit = _quantity(text)
    if unit not in units:
        raise ValueError(text)
    return value * units[unit]


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def number(text: str) -> float:
    return _scaled(text, {"": 1})


def angle(text: str) -> float:
    """In radians."""
    return _scaled(text, _RADIANS)


def factor(text: str) -> float:
    return _scaled(text, {"": 1, "%": 0.01})


def fraction(text: str) -> float:
    return min(max(factor(text), 0.0), 1.0)


def length(text: str) -> Length:
    value, unit = _quantity(text)
    if unit in _RELATIVE:
        return Length(value, unit)
    if unit not in _PIXELS:
        raise ValueError(text)
    return Length(value * _PIXELS[unit])


def keyword(*choices: str) -> Callable[[str], str]:
    spellings = {choice.lower(): choice for choice in choices}

    def parse(text: str) -> str:
        if (word := text.strip().lower()) not in spellings:
            raise ValueError(text)
        return spellings[word]

    return parse


def color(text: str) -> Color:
    # An ICC colour follows the sRGB colour that stands in for it.
    token = tinycss2.parse_one_component_value(text.split("icc-color(")[0], skip_comments=True)
    try:
        found = color4.parse_color(token)
        if found == "currentcolor":
            return "currentcolor"
        if found is not None and found.space == "hsl":
            hue, *shares = (each or 0 for each in found.coordinates)
            found = color4.Color("hsl", [hue, *(min(max(x, 0), 100) for x in shares)], found.alpha)
        if found is not None:
            return tuple(min(max(each, 0.0), 1.0) for each in found.to("srgb"))
    except (NotImplementedError, AttributeError, ArithmeticError):  # Such as lab(), and color().
        pass
    raise ValueError(text)


def paint(text: str) -> Color | Link:
    if text.lower() in ("none", "context-fill", "context-stroke"):
        return text.lower()
    if not (match := _LINK.fullmatch(text)):
        return color(text)
    rest = match[2].strip()
    return Link(match[1].strip("'\"").strip(), "none" if rest in ("", "none") else color(rest))


def link(text: str) -> Link | None:
    if text.lower() == "none":
        return None
    if not (match := _LINK.fullmatch(text)) or match[2]:
        raise ValueError(text)
    return Link(match[1].strip("'\"").strip())
