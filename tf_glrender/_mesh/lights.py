"""The lights, which `tf_glrender.lights` publishes."""

import math
from typing import Any, NamedTuple

from tf_glrender._core.records import Record


class Ambient(NamedTuple):
    """The same light from every direction."""

    color: Any = 1.0


class Directional(NamedTuple):
    """A light from far away.

    Attributes:
        direction: [B,3] toward the light, of any length.
        color: its colour.
    """

    direction: Any
    color: Any = 1.0


class Point(NamedTuple):
    """A light from one place.

    Attributes:
        position: [B,3].
        color: its colour at a distance of 1.
        falloff: a number or [B]. The light is divided by the distance to this power.
    """

    position: Any
    color: Any = 1.0
    falloff: Any = 2.0


class Spot(Record):
    """A light from one place, within a cone. It fades between two angles, as in glTF.

    Args:
        position: [B,3].
        target: [B,3], a point on the cone's axis.
        color: its colour at a distance of 1.
        inner_angle: a number or [B], in radians from the axis. Up to there it is full.
        outer_angle: the same. From there it is dark.
        falloff: a number or [B]. The light is divided by the distance to this power.
    """

    def __new__(
        cls,
        position: Any,
        target: Any,
        color: Any = 1.0,
        *,
        inner_angle: Any = 0.0,
        outer_angle: Any = math.pi / 4,
        falloff: Any = 2.0,
    ) -> "Spot":
        angles = inner_angle, outer_angle
        known = [angle for angle in angles if isinstance(angle, int | float)]
        if sorted([0, *known, math.pi]) != [0, *known, math.pi]:
            raise ValueError(
                f"Spot: it needs 0 <= inner_angle <= outer_angle <= pi, got {angles}; give "
                "half-angles, in radians"
            )
        return cls._holding(
            position=position,
            target=target,
            color=color,
            inner_angle=inner_angle,
            outer_angle=outer_angle,
            falloff=falloff,
        )


class Environment(Record):
    """Light from far away in every direction. Under ones, a default `Material` shows its albedo.

    Args:
        image: [B,H,W,C], linear radiance, equirectangular and of any size. Row 0 looks up +y, the
            middle column along -z, and +x lies to the right of that.
    """

    def __new__(cls, image: Any) -> "Environment":
        return cls._holding(image=image)


class SphericalHarmonics(NamedTuple):
    """Light that varies smoothly with the direction (x, y, z) that it comes from.

    Attributes:
        coefficients: [B,N,C] with N = 1, 4 or 9, of the real orthonormal harmonics that are
            positive multiples of 1, y, z, x, xy, yz, 3z² - 1, xz and x² - y². A first coefficient
            of sqrt(4 pi) alone is `Ambient(1)`.
    """

    coefficients: Any


LIGHTS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Ambient, Directional, Point, Spot, Environment, SphericalHarmonics)
}
