"""Lights for `render_mesh`, in the same space as the vertices. Every field is differentiable.

A colour is a number, [C] or [B,C]. A white surface that faces a light shows that light's colour.
"""

from tf_glrender._mesh.lights import (
    Ambient,
    Directional,
    Environment,
    Point,
    SphericalHarmonics,
    Spot,
)

__all__ = ["Ambient", "Directional", "Environment", "Point", "SphericalHarmonics", "Spot"]
