"""Turns one scene of groups and sheets into figures, or says why figures cannot hold it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.fields import Fields
from tf_glrender._files.svg.figures import WHITE, Figure, Item, Layer, Paint, Place, Stroke
from tf_glrender._files.svg.unions import united
from tf_glrender._shapes.groups import Boxes, Group, Paths, Polylines, Sheet, as_items
from tf_glrender._shapes.paints import LinearGradient, RadialGradient
from tf_glrender._shapes.paints import Paint as PaintRecord

_ROUNDING = 0.5 / 255
_BOX = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


class Setting(NamedTuple):
    """What holds for all the shapes of a list."""

    label: str  # How a message about them starts.
    channels: int | None  # None in a clip, where paint is ignored.
    matrix: np.ndarray = matrices.IDENTITY
    ids: Mapping[Place, tuple[str, ...]] = {}
    place: Place = ()
    in_mask: bool = False


def unpack(shapes: Any, setting: Setting) -> list[Item]:
    """Return RGB figures, moved by the setting's matrix."""
    items: list[Item] = []
    for index, record in enumerate(as_items(setting.label, shapes)):
        own = setting._replace(label=f"{setting.label}[{index}]", place=(*setting.place, index))
        if isinstance(record, Sheet):
            items.append(_layer(record, own))
        elif record.blend == "over" or setting.channels is None:
            items += _figures(record, own)
        elif record.blend == "union":
            items += united(list(_figures(record, own)), own.label)
        else:
            raise ValueError(
                f"{own.label} has blend={record.blend!r}, which SVG cannot hold; use 'over'"
            )
    return items


def read_transform(label: str, value: Any) -> np.ndarray:
    matrix = Fields(label, {"transform": value}).whole("transform", (2, 3), np.eye(2, 3))
    return np.vstack([matrix, [0, 0, 1]])


def as_rgb(label: str, colors: np.ndarray) -> np.ndarray:
    """[...,K] of grey, RGB or RGBA -> [...,3]."""
    colors = as_fractions(label, colors)
    if colors.shape[-1] == 4 and np.any(colors[..., 3] < 1 - _ROUNDING):
        raise ValueError(
            f"{label} has {colors[..., 3].min():g} in its fourth channel, which would erase what is "
            "below; paint [r, g, b, 1], and give the alpha as an opacity"
        )
    return np.broadcast_to(colors[..., :3], (*colors.shape[:-1], 3))


def as_fractions(label: str, values: Any) -> np.ndarray:
    if (wild := np.extract(~(np.abs(values - 0.5) <= 0.5 + _ROUNDING), values)).size:
        raise ValueError(f"{label} must lie from 0 to 1 in SVG, got {wild[0]:g}; clip it")
    return np.clip(values, 0, 1)


def _layer(sheet: Sheet, setting: Setting) -> Layer:
    label = setting.label
    setting = setting._replace(matrix=setting.matrix @ read_transform(f"{label}.", sheet.transform))
    opacity = Fields(f"{label}.", {"opacity": sheet.opacity}).whole("opacity", (), 1.0)
    clip = Setting(f"{label}.clip", None, setting.matrix)
    mask = Setting(f"{label}.mask", 4, setting.matrix, in_mask=True)
    return Layer(
        unpack(sheet.shapes, setting._replace(label=f"{label}.shapes")),
        float(as_fractions(f"{label}.opacity", opacity)),
        None if sheet.clip is None else unpack(sheet.clip, clip),
        None if sheet.mask is None else unpack(sheet.mask, mask),
    )


def _figures(group: Group, setting: Setting) -> Iterator[Figure]:
    fields = Fields.of(f"{setting.label}.", group)
    has_outline = fields.has("outline")
    is_stroked = isinstance(group, Polylines) or fields.has("width") or fields.has("point_widths")
    names = ["color", *["outline"] * has_outline]
    paints = {name: _Paints(group, fields, name, setting) for name in names}
    for index, rows in fields.shapes():
        shape = _chain(group, fields, index, rows)
        if shape is None:
            continue
        chain, widths = shape
        fill: Paint | None = paints["color"].of(index, "opacity")
        ink = paints["outline"].of(index, "outline_opacity") if has_outline else None
        if not has_outline and fields.row("stroked", index, default=is_stroked):
            fill, ink = None, fill
        stroke = _stroke(fields, index, ink, widths, setting) if ink and ink.opacity else None
        fill = fill if fill and fill.opacity else None
        if fill or stroke:
            rule = fields.choice("fill_rule", index, "nonzero")
            ids = setting.ids.get((*setting.place, index), ())
            yield Figure(chain.moved(setting.matrix), fill, stroke, rule, ids)


def _stroke(
    fields: Fields, index: int, paint: Paint, widths: np.ndarray | None, setting: Setting
) -> Stroke | None:
    width = float(fields.row("width", index, default=1.0) if widths is None else widths.max())
    units, cap, join = (fields.choice(name, index) for name in ("units", "cap", "join"))
    pen = setting.matrix[:2, :2] @ fields.row("pen", index, (2, 2), np.eye(2))
    pen = np.eye(2) if units == "pixels" else pen
    if not (0 < width < np.inf and matrices.is_invertible(pen)):
        return None
    limit = float(fields.row("miter_limit", index))
    return Stroke(paint, width, pen, cap, join, limit, units, widths)


