"""Contours of cubic Bézier curves, and their dashes."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import svgelements

_SAMPLES = 64
_THIRDS = np.linspace(0, 1, 4)[:, None]


class Contour(NamedTuple):
    curves: np.ndarray  # [S,4,2]. Each starts where the one before it ends.
    closed: bool

    def points(self) -> np.ndarray:
        """[3S+1,2], as `Paths` takes them."""
        return np.concatenate([self.curves[0, :1], self.curves[:, 1:].reshape(-1, 2)])


def _as_cubics(segment: Any) -> list[np.ndarray]:
    def points(*items: Any) -> np.ndarray:
        return np.array([(item.x, item.y) for item in items], float)

    if isinstance(segment, svgelements.Arc) and segment.sweep:
        return [cubic for part in segment.as_cubic_curves() for cubic in _as_cubics(part)]
    if isinstance(segment, svgelements.CubicBezier):
        return [points(segment.start, segment.control1, segment.control2, segment.end)]
    start, end = points(segment.start, segment.end)
    if isinstance(segment, svgelements.QuadraticBezier):
        (control,) = points(segment.control)
        return [np.array([start, (start + 2 * control) / 3, (end + 2 * control) / 3, end])]
    return [start + _THIRDS * (end - start)]


def contours_of(segments: Iterable[Any]) -> Iterator[Contour]:
    """Convert svgelements' segments. A move alone is no contour."""
    curves: list[np.ndarray] = []
    for segment in segments:
        is_move = isinstance(segment, svgelements.Move)
        if not is_move:
            curves += _as_cubics(segment)
        if curves and (is_move or isinstance(segment, svgelements.Close)):
            yield Contour(np.array(curves), closed=not is_move)
            curves = []
    if curves:
        yield Contour(np.array(curves), closed=False)


def _blossom(curves: np.ndarray, *times: np.ndarray) -> np.ndarray:
    """De Casteljau's steps with a time for each. [...,4,2] -> [...,2]."""
    for time in times:
        curves = curves[..., :-1, :] + time[..., None, None] * np.diff(curves, axis=-2)
    return curves[..., 0, :]


class Ruler:
    """Finds the parts of a contour by their distance along it."""

    def __init__(self, contour: Contour) -> None:
        self._contour = contour
        count = len(contour.curves)
        self._times = np.linspace(0, count, count * _SAMPLES + 1)
        index = np.minimum(self._times.astype(int), count - 1)
        points = _blossom(contour.curves[index], *[self._times - index] * 3)
        self._distances = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=-1)])
        self.length = float(self._distances[-1])

    def _part(self, begin: float, end: float) -> np.ndarray:
        first, last = np.interp([begin, end], self._distances, self._times)
        lowest = min(int(first), len(self._contour.curves) - 1)
        index = np.arange(lowest, max(int(np.ceil(last)), lowest + 1))
        a, b = np.clip(first - index, 0, 1), np.clip(last - index, 0, 1)
        curves = self._contour.curves[index]
        return np.stack([_blossom(curves, *[a] * (3 - i), *[b] * i) for i in range(4)], axis=-2)

    def dashes(self, pattern: np.ndarray, offset: float, shortest: float) -> list[Contour]:
        """Cut it by an even number of lengths, on and off in turn.

        A dash of no length is given `shortest`, so that its caps have a direction.
        """
        period = pattern.sum()
        edges = np.cumsum([0, *pattern])[:-1].reshape(-1, 2) - offset % period
        spans = (edges + period * np.arange(self.length // period + 2)[:, None, None]).reshape(
            -1, 2
        )
        spans = spans[(spans[:, 0] < self.length) & ((spans[:, 1] > 0) | (spans[:, 0] == 0))]
        if not self.length or (len(spans) == 1 and spans[0, 0] <= 0 and spans[0, 1] >= self.length):
            return [self._contour]
        parts = [self._part(a, max(b, a + shortest)) for a, b in spans if b > a or shortest]
        wraps = len(parts) > 1 and spans[0, 0] <= 0 < spans[0, 1] and spans[-1, 1] >= self.length
        if self._contour.closed and wraps:
            parts[0] = np.concatenate([parts.pop(), parts[0]])
        return [Contour(part, closed=False) for part in parts]
