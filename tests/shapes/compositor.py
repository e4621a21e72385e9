"""A slow reference for `draw`: paints, blending and sheets in NumPy, one shape at a time.

Only the coverage of a single plain shape comes from `draw`, which test_coverage.py checks.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
import tensorflow as tf

import tf_glrender as glr
from tf_glrender._shapes.draw import draw as draw_plain
from tf_glrender._shapes.records import CHOICES

LUMINANCE = [0.2126, 0.7152, 0.0722]
SAMPLES = 8  # A side, in pixels where several shapes of a union meet.


class View(NamedTuple):
    size: tuple
    matrix: np.ndarray  # [3,3] to pixels.
    scene: int

    def read(self, value, rank):
        """A field of `rank` axes, or of one more, which is then B."""
        value = value.to_tensor() if isinstance(value, tf.RaggedTensor) else value
        value = np.asarray(value)
        value = value / 255 if value.dtype == np.uint8 and rank < 0 else value
        return value[self.scene % len(value)] if value.ndim > abs(rank) else value

    def pick(self, record, name, index, rank=0, default=None):
        """One shape's part of a field, which has `rank` axes."""
        if (value := getattr(record, name, None)) is None:
            return default
        is_color = name in ("value", "color", "outline", "colors")
        value = self.read(value, (rank + 1) * (-1 if is_color else 1))
        value = value[index % len(value), ...] if value.ndim > rank else value
        return CHOICES[name][value] if name in CHOICES and value.dtype.kind != "U" else value[()]

    def moved(self, transform):
        if transform is None:
            return self
        return self._replace(matrix=self.matrix @ np.vstack([self.read(transform, 2), [0, 0, 1]]))


def draw(shapes, size, *, channels, transform=None, background=0.0, scene=0):
    """Return [H,W,C] float64. Of fields with a batch axis, it takes `scene`."""
    view = View(tuple(size), np.eye(3), scene).moved(transform)
    image = np.zeros((*size, channels)) + view.read(background, -3)
    return paint(shapes, view, image)[0]


def listed(shapes):
    return [shapes] if hasattr(shapes, "_fields") else shapes


def paint(shapes, view, color):
    alpha = np.zeros_like(color)
    for item in listed(shapes):
        if isinstance(item, glr.Sheet):
            inner = view.moved(item.transform)
            own_color, own_alpha = paint(item.shapes, inner, np.zeros_like(color))
            weight = sheet_weight(item, inner)[..., None]
            color += weight * (own_color - own_alpha * color)
            alpha += weight * own_alpha * (1 - alpha)
        elif item.blend == "union":
            paint_union(list(coats(item, view)), view, color, alpha)
        else:
            for cover, part, value, opacity in coats(item, view):
                amount = (cover(1) * opacity)[..., None]
                below, covered = color[..., part], alpha[..., part]
                if item.blend == "over":
                    below += amount * (value - below)
                    covered += amount * (1 - covered)
                elif item.blend == "add":
                    below += amount * value
                else:
                    np.maximum(below, amount * value, out=below, where=amount > 0)
                    np.maximum(covered, amount, out=covered, where=amount > 0)
    return color, alpha


def paint_union(all_coats, view, color, alpha):
    for channel in range(color.shape[-1]):
        own = [coat for coat in all_coats if coat[1].start <= channel < coat[1].stop]
        total = amount = painted = 0
        for cover, part, value, opacity in own:
            coverage = cover(1)
            total, amount = total + coverage, amount + coverage * opacity
            painted = painted + coverage * opacity * value[..., channel - part.start]
        share = union([coat[0] for coat in own], view) / np.maximum(total, 1e-30)
        color[..., channel] += share * (painted - amount * color[..., channel])
        alpha[..., channel] += share * amount * (1 - alpha[..., channel])


def union(covers, view):
    """Sampled, and then held between the bounds that make it exact where one shape is alone."""
    each = np.array([np.zeros(view.size), *(cover(1) for cover in covers)])
    low, high = each.max(0), np.minimum(each.sum(0), 1)
    if np.allclose(low, high):
        return low
    inside = False
    for cover in covers:
        inside = inside | (cover(SAMPLES) > 0)
    sampled = inside.reshape(view.size[0], SAMPLES, view.size[1], SAMPLES).mean((1, 3))
    return np.clip(sampled, low, high)


def sheet_weight(sheet, view):
    weight = np.full(view.size, view.read(sheet.opacity, 0), float)
    if sheet.clip is not None:
        weight *= clip_coverage(sheet.clip, view)
    if sheet.mask is not None:
        weight *= paint(sheet.mask, view, np.zeros((*view.size, 4)))[0][..., :3] @ LUMINANCE
    return weight


