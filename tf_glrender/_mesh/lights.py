"""The lights, which `tf_glrender.lights` publishes."""

from typing import Any, NamedTuple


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


class SphericalHarmonics(NamedTuple):
    """Light that varies smoothly with the direction (x, y, z) that it comes from.

    Attributes:
        coefficients: [B,N,C] with N = 1, 4 or 9, of the real orthonormal harmonics that are
            positive multiples of 1, y, z, x, xy, yz, 3z² - 1, xz and x² - y². A first coefficient
            of sqrt(4 pi) alone is `Ambient(1)`.
    """

    coefficients: Any


LIGHTS: dict[str, Any] = {
    kind.__name__: kind for kind in (Ambient, Directional, Point, SphericalHarmonics)
}
