"""Turns one scene of groups and sheets into figures, or says why figures cannot hold it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import Figure, Item, Layer, Paint, Stroke
from tf_glrender._files.svg.unpacking.fields import Fields, Setting, read_array, read_transform
from tf_glrender._files.svg.unpacking.paints import Paints, as_fractions
from tf_glrender._files.svg.unpacking.unions import united
from tf_glrender._shapes.groups import Boxes, Group, Paths, Polylines, Sheet, as_items

_BOX = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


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


def count_channels(label: str, shapes: Any) -> int:
    """Return as many as the widest paint has."""
    most = 1
    for index, record in enumerate(as_items(label, shapes)):
        if isinstance(record, Sheet):
            most = max(most, count_channels(f"{label}[{index}].shapes", record.shapes))
            continue
        fields = Fields(f"{label}[{index}].", record)
        paints = [Paints(record, fields, name, Setting(label, 1)) for name in ("color", "outline")]
        most = max(most, *(each.channels() for each in paints))
    return most


def _layer(sheet: Sheet, setting: Setting) -> Layer:
    label = setting.label
    setting = setting._replace(
        matrix=setting.matrix @ read_transform(f"{label}.transform", sheet.transform)
    )
    opacity = read_array(f"{label}.opacity", sheet.opacity, ())
    clip = Setting(f"{label}.clip", None, setting.matrix)
    mask = Setting(f"{label}.mask", 4, setting.matrix, in_mask=True)
    return Layer(
        unpack(sheet.shapes, setting._replace(label=f"{label}.shapes")),
        as_fractions(f"{label}.opacity", opacity)[0],
        None if sheet.clip is None else unpack(sheet.clip, clip),
        None if sheet.mask is None else unpack(sheet.mask, mask),
    )


def _figures(group: Group, setting: Setting) -> Iterator[Figure]:
    fields = Fields(f"{setting.label}.", group)
    has_outline = fields.has("outline")
    is_stroked = isinstance(group, Polylines) or fields.has("width") or fields.has("point_widths")
    names = ["color", *["outline"] * has_outline]
    paints = {name: Paints(group, fields, name, setting) for name in names}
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
            rule = fields.choice("fill_rule", index)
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
    starts = fields.along("starts", index, len(rows))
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