def clip_coverage(shapes, view):
    groups = [item for item in shapes if not isinstance(item, glr.Sheet)]
    coverage = union([coat[0] for group in groups for coat in coats(group, view)], view)
    for sheet in (item for item in shapes if isinstance(item, glr.Sheet)):
        inner = view.moved(sheet.transform)
        own = clip_coverage(sheet.shapes, inner) * sheet_weight(sheet, inner)
        coverage = coverage + own * (1 - coverage)
    return coverage


def coats(group, view):
    """Yield (cover, channels, value, opacity) for each fill and each stroke, in painting order."""
    is_boxes = isinstance(group, glr.Boxes)
    geometry = group.boxes if is_boxes else group.points
    rank = 2 if is_boxes else 3
    if isinstance(geometry, tf.RaggedTensor):
        rows = geometry.to_list()
        rows = rows[view.scene % len(rows)] if geometry.shape.rank > rank else rows
    else:
        rows = view.read(geometry, rank)
    for index, row in enumerate(rows):
        row = np.array(row, float)[: view.pick(group, "lengths", index)]
        if not (view.pick(group, "valid", index) and len(row)):
            continue
        has_width = any(getattr(group, x, None) is not None for x in ("width", "point_widths"))
        steps = [("color", "opacity", view.pick(group, "stroked", index, default=has_width))]
        if getattr(group, "outline", None) is not None:
            steps = [("color", "opacity", False), ("outline", "outline_opacity", True)]
        for name, opacity_name, stroked in steps:
            if hasattr(getattr(group, name), "_fields"):
                value, opacity = gradient(getattr(group, name), index, view)
            else:
                plain = [view.pick(group, "value", index, default=1.0)]
                value, opacity = np.array(view.pick(group, name, index, 1, plain), ndmin=1), 1.0
            first = int(view.pick(group, "channel", index))
            cover = coverage_of(group, index, row, stroked, view)
            opacity = opacity * view.pick(group, opacity_name, index)
            yield cover, slice(first, first + value.shape[-1]), value, opacity


def coverage_of(group, index, row, stroked, view):
    """Return cover(scale): the area in each pixel at 1, and else samples that many times finer."""

    def pick(name, rank=0, default=None):
        return view.pick(group, name, index, rank, default)

    matrix = view.matrix
    starts = np.resize(pick("starts", 1, 0), len(row)).astype(np.uint8)
    style = {name: str(pick(name)) for name in ("cap", "join")}
    style |= {"miter_limit": pick("miter_limit"), "closed": bool(pick("closed"))}
    # A stroke is drawn where its pen is round.
    pen = np.eye(3)
    if stroked:
        in_pixels = pick("units") == "pixels"
        pen[:2, :2] = np.linalg.pinv(matrix[:2, :2]) if in_pixels else pick("pen", 2, np.eye(2))
        row, matrix = row @ np.linalg.pinv(pen[:2, :2]).T, matrix @ pen
    if isinstance(group, glr.Boxes):
        shape = glr.Boxes([row])
    elif not stroked:
        shape = type(group)([row], starts=[starts], fill_rule=str(pick("fill_rule")))
    elif (widths := pick("point_widths", 1)) is None:
        width = float(pick("width", default=1.0))
        shape = type(group)([row], starts=[starts], width=width, units="scene", **style)
    else:
        spine = np.column_stack([row, np.maximum(np.resize(widths, len(row)), 0) / 2])
        shape = swept(spine, starts, isinstance(group, glr.Paths), **style)

    def cover(scale):
        size, transform = [side * scale for side in view.size], matrix[:2] * scale
        return draw_plain(shape, size, transform=transform, antialias=scale == 1).numpy()[..., 0]

    return cover


