"""Turns a group into the tensors that cc/shapes/scene_builder.h declares, or says what is wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape, shape_of
from tf_glrender._core.conversion import (
    as_bools,
    as_color,
    as_constant,
    as_double,
    as_float,
    as_tensor,
    is_integer,
    is_on_host,
)
from tf_glrender._core.indices import as_indices
from tf_glrender._shapes.groups import Group
from tf_glrender._shapes.records import CHOICES


def _as_starts(label: str, value: Any) -> Tensor:
    if is_on_host(value) and np.asarray(value).dtype.kind in "biu":
        return backend.convert(np.asarray(value).astype(np.uint8))
    is_number = hasattr(value, "dtype") and is_integer(value)
    return backend.cast((as_tensor if is_number else as_bools)(label, value), "uint8")


# How each field or argument that may be a tensor is converted.
CONVERTERS: dict[str, Callable[[str, Any], Tensor]] = {
    "transform": as_double,
    "background": as_color,
    "boxes": as_double,
    "points": as_double,
    "lengths": as_indices,
    "starts": _as_starts,
    "closed": as_bools,
    "valid": as_bools,
    "channel": as_indices,
    "value": as_color,
    "color": as_color,
    "opacity": as_float,
    "width": as_float,
}


def pad(fields: dict[str, Any], label: str) -> dict[str, Any]:
    """Return a group's fields without ragged tensors. `lengths` or `valid` marks the padding."""
    name = "boxes" if "boxes" in fields else "points"
    geometry, present = backend.pad_ragged(fields[name], 5 if name == "boxes" else 2)
    fields = {k: geometry if k == name else backend.pad_ragged(x)[0] for k, x in fields.items()}
    if present is None:
        return fields
    if fields.get("lengths") is not None:
        raise ValueError(f"{label}lengths must be None for ragged points, which have their own")
    if name == "boxes":
        return fields | {"valid": present & as_bools(f"{label}valid", fields["valid"])}
    return fields | {"lengths": backend.sum(backend.cast(present, "int32"), axis=-1)}


