"""Turns a gradient paint into the tensors of `RampTable` in cc/shapes/arguments.h."""

from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import as_color
from tf_glrender._core.sizes import empty
from tf_glrender._shapes.fields import FieldReader, side_by_side
from tf_glrender._shapes.paints import LinearGradient, Paint, RadialGradient
from tf_glrender._shapes.records import CHOICES

RAMP_ARGUMENTS = (
    *("ramp_count", "ramp_style", "start", "end", "start_radius", "end_radius", "frame"),
    *("offsets", "opacities", "colors"),
)


def ramp_table(paint: Paint, reader: FieldReader, count: Tensor) -> dict[str, Tensor]:
    """`count` carries the number of the group's shapes."""
    fields = {k: backend.pad_ragged(x)[0] for k, x in paint._all_held().items() if x is not None}

    def read(name: str, default: Any, *later_axes: int | str) -> Tensor:
        return reader.read(name, fields.get(name, default), *later_axes)

    if isinstance(paint, RadialGradient):
        kind, end = CHOICES["kind"].index("radial"), read("center", None, 2)
        start = read("focus", None, 2) if "focus" in fields else end
        radii = [read("focal_radius", 0.0), read("radius", None)]
    else:
        start, end = read("start", None, 2), read("end", None, 2)
        if isinstance(paint, LinearGradient):
            kind, radii = CHOICES["kind"].index("linear"), [read("radius", 0.0)] * 2
        else:
            kind, radii = fields["kind"], backend.unstack(read("radii", None, 2), 2, -1)

    colors = _colors(reader, fields.get("colors"))
    stops = colors.shape[-2]
    reader.counts["S"] = ("colors", stops, "stops")
    offsets = read("offsets", None, "S") if "offsets" in fields else empty((1, 0))
    if (
        "offsets" in fields
        and None not in (stops, offsets.shape[-1])
        and offsets.shape[-1] != stops
    ):
        raise ValueError(
            f"{reader.label}offsets must have one for each of the {stops} stops, got "
            f"{offsets.shape[-1]}; for even ones, leave them out"
        )
    style = reader.read_choice("kind", kind), reader.read_choice("spread", fields["spread"])
    frame = read("transform", np.eye(2, 3)[None], 2, 3)
    tensors = count, side_by_side(*style), start, end, *radii, frame
    tensors += offsets, read("opacities", 1.0, "S"), colors
    return dict(zip(RAMP_ARGUMENTS, tensors, strict=True))


def _colors(reader: FieldReader, given: Any) -> Tensor:
    colors = as_color(f"{reader.label}colors", given)
    if len(colors.shape) < 2 or colors.shape[-2] == 0:
        raise ValueError(
            f"{reader.label}colors must be [S, K] for at least one stop of K channels; for one "
            "channel, give [[0.0], [1.0]]"
        )
    return reader.read("colors", colors, "S", "K")
