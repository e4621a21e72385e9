"""Lays a tree of groups and sheets out as the lists that cc/shapes/draw.cc declares."""

from typing import Any, Literal

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_shape, shape_of
from tf_glrender._core.conversion import as_constant, as_double, as_float, is_list
from tf_glrender._core.library import native
from tf_glrender._shapes.geometry import Geometry
from tf_glrender._shapes.groups import Boxes, Group, Sheet, as_items
from tf_glrender._shapes.paints import Paint
from tf_glrender._shapes.ramps import RAMP_ARGUMENTS, ramp_table

_ATTRIBUTES = ("kind", "blend", "paint")
_MASK_CHANNELS = 4

_Role = Literal["shapes", "clip", "mask"]


class PaintedGroup:
    """One group's arguments, with its paint. In a clip, every shape paints 1."""

    def __init__(self, label: str, group: Group, is_clip: bool, batches: dict[str, Any]) -> None:
        self._label = label
        self._geometry = geometry = Geometry(label, group, batches)
        self.parts = geometry.parts()
        self.ramp_tables: list[dict[str, Tensor]] = []
        self._color_counts: list[int | None] = []
        fields = {} if is_clip else geometry.fields
        reader = geometry.reader
        self._channel = reader.read("channel", fields.get("channel", 0))
        names = ("color", "opacity"), ("outline", "outline_opacity")
        for part, (color, opacity) in zip(self.parts, names, strict=False):
            paint = fields.get(color)
            if isinstance(paint, Paint):
                self.ramp_tables.append(ramp_table(paint, reader.within(color), part["count"]))
                colors, part["color"] = self.ramp_tables[-1]["colors"], reader.read(color, 0.0, 1)
            elif paint is None:
                value = fields.get("value")
                colors = part["color"] = reader.read_as_column(
                    "value", 1.0 if value is None else value
                )
            else:
                colors = part["color"] = reader.read(color, paint, "K")
            self._color_counts.append(colors.shape[-1])
            part["paint"] = "ramp" if isinstance(paint, Paint) else "color"
            part["opacity"] = reader.read(opacity, fields.get(opacity, 1.0))
            part |= {"channel": self._channel, "blend": group.blend}

    def channels_needed(self, *, may_read_tensors: bool) -> int | None:
        """Return one more than the last channel that a valid shape paints, if that is known."""
        given = [self._geometry.fields.get(name) for name in ("channel", "valid", "lengths")]
        if not may_read_tensors and any(x is not None and as_constant(x) is None for x in given):
            return None
        first, valid, lengths = (
            backend.known_value(self.parts[0][name]) for name in ("channel", "valid", "lengths")
        )
        counts = [count for count in self._color_counts if count is not None]
        if first is None or len(counts) < len(self.parts):
            return None
        first = first.view(np.int32)
        drawn = (True if valid is None else valid) & (True if lengths is None else lengths > 0)
        if valid is not None and lengths is not None and np.any(drawn & (first < 0)):
            raise ValueError(f"{self._label}channel must not be negative, got {first.min()}")
        return int(np.max(np.where(drawn, first, 0), initial=0)) + max(counts)


class Plan:
    """A scene's groups in painting order. cc/shapes/steps.h says how its text nests them.

    Attributes:
        painted: the groups that paint the picture's own channels, each after its name.
    """

    def __init__(self, shapes: Any, transform: Any) -> None:
        self.painted: list[tuple[str, PaintedGroup]] = []
        self._parts: list[dict[str, Any]] = []
        self._ramp_tables: list[dict[str, Tensor]] = []
        self._opacities: list[Tensor] = []
        self._text: list[str] = []
        self._batches: dict[str, Any] = {}
        items = as_items("draw: shapes", shapes)
        transform = self._read_transform("transform", transform)
        for index, item in enumerate(items):
            self._add(
                f"shapes[{index}]" if is_list(shapes) else "shapes", item, transform, "shapes", 0
            )
        if not self._parts:
            self._add("shapes", Boxes(np.zeros((0, 5))), transform, "shapes", 0)

    def arguments(self) -> dict[str, Any]:
        lists = {name: [part[name] for part in self._parts] for name in self._parts[0]}
        return {
            **lists,
            **{name: ",".join(lists[name]) for name in _ATTRIBUTES},
            **{name: [table[name] for table in self._ramp_tables] for name in RAMP_ARGUMENTS},
            "sheet_opacity": self._opacities,
            "plan": "".join(self._text),
        }

    def check_batches(self, background: Tensor) -> None:
        batches = {name.removeprefix("draw: "): count for name, count in self._batches.items()}
        if "transform" in batches:
            batches["transform"] = batches.pop("transform")  # Shapes come first in a message.
        if len(background.shape) == 4:
            batches["background"] = background.shape[0]
        check_batches("draw", batches)

    def _add(
        self, name: str, item: Group | Sheet, transform: Tensor, role: _Role, depth: int
    ) -> None:
        if isinstance(item, Sheet):
            self._add_sheet(name, item, transform, role, depth + 1)
            return
        group = PaintedGroup(f"draw: {name}.", item, role == "clip", self._batches)
        self._parts += [part | {"transform": transform} for part in group.parts]
        self._ramp_tables += group.ramp_tables
        self._text.append("g+"[: len(group.parts)])
        if role == "shapes":
            self.painted.append((name, group))
        elif (
            role == "mask" and (group.channels_needed(may_read_tensors=False) or 0) > _MASK_CHANNELS
        ):
            raise ValueError(
                f"draw: {name} is part of a mask, which has the 4 channels of RGBA, but paints "
                "more; give it a colour such as [1.0, 1, 1]"
            )

    def _add_sheet(
        self, name: str, sheet: Sheet, transform: Tensor, role: _Role, depth: int
    ) -> None:
        if depth > native.DEEPEST_SHEETS:
            raise ValueError(
                f"draw: sheets may nest {native.DEEPEST_SHEETS} deep; leave out those that change "
                "nothing"
            )
        fields = sheet._all_held()
        if fields["transform"] is not None:
            own = self._read_transform(f"{name}.transform", fields["transform"])
            shift = transform[..., 2:] * backend.convert(np.array([0.0, 0, 1]))
            transform = backend.matmul(transform[..., :2], own) + shift
        opacity = as_float(f"draw: {name}.opacity", fields["opacity"])
        if len(opacity.shape) > 1:
            raise ValueError(
                f"draw: {name}.opacity must be a number or [B], got {shape_of(opacity)}; to vary "
                "it from shape to shape, give it to their group"
            )
        if len(opacity.shape):
            self._batches[f"{name}.opacity"] = opacity.shape[0]
        self._opacities.append(opacity[..., None])
        sections: tuple[tuple[str, str, _Role], ...] = (
            ("(", "shapes", role),
            ("c", "clip", "clip"),
            ("m", "mask", "mask"),
        )
        for mark, field, own_role in sections:
            if fields[field] is not None:
                self._text.append(mark)
                for index, item in enumerate(fields[field]):
                    self._add(f"{name}.{field}[{index}]", item, transform, own_role, depth)
        self._text.append(")")

    def _read_transform(self, name: str, value: Any) -> Tensor:
        transform = as_double(f"draw: {name}", value)
        check_shape(
            f"draw: {name}", transform, 2, 3, remedy="of a 3 x 3 matrix, give the top two rows"
        )
        if len(transform.shape) == 3:
            self._batches[name] = transform.shape[0]
        return transform
