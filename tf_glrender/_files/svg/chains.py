"""Contours of cubic Bézier curves, in the form that `Paths` takes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tf_glrender._files.svg import matrices

OPEN, CLOSED = 1, 2


class Chain(NamedTuple):
    """Each contour has 3S + 1 points, with S at least 1. A closed one ends where it starts."""

    points: np.ndarray  # [P,2]
    starts: np.ndarray  # [P] uint8: OPEN or CLOSED where a contour starts, and else 0.

    def moved(self, matrix: np.ndarray) -> "Chain":
        return Chain(matrices.apply(matrix, self.points), self.starts)

    def contours(self) -> Iterator[tuple[slice, bool]]:
        """Yield the points of each, and whether it is closed."""
        for first, end in pairwise([*np.flatnonzero(self.starts).tolist(), len(self.starts)]):
            yield slice(first, end), bool(self.starts[first] == CLOSED)

    def curves(self) -> np.ndarray:
        """[S,4,2] of all contours."""
        return np.concatenate([curves_of(self.points[part]) for part, _ in self.contours()])


def joined(chains: Sequence[Chain]) -> Chain:
    return Chain(*map(np.concatenate, zip(*chains, strict=True)))


def contour(points: np.ndarray, is_closed: bool) -> Chain:
    starts = np.zeros(len(points), np.uint8)
    starts[0] = CLOSED if is_closed else OPEN
    return Chain(points, starts)


def straight(corners: np.ndarray) -> np.ndarray:
    """[S+1,D] corners -> the [3S+1,D] points of the lines between them."""
    steps = np.diff(corners, axis=0)[:, None] * [[0], [1 / 3], [2 / 3]]
    return np.concatenate(
        [(corners[:-1, None] + steps).reshape(-1, corners.shape[1]), corners[-1:]]
    )


def polygon(corners: np.ndarray) -> Chain:
    return contour(straight(np.concatenate([corners, corners[:1]])), is_closed=True)


UNIT_SQUARE = polygon(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))


def curves_of(points: np.ndarray) -> np.ndarray:
    """[3S+1,D] -> [S,4,D]."""
    return points[np.arange(0, len(points) - 1, 3)[:, None] + np.arange(4)]


def blossom(curves: np.ndarray, *times: np.ndarray) -> np.ndarray:
    """De Casteljau's steps with a time for each. [...,4,D] -> [...,D]."""
    for time in times:
        curves = curves[..., :-1, :] + time[..., None, None] * np.diff(curves, axis=-2)
    return curves[..., 0, :]


def flattened(points: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners of chords that stay near a contour, and which of them end a curve."""
    curves = curves_of(points)
    bends = np.linalg.norm(np.diff(curves, 2, axis=1), axis=-1).max(1)
    counts = np.nan_to_num(np.ceil(np.sqrt(0.75 * bends / tolerance)))  # Wang's formula.
    counts = np.clip(counts, 1, 256).astype(int)
    index, steps = spread_out(counts)
    corners = blossom(curves[index], *[steps / counts[index]] * 3)
    return np.concatenate([corners, points[-1:]]), np.append(steps == 0, True)


def spread_out(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[2, 3] -> [0, 0, 1, 1, 1] and [0, 1, 0, 1, 2]."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def bounds(chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest and the highest (x, y) on the curves themselves."""
    curves = chain.curves().transpose(0, 2, 1)[..., None]  # Each axis turns at times of its own.
    a, half_b, c = (np.diff(curves[..., 0], order)[..., 0] for order in (3, 2, 1))
    with np.errstate(all="ignore"):
        q = -(half_b + np.copysign(np.sqrt(half_b**2 - a * c), half_b))
        times = np.clip(np.nan_to_num([q / a, c / q, 0 * c, 0 * c + 1]), 0, 1)
    values = blossom(curves, *[times] * 3)[..., 0]
    return values.min((0, 1)), values.max((0, 1))


def area(corners: np.ndarray) -> float:
    """Of a polygon. It is positive if that turns from +x toward +y."""
    x, y = (corners - corners[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2
