"""A slow rasterizer in float64 NumPy, and finite differences. It shares nothing with the package.

It intersects each pixel's ray with each triangle by solving a linear system, so it needs no
clipping: a hit counts if it lies inside the view volume.
"""

from typing import NamedTuple

import numpy as np


class Hits(NamedTuple):
    triangle_id: np.ndarray
    barycentrics: np.ndarray
    depth: np.ndarray


def _rays(size, right=0.0, down=0.0):
    """[H,W,3]: (x, y, w) of the pixel centres, moved by a number of pixels."""
    rows, columns = np.indices(size) + 0.5
    x, y = 2 * (columns + right) / size[1] - 1, 1 - 2 * (rows + down) / size[0]
    return np.stack([x, y, np.ones(size)], -1)


def _intersect(corners, rays):
    """Return the weights and z / w of the hit, and whether it lies in front of the camera."""
    weights = np.linalg.solve(corners[..., [0, 1, 3]].swapaxes(-1, -2), rays[..., None])[..., 0]
    total = weights.sum(-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return weights / total, (weights * corners[..., 2]).sum(-1), (weights >= 0).all(-1)


def visible_triangles(positions, triangles, size, cull="none", right=1e-7, down=1e-10):
    """[H,W]. The default nudge, far right and a little down, is the top-left rule."""
    ids, nearest = np.full(size, -1), np.full(size, np.inf)
    rays = _rays(size, right, down)
    for index, triangle in enumerate(np.asarray(triangles)):
        corners = np.asarray(positions, np.float64)[triangle]
        if triangle.min() < 0 or not np.isfinite(corners).all():
            continue
        area = np.linalg.det(corners[:, [0, 1, 3]])
        if abs(area) < 1e-14 or cull == ("front" if area > 0 else "back"):
            continue
        _, depth, inside = _intersect(corners, rays)
        wins = inside & (np.abs(depth) <= 1) & (depth < nearest)
        ids[wins], nearest[wins] = index, depth[wins]
    return ids


def is_clear_cut(positions, triangles, size, cull="none"):
    """[H,W]: the pixels that snapping vertices to 1/256 of a pixel cannot give to another."""
    nudges = [(x, y) for x in (-0.02, 0.02) for y in (-0.02, 0.02)]
    ids = np.stack([visible_triangles(positions, triangles, size, cull, *n) for n in nudges])
    return (ids == ids[0]).all(0)


def resolve(positions, triangles, triangle_id, right=0.0, down=0.0):
    """Barycentrics and depth, for a given choice of triangle at each pixel."""
    covered = triangle_id >= 0
    corners = np.asarray(positions, np.float64)[np.asarray(triangles)[triangle_id[covered]]]
    barycentrics, depth = np.zeros((*triangle_id.shape, 3)), np.ones(triangle_id.shape)
    barycentrics[covered], depth[covered], _ = _intersect(
        corners, _rays(covered.shape, right, down)[covered]
    )
    return Hits(triangle_id, barycentrics, depth)


def rasterize(positions, triangles, size, cull="none"):
    return resolve(positions, triangles, visible_triangles(positions, triangles, size, cull))


def interpolate(attributes, triangles, hits):
    corners = np.asarray(attributes, np.float64)[np.asarray(triangles)[hits.triangle_id]]
    return np.einsum("hwk,hwkc->hwc", hits.barycentrics, corners)


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def finite_differences(function, point, step=1e-6):
    """The gradient of a scalar function, by central differences."""
    point = np.asarray(point, np.float64)
    steps = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + s) - function(point - s)) / (2 * step) for s in steps]
    return np.reshape(slopes, point.shape)
