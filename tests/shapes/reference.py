"""Exact coverage from Shapely's geometry, and blending in NumPy."""

import functools

import numpy as np
import shapely


def _winding(contours, x, y):
    total = 0
    for contour in contours:
        (x0, y0), (x1, y1) = (contour - (x, y)).T, (np.roll(contour, -1, 0) - (x, y)).T
        total += np.arctan2(x0 * y1 - x1 * y0, x0 * x1 + y0 * y1).sum()
    return round(total / (2 * np.pi))


def fill(contours, rule="nonzero"):
    """The region inside closed contours, each [P,2]."""
    contours = [np.asarray(contour, float) for contour in contours]
    lines = shapely.union_all(
        [shapely.LineString([*each, each[0]]) for each in contours], grid_size=1e-9
    )
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    windings = np.array([_winding(contours, *f.point_on_surface().coords[0]) for f in faces], int)
    return shapely.union_all(faces[(windings % 2 if rule == "evenodd" else windings) != 0])


def stroke(points, width, cap="butt", join="round", closed=False, miter_limit=4):
    """The union of a rectangle for each segment, and a piece for each join and cap."""
    points, radius = np.asarray(points, float), width / 2
    starts, ends = (points, np.roll(points, -1, 0)) if closed else (points[:-1], points[1:])
    along = radius * (ends - starts) / np.linalg.norm(ends - starts, axis=-1, keepdims=True)
    across = along[:, ::-1] * [1, -1]
    corners = [starts + across, ends + across, ends - across, starts - across]
    parts = list(np.stack(corners, 1))

    def fan(centre, first, angle):
        turns = np.exp(1j * np.linspace(0, angle, 200)) * complex(*first)
        return [centre, *(centre + np.stack([turns.real, turns.imag], -1))]

    for i in range(0 if closed else 1, len(starts)):
        angle = np.angle(complex(*along[i]) / complex(*along[i - 1]))
        a, b = np.sign(angle) * across[i - 1], np.sign(angle) * across[i]
        if join == "round":
            parts.append(fan(starts[i], a, angle))
        elif join == "miter" and np.cos(angle / 2) * miter_limit >= 1:
            parts.append(starts[i] + [0 * a, a, (a + b) / (1 + np.cos(angle)), b])
        else:
            parts.append(starts[i] + [0 * a, a, b])
    for end, out, side in [(points[0], -along[0], -across[0]), (points[-1], along[-1], across[-1])]:
        if not closed and cap == "round":
            parts.append(fan(end, side, np.pi))
        if not closed and cap == "square":
            parts.append(end + np.array([side, side + out, out - side, -side]))
    return shapely.union_all(
        [shapely.MultiPoint(part).convex_hull for part in parts], grid_size=1e-9
    )


def box(x, y, length, width, yaw):
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = (corners.real * length + 1j * corners.imag * width) / 2 * np.exp(1j * yaw)
    return shapely.Polygon(np.stack([x + corners.real, y + corners.imag], -1))


@functools.cache  # Each engine and mode asks again.
def coverage(region, size):
    rows, columns = np.indices(size)
    return shapely.area(
        shapely.intersection(shapely.box(columns, rows, columns + 1, rows + 1), region)
    )


def blend(how, below, value, amount):
    if how == "max":
        return np.where(amount > 0, np.maximum(below, amount * value), below)
    return below + amount * (value - below if how == "over" else value)
