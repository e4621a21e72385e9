"""The area of a stroke as polygons, which the nonzero rule fills.

Each chord of the centre line adds a quadrilateral, and each join and cap a wedge, all turning the
same way. Their shared edges cancel, which leaves one side there and the other side back.
"""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from tf_glrender._files.svg import chains
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import Stroke

# A place on the centre line, the half width there, and whether two curves meet in it.
_Station = tuple[complex, float, bool]


def outline(chain: Chain, stroke: Stroke, tolerance: float) -> list[np.ndarray]:
    """Return [P,2] corners for each polygon. The pen must be invertible."""
    tolerance /= float(np.linalg.norm(stroke.pen, 2))
    widths = stroke.width if stroke.point_widths is None else stroke.point_widths
    radii = np.broadcast_to(np.divide(widths, 2), len(chain.points))
    spine = np.column_stack([chain.points @ np.linalg.inv(stroke.pen).T, radii])
    rings = []
    for part, is_closed in chain.contours():
        rows, is_corner = chains.flattened(spine[part], tolerance / 4)
        is_new = np.append(True, np.hypot(*np.diff(rows[:, :2], axis=0).T) > tolerance * 1e-6)
        stations = [
            (complex(x, y), max(radius, 0.0), corner)
            for (x, y, radius), corner in zip(rows[is_new].tolist(), is_corner[is_new], strict=True)
        ]
        sides = [
            list(_side(each, is_closed, stroke, tolerance)) for each in (stations, stations[::-1])
        ]
        rings += sides if is_closed and len(stations) > 1 else [sides[0] + sides[1]]
    return [np.array(ring).view(float).reshape(-1, 2) @ stroke.pen.T for ring in rings]


def _side(
    stations: list[_Station], is_closed: bool, stroke: Stroke, tolerance: float
) -> Iterator[complex]:
    """Yield one side, and the cap at its end."""
    if len(stations) == 1:
        center, radius, _ = stations[0]
        for way in (1, -1):
            yield from (center + radius * way * x for x in _cap(stroke.cap, radius, tolerance))
        return
    steps = np.diff([station[0] for station in stations]).tolist()
    if not is_closed:
        yield stations[0][0] - 1j * stations[0][1] * steps[0] / abs(steps[0])
    for index in range(0 if is_closed else 1, len(steps)):
        center, radius, is_corner = stations[index]
        before, after = steps[index - 1], steps[index]
        normal, turn = -1j * radius * before / abs(before), cmath.phase(after / before)
        cosine = math.cos(turn / 2)
        join = stroke.join if is_corner else "round"
        has_room = turn > 0 or 2 * radius * math.tan(-turn / 2) < min(abs(before), abs(after))
        is_slight = has_room and radius * (1 - cosine) < tolerance * cosine
        if is_slight:
            rim = [cmath.rect(1 / cosine, turn / 2)]
        elif turn < 0:
            rim = [1, 0, cmath.rect(1, turn)]
        elif join == "miter" and cosine * stroke.miter_limit >= 1:
            rim = [1, cmath.rect(1 / cosine, turn / 2), cmath.rect(1, turn)]
        else:
            rim = _arc(turn, radius, tolerance) if join == "round" else [1, cmath.rect(1, turn)]
        yield from (center + normal * each for each in rim)
    if not is_closed:
        center, radius, _ = stations[-1]
        normal = -1j * radius * steps[-1] / abs(steps[-1])
        yield from (center + normal * each for each in _cap(stroke.cap, radius, tolerance))


def _cap(cap: str, radius: float, tolerance: float) -> list[complex]:
    """From 1 toward -1, where the other side starts."""
    if cap == "round":
        return _arc(math.pi, radius, tolerance)[:-1]
    return [1, 1 + 1j, -1 + 1j] if cap == "square" else [1]


def _arc(angle: float, radius: float, tolerance: float) -> list[complex]:
    count = math.ceil(min(angle * math.sqrt(radius / (8 * tolerance)), 256)) + 1
    return [cmath.rect(1, angle * step / count) for step in range(count + 1)]
