"""Cuts polygons into triangles that cover them exactly, and keep their winding."""

from itertools import pairwise

import numpy as np


def triangulate(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return [T,3] indices into `points`, in the order of the polygons.

    `points` [N,3] lists the corners of one polygon after another, and `sizes` counts them.
    A polygon of n corners gives n - 2 triangles, and none if n < 3.
    """
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    firsts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(sizes)), counts)
    second = starts[owner] + 1 + np.arange(len(owner)) - firsts[owner]
    triangles = np.stack([starts[owner], second, second + 1], axis=-1)
    if not (sizes > 3).any():
        return triangles

    # A fan is right unless one of its triangles faces away from the polygon as a whole.
    a, b, c = points[triangles.T].astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        areas = np.cross(b - a, c - a)
        normals = np.stack([np.bincount(owner, each, len(sizes)) for each in areas.T], axis=-1)
        folded = np.sum(areas * normals[owner], axis=-1) < 0
    for index in np.unique(owner[folded]):
        corners = points[starts[index] :][: sizes[index]]
        ears = _clip_ears(_flatten(corners, normals[index]))
        triangles[firsts[index] :][: counts[index]] = starts[index] + np.array(ears)
    return triangles


def _flatten(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Return complex numbers that run counter-clockwise. Dropping an axis rounds nothing."""
    axis = np.abs(normal).argmax()
    x, y = points[:, [(axis + 1) % 3, (axis + 2) % 3]].astype(np.float64).T
    return x + 1j * y * np.sign(normal[axis])


def _clip_ears(points: np.ndarray) -> list[tuple[int, int, int]]:
    left = list(range(len(points)))
    triangles = []
    at = misses = 0
    while 3 < len(left) > misses:
        at %= len(left)
        ear = left[at - 1], left[at], left[(at + 1) % len(left)]
        if _is_ear(points, *points[list(ear)]):
            triangles.append(ear)
            del left[at]
            misses = 0
        else:
            misses += 1
        at += 1
    # Only a polygon that crosses itself runs out of ears.
    return triangles + [(left[0], b, c) for b, c in pairwise(left[1:])]


def _is_ear(points: np.ndarray, a: complex, b: complex, c: complex) -> bool:
    turn = ((b - a).conjugate() * (c - a)).imag
    if turn <= 0:
        return turn == 0
    # The bridge to a hole visits its ends twice, and those copies do not block an ear.
    inside = (points != a) & (points != b) & (points != c)
    for start, end in ((a, b), (b, c), (c, a)):
        inside &= ((end - start).conjugate() * (points - start)).imag >= 0
    return not inside.any()