def _chain(
    group: Group, fields: Fields, index: int, rows: np.ndarray
) -> tuple[Chain, np.ndarray | None] | None:
    """Return a shape as cubic curves, and the widths at their points."""
    if not (len(rows) and np.isfinite(rows).all()):
        return None
    if isinstance(group, Boxes):
        x, y, length, width, yaw = rows
        frame = matrices.translation(x, y) @ matrices.rotation(yaw)
        return chains.polygon(matrices.apply(frame, _BOX * [length, width])), None
    if fields.has("point_widths"):
        rows = np.column_stack([rows, fields.along("point_widths", index, len(rows))])
    starts = fields.along("starts", index, len(rows), default=0)
    firsts = sorted({0, *np.flatnonzero(starts).tolist()})
    contours = []
    for first, points in zip(firsts, np.split(rows, firsts[1:]), strict=True):
        is_closed = starts[first] == chains.CLOSED or fields.row("closed", index, default=True)
        if not isinstance(group, Paths):
            points = chains.straight(points)
        elif len(points) % 3 == 0:
            points, is_closed = np.concatenate([points, points[:1]]), True
        points = points[: len(points) - (len(points) - 1) % 3]
        if len(points) == 1:
            points, is_closed = np.repeat(points, 4, axis=0), False
        elif is_closed and np.any(points[-1, :2] != points[0, :2]):
            points = np.concatenate([points[:-1], chains.straight(points[[-1, 0]])])
        contours.append(chains.contour(points, is_closed))
    points, starts = chains.joined(contours)
    return Chain(points[:, :2], starts), points[:, 2] if points.shape[1] > 2 else None


class _Paints:
    """A group's `color` or `outline`."""

    def __init__(self, group: Group, fields: Fields, name: str, setting: Setting) -> None:
        self._fields, self._name, self._setting = fields, name, setting
        self._record = getattr(group, name)
        is_gradient = isinstance(self._record, PaintRecord)
        self._gradient = Fields.of(f"{fields.label}{name}.", self._record) if is_gradient else None
        if self._gradient:
            self._gradient.count = fields.count

    def of(self, index: int, opacity_name: str) -> Paint:
        fields, setting = self._fields, self._setting
        if setting.channels is None:
            return WHITE
        if self._gradient:
            colors = self._gradient.row("colors", index, (None, None))
        elif fields.has(self._name):
            colors = fields.row(self._name, index, (None,))[None]
        else:
            colors = np.reshape(fields.row("value", index, default=1.0), (1, 1))
        first, count = int(fields.row("channel", index)), colors.shape[-1]
        if first or not (count == setting.channels or (setting.in_mask and count == 3)):
            raise ValueError(
                f"{setting.label} paints {count} of {setting.channels} channels, from channel "
                f"{first}, and SVG paints all at once; give it a color of {setting.channels}"
            )
        rgb = as_rgb(fields.label + self._name, colors[:, : 3 if setting.in_mask else 4])
        opacity = as_fractions(fields.label + opacity_name, fields.row(opacity_name, index))
        paint = Paint(tuple(map(tuple, rgb.tolist())), float(opacity))
        return self._varying(self._gradient, paint, index) if self._gradient else paint

    def _varying(self, fields: Fields, paint: Paint, index: int) -> Paint:
        def row(name: str, shape: tuple[Any, ...], default: Any = None) -> tuple[float, ...]:
            return tuple(np.ravel(fields.row(name, index, shape, default)).astype(float).tolist())

        count = len(paint.colors)
        offsets = np.clip(row("offsets", (count,), np.linspace(0, 1, count)), 0, 1)
        opacities = np.array(row("opacities", (count,), np.ones(count)))
        opacities = as_fractions(f"{fields.label}opacities", opacities).tolist()
        if isinstance(self._record, RadialGradient):
            kind, end = "radial", row("center", (2,))
            start, radii = row("focus", (2,), end), row("focal_radius", ()) + row("radius", ())
        else:
            kind = (
                "linear"
                if isinstance(self._record, LinearGradient)
                else fields.choice("kind", index)
            )
            start, end, radii = row("start", (2,)), row("end", (2,)), row("radii", (2,), (0, 1))
        if kind == "solid" or count == 1 or (start == end if kind == "linear" else radii[1] <= 0):
            stop = 0 if kind == "solid" else -1
            return Paint((paint.colors[stop],), paint.opacity * opacities[stop])
        stops = list(
            zip(paint.colors, np.maximum.accumulate(offsets).tolist(), opacities, strict=True)
        )
        while len(stops) > 2 and stops[-1] == stops[-2]:  # Padding.
            stops.pop()
        colors, places, alphas = zip(*stops, strict=True)
        spread, transform = fields.choice("spread", index), row("transform", (2, 3), np.eye(2, 3))
        paint = Paint(
            colors, paint.opacity, kind, places, alphas, start, end, radii, spread, transform
        )
        paint = paint.moved(self._setting.matrix)
        if not np.isfinite([*start, *end, *radii, *places, *paint.transform]).all():
            raise ValueError(
                f"{fields.label[:-1]} has a number that is not finite in shape {index}"
            )
        return (
            paint if matrices.is_invertible(np.reshape(paint.transform, (2, 3))) else paint.faded(0)
        )
