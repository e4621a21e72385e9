"""A group's colours and gradients, as the RGB paints that SVG has."""

from typing import Any

import numpy as np

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.figures import WHITE, Paint
from tf_glrender._files.svg.unpacking.fields import Fields, Setting, Shape
from tf_glrender._shapes import paints
from tf_glrender._shapes.groups import Group

_ROUNDING = 0.5 / 255


def as_fractions(label: str, values: Any) -> list[float]:
    numbers = np.ravel(values).tolist()
    for number in numbers:
        if not -_ROUNDING <= number <= 1 + _ROUNDING:
            raise ValueError(f"{label} must lie from 0 to 1 in SVG, got {number:g}; clip it")
    return [min(max(float(number), 0.0), 1.0) for number in numbers]


def as_rgb(label: str, color: np.ndarray) -> tuple[float, ...]:
    """Of grey, RGB, or RGBA that is opaque."""
    numbers = as_fractions(label, color)
    if len(numbers) == 4 and numbers[3] < 1 - _ROUNDING:
        raise ValueError(
            f"{label} has {numbers[3]:g} in its fourth channel, which would erase what is below; "
            "paint [r, g, b, 1], and give the alpha as an opacity"
        )
    return tuple(numbers * 3)[:3]


class Paints:
    """`name` is "color" or "outline"."""

    def __init__(self, group: Group, fields: Fields, name: str, setting: Setting) -> None:
        self._fields, self._name, self._setting = fields, name, setting
        self._record = getattr(group, name, None)
        self._gradient = None
        if isinstance(self._record, paints.Paint):
            self._gradient = Fields(f"{fields.label}{name}.", self._record, fields.count)

    def channels(self) -> int:
        if self._gradient:
            return self._gradient.array("colors", (None, None)).shape[-1]
        return 1 if self._record is None else self._fields.array(self._name, (None,)).shape[-1]

    def of(self, index: int, opacity_name: str) -> Paint:
        fields, setting, name = self._fields, self._setting, self._name
        if setting.channels is None:
            return WHITE
        if self._gradient:
            colors = self._gradient.row("colors", index, (None, None))
        elif self._record is None:
            colors, name = np.reshape(fields.row("value", index, default=1.0), (1, 1)), "value"
        else:
            colors = fields.row(name, index, (None,))[None]
        first, count = int(fields.row("channel", index)), colors.shape[-1]
        if first or not (count == setting.channels or (setting.in_mask and count == 3)):
            raise ValueError(
                f"{setting.label} paints {count} of {setting.channels} channels, from channel "
                f"{first}, and SVG paints all at once; give it an RGB color, and channel=0"
            )
        (opacity,) = as_fractions(fields.label + opacity_name, fields.row(opacity_name, index))
        paint = Paint(tuple(as_rgb(fields.label + name, color) for color in colors), opacity)
        return self._varying(self._gradient, paint, index) if self._gradient else paint

    def _varying(self, fields: Fields, paint: Paint, index: int) -> Paint:
        def row(name: str, shape: Shape, default: Any = None) -> tuple[float, ...]:
            return tuple(np.ravel(fields.row(name, index, shape, default)).astype(float).tolist())

        count = len(paint.colors)
        alphas = as_fractions(f"{fields.label}opacities", row("opacities", (count,), [1] * count))
        if isinstance(self._record, paints.RadialGradient):
            kind, end = "radial", row("center", (2,))
            start, radii = row("focus", (2,), end), row("focal_radius", ()) + row("radius", ())
        else:
            kind = fields.choice("kind", index) if fields.has("kind") else "linear"
            start, end, radii = row("start", (2,)), row("end", (2,)), row("radii", (2,), (0, 1))
        if kind == "solid" or (start == end if kind == "linear" else radii[1] <= 0):
            stop = 0 if kind == "solid" else -1
            return Paint((paint.colors[stop],), paint.opacity * alphas[stop])
        offsets = np.clip(row("offsets", (count,), np.linspace(0, 1, count)), 0, 1)
        stops = list(
            zip(paint.colors, np.maximum.accumulate(offsets).tolist(), alphas, strict=True)
        )
        while len(stops) > 2 and stops[-1] == stops[-2]:  # Padding.
            stops.pop()
        colors, places, opacities = zip(*stops, strict=True)
        paint = Paint(colors, paint.opacity, kind, places, opacities, start, end, radii)
        paint = paint._replace(
            spread=fields.choice("spread", index), transform=row("transform", (2, 3), np.eye(2, 3))
        ).moved(self._setting.matrix)
        if not np.isfinite([*start, *end, *radii, *places, *paint.transform]).all():
            raise ValueError(
                f"{fields.label[:-1]} is not finite for shape {index}; leave that out with valid="
            )
        is_flat = not matrices.is_invertible(np.reshape(paint.transform, (2, 3)))
        return paint.faded(0) if is_flat else paint
