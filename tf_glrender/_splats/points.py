"""Turns a point cloud into Gaussians that training can start from."""

import math
import numbers
from typing import Any

import numpy as np

_LABEL = "Splats.from_points"
_NEIGHBOURS = 3


def choose_points(points: Any, colors: Any, count: Any, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return at most `count` of the finite points [N,3], and their colours [N,C], in float32."""
    points, colors = _as_array("points", points), _as_array("colors", colors)
    if points.shape == (0,):
        points = points.reshape(0, 3)
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"{_LABEL}: points must have shape [N, 3], got {list(points.shape)}")
    if colors.dtype == np.uint8:
        colors = colors / 255
    elif colors.dtype.kind != "f" and colors.max(initial=0) > 1:
        raise TypeError(
            f"{_LABEL}: colors must be uint8, or floats from 0 to 1, got {colors.dtype} up to "
            f"{colors.max()}; divide by 255"
        )
    if colors.ndim > 2 or (colors.ndim == 2 and len(colors) != len(points)):
        raise ValueError(
            f"{_LABEL}: colors must be a number, [C] or [{len(points)}, C], got shape "
            f"{list(colors.shape)}"
        )
    colors = np.broadcast_to(colors, (len(points), colors.shape[-1] if colors.ndim else 3))
    with np.errstate(over="ignore"):
        points, colors = points.astype(np.float32), colors.astype(np.float32)
    kept = np.flatnonzero(np.isfinite(points).all(-1) & np.isfinite(colors).all(-1))
    if count is not None and len(kept) > count:
        kept = np.sort(np.random.default_rng(seed).choice(kept, count, replace=False))
    return points[kept], colors[kept]


def check_options(count: Any, degree: Any, opacity: Any, scale: Any) -> None:
    if count is not None and not (isinstance(count, numbers.Integral) and int(count) >= 0):
        raise ValueError(f"{_LABEL}: count must be an int of at least 0, or None, got {count!r}")
    if degree is not None and not (isinstance(degree, numbers.Integral) and degree in range(4)):
        raise ValueError(f"{_LABEL}: degree must be 0, 1, 2, 3 or None, got {degree!r}")
    if not (isinstance(opacity, numbers.Real) and 0 < float(opacity) <= 1):
        raise ValueError(f"{_LABEL}: opacity must be over 0 and at most 1, got {opacity!r}")
    if not (isinstance(scale, numbers.Real) and 0 < float(scale) < math.inf):
        raise ValueError(f"{_LABEL}: scale must be a positive number, got {scale!r}")


def spacing(points: np.ndarray) -> np.ndarray:
    """Return [N], the root mean square of each point's distances to the nearest other places."""
    from scipy.spatial import KDTree

    # Duplicates would get no size, and a tree searches a heap of them in quadratic time.
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    if len(places) < 2:
        return np.ones(len(points), np.float32)
    distances, _ = KDTree(places).query(places, min(_NEIGHBOURS + 1, len(places)), workers=-1)
    return np.sqrt(np.mean(distances[:, 1:] ** 2, -1))[place_of.reshape(-1)].astype(np.float32)


def padded(values: np.ndarray, count: int | None) -> np.ndarray:
    """Append rows of zeros, up to `count`."""
    missing = 0 if count is None else count - len(values)
    return np.pad(values.astype(np.float32), [(0, missing)] + [(0, 0)] * (values.ndim - 1))


def _as_array(name: str, value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{_LABEL}: {name} must be an array of numbers, got {type(value).__name__}")
    return array
