"""Cuts polygons, strips and fans into triangles that cover them exactly, and keep their winding."""

import numpy as np

from tf_glrender._files.errors import RefusalError

# Clipping ears takes up to the square of this.
MOST_CONCAVE_CORNERS = 40_000


def fans(sizes: np.ndarray) -> np.ndarray:
    """Return [T,3] indices of corners, for fans of `sizes` corners that follow one another."""
    starts, places = _number_triangles(sizes)
    return np.stack([starts, starts + places + 1, starts + places + 2], axis=-1)


def strips(sizes: np.ndarray) -> np.ndarray:
    """Return the same for strips, whose every second triangle runs the other way."""
    starts, places = _number_triangles(sizes)
    first, is_odd = starts + places, places % 2
    return np.stack([first, first + 1 + is_odd, first + 2 - is_odd], axis=-1)


def triangulate(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return [T,3] indices into `points`, in the order of the polygons.

    `points` [N,3] lists the corners of one polygon after another, and `sizes` counts them.
    A polygon of n corners gives n - 2 triangles, and none if n < 3.
    """
    triangles = fans(sizes)
    if not (sizes > 3).any():
        return triangles

    # A fan is right unless one of its triangles faces away from the polygon as a whole.
    counts = np.maximum(sizes - 2, 0)
    owner = np.repeat(np.arange(len(sizes)), counts)
    a, b, c = points[triangles.T].astype(np.float64)
    areas = np.cross(b - a, c - a)
    normals = np.stack([np.bincount(owner, each, len(sizes)) for each in areas.T], axis=-1)
    folded = np.sum(areas * normals[owner], axis=-1) < 0
    concave = np.unique(owner[folded & np.isfinite(normals.sum(axis=-1))[owner]])
    if (most := sizes[concave].max(initial=0)) > MOST_CONCAVE_CORNERS:
        raise RefusalError(
            f"a concave face has {most:,} corners, and the bound is {MOST_CONCAVE_CORNERS:,}; "
            "export it as triangles"
        )
    starts, firsts = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    for index in concave:
        outline = _flatten(points[starts[index] :][: sizes[index]], normals[index])
        triangles[firsts[index] :][: counts[index]] = starts[index] + _clip_ears(outline)
    return triangles


def _number_triangles(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each triangle, return its run's first corner, and its place in that run."""
    counts = np.maximum(sizes - 2, 0)
    places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.cumsum(sizes) - sizes, counts), places


def _flatten(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Return [N,2] points that run counter-clockwise. Dropping an axis rounds nothing."""
    axis = np.abs(normal).argmax()
    kept = [(axis + 1) % 3, (axis + 2) % 3]
    return np.ascontiguousarray(points[:, kept if normal[axis] > 0 else kept[::-1]], np.float64)


def _clip_ears(outline: np.ndarray) -> np.ndarray:
    from mapbox_earcut import triangulate_float64

    count = len(outline)
    ears = triangulate_float64(outline, np.array([count], np.uint32)).reshape(-1, 3)
    if len(ears) == count - 2:
        return ears
    # Earcut drops corners that add no area. Empty triangles keep them as vertices.
    dropped = np.append(np.setdiff1d(np.arange(count), ears), 0)
    return np.concatenate([ears, np.resize(dropped, count)[:, None].repeat(3, axis=1)])[: count - 2]
