"""Transform lists, in SVG's syntax and in CSS's, and the maps that viewports make."""

import math
import re
from collections.abc import Callable

import numpy as np

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.matrices import Box
from tf_glrender._files.svg.reading import values
from tf_glrender._files.svg.reading.values import Length

# A translation may be relative to what is known only where it is used.
Steps = tuple[np.ndarray | tuple[Length, Length], ...]

_FUNCTION = re.compile(r"[\s,]*([a-z]+)\s*\(([^()]*)\)")
_ARGUMENT = re.compile(rf"{values.NUMBER}(?:[a-z]+|%)?|[^\s,]")
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
_ALIGNMENT = re.compile(r"(?:defer\s+)?(?:none|x(Min|Mid|Max)Y(Min|Mid|Max))(?:\s+(meet|slice))?")
_SHARES = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}
_ZERO = Length(0.0)


def steps(text: str) -> Steps:
    text, at, found = text.lower().rstrip(" \t\n,"), 0, []
    while at < len(text) and text != "none":
        if not (match := _FUNCTION.match(text, at)):
            raise ValueError(text)
        at = match.end()
        found.append(_step(match[1], _ARGUMENT.findall(match[2])))
    return tuple(found)


def _step(name: str, arguments: list[str]) -> np.ndarray | tuple[Length, Length]:
    match name, *arguments:
        case "matrix", _, _, _, _, _, _:
            return matrices.affine(*map(values.number, arguments))
        case "translate", x, y:
            return values.length(x), values.length(y)
        case "translate" | "translatex", x:
            return values.length(x), _ZERO
        case "translatey", y:
            return _ZERO, values.length(y)
        case ("scale", _) | ("scale", _, _):
            return matrices.scaling(values.factor(arguments[0]), values.factor(arguments[-1]))
        case "scalex", x:
            return _step("scale", [x, "1"])
        case "scaley", y:
            return _step("scale", ["1", y])
        case "rotate", angle:
            return matrices.rotation(values.angle(angle))
        case "rotate", angle, x, y:
            center = np.array([values.number(x), values.number(y)])
            return about(matrices.rotation(values.angle(angle)), *center)
        case "skew", x, y:
            return matrices.affine(1, math.tan(values.angle(y)), math.tan(values.angle(x)), 1, 0, 0)
        case "skew" | "skewx", x:
            return _step("skew", [x, "0"])
        case "skewy", y:
            return _step("skew", ["0", y])
    raise ValueError(name)


def product(all_steps: Steps, pixels: Callable[[Length, int], float]) -> np.ndarray:
    """`pixels` resolves a length along an axis."""
    matrix = matrices.IDENTITY
    for step in all_steps:
        if isinstance(step, tuple):
            step = matrices.translation(pixels(step[0], 0), pixels(step[1], 1))
        matrix = matrix @ step
    return matrix


def about(matrix: np.ndarray, x: float, y: float) -> np.ndarray:
    return matrices.translation(x, y) @ matrix @ matrices.translation(-x, -y)


def origin(text: str) -> tuple[Length, Length]:
    x, y, *_ = [*text.lower().split(), "center"]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x
    return values.length(_SIDES.get(x, x)), values.length(_SIDES.get(y, y))


def view_box(text: str) -> Box:
    left, top, width, height = map(values.number, _ARGUMENT.findall(text))
    if width < 0 or height < 0:
        raise ValueError(text)
    return left, top, width, height


def alignment(text: str) -> tuple[float, float, str]:
    """Return the shares of the spare room that go left and above, and "meet", "slice" or "none"."""
    if not (match := _ALIGNMENT.fullmatch(text)):
        raise ValueError(text)
    return (
        (_SHARES[match[1]], _SHARES[match[2]], match[3] or "meet") if match[1] else (0, 0, "none")
    )


def fitting(view: Box, port: Box, align: tuple[float, float, str]) -> np.ndarray:
    """From a view box to its viewport. It is singular if either is empty."""
    if min(*view[2:], *port[2:]) <= 0:
        return matrices.scaling(0, 0)
    scale = np.divide(port[2:], view[2:])
    if align[2] != "none":
        scale[:] = scale.min() if align[2] == "meet" else scale.max()
    shift = port[:2] - scale * view[:2] + (port[2:] - scale * view[2:]) * align[:2]
    return matrices.affine(scale[0], 0, 0, scale[1], *shift)
