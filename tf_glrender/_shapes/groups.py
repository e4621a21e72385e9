"""Groups of 2D shapes, and sheets of them, as the user describes them."""

from typing import Any, ClassVar, TypeVar

import numpy as np

from tf_glrender._core.backend import backend
from tf_glrender._core.checks import check_choice
from tf_glrender._core.conversion import is_list, is_on_host
from tf_glrender._core.records import restored
from tf_glrender._shapes.paints import PAINTS
from tf_glrender._shapes.records import FlatRecord

_Kind = TypeVar("_Kind", bound="Group")

BLENDS = ("over", "add", "max", "union")


class Group(FlatRecord):
    """N shapes, and their paint. A group may be an argument of a `tf.function` or a SavedModel.

    `value`, `channel`, `opacity` and `valid` are each one number, [N] or [B,N].

    Attributes:
        value: what to paint into one channel. The default is 1.
        color: instead of `value`, [K], [N,K] or [B,N,K] to paint into K channels, or a gradient.
        channel: the first channel that is painted.
        opacity: multiplies the coverage. Their product is the amount, a.
        valid: False leaves a shape out. Its other entries may then hold anything, NaN included.
        blend: "over" gives below + a (value - below), "add" gives below + a value, and "max" gives
            max(below, a value) where a > 0. "union" paints the group over what is below at once.
    """

    _kind: ClassVar[str]
    _options = ("blend",)
    _ranks: ClassVar[dict[str, int]] = {
        **dict.fromkeys(("value", "channel", "opacity", "valid", "lengths"), 1),
        **dict.fromkeys(("fill_rule", "width", "units", "cap", "join", "closed"), 1),
        **dict.fromkeys(("miter_limit", "stroked", "outline_opacity"), 1),
        **dict.fromkeys(("color", "outline", "starts", "point_widths"), 2),
        "pen": 3,
    }

    @classmethod
    def _checked(cls: type[_Kind], arguments: dict[str, Any]) -> _Kind:
        """Return the group of a constructor's `locals()`."""
        name, given = cls.__name__, {field: arguments[field] for field in cls._defaults}
        if given["value"] is not None and given["color"] is not None:
            raise ValueError(f"{name}: give value for one channel or color for several, not both")
        check_choice(f"{name}: blend", given["blend"], BLENDS)
        if backend.is_variable(given.get("miter_limit")):
            raise TypeError(f"{name}: miter_limit must be a constant, got a variable")
        for field in ("miter_limit", "stroked", "pen"):
            if is_list(given.get(field)) and is_on_host(given[field]):
                given[field] = np.array(given[field])
        limit = given.get("miter_limit", 1)
        if is_on_host(limit) and not np.all(np.asarray(limit) >= 1):
            raise ValueError(f"{name}: miter_limit must be at least 1, got {limit!r}")
        return cls._holding(**given)

    def _held(self, name: str) -> Any:
        value = super()._held(name)
        return restored(value, *PAINTS) or value if isinstance(value, tuple) else value


class Boxes(Group):
    """Filled rectangles. Differentiable with respect to all five numbers.

    Args:
        boxes: [B,N,5], or ragged in N: centre x, y, length, width, and yaw from +x toward +y.
        value, color, channel, opacity, valid, blend: the paint; see `draw`.
    """

    _kind = "boxes"

    def __new__(
        cls,
        boxes: Any,
        *,
        value: Any = None,
        color: Any = None,
        channel: Any = 0,
        opacity: Any = 1.0,
        valid: Any = True,
        blend: str = "over",
    ) -> "Boxes":
        return cls._checked(locals())


class Polygons(Group):
    """Filled outlines, which may be concave, cross themselves and have holes.

    Args:
        points: [B,N,P,2], padded or ragged. Differentiable.
        lengths: [B,N] how many of its P points each shape has. By default, all.
        fill_rule: "nonzero" or "evenodd", or a list of N.
        starts: [B,N,P] True where a point starts another contour, such as a hole.
        value, color, channel, opacity, valid, blend: the paint; see `draw`.
    """

    _kind = "polygons"

    def __new__(
        cls,
        points: Any,
        lengths: Any = None,
        fill_rule: Any = "nonzero",
        *,
        value: Any = None,
        color: Any = None,
        channel: Any = 0,
        opacity: Any = 1.0,
        valid: Any = True,
        blend: str = "over",
        starts: Any = None,
    ) -> "Polygons":
        return cls._checked(locals())


