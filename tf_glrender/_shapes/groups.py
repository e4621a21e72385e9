"""Groups of 2D shapes, as the user describes them. `draw` turns them into tensors."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tf_glrender._core.backend import backend
from tf_glrender._core.checks import check_choice
from tf_glrender._core.conversion import leaves
from tf_glrender._core.declarations import choices_of
from tf_glrender._core.library import native

# A choice reaches the kernels as its place in its list.
CHOICES: dict[str, Sequence[str]] = {"blend": choices_of("Draw", "blend"), **native.SHAPE_STYLES}

# The fields that are Python values. All others may be tensors.
STATIC_FIELDS = (*CHOICES, "miter_limit", "stroked", "pen")


def _freeze(value: Any) -> Any:
    return tuple(map(_freeze, value)) if isinstance(value, list | tuple) else value


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """N shapes, and their paint. A group may be an argument of a `tf.function`.

    `value`, `channel`, `opacity` and `valid` are each one number, [N] or [B,N].

    Attributes:
        value: what to paint into one channel. The default is 1.
        color: instead of `value`, [K], [N,K] or [B,N,K] to paint into K channels.
        channel: the first channel that is painted.
        opacity: multiplies the coverage. Their product is the amount, a.
        valid: False leaves a shape out. Its other entries may then hold anything, NaN included.
        blend: "over" gives below + a (value - below), "add" gives below + a value, and "max" gives
            max(below, a value) where a > 0.
    """

    _kind: ClassVar[str]

    value: Any = None
    color: Any = None
    channel: Any = 0
    opacity: Any = 1.0
    valid: Any = True
    blend: str = "over"

    def __post_init__(self) -> None:
        group = type(self).__name__
        if self.value is not None and self.color is not None:
            raise ValueError(f"{group}: give value for one channel or color for several, not both")
        check_choice(f"{group}: blend", self.blend, CHOICES["blend"])
        for name, given in self._static_fields().items():
            if any(
                hasattr(part, "__tf_tensor__") or backend.is_tensor(part) for part in leaves(given)
            ):
                raise TypeError(
                    f"{group}: {name} must be a constant, got a tensor; pass Python values"
                )
            values = np.asarray(given)
            if name in CHOICES:
                for choice in set(values.reshape(-1).tolist()):
                    check_choice(f"{group}: {name}", choice, CHOICES[name])
            if name == "miter_limit" and not np.all(values >= 1):
                raise ValueError(f"{group}: miter_limit must be at least 1, got {given!r}")
            object.__setattr__(self, name, _freeze(values.tolist()))

    def _static_fields(self) -> dict[str, Any]:
        """Return the fields that are Python values, by name."""
        return {name: value for name, value in vars(self).items() if name in STATIC_FIELDS}

    def _tensor_fields(self) -> dict[str, Any]:
        """Return the fields that may be tensors, by name."""
        return {name: value for name, value in vars(self).items() if name not in STATIC_FIELDS}

    def __tf_flatten__(self) -> tuple[Any, tuple[Any, ...]]:
        tensors = self._tensor_fields()
        return (tuple(self._static_fields().items()), tuple(tensors)), tuple(tensors.values())

    @classmethod
    def __tf_unflatten__(cls, metadata: Any, components: Sequence[Any]) -> "Group":
        static, names = metadata
        group = object.__new__(cls)
        vars(group).update(static, **dict(zip(names, components, strict=True)))
        return group


@dataclasses.dataclass(frozen=True, eq=False)
class Boxes(Group):
    """Filled rectangles. Differentiable with respect to all five numbers.

    Args:
        boxes: [B,N,5], or ragged in N: centre x, y, length, width, and yaw from +x toward +y.
        **paint: `value` or `color`, `channel`, `opacity`, `valid` and `blend`; see `draw`.
    """

    _kind = "boxes"

    boxes: Any


@dataclasses.dataclass(frozen=True, eq=False)
class Polygons(Group):
    """Filled outlines, which may be concave, cross themselves and have holes.

    Args:
        points: [B,N,P,2], padded or ragged. Differentiable.
        lengths: [B,N] how many of its P points each shape has. By default, all.
        fill_rule: "nonzero" or "evenodd", or a list of N.
        starts: [B,N,P] True where a point starts another contour, such as a hole.
        **paint: `value` or `color`, `channel`, `opacity`, `valid` and `blend`; see `draw`.
    """

    _kind = "polygons"

    points: Any
    lengths: Any = None
    fill_rule: str | Sequence[str] = "nonzero"
    _: dataclasses.KW_ONLY
    starts: Any = None


@dataclasses.dataclass(frozen=True, eq=False)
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
        miter_limit: a miter longer than this many widths becomes a bevel.
        starts: [B,N,P] True where a point starts another contour, after a gap. As integers, 1
            starts a contour, and 2 starts one that is closed whatever `closed` says.
        **paint: `value` or `color`, `channel`, `opacity`, `valid` and `blend`; see `draw`.

    `units`, `cap`, `join` and `miter_limit` are constants, and may be lists of N.
    """

    _kind = "polylines"

    points: Any
    lengths: Any = None
    width: Any = 1.0
    units: str | Sequence[str] = "pixels"
    cap: str | Sequence[str] = "butt"
    join: str | Sequence[str] = "round"
    closed: Any = False
    _: dataclasses.KW_ONLY
    miter_limit: float | Sequence[float] = 4.0
    starts: Any = None


@dataclasses.dataclass(frozen=True, eq=False)
class Paths(Group):
    """Chains of cubic Bézier curves: filled, or stroked if they have a width.

    A contour of S curves has 3S + 1 points: its start, and then two controls and an end for each
    curve. With 3S points it is closed, and its last curve ends at its start.

    Args:
        points: [B,N,P,2], padded or ragged. Differentiable.
        lengths: [B,N] how many of its P points each shape has. By default, all.
        fill_rule: as for `Polygons`.
        starts, width, units, cap, join, closed, miter_limit: as for `Polylines`.
        stroked: a constant list of N bools, to mix fills and strokes in one painting order.
        pen: a constant [2,2] or [N,2,2] matrix that stretches the round pen of a stroke whose width
            is in scene units.
        **paint: `value` or `color`, `channel`, `opacity`, `valid` and `blend`; see `draw`.
    """

    _kind = "paths"

    points: Any
    lengths: Any = None
    _: dataclasses.KW_ONLY
    starts: Any = None
    fill_rule: str | Sequence[str] = "nonzero"
    width: Any = None
    units: str | Sequence[str] = "pixels"
    cap: str | Sequence[str] = "butt"
    join: str | Sequence[str] = "round"
    closed: Any = False
    miter_limit: float | Sequence[float] = 4.0
    stroked: bool | Sequence[bool] | None = None
    pen: Any = ((1.0, 0.0), (0.0, 1.0))
