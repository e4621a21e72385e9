"""Path data, as cubic curves. A point is the complex number x + iy."""

import cmath
import math
import re
from typing import NamedTuple

import numpy as np

from tf_glrender._files.svg.chains import CLOSED, OPEN, Chain
from tf_glrender._files.svg.reading.values import NUMBER

_TOKEN = re.compile(rf"{NUMBER}|[^\s,]")
_ARGUMENTS = {"m": 2, "l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7, "z": 0}
_FLAGS = (3, 4)  # Among an arc's arguments.


class Geometry(NamedTuple):
    chain: Chain
    vertices: list[int]  # The points at which a command ends, where markers stand.


class Pen:
    """Collects contours. A move alone makes none."""

    def __init__(self) -> None:
        self.here = self._first = 0j
        self._points: list[complex] = []
        self._starts: dict[int, int] = {}
        self._vertices: list[int] = []
        self._start: int | None = None  # Of the contour that is being drawn.

    def geometry(self) -> Geometry | None:
        if not self._points:
            return None
        starts = np.zeros(len(self._points), np.uint8)
        starts[list(self._starts)] = list(self._starts.values())
        points = np.array(self._points, complex).view(float).reshape(-1, 2)
        return Geometry(Chain(points, starts), self._vertices)

    def move(self, point: complex) -> None:
        self.here = self._first = point
        self._start = None

    def cubic(self, first: complex, second: complex, end: complex, is_vertex: bool = True) -> None:
        if self._start is None:
            self._start = len(self._points)
            self._starts[self._start] = OPEN
            self._vertices.append(self._start)
            self._points.append(self.here)
        self._points += (first, second, end)
        self.here = end
        if is_vertex:
            self._vertices.append(len(self._points) - 1)

    def line(self, end: complex) -> None:
        third = (end - self.here) / 3
        self.cubic(self.here + third, end - third, end)

    def quadratic(self, control: complex, end: complex) -> None:
        self.cubic((self.here + 2 * control) / 3, (end + 2 * control) / 3, end)

    def close(self) -> None:
        if self._start is None and self._points and self._points[-1] == self.here:
            return
        if self._start is None or not cmath.isclose(self.here, self._first, rel_tol=1e-12):
            self.line(self._first)
        assert self._start is not None
        self._points[-1] = self._first
        if any(point != self._first for point in self._points[self._start :]):
            self._starts[self._start] = CLOSED  # A dot stays open, to get its caps.
        self.move(self._first)

    def arc(self, radii: complex, tilt: float, is_large: bool, sweeps: bool, end: complex) -> None:
        """By the implementation notes of SVG, in the space where the ellipse is the unit circle."""
        rx, ry, axis = abs(radii.real), abs(radii.imag), cmath.rect(1, math.radians(tilt))
        if end == self.here:
            return
        half = (end - self.here) / 2 / axis
        half = complex(half.real / rx, half.imag / ry) if rx and ry else 0
        if not 1e-12 < (sine := abs(half)) < math.inf:
            return self.line(end)
        if sine > 1:
            rx, ry, half, sine = rx * sine, ry * sine, half / sine, 1
        center = half * 1j * math.sqrt(1 - sine**2) / sine * (1 if is_large != sweeps else -1)
        angle = 2 * (math.pi - math.asin(sine) if is_large else math.asin(sine))
        count = math.ceil(angle / (math.pi / 2) - 1e-6) or 1
        step = angle / count * (1 if sweeps else -1)
        middle, turn, handle = (
            (self.here + end) / 2,
            cmath.rect(1, step),
            4j / 3 * math.tan(step / 4),
        )

        def place(spoke: complex) -> complex:
            return middle + axis * complex((center + spoke).real * rx, (center + spoke).imag * ry)

        spoke = -half - center
        for left in reversed(range(count)):
            first, spoke = place(spoke * (1 + handle)), spoke * turn
            self.cubic(first, place(spoke * (1 - handle)), place(spoke) if left else end, not left)


def trace(data: str, pen: Pen) -> bool:
    """Draw up to the first error, as SVG does, and return whether there was none."""
    tokens = _TOKEN.findall(data)[::-1]
    command = previous = ""
    control = 0j
    while tokens:
        if tokens[-1].lower() in _ARGUMENTS:
            command = tokens.pop()
        elif previous in ("", "z"):
            return False
        elif previous == "m":
            command = "l" if command == "m" else "L"
        kind = command.lower()
        numbers = _arguments(tokens, kind)
        if numbers is None or (not previous and kind != "m"):
            return False
        base = pen.here if command == kind else 0j
        points = [base + complex(*numbers[at : at + 2]) for at in range(0, len(numbers), 2)]
        if kind in "st":  # A smooth curve mirrors only a curve of its own degree.
            mirrors = previous in ("cs" if kind == "s" else "qt")
            points.insert(0, 2 * pen.here - control if mirrors else pen.here)
        if kind == "m":
            pen.move(points[0])
        elif kind == "l":
            pen.line(points[0])
        elif kind == "h":
            pen.line(complex(base.real + numbers[0], pen.here.imag))
        elif kind == "v":
            pen.line(complex(pen.here.real, base.imag + numbers[0]))
        elif kind in "cs":
            pen.cubic(points[0], control := points[1], points[2])
        elif kind in "qt":
            pen.quadratic(control := points[0], points[1])
        elif kind == "a":
            rx, ry, tilt, is_large, sweeps, x, y = numbers
            pen.arc(complex(rx, ry), tilt, bool(is_large), bool(sweeps), base + complex(x, y))
        else:
            pen.close()
        previous = kind
    return True


def _arguments(tokens: list[str], kind: str) -> list[float] | None:
    numbers = []
    try:
        for place in range(_ARGUMENTS[kind]):
            token = tokens.pop()
            if kind == "a" and place in _FLAGS:  # A flag needs no space after it.
                tokens += [token[1:]] if token[1:] else []
                token = str("01".index(token[0]))
            numbers.append(float(token))
    except (IndexError, ValueError):
        return None
    return numbers if abs(sum(numbers)) < 1e300 else None
