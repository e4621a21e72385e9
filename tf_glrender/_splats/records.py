"""The type that holds a set of Gaussians."""

from typing import Any

from tf_glrender._core.records import Record

HARMONIC_COUNTS = (1, 4, 9, 16)
FIRST_HARMONIC = 0.28209479177387814  # A colour is 0.5 plus this times its coefficient.


class Splats(Record):
    """3D Gaussians. The batch axis of each field is optional, and all are differentiable.

    One that is not finite, or has a zero quaternion, draws nothing and gets zero gradient.

    Args:
        means: [B,N,3].
        scales: [B,N,3], standard deviations along the Gaussian's own axes.
        rotations: [B,N,4], quaternions (w, x, y, z) of any length.
        opacities: [B,N], from 0 to 1. A Gaussian with 0 is padding.
        colors: [B,N,C], for any C.
        harmonics: in place of `colors`, [B,N,K,3] with K = 1, 4, 9 or 16: a colour that changes
            with the direction from which it is seen.
    """

    def __new__(
        cls,
        means: Any,
        scales: Any,
        rotations: Any,
        opacities: Any,
        colors: Any = None,
        harmonics: Any = None,
    ) -> "Splats":
        if (colors is None) == (harmonics is None):
            given = "neither" if colors is None else "both"
            raise ValueError(f"Splats: give either colors or harmonics, got {given}")
        return cls._holding(
            means=means,
            scales=scales,
            rotations=rotations,
            opacities=opacities,
            colors=colors,
            harmonics=harmonics,
        )