def swept(spine, starts, is_curved, cap, join, miter_limit, closed):
    """The polygons of a stroke whose rows are (x, y, half width), by Shapely."""
    pieces, firsts = [], sorted({0, *np.flatnonzero(starts)})
    for first, contour in zip(firsts, np.split(spine, firsts[1:]), strict=True):
        is_loop = bool(closed or starts[first] == 2)
        if is_curved and len(contour) % 3 == 0:
            contour, is_loop = np.vstack([contour, contour[:1]]), True
        runs = list(pairwise(contour))
        if is_curved:
            t = np.linspace(0, 1, 65)[:, None]
            weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
            runs = [weights @ contour[at : at + 4] for at in range(0, len(contour) - 3, 3)]
        runs += [(contour[-1], contour[0])] * is_loop
        steps = [  # Each is its two centres, their radii, and the join at its start.
            (complex(*a[:2]), complex(*b[:2]), a[2], b[2], "round" if place else join)
            for run in runs
            for place, (a, b) in enumerate(pairwise(run))
            if not np.allclose(a[:2], b[:2], rtol=0, atol=1e-9)
        ]
        ways = [(b - a) / abs(b - a) for a, b, *_ in steps]
        for at, ((a, b, r, s, corner), way) in enumerate(zip(steps, ways, strict=True)):
            pieces.append([a + r * way * 1j, a - r * way * 1j, b + s * way * 1j, b - s * way * 1j])
            turn = np.angle(way / ways[at - 1]) if at or is_loop else 0
            rim = -np.sign(turn) * 1j * way * np.exp(-1j * turn * np.linspace(0, 1, 33))
            if corner == "miter" and np.cos(turn / 2) * miter_limit >= 1:
                rim[16] /= np.cos(turn / 2)
                pieces.append([a, *(a + r * rim[::16])])
            else:
                pieces.append([a, *(a + r * rim[:: 1 if corner == "round" else 32])])
        rim = {"butt": [0], "square": [1j, 1 + 1j, 1 - 1j, -1j]}
        rim = np.array(rim.get(cap, np.exp(1j * np.pi * np.linspace(-0.5, 0.5, 65))))
        for (x, y, r), way in [(contour[0], -(ways or [1])[0]), (contour[-1], (ways or [1])[-1])]:
            pieces += [] if is_loop else [complex(x, y) + r * way * rim]
    hulls = [shapely.MultiPoint(np.c_[np.real(x), np.imag(x)]).convex_hull for x in pieces]
    rings = [each.exterior for each in shapely.orient_polygons(hulls) if each.area > 0]
    points = [point for ring in rings for point in ring.coords] or [(0, 0)]
    starts = [at == 0 for ring in rings for at in range(len(ring.coords))] or [True]
    return glr.Polygons([points], starts=[starts])


def gradient(record, index, view):
    """Return the colours [H,W,K] and the opacities [H,W] at the pixels' centres."""

    def pick(name, rank=0, default=None):
        return view.pick(record, name, index, rank, default)

    colors = pick("colors", 2)
    count = len(colors)
    stops = np.column_stack([colors, np.resize(pick("opacities", 1, 1.0), count)])
    offsets = np.maximum.accumulate(np.clip(pick("offsets", 1, np.linspace(0, 1, count)), 0, 1))
    kind = pick("kind", default="radial" if isinstance(record, glr.RadialGradient) else "linear")
    if kind == "solid":
        return stops[0, :-1], stops[0, -1]
    matrix = view.matrix @ np.vstack([pick("transform", 2, np.eye(2, 3)), [0, 0, 1]])
    if np.linalg.det(matrix) == 0:
        return stops[0, :-1], 0.0
    end = pick("end", 1, pick("center", 1))
    start = pick("start", 1, pick("focus", 1, end))
    y, x = np.indices(view.size) + 0.5
    place = (np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(matrix).T)[..., :2] - start
    way = np.subtract(end, start, dtype=float)
    inner, outer = pick("radii", 1, (pick("focal_radius"), pick("radius")))
    if not (way.any() if kind == "linear" else outer > 0):
        return stops[-1, :-1], stops[-1, -1]
    t = place @ way / (way @ way) if kind == "linear" else circle_at(place, way, inner, outer)
    is_painted, t = np.isfinite(t), np.where(np.isfinite(t), t, 0)
    t = {"pad": t, "repeat": t % 1, "reflect": 1 - abs(t % 2 - 1)}[str(pick("spread"))]
    values = np.stack([np.interp(t, offsets, column) for column in stops.T], -1)
    return values[..., :-1], values[..., -1] * is_painted


def circle_at(place, way, inner, outer):
    """The largest t with |place - t way| = inner + t (outer - inner), or else -inf."""
    growth = float(outer) - inner
    a, b, c = way @ way - growth**2, place @ way + inner * growth, (place**2).sum(-1) - inner**2
    with np.errstate(all="ignore"):
        if abs(a) < 1e-9 * growth**2:
            roots = np.array([c / (2 * b)])
        else:
            roots = (b + np.multiply.outer([-1, 1], np.sqrt(b**2 - a * c))) / a
        return np.where(inner + roots * growth >= -1e-9, roots, -np.inf).max(0)
