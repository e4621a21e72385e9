"""Paints that vary across a shape."""

from typing import Any, ClassVar

from tf_glrender._shapes.records import FlatRecord


class Paint(FlatRecord):
    """What a group takes as `color` or `outline`, in place of numbers."""

    _ranks: ClassVar[dict[str, int]] = {
        **dict.fromkeys(("kind", "spread", "radius", "focal_radius"), 1),
        **dict.fromkeys(("start", "end", "center", "focus", "radii", "offsets", "opacities"), 2),
        **dict.fromkeys(("colors", "transform"), 3),
    }


class LinearGradient(Paint):
    """Colours that change along a line. Every float is differentiable.

    Each argument may omit B, or B and N. Colours and opacities are interpolated apart, as in SVG.
    If `start` is `end`, the last stop's colour fills the shape.

    Args:
        start, end: [B,N,2] where the offsets 0 and 1 lie, in the shapes' coordinates.
        colors: [B,N,S,K] of S stops.
        offsets: [B,N,S] from 0 to 1. One below an earlier one counts as that. By default, even.
        opacities: [B,N,S], which multiply the shape's. By default, 1.
        spread: past the ends, "pad", "reflect" or "repeat"; or a list of N.
        transform: [B,N,2,3] from the gradient's own coordinates to the shapes'.
    """

    def __new__(
        cls,
        start: Any,
        end: Any,
        colors: Any,
        offsets: Any = None,
        opacities: Any = None,
        *,
        spread: Any = "pad",
        transform: Any = None,
    ) -> "LinearGradient":
        return cls._holding(
            start=start,
            end=end,
            colors=colors,
            offsets=offsets,
            opacities=opacities,
            spread=spread,
            transform=transform,
        )


class RadialGradient(Paint):
    """Colours that change from one circle to another. Every float is differentiable.

    A focus outside the circle makes a cone, beside which nothing is painted. With a radius of 0 or
    less, the last stop's colour fills the shape.

    Args:
        center, radius: [B,N,2] and [B,N] the circle of offset 1, in the shapes' coordinates.
        colors, offsets, opacities, spread, transform: as for `LinearGradient`.
        focus, focal_radius: the circle of offset 0. By default, the centre alone.
    """

    def __new__(
        cls,
        center: Any,
        radius: Any,
        colors: Any,
        offsets: Any = None,
        opacities: Any = None,
        *,
        focus: Any = None,
        focal_radius: Any = 0.0,
        spread: Any = "pad",
        transform: Any = None,
    ) -> "RadialGradient":
        return cls._holding(
            center=center,
            radius=radius,
            colors=colors,
            offsets=offsets,
            opacities=opacities,
            focus=focus,
            focal_radius=focal_radius,
            spread=spread,
            transform=transform,
        )


class MixedPaint(Paint):
    """A paint whose kind is data, so that one group holds solid colours and both gradients.

    Args:
        kind: [B,N] "solid", which paints the first stop, "linear" or "radial".
        start, end: [B,N,2] a line's ends, or the focus and the centre.
        radii: [B,N,2] the focal radius and the radius.
        colors, offsets, opacities, spread, transform: as for `LinearGradient`.
    """

    def __new__(
        cls,
        kind: Any,
        start: Any,
        end: Any,
        radii: Any,
        colors: Any,
        offsets: Any = None,
        opacities: Any = None,
        *,
        spread: Any = "pad",
        transform: Any = None,
    ) -> "MixedPaint":
        return cls._holding(
            kind=kind,
            start=start,
            end=end,
            radii=radii,
            colors=colors,
            offsets=offsets,
            opacities=opacities,
            spread=spread,
            transform=transform,
        )


PAINTS = (LinearGradient, RadialGradient, MixedPaint)