class Polylines(Group):
    """Stroked lines. A single point is drawn as its two caps.

    Args:
        points: [B,N,P,2], padded or ragged. Differentiable.
        lengths: [B,N] how many of its P points each shape has. By default, all.
        width: a number, [N] or [B,N]. Differentiable. At 0 or less, nothing is drawn.
        units: of the width: "pixels", or "scene" for a width that the transform scales.
        cap: "butt", "round" or "square".
        join: "miter", "round" or "bevel".
        closed: whether the last point joins the first: one bool, [N] or [B,N].
        point_widths: [B,N,P] the width at each point, in place of `width`. Differentiable.
        miter_limit: a miter longer than this many widths becomes a bevel.
        starts: [B,N,P] True where a point starts another contour, after a gap. As integers, 1
            starts a contour, and 2 starts one that is closed whatever `closed` says.
        value, color, channel, opacity, valid, blend: the paint; see `draw`.

    `units`, `cap`, `join` and `miter_limit` may be lists of N.
    """

    _kind = "polylines"

    def __new__(
        cls,
        points: Any,
        lengths: Any = None,
        width: Any = 1.0,
        units: Any = "pixels",
        cap: Any = "butt",
        join: Any = "round",
        closed: Any = False,
        *,
        value: Any = None,
        color: Any = None,
        channel: Any = 0,
        opacity: Any = 1.0,
        valid: Any = True,
        blend: str = "over",
        miter_limit: Any = 4.0,
        starts: Any = None,
        point_widths: Any = None,
    ) -> "Polylines":
        return cls._checked(locals())


class Paths(Group):
    """Chains of cubic Bézier curves: filled, stroked if they have a width, or both.

    A contour of S curves has 3S + 1 points: its start, and then two controls and an end for each
    curve. With 3S points it is closed, and its last curve ends at its start.

    Args:
        points: [B,N,P,2], padded or ragged. Differentiable.
        lengths: [B,N] how many of its P points each shape has. By default, all.
        fill_rule: as for `Polygons`.
        starts, width, units, cap, join, closed, miter_limit: as for `Polylines`.
        point_widths: [B,N,P] in place of `width`. The controls' widths are Bézier controls too.
        outline: a paint like `color`. Each shape is then filled, and stroked with this.
        outline_opacity: the outline's. `opacity` is then the fill's alone.
        stroked: a list of N bools, to mix fills and strokes in one painting order.
        pen: [2,2] or [B,N,2,2], which stretches the round pen of a stroke whose width is in scene
            units. Differentiable.
        value, color, channel, opacity, valid, blend: the paint; see `draw`.
    """

    _kind = "paths"

    def __new__(
        cls,
        points: Any,
        lengths: Any = None,
        *,
        value: Any = None,
        color: Any = None,
        channel: Any = 0,
        opacity: Any = 1.0,
        valid: Any = True,
        blend: str = "over",
        starts: Any = None,
        fill_rule: Any = "nonzero",
        width: Any = None,
        units: Any = "pixels",
        cap: Any = "butt",
        join: Any = "round",
        closed: Any = False,
        miter_limit: Any = 4.0,
        stroked: Any = None,
        pen: Any = ((1.0, 0.0), (0.0, 1.0)),
        point_widths: Any = None,
        outline: Any = None,
        outline_opacity: Any = 1.0,
    ) -> "Paths":
        if outline is not None and stroked is not None:
            raise ValueError(
                "Paths: give outline or stroked, not both; a width of 0 strokes nothing"
            )
        if width is not None and point_widths is not None:
            raise ValueError("Paths: give width or point_widths, not both")
        return cls._checked(locals())


class Sheet(FlatRecord):
    """Shapes that are painted on a clear sheet, which is then laid over what is below.

    It stands where a group may, and nests. Every float is differentiable.

    Args:
        shapes: a group or a sheet, or a list of them.
        opacity: a number, or [B].
        clip: shapes, whose union's coverage multiplies the sheet. Their paint is ignored.
        mask: shapes, drawn as premultiplied RGBA, whose luminance multiplies it.
        transform: [B,2,3], which moves the shapes, the clip and the mask before `draw`'s does.
    """

    _ranks: ClassVar[dict[str, int]] = {"transform": 2}

    def __new__(
        cls,
        shapes: Any,
        *,
        opacity: Any = 1.0,
        clip: Any = None,
        mask: Any = None,
        transform: Any = None,
    ) -> "Sheet":
        return cls._holding(
            shapes=as_items("Sheet: shapes", shapes),
            opacity=opacity,
            clip=None if clip is None else as_items("Sheet: clip", clip),
            mask=None if mask is None else as_items("Sheet: mask", mask),
            transform=transform,
        )

    def _held(self, name: str) -> Any:
        value = super()._held(name)
        is_items = name in ("shapes", "clip", "mask") and value is not None
        return as_items(f"Sheet: {name}", value) if is_items else value


GROUPS = (Boxes, Polygons, Polylines, Paths)


def as_items(label: str, shapes: Any) -> tuple[Group | Sheet, ...]:
    """Return one group or sheet, or a list of them, as a tuple."""
    items = []
    for each in shapes if is_list(shapes) else [shapes]:
        item = each if isinstance(each, Group | Sheet) else restored(each, *GROUPS, Sheet)
        if item is None:
            raise TypeError(
                f"{label} must be Boxes, Polygons, Polylines, Paths or a Sheet, or a list of them, "
                f"got {type(each).__name__}; wrap it, as in glr.Polygons(points)"
            )
        items.append(item)
    return tuple(items)