class GroupInputs:
    """The inputs of one group. `label` is how a message about one of its fields starts."""

    def __init__(self, label: str, group: Group) -> None:
        self._label = label
        self._fields = pad(group._tensor_fields(), label)
        self._geometry = "boxes" if group._kind == "boxes" else "points"
        points = self._points(group._kind)
        self._count, self._point_count = points.shape[-3:-1]
        self.batches: dict[str, Any] = {}
        if len(points.shape) == 4:
            self.batches[self._geometry] = points.shape[0]

        if self._fields["color"] is None:
            color = self._read("value", 1.0, "")[..., None]
        else:
            color = self._read("color", None, "K")
        self.tensors = {
            "points": points,
            "lengths": self._lengths(points),
            "starts": self._read("starts", False, "P"),
            "closed": self._read("closed", False, ""),
            "valid": self._read("valid", True, ""),
            "channel": self._read("channel", 0, ""),
            "color": color,
            "opacity": self._read("opacity", 1.0, ""),
            "width": self._read("width", 1.0, ""),
            **self._style(group),
        }

    def channels_needed(self, *, may_read_tensors: bool) -> int | None:
        """Return one more than the last channel that a valid shape paints, if that is known."""
        names = ("channel", "valid", "lengths")
        given = [self._fields.get(name) for name in names]
        if not may_read_tensors and any(x is not None and as_constant(x) is None for x in given):
            return None
        first, valid, lengths = (backend.known_value(self.tensors[name]) for name in names)
        count = self.tensors["color"].shape[-1]
        if first is None or count is None:
            return None
        first = first.view(np.int32)
        drawn = (True if valid is None else valid) & (True if lengths is None else lengths > 0)
        if valid is not None and lengths is not None and np.any(drawn & (first < 0)):
            raise ValueError(f"{self._label}channel must not be negative, got {first.min()}")
        return int(np.max(np.where(drawn, first, 0), initial=0)) + count

    def _read(self, name: str, default: Any, last_axis: str) -> Tensor:
        """Return a field as [N] or [B,N], and then `last_axis`. An axis may be 1, to be shared."""
        value = self._fields.get(name)
        value = default if value is None else value
        if isinstance(value, bool | int | float):
            value = np.full([1] * (1 + len(last_axis)), value)  # Saves the ops that add axes.
        tensor = CONVERTERS[name](self._label + name, value)
        given, axes = shape_of(tensor), ["N", *last_axis]
        while len(tensor.shape) < len(axes):
            tensor = tensor[None]
        check_shape(self._label + name, tensor, *axes)
        if len(tensor.shape) > len(axes):
            self.batches[name] = tensor.shape[0]
        wanted = {"N": (self._count, "shapes"), "P": (self._point_count, "points")}
        for axis, extent in zip(axes, tensor.shape[-len(axes) :], strict=True):
            count, things = wanted.get(axis, (None, ""))
            if count is not None and extent not in (None, 1, count):
                raise ValueError(
                    f"{self._label}{name} has shape {given}, but {self._geometry} holds {count} "
                    f"{things}; give one for all, or [{', '.join(axes)}], or [B, {', '.join(axes)}]"
                )
        return tensor

    def _points(self, kind: str) -> Tensor:
        label = self._label + self._geometry
        points = as_double(label, self._fields[self._geometry])
        if kind == "boxes":
            remedy = "a box is centre x, y, length, width and yaw; for one box, use boxes[None]"
            check_shape(label, points, "N", 5, remedy=remedy)
            return backend.reshape(points, [*backend.extents(points)[:-1], 1, 5])
        check_shape(label, points, "N", "P", 2, remedy="for one shape, use points[None]")
        is_one_contour = self._fields["lengths"] is None and self._fields["starts"] is None
        if kind == "paths" and is_one_contour and (points.shape[-2] or 0) % 3 == 2:
            raise ValueError(
                f"{label} must hold 3S + 1 points for S cubic curves, or 3S for a closed chain, "
                f"got {points.shape[-2]}; use Polylines or Polygons for straight lines"
            )
        return points

    def _lengths(self, points: Tensor) -> Tensor:
        given, most = self._fields.get("lengths"), self._point_count
        if given is None:
            return self._read("lengths", backend.extents(points)[-2], "")
        lengths = self._read("lengths", None, "")
        known, valid = as_constant(given), as_constant(self._fields["valid"])
        if most is not None and known is not None and valid is not None:
            self._read("valid", True, "")  # It may not fit the shapes.
            signed = known.view(np.int32) if known.dtype == np.uint32 else known
            counted = np.where(valid, signed, 0)
            wild = counted[(counted < 0) | (counted > most)]
            if wild.size:
                raise ValueError(
                    f"{self._label}lengths must be from 0 to the {most} points, got {wild[0]}; pad "
                    "the points to the longest"
                )
        return lengths

    def _style(self, group: Group) -> dict[str, Tensor]:
        static = {"miter_limit": 4.0, "pen": np.eye(2)} | group._static_fields()
        if static.get("stroked") is None:
            static["stroked"] = self._fields.get("width") is not None
        columns = {}
        for name in ("fill_rule", "units", "cap", "join", "stroked", "miter_limit", "pen"):
            values = np.asarray(static.get(name, 0))
            if values.dtype.kind == "U":
                values = (values[..., None] == CHOICES[name]).argmax(-1)
            each = (2, 2) if name == "pen" else ()
            values = values[None] if values.shape == each else values
            if values.shape[1:] != each or (
                self._count not in (None, len(values)) and len(values) != 1
            ):
                raise ValueError(
                    f"{self._label}{name} has shape {list(values.shape)}, but {self._geometry} "
                    f"holds {self._count} shapes; give one for all, or one for each"
                )
            columns[name] = values
        mode = np.where(columns["stroked"], 2 + columns["units"], columns["fill_rule"])
        style = np.stack(np.broadcast_arrays(mode, columns["cap"], columns["join"]), -1)
        return {
            "style": backend.convert(style.astype(np.uint32)),
            "miter_limit": backend.convert(columns["miter_limit"].astype(np.float32)),
            "pen": backend.convert(columns["pen"].astype(np.float32)),
        }
