"""Affine maps of the plane, as [3,3] arrays that act on columns (x, y, 1)."""

import math

import numpy as np

Box = tuple[float, float, float, float]  # Left, top, width and height.

IDENTITY = np.eye(3)


def affine(a: float, b: float, c: float, d: float, e: float, f: float) -> np.ndarray:
    """In the order of SVG's matrix()."""
    return np.array([[a, c, e], [b, d, f], [0.0, 0.0, 1.0]])


def translation(x: float, y: float) -> np.ndarray:
    return affine(1, 0, 0, 1, x, y)


def scaling(x: float, y: float) -> np.ndarray:
    return affine(x, 0, 0, y, 0, 0)


def rotation(radians: float) -> np.ndarray:
    cosine, sine = math.cos(radians), math.sin(radians)
    return affine(cosine, sine, -sine, cosine, 0, 0)


def onto(box: Box) -> np.ndarray:
    """From the unit square to the box."""
    return affine(box[2], 0, 0, box[3], box[0], box[1])


def apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def is_invertible(matrix: np.ndarray) -> bool:
    (a, c), (b, d) = matrix[:2, :2].tolist()
    return 0 < abs(a * d - b * c) < math.inf
