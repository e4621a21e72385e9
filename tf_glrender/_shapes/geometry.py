"""Turns a group into the tensors of `Geometry` in cc/shapes/arguments.h."""

from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape
from tf_glrender._core.conversion import as_bools, as_constant, as_double
from tf_glrender._core.indices import as_indices
from tf_glrender._core.sizes import size_carrier
from tf_glrender._shapes.fields import FieldReader, alike, side_by_side
from tf_glrender._shapes.groups import Group

_POINT_FIELDS = ("starts", "point_widths")


def pad(fields: dict[str, Any], label: str) -> dict[str, Any]:
    """Return a group's fields without ragged tensors. `lengths` or `valid` marks the padding."""
    name = "boxes" if "boxes" in fields else "points"
    geometry, present = backend.pad_ragged(fields[name], 5 if name == "boxes" else 2)
    fields = {k: geometry if k == name else backend.pad_ragged(x)[0] for k, x in fields.items()}
    if present is None:
        return fields
    _refuse_lengths(fields, label)
    if name == "boxes":
        return fields | {"valid": present & as_bools(f"{label}valid", fields["valid"])}
    return fields | {"lengths": backend.sum(backend.cast(present, "int32"), axis=-1)}


def _flatten(fields: dict[str, Any], label: str) -> dict[str, Any] | None:
    """Return the fields with the points as one flat list, if all that they have is ragged."""
    points = backend.flatten_ragged(fields.get("points"), 2)
    if points is None:
        return None
    _refuse_lengths(fields, label)
    values, firsts, lengths = points
    flat = {"points": values[None], "firsts": firsts, "lengths": lengths}
    for name in _POINT_FIELDS:
        if fields.get(name) is None:
            continue
        own = backend.flatten_ragged(fields[name], 0)
        if own is None or len(own[2].shape) != len(lengths.shape):
            return None
        message = f"{label}{name} must have one value for each of the ragged points"
        flat[name] = backend.checked(own[0], own[2] == lengths, message)
    return {name: backend.pad_ragged(x)[0] for name, x in fields.items() if name not in flat} | flat


def _refuse_lengths(fields: dict[str, Any], label: str) -> None:
    if fields.get("lengths") is not None:
        raise ValueError(f"{label}lengths must be None for ragged points, which have their own")


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


class Geometry:
    """The shapes of one group, without their paint.

    Attributes:
        fields: all of the group's, with nothing ragged. One that it lacks is missing.
        reader: for those of them that are yet to be read.
    """

    def __init__(self, label: str, group: Group, batches: dict[str, Any]) -> None:
        self.kind, self._label = group._kind, label
        given = group._all_held()
        self.fields = fields = _flatten(given, label) or pad(given, label)
        name = "boxes" if self.kind == "boxes" else "points"
        points = self._points(name)
        if len(points.shape) == 4:
            batches[label + name] = points.shape[0]
        if "firsts" in fields:
            firsts = as_indices(label + name, fields["firsts"])
            count, extent = firsts.shape[-1], backend.extents(firsts)[-1]
        else:
            firsts = backend.convert(np.zeros(1, np.uint32))
            count, extent = points.shape[-3], backend.extents(points)[-3]
        counts = {"N": (name, count, "shapes"), "P": (name, points.shape[-2], "points")}
        self.reader = FieldReader(label, counts, batches)
        self._tensors = {
            "count": size_carrier(extent),
            "points": points,
            "firsts": firsts,
            "lengths": self._lengths(points),
            "starts": self.read("starts", False, "P"),
            "closed": self.read("closed", False),
            "valid": self.read("valid", True),
            "width": self._widths(),
            "miter_limit": self.read("miter_limit", 4.0),
            "pen": self.read("pen", np.eye(2)[None], 2, 2),
        }

    def read(self, name: str, default: Any, *later_axes: int | str) -> Tensor:
        return self.reader.read(name, _or(self.fields.get(name), default), *later_axes)

    def parts(self) -> list[dict[str, Any]]:
        """Return the op's arguments for the group: once, or for its fills and then its outlines."""
        if self.fields.get("outline") is not None:
            strokes = [False, True]
        elif self.fields.get("stroked") is not None:
            strokes = [self.fields["stroked"]]
        else:
            strokes = [any(self.fields.get(name) is not None for name in ("width", "point_widths"))]
        return [self._tensors | {"kind": self.kind, "style": self._style(x)} for x in strokes]

    def _style(self, stroked: Any) -> Tensor:
        """The first column is `Mode` of cuda_kernels/shapes/groups.h."""
        stroked = self.reader.read_choice("stroked", stroked)
        rule, units, cap, join = (
            self.reader.read_choice(name, self.fields.get(name, 0))
            for name in ("fill_rule", "units", "cap", "join")
        )
        stroked, rule, units = alike(stroked, rule, units)
        return side_by_side(rule + stroked * (2 + units - rule), cap, join)

    def _widths(self) -> Tensor:
        if self.fields.get("point_widths") is not None:
            return self.read("point_widths", None, "P")
        return self.reader.read_as_column("width", _or(self.fields.get("width"), 1.0))

    def _points(self, name: str) -> Tensor:
        label = self._label + name
        points = as_double(label, self.fields[name])
        if self.kind == "boxes":
            remedy = "a box is centre x, y, length, width and yaw; for one box, use boxes[None]"
            check_shape(label, points, "N", 5, remedy=remedy)
            return backend.reshape(points, [*backend.extents(points)[:-1], 1, 5])
        check_shape(label, points, "N", "P", 2, remedy="for one shape, use points[None]")
        is_one_contour = self.fields["lengths"] is None and self.fields["starts"] is None
        if self.kind == "paths" and is_one_contour and (points.shape[-2] or 0) % 3 == 2:
            raise ValueError(
                f"{label} must hold 3S + 1 points for S cubic curves, or 3S for a closed chain, "
                f"got {points.shape[-2]}; use Polylines or Polygons for straight lines"
            )
        return points

    def _lengths(self, points: Tensor) -> Tensor:
        given, most = self.fields.get("lengths"), points.shape[-2]
        lengths = self.read("lengths", backend.extents(points)[-2])
        if given is None:
            return lengths
        known, valid = as_constant(given), as_constant(self.fields["valid"])
        if most is not None and known is not None and valid is not None:
            self.read("valid", True)  # It may not fit the shapes.
            signed = known.view(np.int32) if known.dtype == np.uint32 else known
            counted = np.where(valid, signed, 0)
            wild = counted[(counted < 0) | (counted > most)]
            if wild.size:
                raise ValueError(
                    f"{self._label}lengths must be from 0 to the {most} points, got {wild[0]}; pad "
                    "the points to the longest"
                )
        return lengths
